//! Rows that take some columns from one row and the rest from another. They copy no values.

use crate::history::rule::Row;

/// A [`Row::Built`] is an index into these.
#[derive(Default)]
pub(super) struct BuiltRows {
    /// For each value column of each row, the stored or new row that has its cell, or `None` for NULL.
    sources: Vec<Option<Row>>,
    /// For each row, the stored or new row that is uppermost in it.
    tops: Vec<Row>,
}

impl BuiltRows {
    /// The row that has the cells of `top` in the value columns that are `stated`, and otherwise
    /// those of `base`.
    pub fn overlay(
        &mut self,
        top: Row,
        stated: impl Iterator<Item = bool> + Clone,
        base: Option<Row>,
    ) -> Row {
        if base == Some(top) || stated.clone().all(|is_stated| is_stated) {
            return top;
        }
        let width = stated.clone().count();
        for (column, is_stated) in stated.enumerate() {
            let row = if is_stated { Some(top) } else { base };
            self.sources.push(row.and_then(|row| self.source(row, column, width)));
        }
        self.tops.push(self.top(top));
        Row::Built(self.tops.len() as u32 - 1)
    }

    /// Where `row` has its cell of one of the `width` value columns.
    #[inline]
    pub fn source(&self, row: Row, column: usize, width: usize) -> Option<Row> {
        match row {
            Row::Built(index) => self.sources[index as usize * width + column],
            _ => Some(row),
        }
    }

    #[inline]
    pub fn top(&self, row: Row) -> Row {
        if let Row::Built(index) = row { self.tops[index as usize] } else { row }
    }
}
