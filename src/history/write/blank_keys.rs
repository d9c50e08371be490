//! Refusing a delete that does not say which key it is of.
//!
//! A server logs only the columns that identify a deleted row to itself. Where the table has
//! another key, the delete has blanks for it, and would do nothing in silence.

use zstore_storage::{Cell, message};

use super::columns::Extras;
use super::operation::Operation;
use super::plan::{LogOrder, WritePlan};
use super::stated::Stated;
use crate::history::History;
use crate::input::Fitted;
use crate::remedies::KEY;
use crate::{Error, Message, Reason, Result};

fn lacks_key(column: &str) -> Message {
    message!(
        "the delete has no value for the key column `{column}`; have the server log it (in \
         PostgreSQL, with REPLICA IDENTITY FULL), or load a new table with the source's own ",
        KEY
    )
}

fn is_blank(cell: Cell) -> bool {
    matches!(cell, Cell::Null | Cell::Word(0) | Cell::Wide(0) | Cell::Bytes(b""))
}

impl History {
    /// For the deletes whose whole key is NULL.
    pub(super) fn check_deleted_keys(&self, rows: &Fitted, operations: &[Operation]) -> Result<()> {
        let (key, name) = (&rows.columns[..self.shape.key.len()], &self.shape.key[0].name);
        let is_keyless = |&row: &usize| {
            operations[row] == Operation::Delete && key.iter().all(|part| part.is_null(row))
        };
        let keyless = (0..operations.len()).find(is_keyless);
        keyless.map_or(Ok(()), |row| Err(rows.refuse(row, lacks_key(name)).in_column(name)))
    }
}

impl WritePlan {
    /// For a key that has no row in the table, nor in the load. Any other is real, blank or not.
    pub fn check_unseen_key(&self, order: &LogOrder, stated: &Stated, row: u32) -> Result<()> {
        let (key, columns) = (&self.history.shape.key, stated.input.columns());
        let cell = |at: usize| columns[at].cell(row as usize);
        let cells = (0..key.len()).chain(self.columns.values.clone()).map(cell);
        // A zero is a likely key, so it takes a row that is neither whole nor all blank.
        let blanks = cells.clone().filter(|&own| is_blank(own)).count();
        let is_padded = (2..cells.count()).contains(&blanks);
        let is_lacking = |&at: &usize| match cell(at) {
            Cell::Null => true,
            Cell::Bytes(b"") => order.pads_old_rows,
            other => order.pads_old_rows && is_padded && is_blank(other),
        };
        let Some(at) = (0..key.len()).find(is_lacking) else { return Ok(()) };
        let (place, name) = (Extras::new(&self.columns, &stated.input).place(row), &key[at].name);
        let problem = message!(order.places.name(place), ": ", lacks_key(name));
        let error = Error::refused(problem).because(Reason::Guard).in_column(name);
        Err(order.places.locate(place, error))
    }
}
