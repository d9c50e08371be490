//! Refusing a delete that does not say which key it is of.
//!
//! A server logs only the columns that identify a deleted row to itself. Where the table has
//! another key, the delete has blanks for it, and would in silence do nothing, or delete
//! the row whose key is truly blank.

use zstore_storage::{Cell, message};

use super::columns::Extras;
use super::operation::Operation;
use super::plan::{LogOrder, WritePlan};
use super::stated::Stated;
use crate::history::History;
use crate::history::stored::{Fetch, HeldTimelines};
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
    /// For a key that has no row in the table, nor in the load.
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
        Err(self.refuse_delete(order, stated, row, at))
    }

    /// For a key of a log that pads old rows. If the key is all blank, a padded delete is of another
    /// row where none of its values is one that the key has had, in the table or in the load.
    pub fn check_blank_key(
        &self,
        order: &LogOrder,
        stated: &Stated,
        held: &HeldTimelines,
        key: usize,
    ) -> Result<()> {
        let History { stack, shape, .. } = &self.history;
        if !stated.keys.columns()[..shape.key.len()].iter().all(|part| is_blank(part.cell(key))) {
            return Ok(());
        }
        let values = &stated.input.columns()[self.columns.values.clone()];
        let (deletes, others): (Vec<usize>, Vec<usize>) = (stated.starts[key] as usize
            ..stated.starts[key + 1] as usize)
            .partition(|&row| stated.facts[row].row.is_none());
        let filled = |row: usize| -> Vec<usize> {
            (0..values.len()).filter(|&at| !is_blank(values[at].cell(row))).collect()
        };
        let padded =
            deletes.into_iter().find(|&row| (1..values.len()).contains(&filled(row).len()));
        let versions = held.timeline(key).versions;
        let Some(row) = padded.filter(|_| !versions.is_empty() || !others.is_empty()) else {
            return Ok(());
        };
        for at in filled(row) {
            let value = values[at].cell(row);
            if others.iter().any(|&other| values[at].cell(other) == value) {
                return Ok(());
            }
            if !versions.is_empty() {
                let addresses = versions.iter().map(|own| held.address(own.row) as i64).collect();
                let stored = Fetch::new(stack, addresses).vector(shape.value_fields[at])?;
                if (0..versions.len()).any(|version| stored.cell(version) == value) {
                    return Ok(());
                }
            }
        }
        Err(self.refuse_delete(order, stated, row as u32, 0))
    }

    /// For a delete that lacks the key's column number `at`.
    fn refuse_delete(&self, order: &LogOrder, stated: &Stated, row: u32, at: usize) -> Error {
        let place = Extras::new(&self.columns, &stated.input).place(row);
        let name = &self.history.shape.key[at].name;
        let problem = message!(order.places.name(place), ": ", lacks_key(name));
        let error = Error::refused(problem).because(Reason::Guard).in_column(name);
        order.places.locate(place, error)
    }
}
