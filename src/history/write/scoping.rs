//! Which scopes a scoped snapshot speaks for.

use std::collections::{BTreeSet, HashSet};

use zstore_storage::{Cell, KeyRanges, Vector, message};

use super::load::Load;
use super::operation::Operation;
use super::plan::WritePlan;
use super::stated::Stated;
use crate::history::History;
use crate::history::rule::ScopeId;
use crate::history::scopes::{ScopeValues, write_scope};
use crate::history::stored::{Fetch, HeldTimelines, has_column, is_live_mark, merge_marks};
use crate::input::{Fitted, Header};
use crate::remedies::{SCOPE, UNLOAD};
use crate::table::{TableColumn, fit_static};
use crate::values::{Reading, fold_name, same_name, to_value};
use crate::{Error, Reason, Result, Value};

/// The scope columns of a load, in the table's order of them.
pub(super) struct Scoping {
    /// Each with its place among the key and the values, and the values that the load gives it.
    columns: Vec<(TableColumn, usize, Vec<Vector>)>,
}

impl Scoping {
    /// `None` for a load that has no scope. The first that has one gives the table its scope columns.
    pub fn new(history: &mut History, load: &Load, header: &Header) -> Result<Option<Self>> {
        if load.scope.is_empty() {
            return Ok(None);
        }
        let mut seen = HashSet::new();
        let names = load.scope.iter().map(|(name, _)| name.clone());
        let names: Vec<String> = names.filter(|name| seen.insert(fold_name(name))).collect();
        let ids = history.schema.ids(&history.stored.name, &names)?;
        history.fix_scope_columns(&ids)?;
        let mut columns = Vec::new();
        for (column, at) in history.scope_columns().zip(history.scope_places()) {
            let name = &column.name;
            let given = load.scope.iter().filter(|(own, _)| same_name(own, name));
            let given: Option<Vec<&Value>> = given.map(|(_, value)| value.as_ref()).collect();
            let given = given.unwrap_or_default();
            match given[..] {
                // With no rows to show that it is one value, it is more likely meant as a list.
                [Value::String(text)] if text.contains(',') && !header.has(name) => {
                    return Err(Error::usage(message!(
                        SCOPE.to(format!("{name}={text}")),
                        " may be one value or several; give the input a column `{name}`, and ",
                        SCOPE,
                        " once for each value"
                    )));
                }
                [_] => {}
                _ => header.require(name)?,
            }
            let reading = Reading::in_zone(history.clock.zone);
            let values = given.iter().map(|value| fit_static(value, column, &reading, SCOPE));
            columns.push((column.clone(), at, values.collect::<Result<_>>()?));
        }
        Ok(Some(Self { columns }))
    }

    /// The scopes that a snapshot has before its rows add theirs: each mix of the given values.
    pub fn given(&self) -> ScopeValues {
        let mut mixes = vec![Vec::new()];
        for (.., values) in &self.columns {
            let longer = |mix: &Vec<_>| {
                Vec::from_iter(values.iter().map(|value| [&mix[..], &[value.cell(0)]].concat()))
            };
            mixes = mixes.iter().flat_map(longer).collect();
        }
        let scope = |cells: Vec<Cell>| {
            let mut bytes = Vec::new();
            write_scope(cells.into_iter(), &mut bytes);
            bytes.into()
        };
        mixes.into_iter().map(scope).collect()
    }

    /// Fills in the given values where the source lacks their columns, refuses a row that has
    /// another, and adds the rows' scopes to `scopes`.
    pub fn admit(
        &self,
        fitted: &mut Fitted,
        operations: &[Operation],
        scopes: &mut ScopeValues,
    ) -> Result<()> {
        let count = fitted.places.len();
        let rows = (0..count)
            .filter(|&row| operations.get(row).is_none_or(|&own| own == Operation::State));
        for (column, at, values) in self.columns.iter().filter(|own| !own.2.is_empty()) {
            let cells: BTreeSet<Cell> = values.iter().map(|value| value.cell(0)).collect();
            if !fitted.has(*at) {
                fitted.columns[*at] = values[0].take(&vec![0; count]);
            } else if let Some(row) =
                rows.clone().find(|&row| !cells.contains(&fitted.columns[*at].cell(row)))
            {
                let text = |cell| to_value(cell, column.column_type).to_string();
                let (name, own) = (&column.name, text(fitted.columns[*at].cell(row)));
                let given = Vec::from_iter(values.iter().map(|value| text(value.cell(0))));
                let given = given.join("` and `");
                let problem = message!(
                    "column `{name}` is `{own}`, but the snapshot is of `{given}`; leave the row \
                     out, give each value a ",
                    SCOPE,
                    " of its own, or make each value in the rows a scope with ",
                    SCOPE.to(name)
                );
                return Err(fitted.refuse(row, problem).in_column(name));
            }
        }
        let mut bytes = Vec::new();
        for row in rows.take_while(|_| self.columns.iter().any(|(.., values)| values.is_empty())) {
            write_scope(
                self.columns.iter().map(|(_, at, _)| fitted.columns[*at].cell(row)),
                &mut bytes,
            );
            if !scopes.contains(&bytes[..]) {
                scopes.insert(bytes[..].into());
            }
        }
        Ok(())
    }
}

