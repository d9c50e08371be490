//! Finding which of some unsorted rows the table holds already, exactly as they are.
//!
//! Only the rows' addresses are sorted. Each column is then compared on its own, so the table is
//! read from start to end, and the one column that is read out of order stays in cache.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use zstore_storage::{Batch, Field, Selection, sort_by_high_halves};

use super::key_index::KeyIndex;
use crate::Result;
use crate::history::stored::Stack;

pub(super) struct Matcher {
    pub stack: Arc<Stack>,
    /// The key and the values. In the rows they are followed by the place.
    pub fields: Vec<Field>,
    /// The index counts from the first of these.
    pub addresses: Range<u64>,
    pub index: KeyIndex,
}

/// A version that is the candidate of one or more rows.
pub(super) struct Match {
    /// As the index counts it.
    pub address: u32,
    /// The first of them, counted through all the batches.
    pub row: u32,
    /// That row's place, if it is the only one, and equal to the version in every column.
    pub identical: Option<i64>,
}

impl Matcher {
    /// The matches of these rows, in the order of their addresses.
    pub fn matches(&self, batches: &[Batch]) -> Result<Vec<Match>> {
        let candidates = self.candidates(batches);
        let (mut addresses, mut rows, mut differs) = (Vec::new(), Vec::new(), Vec::new());
        addresses.reserve(candidates.len());
        rows.reserve(candidates.len());
        for alike in candidates.chunk_by(|a, b| a >> 32 == b >> 32) {
            addresses.push(self.addresses.start + (alike[0] >> 32));
            rows.push(alike[0] as u32);
            differs.push(alike.len() > 1);
        }
        drop(candidates);
        let blocks = self.stack.select_blocks(&addresses);
        let columns = (0..self.fields.len()).into_par_iter().with_max_len(1);
        let unequal = columns.map(|at| self.unequal(batches, at, &rows, &blocks));
        for at in unequal.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            differs[at as usize] = true;
        }
        let places = Batch::concat_column(batches, self.fields.len());
        let places = places.words();
        let matches = addresses.iter().zip(rows).zip(differs).map(|((address, row), differs)| {
            let identical = (!differs).then_some(places[row as usize]);
            Match { address: (address - self.addresses.start) as u32, row, identical }
        });
        Ok(matches.collect())
    }

    /// Each an address above a row, in order.
    fn candidates(&self, batches: &[Batch]) -> Vec<u64> {
        let (mut candidates, mut first) = (Vec::new(), 0);
        candidates.reserve(batches.iter().map(Batch::len).sum());
        for batch in batches {
            let pack = |row, address| u64::from(address) << 32 | (first + row) as u64;
            self.index.find(batch, |row, address| candidates.push(pack(row, address)));
            first += batch.len();
        }
        let count = self.addresses.end - self.addresses.start;
        sort_by_high_halves(&mut candidates, u64::BITS - count.leading_zeros());
        candidates
    }

    /// Which of `rows` differ in one column from the stored rows of `blocks`.
    fn unequal(
        &self,
        batches: &[Batch],
        column: usize,
        rows: &[u32],
        blocks: &[Selection],
    ) -> Result<Vec<u32>> {
        let values = Batch::concat_column(batches, column);
        let in_order: Vec<u32> =
            (0..blocks.iter().map(Selection::len).max().unwrap_or(0) as u32).collect();
        let (mut unequal, mut done) = (Vec::new(), 0);
        for block in blocks {
            let stored = block.vector(self.fields[column])?;
            let (own, mut flags) = (&rows[done..][..stored.len()], vec![false; stored.len()]);
            values.flag_unequal(own, &stored, &in_order[..own.len()], &mut flags);
            if flags.contains(&true) {
                let numbered = flags.into_iter().zip(done as u32..);
                unequal.extend(numbered.filter(|&(flag, _)| flag).map(|(_, at)| at));
            }
            done += own.len();
        }
        Ok(unequal)
    }
}
