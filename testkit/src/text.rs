//! Rows to and from text.

use std::sync::Arc;

use zstore::Scan;
use zstore::arrow_array::{ArrayRef, RecordBatch, StringArray};
use zstore::plumbing::TextColumn;

/// Each cell's text, or `None` for NULL.
pub type Row = Vec<Option<String>>;

/// Columns of strings, in which a cell that reads `null` is NULL.
pub fn text_batch(names: &[&str], rows: &[Vec<&str>], null: &str) -> RecordBatch {
    let column = |(at, name)| {
        let cells = rows.iter().map(|row| row.get(at).filter(|cell| **cell != null));
        (name, Arc::new(StringArray::from_iter(cells)) as ArrayRef)
    };
    RecordBatch::try_from_iter(names.iter().enumerate().map(column)).unwrap()
}

/// As [`text_batch`], from lines with `,` between cells. The first line names the columns.
pub fn text_table<'a>(lines: impl IntoIterator<Item = &'a str>, null: &str) -> RecordBatch {
    let lines: Vec<Vec<_>> = lines.into_iter().map(|line| line.split(',').collect()).collect();
    text_batch(&lines[0], &lines[1..], null)
}

pub fn cells(batch: &RecordBatch) -> Vec<Row> {
    let columns: Vec<_> = batch.columns().iter().map(|c| TextColumn::new(c).unwrap()).collect();
    let cell = |column: &TextColumn, row| {
        (!column.is_null(row)).then(|| {
            let mut text = Vec::new();
            column.write(row, &mut text);
            String::from_utf8(text).unwrap()
        })
    };
    let row = |row| columns.iter().map(|column| cell(column, row)).collect();
    (0..batch.num_rows()).map(row).collect()
}

/// A line for each row, with `,` between cells and `null` for NULL.
pub fn lines(scan: Scan, null: &str) -> Vec<String> {
    let line =
        |row: Row| Vec::from_iter(row.iter().map(|c| c.as_deref().unwrap_or(null))).join(",");
    scan.batches().unwrap().flat_map(|batch| cells(&batch.unwrap())).map(line).collect()
}
