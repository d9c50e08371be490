//! What a table is, for people to read.

use std::fmt;

use crate::{Column, Time, TimeType, Zone};

/// The two kinds of table. It displays as a lower-case word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TableKind {
    /// A zipper table: keys, and versions of their rows.
    History,
    /// Rows without a key, split by zero or more partition columns.
    Partitioned,
}

impl fmt::Display for TableKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            TableKind::History => "history",
            TableKind::Partitioned => "partitioned",
        })
    }
}

/// A table's columns, options and size.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Description {
    /// Its kind.
    pub kind: TableKind,
    /// Its own columns, in order: without start and end.
    pub columns: Vec<Column>,
    /// The key columns; a partitioned table has none.
    pub key: Vec<String>,
    /// How it keeps and shows its rows.
    pub options: TableOptions,
    /// The number of rows: every version of a history table.
    pub rows: u64,
    /// The number of segment files.
    pub segments: u64,
    /// Their size.
    pub bytes: u64,
}

/// A table's options, as its [`TableSpec`](crate::TableSpec) and [`Spelling`](crate::Spelling) name
/// them. Those of the other kind of table are empty.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TableOptions {
    /// The zone of its times, once it has one.
    pub time_zone: Option<Zone>,
    /// The type of a history table's starts and ends.
    pub time_type: Option<TimeType>,
    /// The columns that change in place.
    pub untracked: Vec<String>,
    /// The columns of its [scoped](crate::Load::scope) snapshots, once it has had one.
    pub scope: Vec<String>,
    /// The time at which each key's earliest version is shown as starting.
    pub first_start: Option<Time>,
    /// The time before which its history has [expired](crate::Transaction::expire).
    pub expired_before: Option<Time>,
    /// The column that numbers the versions.
    pub surrogate_key: Option<String>,
    /// The name of a history table's start column.
    pub start_column: Option<String>,
    /// The name of its end column.
    pub end_column: Option<String>,
    /// What stands for the end of an open version, unless that is NULL.
    pub open_end: Option<String>,
    /// Whether an end is shown as a version's last day or microsecond.
    pub inclusive_end: bool,
    /// The percentage of the keys that a load may delete.
    pub max_deletes: Option<f64>,
    /// The percentage of them that it may update.
    pub max_updates: Option<f64>,
    /// The number of its shards, if it has more than one.
    pub shards: Option<u32>,
    /// The partition columns.
    pub partition_by: Vec<String>,
    /// A series table's column for the time of each reading.
    pub series_time: Option<String>,
    /// The columns that identify a sensor.
    pub series: Vec<String>,
    /// A series table's column for the day of each reading.
    pub day_column: Option<String>,
}

impl TableOptions {
    /// Each option that has a value, by its field's name and as text.
    pub fn listed(&self) -> Vec<(&'static str, String)> {
        let list = |names: &[String]| (!names.is_empty()).then(|| names.join(","));
        let all = [
            ("time_zone", self.time_zone.map(|zone| zone.to_string())),
            ("time_type", self.time_type.map(|time_type| time_type.to_string())),
            ("untracked", list(&self.untracked)),
            ("scope", list(&self.scope)),
            ("first_start", self.first_start.map(|time| time.to_string())),
            ("expired_before", self.expired_before.map(|time| time.to_string())),
            ("surrogate_key", self.surrogate_key.clone()),
            ("start_column", self.start_column.clone()),
            ("end_column", self.end_column.clone()),
            ("open_end", self.open_end.clone()),
            ("inclusive_end", self.inclusive_end.then(|| "true".into())),
            ("max_deletes", self.max_deletes.map(|percent| format!("{percent}%"))),
            ("max_updates", self.max_updates.map(|percent| format!("{percent}%"))),
            ("shards", self.shards.map(|count| count.to_string())),
            ("partition_by", list(&self.partition_by)),
            ("series_time", self.series_time.clone()),
            ("series", list(&self.series)),
            ("day_column", self.day_column.clone()),
        ];
        all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
    }
}
