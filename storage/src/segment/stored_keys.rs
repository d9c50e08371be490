//! The key columns of one block, compared and searched without decoding the block.

use std::cmp::Ordering;
use std::ops::Range;

use super::{Field, Part};
use crate::encoding::{Chunk, Pages};
use crate::{Batch, Cell, Result};

pub(super) struct StoredKeys<'a> {
    pub start: u64,
    pub rows: usize,
    pub columns: Vec<Option<(&'a Chunk, Pages<'a>)>>,
}

impl<'a> StoredKeys<'a> {
    pub fn new(part: &'a Part, block: usize, fields: &[Field]) -> Result<Self> {
        let chunk = |&field| part.column_of(field)?.map(|at| part.chunk(block, at)).transpose();
        let columns = fields.iter().map(chunk).collect::<Result<_>>()?;
        let Range { start, end } = part.block_span(block);
        Ok(Self { start, rows: (end - start) as usize, columns })
    }

    #[inline]
    pub fn compare(&self, row: usize, keys: &Batch, key: usize) -> Result<Ordering> {
        for (stored, sought) in self.columns.iter().zip(keys.columns()) {
            let order = match stored {
                Some((chunk, pages)) => chunk.compare(pages, row, sought.cell(key))?,
                None => Cell::Null.cmp(&sought.cell(key)),
            };
            if order.is_ne() {
                return Ok(order);
            }
        }
        Ok(Ordering::Equal)
    }

    /// For each of the `sought` rows of `keys`, which rise, the first of `rows` that is not less.
    ///
    /// The middle key is found first, then those halfway to either end, and so on, each between its
    /// neighbours. The searches of one such level go in step, so that they wait for memory together.
    pub fn lower_bounds(
        &self,
        rows: Range<usize>,
        keys: &Batch,
        sought: Range<usize>,
    ) -> Result<Vec<usize>> {
        const KEYS_AT_ONCE: usize = 32;
        let mut bounds = vec![0; sought.len()];
        for distance in (0..=sought.len().max(1).ilog2()).rev().map(|level| 1 << level) {
            let level = Vec::from_iter((distance - 1..sought.len()).step_by(2 * distance));
            for some in level.chunks(KEYS_AT_ONCE) {
                let between = |&at: &usize| {
                    let low = at.checked_sub(distance).map_or(rows.start, |before| bounds[before]);
                    (at, low..bounds.get(at + distance).copied().unwrap_or(rows.end))
                };
                let mut searches = Vec::from_iter(some.iter().map(between));
                while !searches.is_empty() {
                    searches.iter().for_each(|(at, left)| bounds[*at] = left.start);
                    searches.retain(|(_, left)| !left.is_empty());
                    self.prefetch(searches.iter().map(|(_, left)| left.start.midpoint(left.end)));
                    for (at, left) in &mut searches {
                        let middle = left.start.midpoint(left.end);
                        match self.compare(middle, keys, sought.start + *at)?.is_lt() {
                            true => left.start = middle + 1,
                            false => left.end = middle,
                        }
                    }
                }
            }
        }
        Ok(bounds)
    }

    /// The first column settles most comparisons.
    fn prefetch(&self, rows: impl Iterator<Item = usize> + Clone) {
        let Some((chunk, pages)) = &self.columns[0] else { return };
        for depth in 0..Chunk::HOPS {
            let offsets = rows.clone().map_while(|row| chunk.hop(pages.data, row, depth));
            offsets.for_each(|offset| pages.prefetch(offset));
        }
    }
}
