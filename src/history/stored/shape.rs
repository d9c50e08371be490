//! A table's columns, grouped by the part that they play.

use zstore_storage::{Batch, Field};

use super::{END, FINGERPRINT, IS_EARLIEST, IS_TOMBSTONE, SEQUENCE, SEQUENCE_REST, START, STATED};
use crate::Column;
use crate::table::{HistoryOptions, Schema, TableColumn};
use crate::values::to_value;

#[derive(Clone, Debug)]
pub(in crate::history) struct Shape {
    /// All of them, in the table's order.
    pub columns: Vec<Column>,
    pub key: Vec<TableColumn>,
    /// The other columns that a load brings: the tracked ones, then the untracked.
    pub values: Vec<TableColumn>,
    pub tracked: usize,
    pub surrogate: Option<Field>,
    pub key_fields: Vec<Field>,
    pub value_fields: Vec<Field>,
    /// The key, the values, start, end, fingerprint, and where the table has them, the surrogate
    /// number and the earliest flag.
    pub version_fields: Vec<Field>,
    /// The key, time, sequence, [details](Self::add_mark_details) if any, and tombstone flag.
    pub mark_fields: Vec<Field>,
}

impl Shape {
    pub fn new(schema: &Schema, options: &HistoryOptions) -> Self {
        let key: Vec<_> = options.key.iter().map(|&id| schema.by_id(id).clone()).collect();
        let is_value = |id| !options.key.contains(&id) && options.surrogate != Some(id);
        let mut values: Vec<_> =
            schema.columns.iter().filter(|c| is_value(c.id)).cloned().collect();
        values.sort_by_key(|column| options.untracked.contains(&column.id));
        let key_fields: Vec<_> = key.iter().map(TableColumn::field).collect();
        let value_fields: Vec<_> = values.iter().map(TableColumn::field).collect();
        let surrogate = options.surrogate.map(|id| schema.by_id(id).field());
        let mut version_fields =
            [&key_fields, &value_fields, &[START, END, FINGERPRINT][..]].concat();
        version_fields
            .extend(surrogate.into_iter().chain(options.first_start.map(|_| IS_EARLIEST)));
        Self {
            columns: schema.columns.iter().map(TableColumn::column).collect(),
            tracked: values.len() - options.untracked.len(),
            mark_fields: [&key_fields, &[START, SEQUENCE, IS_TOMBSTONE][..]].concat(),
            key,
            values,
            surrogate,
            key_fields,
            value_fields,
            version_fields,
        }
    }

    /// Makes room in marks for long sequences and partial facts, which most tables never have.
    pub fn add_mark_details(&mut self) {
        let fields = [START, SEQUENCE, SEQUENCE_REST, STATED, IS_TOMBSTONE];
        self.mark_fields = [&self.key_fields, &fields[..]].concat();
    }

    pub fn has_mark_details(&self) -> bool {
        self.mark_fields.contains(&STATED)
    }

    /// The key, then the values.
    pub fn row(&self) -> impl Iterator<Item = &TableColumn> {
        self.key.iter().chain(&self.values)
    }

    /// Such as `id=7`, for a row of a batch whose first columns are the key.
    pub fn name_key(&self, keys: &Batch, row: usize) -> String {
        let parts = self.key.iter().zip(keys.columns()).map(|(column, values)| {
            format!("{}={}", column.name, to_value(values.cell(row), column.column_type))
        });
        parts.collect::<Vec<_>>().join(", ")
    }
}
