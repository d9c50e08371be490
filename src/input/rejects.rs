//! Handing the rows that cannot be loaded to the caller.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use zstore_storage::{Batch, Cell, Layout, Vector, message};

use super::Header;
use super::place::place;
use super::source::RaggedRow;
use crate::remedies::REJECTS;
use crate::values::{RowSet, fit, to_record_batch, unused_name};
use crate::{Column, ColumnType, Error, Message, Reason, Result};

pub(super) type RejectSink = Arc<dyn Fn(RecordBatch) -> Result<()> + Send + Sync>;

/// A row with a value that does not fit.
pub(super) struct UnfitRow {
    /// Its number in the source's batch.
    pub row: u32,
    pub place: i64,
    pub reason: Message,
}

impl Header {
    /// Passes on what was rejected of one batch, in the order of the source. `arrays` has one for
    /// each of the input's [names](Self::names).
    pub(super) fn pass_rejects(
        &self,
        source: usize,
        arrays: &[Option<ArrayRef>],
        unfit: &[UnfitRow],
        ragged: &[RaggedRow],
    ) -> Result<()> {
        let Some(sink) = &self.input.rejects else { return Ok(()) };
        let count = unfit.len() + ragged.len();
        let rows: UInt32Array =
            unfit.iter().map(|unfit| Some(unfit.row)).chain(ragged.iter().map(|_| None)).collect();
        let mut cells = Vec::new();
        for array in arrays {
            cells.push(match array.as_ref().filter(|_| !unfit.is_empty()) {
                None => Vector::null(Layout::Bytes, count),
                Some(array) => {
                    let taken = arrow_select::take::take(array, &rows, None).map_err(|cause| {
                        Error::refused("cannot copy a rejected row").caused_by(cause)
                    })?;
                    fit(&taken, false, ColumnType::String, &self.reading).0
                }
            });
        }

        let ragged_places = ragged.iter().map(|ragged| place(source, true, ragged.line));
        let places: Vec<i64> = unfit.iter().map(|unfit| unfit.place).chain(ragged_places).collect();
        let named: Vec<String> = places.iter().map(|&place| self.places.name(place)).collect();
        let reasons =
            unfit.iter().map(|row| &row.reason).chain(ragged.iter().map(|row| &row.reason));
        let reasons: Vec<_> = reasons.map(|reason| reason.spelled(self.context.spell)).collect();
        let texts = unfit.iter().map(|_| None).chain(ragged.iter().map(|row| Some(&row.text)));
        cells.extend([
            strings(named.iter().map(Some)),
            strings(reasons.iter().map(Some)),
            strings(texts),
        ]);

        let mut columns: Vec<_> =
            self.names().map(|n| Column::new(n, ColumnType::String)).collect();
        for name in ["reject_place", "reject_reason", "reject_text"] {
            columns.push(Column::new(unused_name(name, "_", &columns), ColumnType::String));
        }
        let mut order: Vec<u32> = (0..count as u32).collect();
        order.sort_by_key(|&at| places[at as usize]);
        self.rejected.fetch_add(count as u64, Ordering::Relaxed);
        let rows = RowSet { count, columns: Batch::new(cells).take(&order).into_columns() };
        sink(to_record_batch(&columns, &rows)?)
    }

    /// The number of rows that the last read rejected.
    pub fn rejected(&self) -> u64 {
        self.rejected.load(Ordering::Relaxed)
    }

    /// For a write that found no rows in its last read, and would remove what it replaces.
    pub fn check_none_rejected(&self) -> Result<()> {
        match self.rejected() {
            0 => Ok(()),
            _ => Err(Error::refused(message!(
                "every row was rejected, so nothing would take the place of the old rows; leave \
                 out ",
                REJECTS,
                " to see why"
            ))
            .because(Reason::Guard)),
        }
    }
}

fn strings<'a>(texts: impl Iterator<Item = Option<&'a String>>) -> Vector {
    let cells = texts.map(|text| text.map_or(Cell::Null, |text| Cell::Bytes(text.as_bytes())));
    Vector::from_cells(Layout::Bytes, cells)
}
