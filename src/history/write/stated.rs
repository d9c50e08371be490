//! The facts that a window of input rows states, by key.

use std::ops::Range;

use zstore_storage::Batch;

use crate::history::rule::{Fact, Row};

/// The facts of one window.
pub(super) struct Stated {
    /// Sorted and distinct.
    pub keys: Batch,
    /// Where each key's facts start, then their number.
    pub starts: Vec<u32>,
    pub facts: Vec<Fact>,
    /// The window's rows, in the columns of [`InputColumns`].
    pub input: Batch,
    /// The row of `input` for each [`Row::New`].
    pub rows: Vec<u32>,
}

impl Stated {
    #[inline]
    pub fn of(&self, key: usize) -> &[Fact] {
        &self.facts[self.starts[key] as usize..self.starts[key + 1] as usize]
    }

    /// Gives a row of the input its identity.
    #[inline]
    pub fn new_row(&mut self, row: u32) -> Row {
        self.rows.push(row);
        Row::New(self.rows.len() as u32 - 1)
    }

    /// Whether two rows of the input have the same values.
    pub fn same_values(&self, values: &Range<usize>, a: u32, b: u32) -> bool {
        let columns = &self.input.columns()[values.clone()];
        columns.iter().all(|column| column.cell(a as usize) == column.cell(b as usize))
    }
}
