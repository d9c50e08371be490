//! Keeping a table in step with a program's struct, while older and newer programs share it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use super::any_table::in_table;
use crate::table::{Kind, StoredTable, TableColumn};
use crate::values::same_name;
use crate::{Alter, Result, Store, TableSpec, Transaction};

/// For each table that this program has ensured, the columns that it named.
pub(crate) type KnownColumns = Mutex<HashMap<String, Vec<String>>>;

impl Store {
    /// [`Transaction::ensure_table`] as a commit of its own, for every start of a program.
    ///
    /// ```
    /// # use serde::{Deserialize, Serialize};
    /// # use zstore::{*, jiff::civil::date};
    /// #[derive(Serialize, Deserialize)]
    /// struct Old { id: i64 }
    /// #[derive(Serialize, Deserialize)]
    /// struct New { id: i64, #[serde(default)] seats: u32 }
    ///
    /// let store = Store::temporary()?;
    /// store.ensure_table("accounts", TableSpec::history::<Old>(["id"])?)?;
    /// store.ensure_table("accounts", TableSpec::history::<New>(["id"])?)?;
    /// // The older program starts again, and writes.
    /// store.ensure_table("accounts", TableSpec::history::<Old>(["id"])?)?;
    /// let mut txn = store.begin();
    /// txn.put("accounts", date(2024, 5, 1), &Old { id: 1 })?;
    /// assert_eq!(txn.current::<New>("accounts", 1)?.unwrap().row.seats, 0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn ensure_table(&self, table: &str, spec: TableSpec) -> Result<()> {
        self.retry(|| {
            let mut txn = self.begin();
            txn.ensure_table(table, spec.clone())?;
            txn.commit().map(drop)
        })
    }

    /// The columns that this program did not name when it ensured the table, if it did.
    pub(super) fn newer_columns(&self, table: &StoredTable) -> Result<Vec<String>> {
        let definition = table.exists().then(|| table.definition()).transpose()?;
        Ok(definition
            .map_or_else(Vec::new, |own| self.newer_than_known(&table.name, &own.schema.columns)))
    }

    pub(super) fn newer_than_known(&self, table: &str, columns: &[TableColumn]) -> Vec<String> {
        let all = self.known_columns.lock().unwrap_or_else(PoisonError::into_inner);
        let is_newer = |name: &&String| {
            all.get(table).is_some_and(|known| !known.iter().any(|own| same_name(own, name)))
        };
        columns.iter().map(|column| &column.name).filter(is_newer).cloned().collect()
    }
}

impl Transaction {
    /// Creates a table, or adds the columns of `spec` that it lacks. Everything else that the spec
    /// sets must agree with the table.
    ///
    /// The table may have more columns, which a newer program has added. The structs that are
    /// written through this [`Store`] may lack those from now on, and each key keeps its values
    /// in them.
    pub fn ensure_table(&mut self, table: &str, spec: TableSpec) -> Result<()> {
        let stored = self.lock(table)?;
        let names: Vec<String> = spec.columns.iter().map(|column| column.name().into()).collect();
        match stored.exists() {
            false => self.create_table(table, spec)?,
            true => {
                let (checked, alter) = split(&stored, spec).map_err(in_table(table))?;
                self.create_table(table, checked)?;
                alter.map_or(Ok(()), |alter| self.alter(table, alter))?;
            }
        }
        // A spec that lists no columns does not say which ones the program knows.
        if !names.is_empty() {
            let mut known = self.store.known_columns.lock().unwrap_or_else(PoisonError::into_inner);
            known.insert(table.into(), names);
        }
        Ok(())
    }
}

/// The spec that the table must meet as it is, and what adds the columns that it lacks.
fn split(stored: &StoredTable, mut spec: TableSpec) -> Result<(TableSpec, Option<Alter>)> {
    let definition = stored.definition()?;
    let schema = &definition.schema;
    let others = schema.columns.iter().filter(|column| spec.column(&column.name).is_none());
    let others: Vec<_> = others.collect();
    let new: Vec<_> =
        spec.columns.extract_if(.., |column| schema.find(column.name()).is_none()).collect();
    spec.columns.extend(others.iter().map(|column| column.column()));

    let mut alter = Alter::new();
    if let (Some(untracked), Kind::History(options)) = (&mut spec.untracked, &definition.kind) {
        alter = alter.untrack(
            untracked.extract_if(.., |name| new.iter().any(|new| same_name(new.name(), name))),
        );
        let unnamed = others.iter().filter(|column| options.untracked.contains(&column.id));
        untracked.extend(unnamed.map(|column| column.name.clone()));
    }
    Ok((spec, (!new.is_empty()).then(|| new.into_iter().fold(alter, Alter::add_column))))
}
