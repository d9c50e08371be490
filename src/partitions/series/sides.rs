//! The rule for a linear fill: each column goes by its own nearest value on each side of a gap.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::ops::Range;

use super::gather::Row;
use super::measured::has_value;
use super::reading_pairs::ReadingPair;
use crate::Result;

/// The place of a side that does not exist.
pub(super) const NO_SIDE: i64 = -1;

/// Holds each pair with a gap back until the later sides of its columns have come.
pub(super) struct Sides {
    /// For each column, the place of the series' last value so far.
    last: Vec<i64>,
    held: VecDeque<WaitingPair>,
}

struct WaitingPair {
    previous: Option<Row>,
    next: Option<Row>,
    filled: Vec<Row>,
    run: Range<i64>,
    sides: Vec<[i64; 2]>,
    /// How many columns have the earlier side and not yet the later.
    waiting: usize,
}

impl Sides {
    pub fn new(columns: usize) -> Self {
        Self { last: vec![NO_SIDE; columns], held: VecDeque::new() }
    }

    /// Passes on the pairs that have gaps, in order, with the places of each column's sides.
    #[inline]
    pub fn push(
        &mut self,
        pair: &ReadingPair,
        mut pass_on: impl FnMut(&ReadingPair, &[[i64; 2]]) -> Result<()>,
    ) -> Result<()> {
        let &ReadingPair { previous, next, .. } = pair;
        if previous.is_none() {
            self.last.fill(NO_SIDE);
        }
        let mut has_gap = false;
        let Ok(()) = pair.gaps(|_| {
            has_gap = true;
            Ok::<_, Infallible>(())
        });
        if has_gap {
            let sides = self.last.iter().map(|&last| [last, NO_SIDE]).collect();
            let waiting = self.last.iter().filter(|&&last| last != NO_SIDE).count();
            let (filled, run) = (pair.filled.to_vec(), pair.run.clone());
            self.held.push_back(WaitingPair { previous, next, filled, run, sides, waiting });
        }
        for (column, last) in self.last.iter_mut().enumerate() {
            let Some(row) = next.filter(|_| has_value(|word| pair.next_bits[word], column)) else {
                continue;
            };
            let waits =
                |held: &&mut WaitingPair| *last != NO_SIDE && held.sides[column][0] == *last;
            for held in self.held.iter_mut().rev().take_while(waits) {
                held.sides[column][1] = row.place;
                held.waiting -= 1;
            }
            *last = row.place;
        }
        while let Some(held) = self.held.pop_front_if(|held| held.waiting == 0 || next.is_none()) {
            let WaitingPair { previous, next, filled, run, sides, .. } = held;
            let own = ReadingPair { previous, next, filled: &filled, run, next_bits: &[], ..*pair };
            pass_on(&own, &sides)?;
        }
        Ok(())
    }
}
