//! From one timeline to another, in the terms that immutable segments allow.

use super::{Likeness, Mark, Row, RowValues, Timeline, Version};

/// What to write for one key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edits {
    /// Stored versions, each with an earlier end. An end equal to the start removes the version.
    pub closures: Vec<Version>,
    pub additions: Vec<Addition>,
    /// In time order, each with whether it is a tombstone.
    pub marks: Vec<(Mark, bool)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Addition {
    pub version: Version,
    /// Whether the table's first start applies to it.
    pub is_earliest: bool,
    /// The stored version with the same shown start, whose surrogate number it takes.
    pub heir_of: Option<Row>,
}

impl Edits {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.closures.clear();
        self.additions.clear();
        self.marks.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.closures.is_empty() && self.additions.is_empty() && self.marks.is_empty()
    }

    /// Whether a key that `held` a row at `time` is absent then once these edits are made.
    pub fn make_absent(&self, held: Timeline, time: i64) -> bool {
        let is_cut =
            |old: &Version| self.closures.iter().any(|cut| cut.row == old.row && cut.end <= time);
        let covers = |new: &Addition| (new.version.start..new.version.end).contains(&time);
        held.version_at(time).is_some_and(is_cut) && !self.additions.iter().any(covers)
    }

    /// A closure may only shorten a version: pruning by a block's stored ends would skip one that
    /// had been reopened. Any other change removes the version and adds a copy.
    pub(super) fn between(
        &mut self,
        before: Timeline,
        after: Timeline,
        first_start: Option<i64>,
        rows: &mut impl RowValues,
    ) {
        let is_earliest = |index: usize| index == 0 && first_start.is_some();
        let shown_start = |index: usize, version: &Version| match first_start {
            Some(first_start) if index == 0 => version.start.min(first_start),
            _ => version.start,
        };
        let removal = |old: &Version| Version { end: old.start, ..*old };
        let mut olds = before.versions.iter().enumerate().peekable();
        for (index, new) in after.versions.iter().enumerate() {
            let shown = shown_start(index, new);
            while let Some((_, old)) = olds.next_if(|&(at, old)| shown_start(at, old) < shown) {
                self.closures.push(removal(old));
            }
            let old = olds.next_if(|&(at, old)| shown_start(at, old) == shown);
            if let Some((at, old)) = old {
                let stays = (old.start, is_earliest(at)) == (new.start, is_earliest(index))
                    && new.end <= old.end
                    && rows.compare(old.row, new.row) == Likeness::Identical;
                if stays {
                    self.closures
                        .extend((new.end < old.end).then_some(Version { end: new.end, ..*old }));
                    continue;
                }
                self.closures.push(removal(old));
            }
            let heir_of = old.map(|(_, old)| old.row);
            self.additions.push(Addition {
                version: *new,
                is_earliest: is_earliest(index),
                heir_of,
            });
        }
        self.closures.extend(olds.map(|(_, old)| removal(old)));

        let tombstone = |old: &Mark| (Mark { sequence: None, stated: None, ..*old }, true);
        let mut olds = before.marks.iter().peekable();
        for new in after.marks {
            while let Some(old) = olds.next_if(|old| old.time < new.time) {
                self.marks.push(tombstone(old));
            }
            let is_same = |old: &Mark| match old.sequence.zip(new.sequence) {
                Some((theirs, ours)) => {
                    old.stated == new.stated && rows.order(theirs, ours).is_eq()
                }
                None => old == new,
            };
            if !olds.next_if(|old| old.time == new.time).is_some_and(is_same) {
                self.marks.push((*new, false));
            }
        }
        self.marks.extend(olds.map(tombstone));
    }
}
