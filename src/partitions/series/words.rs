//! Sorting rows that are nothing but words.

use zstore_storage::{Batch, Field, Layout, Sorter};

use crate::Result;
use crate::table::StoredTable;

/// A sorter of rows of `columns` words, by the first `sort_columns`.
pub(super) fn word_sorter(table: &StoredTable, columns: usize, sort_columns: usize) -> Sorter {
    let fields: Vec<_> = (0..columns as u32).map(|id| Field { id, layout: Layout::Word }).collect();
    table.sorter(&fields, sort_columns)
}

/// Rows of words on their way to a sorter, one at a time.
pub(super) struct WordRows {
    columns: Vec<Vec<i64>>,
    batch_rows: usize,
    sorter: Sorter,
}

impl WordRows {
    pub fn new(table: &StoredTable, columns: usize, sort_columns: usize) -> Self {
        Self {
            columns: vec![Vec::new(); columns],
            batch_rows: table.context.workers.task_bytes() / (columns * 8),
            sorter: word_sorter(table, columns, sort_columns),
        }
    }

    /// `row` has a word for each column.
    pub fn push(&mut self, row: impl IntoIterator<Item = i64>) -> Result<()> {
        self.columns.iter_mut().zip(row).for_each(|(column, word)| column.push(word));
        if self.columns[0].len() >= self.batch_rows { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.sorter
            .push(self.columns.iter_mut().map(|column| std::mem::take(column).into()).collect())
    }

    pub fn sorted(mut self) -> Result<impl Iterator<Item = Result<Batch>> + Send + use<>> {
        self.flush()?;
        self.sorter.finish()?.batches()
    }
}
