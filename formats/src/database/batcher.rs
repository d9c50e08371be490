//! Rows of cells into batches of a bounded size.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema, SchemaRef};
use zstore::{Error, Message, Reason, Result};
use zstore_storage::message;

use super::cell::{DriverValue, Kind};
use super::column::ColumnBuilder;
use crate::remedies::{EXCLUDE, NULL, SOURCE_QUERY};

/// With one more cell, which no server lets pass 1 GiB, a batch stays within Arrow's 32-bit offsets.
const MAX_BATCH_BYTES: usize = 256 << 20;
/// The widest fixed value, and more than an offset.
const CELL_BYTES: usize = 16;

/// What one whole pass read.
#[derive(Default)]
pub(super) struct Tally {
    pub rows: u64,
    /// One for each column of the pass.
    pub columns: Vec<ColumnTally>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct ColumnTally {
    /// The sum of the hashes of its texts, so that the order of rows does not matter. Only text
    /// is ever read twice, to infer its type.
    pub digest: u64,
    pub zero_dates: u64,
}

pub(super) struct Batcher<'a> {
    schema: SchemaRef,
    columns: Vec<(Kind, ColumnBuilder)>,
    null: &'a [String],
    sink: &'a dyn Fn(RecordBatch) -> Result<()>,
    limit_bytes: usize,
    held_bytes: usize,
    held_rows: usize,
    tally: Tally,
}

pub(super) fn schema_of<'a>(columns: impl Iterator<Item = &'a (String, Kind)>) -> SchemaRef {
    let fields = columns.map(|(name, kind)| Field::new(name, kind.data_type(), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

impl<'a> Batcher<'a> {
    pub fn new(
        columns: &[&(String, Kind)],
        null: &'a [String],
        batch_bytes: usize,
        sink: &'a dyn Fn(RecordBatch) -> Result<()>,
    ) -> Self {
        Self {
            schema: schema_of(columns.iter().copied()),
            columns: columns.iter().map(|&&(_, kind)| (kind, ColumnBuilder::new(kind))).collect(),
            null,
            sink,
            // Buffers grow by doubling.
            limit_bytes: (batch_bytes / 2).min(MAX_BATCH_BYTES),
            held_bytes: 0,
            held_rows: 0,
            tally: Tally { rows: 0, columns: vec![ColumnTally::default(); columns.len()] },
        }
    }

    /// Adds the current row's cell for this one of the pass's columns.
    pub fn push(&mut self, column: usize, cell: DriverValue) -> Result<()> {
        let ((kind, values), tally) = (&mut self.columns[column], &mut self.tally.columns[column]);
        let is_text = matches!(kind, Kind::Text | Kind::Untyped);
        self.held_bytes += CELL_BYTES;
        match cell {
            DriverValue::ZeroDate => tally.zero_dates += 1,
            DriverValue::Text(text) if is_text => {
                let mut hasher = DefaultHasher::new();
                hasher.write(text);
                tally.digest = tally.digest.wrapping_add(hasher.finish());
                self.held_bytes += text.len();
            }
            DriverValue::Text(bytes) | DriverValue::Bytes(bytes) => self.held_bytes += bytes.len(),
            _ => {}
        }
        let is_marker = |text| self.null.iter().any(|marker| marker.as_bytes() == text);
        let is_null = matches!(cell, DriverValue::Text(text) if is_marker(text));
        if !(is_null && is_text) && values.push(cell).is_some() {
            return Ok(());
        }
        if !is_null {
            return Err(self.misfit(column, cell));
        }
        values.push_null();
        Ok(())
    }

    pub fn end_row(&mut self) -> Result<()> {
        self.held_rows += 1;
        self.tally.rows += 1;
        if self.held_bytes >= self.limit_bytes { self.flush() } else { Ok(()) }
    }

    pub fn finish(mut self) -> Result<Tally> {
        if self.held_rows > 0 {
            self.flush()?;
        }
        Ok(self.tally)
    }

    fn flush(&mut self) -> Result<()> {
        let arrays = self.columns.iter_mut().map(|(_, values)| values.finish()).collect();
        let options = RecordBatchOptions::new().with_row_count(Some(self.held_rows));
        let batch = RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options);
        (self.held_rows, self.held_bytes) = (0, 0);
        (self.sink)(batch.expect("every column has its kind's type, and a cell for each row"))
    }

    #[cold]
    fn misfit(&self, column: usize, cell: DriverValue) -> Error {
        let as_null = match cell {
            DriverValue::Text(text) if text.is_ascii() => {
                message!("read it as NULL with ", NULL.to(cell), ", ")
            }
            _ => Message::default(),
        };
        let (row, name) = (self.tally.rows + 1, self.schema.field(column).name());
        let noun = self.columns[column].0.noun();
        let message = message!(
            "row {row}: column `{name}`: `{cell}` is not {noun}; ",
            as_null,
            "convert it in a ",
            SOURCE_QUERY,
            ", or leave the column out with ",
            EXCLUDE
        );
        Error::refused(message).because(Reason::Misfit).at_row(row).in_column(name)
    }
}
