//! Which columns each row of a load states.

use zstore_storage::{Cell, Vector, message};

use super::change_log::FactReader;
use super::columns::Wanted;
use super::operation::{Operation, is_insert};
use crate::history::History;
use crate::history::stored::{SetColumn, add_column, has_column};
use crate::input::Fitted;
use crate::remedies::{ALLOW_MISSING, PARTIAL};
use crate::{Message, Result};

impl FactReader<'_> {
    pub fn may_leave_unstated(&self) -> bool {
        self.load.is_messages || self.header.may_leave_unstated()
    }

    /// For each row, the set of columns that it states, or NULL if it is whole. Under
    /// [`Load::partial`](crate::Load::partial) none is, since the table may yet gain columns. Nor
    /// is an update among messages.
    pub fn stated_columns(
        &self,
        history: &History,
        wanted: &Wanted,
        fitted: &Fitted,
        operations: &[Operation],
    ) -> Result<Vector> {
        let (mut always, mut gapped) = (Vec::new(), Vec::new());
        let unknown = &self.header.gaps.unknown;
        let is_partial = self.load.is_partial || !unknown.is_empty();
        for (column, at) in history.shape.values.iter().zip(wanted.key..) {
            match fitted.unstated(at) {
                Some(unstated) => gapped.push((column, unstated)),
                None if self.load.is_partial && !fitted.has(at) => {}
                None if unknown.contains(&column.name) => {}
                None => add_column(&mut always, column.id),
            }
        }
        let scope: Vec<_> =
            history.scope_columns().filter(|own| !history.options.key.contains(&own.id)).collect();
        let (mut sets, mut set) = (SetColumn::with_capacity(fitted.places.len()), Vec::new());
        let keeps = self.load.is_messages && !self.header.allows_missing();
        let names = wanted.operation.filter(|_| keeps).map(|at| &fitted.columns[at]);
        for row in 0..fitted.places.len() {
            let is_update = names.map(|names| matches!(names.cell(row), Cell::Bytes(b"u")));
            let first_gap =
                gapped.iter().find(|(_, unstated)| unstated[row]).map(|(column, _)| &column.name);
            let has_values = operations.get(row).is_none_or(|&own| own == Operation::State);
            if !has_values || first_gap.is_none() && !is_partial && is_update != Some(true) {
                sets.push(None);
                continue;
            }
            if let Some(name) = first_gap.filter(|_| self.load.is_snapshot) {
                let problem = format!(
                    "column `{name}` is marked as unchanged, but a snapshot must state whole rows"
                );
                return Err(fitted.refuse(row, problem).in_column(name));
            }
            if let Some(name) = first_gap.filter(|_| is_update == Some(false) && !is_partial) {
                return Err(fitted.refuse(row, nothing_to_keep(name)).in_column(name));
            }
            let set = if gapped.is_empty() {
                &always
            } else {
                set.clone_from(&always);
                let stated = gapped.iter().filter(|(_, unstated)| !unstated[row]);
                stated.for_each(|(column, _)| add_column(&mut set, column.id));
                &set
            };
            if let Some(name) =
                scope.iter().find(|own| !has_column(set, own.id)).map(|own| &own.name)
            {
                let problem = format!(
                    "column `{name}` is not stated, but it is a scope column of the table, which \
                     every partial row must state"
                );
                return Err(fitted.refuse(row, problem).in_column(name));
            }
            sets.push(Some(set));
        }
        Ok(sets.finish())
    }

    /// Refuses an update that lacks a field, unless the load says what that means.
    pub fn check_updates(
        &self,
        wanted: &Wanted,
        fitted: &Fitted,
        operations: &[Operation],
    ) -> Result<()> {
        let Some(names) = wanted.operation.map(|at| &fitted.columns[at]) else { return Ok(()) };
        let is_update =
            |row: usize| operations[row] == Operation::State && !is_insert(names.cell(row));
        let lacking = (wanted.key..wanted.row).filter_map(|at| {
            let unexplained = fitted.unexplained(at)?;
            Some(((0..operations.len()).find(|&row| unexplained[row] && is_update(row))?, at))
        });
        let Some((row, at)) = lacking.min() else { return Ok(()) };
        let name = wanted.columns[at].name();
        let problem = message!(
            "the update lacks the field `{name}`; keep such values as they were with ",
            PARTIAL,
            ", or read them as NULL with ",
            ALLOW_MISSING
        );
        Err(fitted.refuse(row, problem).in_column(name))
    }
}

/// A log writes a change of key as a delete and an insert, and may leave long values out of both.
fn nothing_to_keep(column: &str) -> Message {
    message!(
        "the row has a new key, and a placeholder for the value of `{column}`; have the server log \
         it (in PostgreSQL, with REPLICA IDENTITY FULL), or read it as NULL with ",
        ALLOW_MISSING
    )
}
