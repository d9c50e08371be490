//! Looking up what the table holds for a sorted list of keys.

use zstore_storage::{Batch, Cell, Field, Vector};

use super::marks::{is_live_mark, newest};
use super::near::find_near;
use super::{
    Details, FINGERPRINT, IS_TOMBSTONE, SEQUENCE, SEQUENCE_REST, START, STATED, Stack,
    block_may_hold,
};
use crate::Result;
use crate::history::rule::{Mark, Row, Timeline, Version};

/// The timelines of some keys. A [`Row::Held`] is an index into `addresses` and `fingerprints`.
pub(in crate::history) struct HeldTimelines {
    versions: Grouped<Version>,
    marks: Grouped<Mark>,
    pub addresses: Vec<u64>,
    pub fingerprints: Vec<u8>,
}

impl HeldTimelines {
    /// The versions of `keys`, which are sorted and distinct, that end at `since` or later, and
    /// their marks from then on.
    pub fn for_writing(
        stack: &Stack,
        key: &[Field],
        keys: &Batch,
        since: i64,
        details: &mut Details,
    ) -> Result<Self> {
        let (mut held, times) = (Self::versions(stack, key, keys, since)?, [since..=i64::MAX]);
        let has_details = stack.has_mark_details();
        let fields: &[Field] = match has_details {
            true => &[START, SEQUENCE, SEQUENCE_REST, STATED, IS_TOMBSTONE],
            false => &[START, SEQUENCE, IS_TOMBSTONE],
        };
        let mut found = vec![Batch::empty([START].iter().chain(fields).map(|field| field.layout))];
        for part in &stack.marks {
            if (0..part.blocks())
                .any(|block| block_may_hold(part, block, START, &(since..i64::MAX)))
            {
                let matches = find_near(part, key, keys, |_| &times)?;
                let keys = Vector::from(matches.keys.iter().map(|&k| k.into()).collect::<Vec<_>>());
                let marks = part.select(&matches.positions).batch(fields)?;
                found.push([keys].into_iter().chain(marks.into_columns()).collect());
            }
        }
        let found = newest(Batch::concat(&found), 2);
        let times = found[1].words();
        let live = (0..found.len()).filter(|&row| is_live_mark(&found, row) && times[row] >= since);
        let mark = |row: usize| {
            let detail = |at: usize| if has_details { found[at].cell(row) } else { Cell::Null };
            let sequence = details.sequence(found[2].cell(row), detail(3));
            let mark = Mark { time: times[row], sequence, stated: details.of(detail(4)) };
            (found[0].words()[row] as u32, mark)
        };
        let marks: Vec<_> = live.map(mark).collect();
        held.marks = Grouped::new(keys.len(), &marks);
        Ok(held)
    }

    fn versions(stack: &Stack, key: &[Field], keys: &Batch, since: i64) -> Result<Self> {
        let times = [since..=i64::MAX];
        let (mut found, mut addresses, mut fingerprints) = (Vec::new(), Vec::new(), Vec::new());
        for versions in stack.versions.iter().filter(|versions| versions.times.end >= since) {
            let matches = find_near(&versions.part, key, keys, |_| &times)?;
            let picked = versions.pick_at(&matches.positions, None, |_, end| end >= since)?;
            found.reserve(picked.positions.len());
            let mut matched = 0;
            for (at, &position) in picked.positions.iter().enumerate() {
                while matches.positions[matched] < position {
                    matched += 1;
                }
                let row = Row::Held(addresses.len() as u32);
                let version = Version { start: picked.starts[at], end: picked.ends[at], row };
                found.push((matches.keys[matched], version));
                addresses.push(versions.base + position);
            }
            let stored = versions.part.select(&picked.positions).vector(FINGERPRINT)?;
            fingerprints.extend(stored.words().iter().map(|&word| word as u8));
        }
        let mut versions = Grouped::new(keys.len(), &found);
        for bounds in versions.starts.windows(2).filter(|bounds| bounds[1] - bounds[0] > 1) {
            versions.items[bounds[0] as usize..bounds[1] as usize].sort_by_key(|v| v.start);
        }
        Ok(Self { versions, marks: Grouped::new(0, &[]), addresses, fingerprints })
    }

    #[inline]
    pub fn timeline(&self, key: usize) -> Timeline<'_> {
        Timeline { versions: self.versions.of(key), marks: self.marks.of(key) }
    }

    /// Where a held row is stored.
    #[inline]
    pub fn address(&self, row: Row) -> u64 {
        match row {
            Row::Held(index) => self.addresses[index as usize],
            _ => unreachable!("timelines hold only stored rows"),
        }
    }
}

/// Items, gathered by the index of their key.
struct Grouped<T> {
    items: Vec<T>,
    /// Where each key's items start, then their number. Empty where there are no items.
    starts: Vec<u32>,
}

impl<T: Copy> Grouped<T> {
    fn new(keys: usize, keyed: &[(u32, T)]) -> Self {
        let Some(&(_, filler)) = keyed.first() else {
            return Self { items: Vec::new(), starts: Vec::new() };
        };
        let mut starts = vec![0; keys + 2];
        keyed.iter().for_each(|&(key, _)| starts[key as usize + 2] += 1);
        (1..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
        let mut items = vec![filler; keyed.len()];
        for &(key, item) in keyed {
            items[starts[key as usize + 1] as usize] = item;
            starts[key as usize + 1] += 1;
        }
        starts.pop();
        Self { items, starts }
    }

    #[inline]
    fn of(&self, key: usize) -> &[T] {
        match self.starts.get(key..key + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
