//! Finding the partitions that a spec names.

use std::collections::BTreeSet;

use zstore_storage::{Batch, Vector, message};

use super::{PartitionKey, Partitioned};
use crate::filter::FilterColumn;
use crate::input::InputFilter;
use crate::remedies::{PARTITION, WHERE};
use crate::table::{PartitionSpec, TableColumn, fit_static};
use crate::values::{Codes, Reading, same_name, to_value};
use crate::{Error, Filter, Reason, Remedy, Result, TableSpec, Value};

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
    /// The values of a write. As in its rows, `007` is a number only where the table or the
    /// write's spec has declared that.
    pub(super) fn statics(&self, spec: &PartitionSpec, table: &TableSpec) -> Result<Statics> {
        self.fit_statics(spec, |column| match table.column(&column.name) {
            Some(_) => Codes::Read,
            None => column.typing.codes(column.column_type, false),
        })
    }

    fn fit_statics(
        &self,
        spec: &PartitionSpec,
        codes: impl Fn(&TableColumn) -> Codes,
    ) -> Result<Statics> {
        let columns = self.partition_columns();
        let mut statics = vec![None; columns.len()];
        for (at, (name, value)) in spec.columns.iter().enumerate() {
            if spec.columns[..at].iter().any(|(earlier, _)| same_name(earlier, name)) {
                return Err(Error::usage(message!(PARTITION, " names `{name}` twice")));
            }
            let at = self.partition_place(PARTITION, name)?;
            let reading = Reading { codes: codes(columns[at]), ..self.reading.clone() };
            let fit = |value| fit_static(value, columns[at], &reading, PARTITION);
            statics[at] = value.as_ref().map(fit).transpose()?;
        }
        Ok(Statics(statics))
    }

    /// Where the column that `option` names stands among the partition columns.
    fn partition_place(&self, option: Remedy, name: &str) -> Result<usize> {
        let names = self.schema.names(&self.options.partition_by);
        names.iter().position(|own| same_name(own, name)).ok_or_else(|| {
            let has = match names.is_empty() {
                true => "has none".into(),
                false => format!("is partitioned by {}", names.join(", ")),
            };
            let table = &self.stored.name;
            let problem =
                format!(" names `{name}`, which is not a partition column: table `{table}` {has}");
            Error::refused(message!(option, problem))
                .because(Reason::SchemaMismatch)
                .in_column(name)
        })
    }

    /// The partitions of a read or a removal, where a column with no value would be a mistake.
    pub(super) fn selected(&self, spec: &PartitionSpec) -> Result<Vec<PartitionKey>> {
        match spec.columns.iter().find(|(_, value)| value.is_none()) {
            Some((name, _)) => {
                Err(Error::usage(message!("give a value: ", PARTITION.to(format!("{name}=VALUE")))))
            }
            None => {
                let keys = self.matching(&self.fit_statics(spec, |_| Codes::Read)?)?;
                match &spec.filter {
                    Some(filter) => self.meeting(keys, filter),
                    None => Ok(keys),
                }
            }
        }
    }

    /// Those of `keys` whose values meet `filter`.
    fn meeting(&self, keys: Vec<PartitionKey>, filter: &Filter) -> Result<Vec<PartitionKey>> {
        let places = filter.names().into_iter().map(|name| self.partition_place(WHERE, name));
        let (places, columns) = (places.collect::<Result<Vec<_>>>()?, self.partition_columns());
        if places.is_empty() {
            return Err(Error::usage(message!(WHERE, " must name a partition column")));
        }
        let typed = places.iter().map(|&at| FilterColumn::new(Some(columns[at].column_type)));
        let predicate = filter.bind(&Vec::from_iter(typed), self.reading.zone)?;
        let kept = predicate.kept(self.values_of(&keys)?.project(places).columns(), keys.len());
        Ok(kept.into_iter().map(|row| keys[row as usize].clone()).collect())
    }

    /// Those of `keys` that an input's `filter` could have let a row through for.
    pub(super) fn within(
        &self,
        keys: &[PartitionKey],
        filter: &InputFilter,
    ) -> Result<Vec<PartitionKey>> {
        let (columns, values) = (self.partition_columns(), self.values_of(keys)?);
        let known = filter.columns.iter().map(|tested| {
            let at = columns.iter().position(|own| same_name(&own.name, tested.name()))?;
            Some(columns[at].convert(values[at].clone(), tested.column_type()))
        });
        let known = known.map(Option::transpose).collect::<Result<Vec<_>>>()?;
        let rows = filter.may_meet(&known, keys.len());
        Ok(rows.into_iter().map(|row| keys[row as usize].clone()).collect())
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
