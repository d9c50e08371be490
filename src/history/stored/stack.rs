//! The parts of a run of segments, arranged for reading.

use std::collections::BTreeMap;

use zstore_storage::Part;

use super::{CLOSED_PART, CLOSURES_KIND, HistorySegment, MARKS_PART, OPEN_PART, Versions};
use super::{START, STATED, block_may_hold};

/// About the memory that a version or a mark takes on its way through the rule.
const HELD_BYTES: u64 = 128;

#[derive(Debug, Default)]
pub(in crate::history) struct Stack {
    /// Oldest first.
    pub versions: Vec<Versions>,
    /// Oldest first.
    pub marks: Vec<Part>,
    /// The closures for versions that lie outside these segments, by target.
    pub outward_closures: BTreeMap<u64, Vec<Part>>,
}

impl Stack {
    pub fn new(segments: &[HistorySegment]) -> Self {
        let mut stack = Self::default();
        let parts = segments.iter().flat_map(|segment| segment.segment.parts());
        for part in parts.filter(|part| part.tag().kind == CLOSURES_KIND) {
            stack.outward_closures.entry(part.tag().number).or_default().push(part.clone());
        }
        let mut base = 0;
        for HistorySegment { label, segment, .. } in segments {
            stack.marks.extend(segment.part(MARKS_PART).cloned());
            for part in [CLOSED_PART, OPEN_PART].into_iter().filter_map(|tag| segment.part(tag)) {
                let target = label.number * 2 + u64::from(part.tag() == CLOSED_PART);
                let closures = stack.outward_closures.remove(&target).unwrap_or_default();
                stack.versions.push(Versions::new(target, part.clone(), closures, base));
                base += part.rows();
            }
        }
        stack
    }

    /// The index in `versions` of the part that holds the version at `address`. Addresses number
    /// the versions of all the parts through, and hold for this stack only.
    #[inline]
    pub fn locate(&self, address: u64) -> usize {
        self.versions.partition_point(|versions| versions.base <= address) - 1
    }

    pub fn has_mark_details(&self) -> bool {
        self.marks.iter().any(|part| part.fields().contains(&STATED))
    }

    pub fn version_parts(&self) -> Vec<Part> {
        self.versions.iter().map(|versions| versions.part.clone()).collect()
    }

    /// Every part that is sorted by key.
    pub fn keyed_parts(&self) -> Vec<Part> {
        [self.version_parts(), self.marks.clone()].concat()
    }

    /// The parts that may give one key any number of versions or marks from `since` on, if those
    /// could take more than `room_bytes`. Windows must then be sized by these parts too.
    pub fn deep_parts(&self, since: i64, room_bytes: usize) -> Vec<Part> {
        let closed =
            self.versions.iter().filter(|v| v.part.tag() == CLOSED_PART && v.times.end >= since);
        let reaches = |part: &&Part| {
            (0..part.blocks()).any(|block| block_may_hold(part, block, START, &(since..i64::MAX)))
        };
        let parts = closed.map(|versions| &versions.part).chain(self.marks.iter().filter(reaches));
        match parts.clone().map(Part::rows).sum::<u64>() * HELD_BYTES > room_bytes as u64 {
            true => parts.cloned().collect(),
            false => Vec::new(),
        }
    }
}
