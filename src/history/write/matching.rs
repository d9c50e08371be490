//! Finding which of some unsorted rows the table holds already, exactly as they are.
//!
//! The rows' addresses are sorted, and each column is then compared on its own, so that the table
//! is read from start to end.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use zstore_storage::{Batch, Field, Selection, Values, Vector, sort_by_high_halves};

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
        let order = Interleaving::new(batches, &rows);
        let columns = (0..self.fields.len()).into_par_iter().with_max_len(1);
        let unequal = columns.map(|at| self.unequal(&order, at, &blocks));
        for at in unequal.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
            differs[at as usize] = true;
        }
        let places = order.column(self.fields.len()).take(&order.rows);
        let rows = rows.into_iter().zip(places.words()).zip(differs);
        let matches = addresses.iter().zip(rows).map(|(address, ((row, &place), differs))| {
            let identical = (!differs).then_some(place);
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

    /// Which of the ordered rows differ in one column from the stored rows of `blocks`.
    fn unequal(
        &self,
        order: &Interleaving,
        column: usize,
        blocks: &[Selection],
    ) -> Result<Vec<u32>> {
        let (values, rows) = (order.column(column), &order.rows);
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

/// Some rows of several batches, in a given order. Reading them straight from all the batches would
/// miss the cache at each row. So each batch is put in order alone, and they are then read side by side.
struct Interleaving<'a> {
    batches: &'a [Batch],
    /// For each batch, its share of the rows.
    shares: Vec<Vec<u32>>,
    /// Where each row is in a [column](Self::column).
    rows: Vec<u32>,
}

impl<'a> Interleaving<'a> {
    /// `rows` are counted through all the batches.
    fn new(batches: &'a [Batch], rows: &[u32]) -> Self {
        let firsts = starts(batches.iter().map(Batch::len));
        let mut shares: Vec<_> = batches.iter().map(|own| Vec::with_capacity(own.len())).collect();
        let share_out = |&row: &u32| {
            let batch = firsts.partition_point(|&first| first <= row) - 1;
            shares[batch].push(row - firsts[batch]);
            (batch as u32, shares[batch].len() as u32 - 1)
        };
        let places: Vec<_> = rows.iter().map(share_out).collect();
        let firsts = starts(shares.iter().map(Vec::len));
        let rows = places.iter().map(|&(batch, at)| firsts[batch as usize] + at).collect();
        Self { batches, shares, rows }
    }

    /// The shares of one column, one after another.
    fn column(&self, column: usize) -> Vector {
        let shares = self.batches.iter().zip(&self.shares);
        let taken: Vec<_> =
            shares.map(|(batch, share)| cached(&batch[column]).take(share)).collect();
        Vector::concat(&taken.iter().collect::<Vec<_>>())
    }
}

/// Reads a column from start to end, which brings it into cache far sooner than reads out of order.
fn cached(column: &Vector) -> &Vector {
    fn touch<T: Copy>(values: &[T]) {
        for &value in values.iter().step_by(64 / size_of::<T>()) {
            std::hint::black_box(value);
        }
    }
    match column.values() {
        Values::Words(words) => touch::<i64>(words),
        Values::Wides(wides) => touch::<i128>(wides),
        Values::Bytes(strings) => match strings.parts() {
            (_, Some(codes)) => touch(codes),
            (rows, None) => {
                touch(rows.offsets());
                touch(rows.data());
            }
        },
    }
    column
}

fn starts(lengths: impl Iterator<Item = usize>) -> Vec<u32> {
    lengths.scan(0, |next, length| Some(std::mem::replace(next, *next + length as u32))).collect()
}
