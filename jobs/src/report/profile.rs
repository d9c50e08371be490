//! All that `describe` says of a table.

use std::collections::BTreeMap;

use serde::Serialize;
use zstore::{Description, LoadedScope, Value};

use crate::{Calendar, Run};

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
    /// The scopes that have snapshots.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<ProfileScope>,
}

/// A scope of a [`Profile`].
#[derive(Serialize)]
pub struct ProfileScope {
    /// Its value in each scope column, as text.
    pub values: BTreeMap<String, Option<String>>,
    /// The dates with a snapshot of it.
    pub loaded: Vec<Run>,
    /// Those that daily loading has missed.
    pub holes: Vec<Run>,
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
    pub(crate) fn new(
        table: &str,
        description: Description,
        calendar: Calendar,
        scopes: Vec<LoadedScope>,
    ) -> Self {
        let Description { kind, columns, key, options, rows, segments, bytes, .. } = description;
        let column = |column: &zstore::Column| ProfileColumn {
            name: column.name().into(),
            r#type: column.column_type().to_string(),
        };
        let scope = |scope: LoadedScope| {
            let Calendar { loaded, holes, .. } =
                Calendar::new(scope.days.iter().map(|&day| (day, true)));
            let texts =
                scope.values.iter().map(|own| (*own != Value::Null).then(|| own.to_string()));
            ProfileScope {
                values: options.scope.iter().cloned().zip(texts).collect(),
                loaded,
                holes,
            }
        };
        Self {
            scopes: scopes.into_iter().map(scope).collect(),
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
