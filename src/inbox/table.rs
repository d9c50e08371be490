//! The table behind an inbox: checking an entry against its columns on the way in.

use std::sync::Arc;

use zstore_storage::{Cell, Vector, message};
use zstore_txn::Table;

use super::entry::{Entry, Valued};
use super::lineage::{LINEAGE, applied, origin};
use crate::remedies::APPEND;
use crate::table::{Definition, Kind, Schema, StoredTable, TableColumn};
use crate::values::{Clock, Misfit, Reading, fit_value};
use crate::{Error, Key, Reason, Result, Time};

pub(crate) struct InboxTable {
    pub name: String,
    pub schema: Schema,
    /// Those that an entry gives: all but the surrogate key.
    pub columns: Vec<TableColumn>,
    key: Vec<u32>,
    pub clock: Clock,
    pub reading: Reading,
    pub entries: Arc<Table>,
    lineage: u64,
    pub applied: u64,
}

impl InboxTable {
    pub fn new(table: &StoredTable) -> Result<Self> {
        let name = table.name.clone();
        let definition = table.definition()?;
        let zone = definition.zone()?;
        let Definition { schema, kind: Kind::History(options), .. } = definition else {
            return Err(Error::refused(message!(
                "table `{name}` is partitioned, and only a history table has an inbox; add \
                 rows with ",
                APPEND
            ))
            .because(Reason::SchemaMismatch));
        };
        options.check(&schema)?;
        let mut columns = schema.columns.clone();
        columns.retain(|column| options.surrogate != Some(column.id));
        let clock = options.clock(zone);
        let reading = Reading::in_zone(clock.zone);
        let lineage = table.entries.counter(LINEAGE);
        let applied = applied(&table.entries, lineage);
        let (key, entries) = (options.key, table.entries.clone());
        Ok(Self { name, schema, columns, key, clock, reading, entries, lineage, applied })
    }

    /// Whether an entry was made for this table, and not for another that has had its name.
    pub fn owns(&self, entry: &Entry) -> bool {
        entry.lineage == self.lineage
            || origin(&self.entries, entry.lineage) == origin(&self.entries, self.lineage)
    }

    /// A put of a value for every column. `fit` reads a value as one row of its column.
    pub fn put<T>(
        &self,
        time: &Time,
        values: impl Iterator<Item = (impl AsRef<str>, T)>,
        fit: impl Fn(T, &TableColumn) -> Result<Vector, Misfit>,
    ) -> Result<Entry> {
        let mut given: Vec<Option<Vector>> = vec![None; self.columns.len()];
        for (name, value) in values {
            let (name, column) = (name.as_ref(), self.schema.named(&self.name, name.as_ref())?);
            let Some(at) = self.columns.iter().position(|own| own.id == column.id) else {
                return Err(Error::refused(format!(
                    "column `{name}` is the table's surrogate key, which is generated; leave it out"
                ))
                .because(Reason::SchemaMismatch)
                .in_column(name));
            };
            let value = fit(value, column).map_err(|misfit| unfit(column, &misfit))?;
            if given[at].replace(value).is_some() {
                return Err(Error::usage(format!("column `{name}` is given twice"))
                    .because(Reason::Duplicate)
                    .in_column(name));
            }
        }
        let mut values = Vec::new();
        for (column, value) in self.columns.iter().zip(given) {
            let name = &column.name;
            let value =
                value.ok_or_else(|| {
                    Error::refused(format!(
                    "column `{name}` is missing, and a put states the whole row; give it a value, \
                     or NULL as in `{name}=`"
                )).because(Reason::SchemaMismatch).in_column(name)
                })?;
            values.push(Valued::new(column, value.cell(0)));
        }
        let (mut key, mut values): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| self.key.contains(&value.column.id));
        key.sort_by_key(|part| self.key.iter().position(|&id| id == part.column.id));
        values.retain(|value| value.cell() != Cell::Null);
        self.entry(time, key, Some(values))
    }

    pub fn delete(&self, time: &Time, key: &Key) -> Result<Entry> {
        self.schema.check_key_parts(&self.name, &self.key, key)?;
        let parts = self.key.iter().zip(key.parts()).map(|(&id, value)| {
            let column = self.schema.by_id(id);
            let fitted = fit_value(value, column.column_type, &self.reading);
            Ok(Valued::new(column, fitted.map_err(|misfit| unfit(column, &misfit))?.cell(0)))
        });
        self.entry(time, parts.collect::<Result<_>>()?, None)
    }

    fn entry(&self, time: &Time, key: Vec<Valued>, values: Option<Vec<Valued>>) -> Result<Entry> {
        if key.iter().all(|part| part.cell() == Cell::Null) {
            let key = self.schema.names(&self.key).join(", ");
            return Err(Error::refused(format!("the key ({key}) is NULL; give it a value"))
                .because(Reason::Misfit));
        }
        let units = self.clock.resolve(time)?;
        if self.clock.is_open_end(units) {
            return Err(Error::refused(format!(
                "{time}: the year 9999 stands for an open end, and is no fact's time"
            )));
        }
        let time_micros = self.clock.wall(units);
        let (is_delete, values) = (values.is_none(), values.unwrap_or_default());
        Ok(Entry { lineage: self.lineage, time_micros, is_delete, key, values })
    }
}

fn unfit(column: &TableColumn, misfit: &Misfit) -> Error {
    let name = &column.name;
    Error::refused(message!("column `{name}`: ", misfit.message()))
        .because(Reason::Misfit)
        .in_column(name)
}
