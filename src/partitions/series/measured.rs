//! Which of the columns that a linear fill interpolates have a value, as one bit for each.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Field, Part, Vector};

use crate::Result;

/// Whether a row's bits say that `column` is not NULL. `word` gives each 64 of them.
#[inline]
pub(super) fn has_value(word: impl FnOnce(usize) -> i64, column: usize) -> bool {
    word(column / 64) >> (column % 64) & 1 == 1
}

/// The bits of the rows at `positions`, which rise: a vector for each 64 of `fields`.
pub(super) fn value_bits(part: &Part, positions: &[u64], fields: &[Field]) -> Result<Vec<Vector>> {
    let blocks = match positions.first().zip(positions.last()) {
        Some((&first, &last)) => part.block_of(first)..part.block_of(last) + 1,
        None => 0..0,
    };
    let words = |fields: &[Field]| {
        let mut words = vec![-1i64; positions.len()];
        for (bit, &field) in fields.iter().enumerate() {
            if blocks.clone().any(|block| part.statistics(block, field).has_nulls) {
                let values = part.select(positions).vector(field)?;
                for (row, word) in words.iter_mut().enumerate() {
                    *word &= !(i64::from(values.is_null(row)) << bit);
                }
            }
        }
        Ok(words.into())
    };
    fields.chunks(64).map(words).collect()
}

/// The columns to interpolate, and those in which each series has had a value.
#[derive(Default)]
pub(super) struct Measured {
    /// Empty unless the fill is linear.
    pub fields: Arc<[Field]>,
    /// Only values at these times are noted.
    pub watched: Range<i64>,
    /// The bits of each series in turn.
    noted: Vec<i64>,
}

impl Measured {
    pub fn new(fields: &[Field], watched: Range<i64>) -> Self {
        Self { fields: fields.into(), watched, noted: Vec::new() }
    }

    /// How many words hold the bits of one row.
    pub fn words(&self) -> usize {
        self.fields.len().div_ceil(64)
    }

    /// Takes note of a real row.
    #[inline]
    pub fn note(&mut self, series: usize, time: i64, bits: &[Vector], row: usize) {
        if !bits.is_empty() && self.watched.contains(&time) {
            self.noted.resize(self.noted.len().max((series + 1) * bits.len()), 0);
            for (noted, words) in self.noted[series * bits.len()..].iter_mut().zip(bits) {
                *noted |= words.words()[row];
            }
        }
    }

    pub fn is_noted(&self, series: usize, column: usize) -> bool {
        let start = series * self.words();
        has_value(|word| self.noted.get(start + word).copied().unwrap_or(0), column)
    }
}
