//! Finding the partitions that a spec names.

use std::collections::BTreeSet;

use zstore_storage::{Batch, Vector, message};

use super::{PartitionKey, Partitioned};
use crate::remedies::PARTITION;
use crate::table::{PartitionSpec, TableColumn, relative_time};
use crate::values::{Clock, fit_value, same_name, to_value};
use crate::{ColumnType, Error, Reason, Result, Value};

/// For each partition column, its static value as one row.
pub(super) struct Statics(pub Vec<Option<Vector>>);

impl Statics {
    /// The one partition that matches, where every column is static.
    pub fn whole_key(&self) -> Option<PartitionKey> {
        let values = self.0.iter().map(|value| value.as_ref().map(|value| value.cell(0)));
        values.collect::<Option<Vec<_>>>().map(PartitionKey::new)
    }
}

impl Partitioned {
    pub(super) fn statics(&self, spec: &PartitionSpec) -> Result<Statics> {
        let (table, columns) = (&self.stored.name, self.partition_columns());
        let mut statics = vec![None; columns.len()];
        for (at, (name, value)) in spec.columns.iter().enumerate() {
            if spec.columns[..at].iter().any(|(earlier, _)| same_name(earlier, name)) {
                return Err(Error::usage(message!(PARTITION, " names `{name}` twice")));
            }
            let Some(at) = columns.iter().position(|column| same_name(&column.name, name)) else {
                let has = match self.schema.names(&self.options.partition_by).join(", ") {
                    names if names.is_empty() => "has none".into(),
                    names => format!("is partitioned by {names}"),
                };
                return Err(Error::refused(message!(
                    PARTITION,
                    " names `{name}`, which is not a partition column: table `{table}` {has}"
                ))
                .because(Reason::SchemaMismatch)
                .in_column(name));
            };
            statics[at] =
                value.as_ref().map(|value| self.fit_static(value, columns[at])).transpose()?;
        }
        Ok(Statics(statics))
    }

    fn fit_static(&self, value: &Value, column: &TableColumn) -> Result<Vector> {
        let (name, column_type) = (&column.name, column.column_type);
        let is_time = column_type == ColumnType::Date || column_type.is_timestamp();
        if let Some(time) = relative_time(value).filter(|_| is_time) {
            return Ok(vec![Clock::of(column_type, self.reading.zone).resolve(&time)?].into());
        }
        let fitted = fit_value(value, column.column_type, &self.reading).map_err(|misfit| {
            Error::refused(message!(PARTITION.to(name), ": ", misfit.message()))
                .because(Reason::Misfit)
                .in_column(name)
        })?;
        // An empty cell is NULL, but an empty argument is more often a variable that was not set.
        if fitted.is_null(0) && *value != Value::Null {
            return Err(Error::refused(message!(
                PARTITION.to(format!("{name}=")),
                " has no value; give one, or write {name}=\\N for NULL"
            ))
            .because(Reason::Misfit)
            .in_column(name));
        }
        Ok(fitted)
    }

    /// The partitions of a read or a removal, where a column with no value would be a mistake.
    pub(super) fn selected(&self, spec: &PartitionSpec) -> Result<Vec<PartitionKey>> {
        match spec.columns.iter().find(|(_, value)| value.is_none()) {
            Some((name, _)) => {
                Err(Error::usage(message!("give a value: ", PARTITION.to(format!("{name}=VALUE")))))
            }
            None => self.matching(&self.statics(spec)?),
        }
    }

    /// The partitions that exist and match, in order.
    pub(super) fn matching(&self, statics: &Statics) -> Result<Vec<PartitionKey>> {
        let leading = statics.0.iter().map_while(|value| value.as_ref().map(|value| value.cell(0)));
        let prefix = PartitionKey::new(leading);
        let entries = self.stored.entries.with_prefix(prefix.bytes());
        let mut keys: BTreeSet<_> = entries.map(|(key, _)| PartitionKey::from_bytes(key)).collect();
        // A write that widens a partition column has given every partition a new key.
        for (key, partition) in self.changed.iter().filter(|_| self.stored.exists()) {
            match partition {
                Some(_) => keys.insert(key.clone()),
                None => keys.remove(key),
            };
        }
        let keys = Vec::from_iter(keys);
        let values = self.values_of(&keys)?;
        let matches = |row: usize| {
            let mut pairs = statics.0.iter().zip(values.columns());
            pairs.all(|(wanted, own)| wanted.as_ref().is_none_or(|v| v.cell(0) == own.cell(row)))
        };
        Ok(keys
            .into_iter()
            .enumerate()
            .filter(|(row, _)| matches(*row))
            .map(|(_, key)| key)
            .collect())
    }

    /// The partition columns, with a row for each key.
    pub(super) fn values_of(&self, keys: &[PartitionKey]) -> Result<Batch> {
        let layouts = self.partition_columns().into_iter().map(|column| column.field().layout);
        PartitionKey::decode_all(keys.iter().map(PartitionKey::bytes), layouts)
            .ok_or_else(|| self.stored.damaged())
    }

    /// Each partition as `pt=a, type=1`, with `\N` for NULL.
    pub(super) fn names_of(&self, keys: &[PartitionKey]) -> Result<Vec<String>> {
        let (columns, values) = (self.partition_columns(), self.values_of(keys)?);
        let name = |row| {
            let parts =
                columns.iter().zip(values.columns()).map(|(column, values)| {
                    match to_value(values.cell(row), column.column_type) {
                        Value::Null => format!("{}=\\N", column.name),
                        value => format!("{}={value}", column.name),
                    }
                });
            parts.collect::<Vec<_>>().join(", ")
        };
        Ok((0..keys.len()).map(name).collect())
    }
}
