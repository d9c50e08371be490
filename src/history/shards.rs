//! Shards: stacks of segments that share no key, so that each can be written without the others.
//!
//! A key's shard follows from its hash, and a segment's from its number. So two writers of
//! different shards never choose the same number. Most reads need not know of shards, since they
//! merge parts in any case.

use std::collections::BTreeMap;

use zstore_storage::{Cell, Vector};

use super::stored::{CLOSURES_KIND, HistorySegment, mix};
use super::{History, SEGMENT_PREFIX};
use crate::Result;
use crate::table::{HistoryOptions, Kind, StoredTable, digest};
use crate::values::write_ordered;

/// The shard of the key that has these cells. This function is part of the format.
#[inline]
pub(super) fn shard_of<'a>(
    key: impl Iterator<Item = Cell<'a>>,
    count: u32,
    scratch: &mut Vec<u8>,
) -> u32 {
    scratch.clear();
    key.for_each(|cell| write_ordered(cell, scratch));
    (mix(0, digest(scratch)) % u64::from(count)) as u32
}

/// The shard of each row of the key's columns.
pub(super) fn shards_of(key: &[Vector], count: u32) -> impl Iterator<Item = u32> {
    let mut scratch = Vec::new();
    let of_row = move |row| shard_of(key.iter().map(|part| part.cell(row)), count, &mut scratch);
    (0..key[0].len()).map(of_row)
}

impl HistoryOptions {
    pub(super) fn shard_of_segment(&self, number: u64) -> u32 {
        (number % u64::from(self.shard_count())) as u32
    }

    /// The shard of the part that closures name so.
    pub(super) fn shard_of_target(&self, target: u64) -> u32 {
        self.shard_of_segment(target / 2)
    }
}

impl StoredTable {
    /// A history table with the segments of only the shards that are `kept`.
    pub fn with_shards(&self, kept: impl Fn(u32) -> bool) -> Result<Self> {
        let kind = self.exists().then(|| self.definition()).transpose()?.map(|own| own.kind);
        let Some(Kind::History(options)) = kind else { return Ok(self.clone()) };
        Ok(self.keeping(SEGMENT_PREFIX, |_, number| {
            let number = number.try_into().map_or(0, u64::from_be_bytes);
            kept(options.shard_of_segment(number))
        }))
    }

    /// One shard of a history table, to write to.
    pub fn shard(&self, shard: u32) -> Result<Self> {
        let mut table = self.with_shards(|own| own == shard)?;
        table.only_shard = Some(shard);
        Ok(table)
    }
}

impl History {
    /// Runs `work` for each shard that has segments, while the table has only those.
    pub(super) fn for_each_shard(&mut self, work: fn(&mut Self, u32) -> Result<()>) -> Result<()> {
        if self.options.shards.is_none() {
            return work(self, 0);
        }
        let (mut shards, mut all) = (BTreeMap::<u32, Vec<_>>::new(), Vec::new());
        for segment in self.segments.drain(..) {
            let shard = self.options.shard_of_segment(segment.label.number);
            shards.entry(shard).or_default().push(segment);
        }
        for (shard, segments) in shards {
            self.segments = segments;
            work(self, shard)?;
            all.append(&mut self.segments);
        }
        all.sort_by_key(|segment| segment.label.number);
        self.segments = all;
        self.restack();
        Ok(())
    }

    /// The surrogate number that a write counts on from, and its step. Writers of single shards
    /// cannot ask each other, so each takes the numbers that leave its own remainder.
    pub(super) fn numbering(&self) -> (i64, i64) {
        let last = self.counters.surrogate;
        self.stored.only_shard.map_or((last, 1), |shard| {
            let step = i64::from(self.options.shard_count());
            (last - (last - i64::from(shard)).rem_euclid(step), step)
        })
    }

    /// The first row of the key's columns that is not of `shard`, with its own. A key that is all
    /// NULL is of none.
    pub(super) fn stray(&self, key: &[Vector], shard: u32) -> Option<(usize, u32)> {
        let mut rows = shards_of(key, self.options.shards?).enumerate();
        rows.find(|&(row, own)| own != shard && !key.iter().all(|part| part.is_null(row)))
    }

    pub(super) fn verify_shards(&self, segments: &[HistorySegment]) -> Result<()> {
        for HistorySegment { label, segment, .. } in segments {
            let shard = self.options.shard_of_segment(label.number);
            for part in segment.parts().iter().filter(|_| self.options.shards.is_some()) {
                if part.tag().kind == CLOSURES_KIND {
                    match self.options.shard_of_target(part.tag().number) == shard {
                        true => continue,
                        false => return Err(part.damaged("it closes versions of another shard")),
                    }
                }
                for span in (0..part.blocks()).map(|block| part.block_span(block)) {
                    let keys = part.select_range(span).batch(&self.shape.key_fields)?;
                    if let Some((row, own)) = self.stray(keys.columns(), shard) {
                        let key = self.shape.name_key(&keys, row);
                        let problem = format!("key {key} belongs to shard {own}, not {shard}");
                        return Err(part.damaged(problem));
                    }
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_hash_is_the_formats() {
        let of = |key: &[Cell]| shard_of(key.iter().copied(), 1000, &mut Vec::new());
        assert_eq!(of(&[Cell::Word(7)]), 218);
        assert_eq!(of(&[Cell::Bytes(b"tea"), Cell::Null, Cell::Word(-1)]), 367);
    }

    #[test]
    fn keys_with_a_pattern_spread_evenly() {
        for step in [1, 16, 1000, 1 << 32] {
            let key = Vector::from(Vec::from_iter((0..16_000).map(|at| at * step)));
            let mut rows = [0; 16];
            shards_of(&[key], 16).for_each(|shard| rows[shard as usize] += 1);
            assert!(rows.iter().all(|own| (850..1150).contains(own)), "{step}: {rows:?}");
        }
    }
}