impl History {
    fn fix_scope_columns(&mut self, ids: &[u32]) -> Result<()> {
        let (table, has) = (self.stored.name.clone(), &self.scopes.columns);
        let refuse =
            |problem| Err(Error::refused(problem).because(Reason::SchemaMismatch).in_table(&table));
        if !has.is_empty() {
            let is_same = has.len() == ids.len() && ids.iter().all(|id| has.contains(id));
            let [has, given] = [has, ids].map(|ids| self.schema.names(ids).join(", "));
            return match is_same {
                true => Ok(()),
                false => refuse(message!(
                    "the scopes of table `{table}` go by {has}, not by {given}; name just those columns with ",
                    SCOPE
                )),
            };
        }
        self.scopes.columns = ids.into();
        if !self.scopes.fit(&self.schema, &self.options) {
            return refuse(message!(
                SCOPE,
                " cannot name an untracked column or the surrogate key, whose history is not kept"
            ));
        }
        // Scopes are kept in the log, from which erase could not take a key.
        if self.options.key.iter().all(|id| ids.contains(id)) {
            return refuse(message!(
                SCOPE,
                " names the whole key, so each scope would be one key; load the rows as an increment"
            ));
        }
        match self.first_unstated_scope()? {
            None => Ok(()),
            Some(fact) => refuse(message!(
                "table `{table}` cannot have scopes, since its partial row {fact}; load that row again with the column, or withdraw it with ",
                UNLOAD.on(&table)
            )),
        }
    }

    /// Words for the first partial fact that does not state a scope column.
    fn first_unstated_scope(&self) -> Result<Option<String>> {
        let needed: Vec<_> =
            self.scope_columns().filter(|own| !self.options.key.contains(&own.id)).collect();
        if needed.is_empty() || !self.stack.has_mark_details() {
            return Ok(None);
        }
        let (parts, key) = (&self.stack.marks, self.shape.key.len());
        for range in KeyRanges::new(parts, &self.shape.key_fields, self.workers().task_bytes())? {
            let marks = merge_marks(parts, &self.shape, &range?)?;
            for row in (0..marks.len()).filter(|&row| is_live_mark(&marks, row)) {
                let Cell::Bytes(set) = marks[key + 3].cell(row) else { continue };
                if let Some(column) = needed.iter().find(|own| !has_column(set, own.id)) {
                    let (time, key) = (
                        self.clock.time(marks[key].words()[row]),
                        self.shape.name_key(&marks, row),
                    );
                    return Ok(Some(format!(
                        "for key {key} at {time} does not state `{}`",
                        column.name
                    )));
                }
            }
        }
        Ok(None)
    }
}

impl WritePlan {
    /// The scope of each stored row and each new row of a window, where the table has scopes.
    pub fn scopes_of(
        &self,
        stated: &Stated,
        held: &HeldTimelines,
    ) -> Result<Option<[Vec<Option<ScopeId>>; 2]>> {
        let history = &self.history;
        if history.scopes.times.is_empty() {
            return Ok(None);
        }
        let fields: Vec<_> = history.scope_columns().map(TableColumn::field).collect();
        let addresses = held.addresses.iter().map(|&address| address as i64).collect();
        let stored = Fetch::new(&history.stack, addresses).batch(&fields)?;
        let key = history.shape.key.len();
        let in_input = |at: usize| if at < key { at } else { at - key + self.columns.values.start };
        let new = stated.input.project(history.scope_places().into_iter().map(in_input));
        Ok(Some([
            history.scopes.find(stored.columns(), 0..held.addresses.len()),
            history.scopes.find(new.columns(), stated.rows.iter().map(|&row| row as usize)),
        ]))
    }
}
