//! All that `describe` says of a table.

use std::collections::BTreeMap;

use serde::Serialize;
use zstore::Description;

use crate::Calendar;

/// A table's columns, options, size and dates.
#[derive(Serialize)]
pub struct Profile {
    /// Its name.
    pub table: String,
    /// `history` or `partitioned`.
    pub kind: String,
    /// Its columns, in order.
    pub columns: Vec<ProfileColumn>,
    /// The columns that identify a row.
    pub key: Vec<String>,
    /// Its options, as text.
    pub options: BTreeMap<String, String>,
    /// How many rows or versions it has.
    pub rows: u64,
    /// How many files hold them.
    pub segments: u64,
    /// The size of those files.
    pub bytes: u64,
    /// Its dates.
    #[serde(flatten)]
    pub calendar: Calendar,
}

/// A column of a [`Profile`].
#[derive(Serialize)]
pub struct ProfileColumn {
    /// Its name.
    pub name: String,
    /// Its type, as a schema spells it.
    pub r#type: String,
}

impl Profile {
    pub(crate) fn new(table: &str, description: Description, calendar: Calendar) -> Self {
        let Description { kind, columns, key, options, rows, segments, bytes, .. } = description;
        let column = |column: &zstore::Column| ProfileColumn {
            name: column.name().into(),
            r#type: column.column_type().to_string(),
        };
        Self {
            table: table.into(),
            kind: kind.to_string(),
            columns: columns.iter().map(column).collect(),
            key,
            options: options
                .listed()
                .into_iter()
                .map(|(name, value)| (name.replace('_', "-"), value))
                .collect(),
            rows,
            segments,
            bytes,
            calendar,
        }
    }
}
