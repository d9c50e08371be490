//! What a script needs to know of a table, in any dialect.

use zstore_storage::message;

use super::Script;
use crate::history::History;
use crate::history::{GUARDED_KEYS, GUARDED_PERCENT};
use crate::remedies::{
    ALTER_RENAME, END_COLUMN, EXCLUDE, EXPORT, FIRST_START, IMPORT, START_COLUMN, SURROGATE_KEY,
};
use crate::table::HistoryOptions;
use crate::{Column, ColumnType, Error, Remedy, Result};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Key,
    Tracked,
    Untracked,
}

pub(super) struct Field {
    pub column: Column,
    pub role: Role,
    /// Its name inside the job, where a user's name could clash with one of the job's own.
    pub alias: String,
}

pub(super) enum OpenEnd {
    Null,
    /// In the table's time type, and as zstore writes it.
    Time(String),
    /// No time, so the end column is text.
    Text(String),
}

pub(super) struct Zipper {
    pub name: String,
    pub is_snapshot: bool,
    pub fields: Vec<Field>,
    pub start: Column,
    pub end: Column,
    pub open_end: OpenEnd,
    pub inclusive_end: bool,
    max_deletes_percent: Option<f64>,
}

impl Zipper {
    pub fn new(history: &History, script: &Script) -> Result<Self> {
        // Every option is named, so that a new one cannot be ignored unawares. The units and
        // the time zone come with the clock.
        let HistoryOptions {
            key,
            units: _,
            untracked,
            first_start,
            surrogate,
            spelling,
            max_deletes_percent,
            max_updates_percent: _,
            shards: _,
        } = &history.options;
        let refused = [
            first_start.map(|_| {
                message!(FIRST_START, " (a re-run needs the real starts, which it hides)")
            }),
            surrogate.map(|_| message!(SURROGATE_KEY, " (a re-run would use numbers again)")),
        ];
        let refused = refused.into_iter().flatten().reduce(|a, b| message!(a, " or ", b));
        if let Some(refused) = refused {
            return Err(Error::refused(message!(
                "a script cannot honour ",
                refused,
                format!(" of table `{}`; ", history.stored.name),
                EXPORT,
                " the table, ",
                IMPORT,
                " that without the option (",
                EXCLUDE,
                " a surrogate key's column), and write the script for the copy"
            )));
        }

        let columns = &history.schema.columns;
        let mut spelling = spelling.clone();
        spelling.update(&script.spelling);
        spelling.check(columns.iter().map(|column| column.name.as_str()))?;
        let time_type = history.clock.column_type();
        let (open_end, end_type) = match (spelling.open_time(&history.clock), spelling.open_end) {
            (Some(time), _) => (OpenEnd::Time(history.clock.time(time).to_string()), time_type),
            (None, Some(text)) => (OpenEnd::Text(text), ColumnType::String),
            (None, None) => (OpenEnd::Null, time_type),
        };
        let fields = columns.iter().zip(1..).map(|(column, number)| Field {
            column: column.column(),
            role: match column.id {
                id if key.contains(&id) => Role::Key,
                id if untracked.contains(&id) => Role::Untracked,
                _ => Role::Tracked,
            },
            alias: format!("c{number}"),
        });
        Ok(Self {
            name: script.name.as_ref().unwrap_or(&history.stored.name).clone(),
            is_snapshot: script.is_snapshot,
            fields: fields.collect(),
            start: Column::new(spelling.start_column, time_type),
            end: Column::new(spelling.end_column, end_type),
            open_end,
            inclusive_end: spelling.inclusive_end,
            max_deletes_percent: *max_deletes_percent,
        })
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.role == role)
    }

    pub fn input_columns(&self) -> impl Iterator<Item = &Column> {
        self.fields.iter().map(|field| &field.column)
    }

    pub fn columns(&self) -> impl Iterator<Item = &Column> {
        self.input_columns().chain([&self.start, &self.end])
    }

    /// Each column's name, and what changes it.
    pub fn column_names(&self) -> impl Iterator<Item = (&str, Remedy)> {
        let own = self.input_columns().map(|column| (column.name(), ALTER_RENAME));
        own.chain([(self.start.name(), START_COLUMN), (self.end.name(), END_COLUMN)])
    }

    pub fn has_timestamps(&self) -> bool {
        self.start.column_type().is_timestamp()
    }

    pub fn kind(&self) -> &'static str {
        if self.is_snapshot { "snapshot" } else { "increment" }
    }

    pub fn example_time(&self) -> &'static str {
        if self.has_timestamps() { "2024-05-11 08:00:00" } else { "2024-05-11" }
    }

    /// What the time of a load must match. Both engines would cast much else, such as `2024-05`
    /// or a time with an offset, to a time that was not meant.
    pub fn time_pattern(&self) -> String {
        let day = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
        match self.has_timestamps() {
            true => format!("^{day}( [0-9]{{2}}:[0-9]{{2}}:[0-9]{{2}}([.][0-9]{{1,6}})?)?$"),
            false => format!("^{day}$"),
        }
    }

    /// The end of a version that closes at `time`.
    pub fn end_at(&self, time: &str) -> String {
        match (self.inclusive_end, self.has_timestamps()) {
            (false, _) => time.into(),
            (true, false) => format!("{time} - INTERVAL 1 DAY"),
            (true, true) => format!("{time} - INTERVAL 1 MICROSECOND"),
        }
    }

    /// The percentage of `held` keys that a snapshot may delete, unless its caller says otherwise.
    pub fn delete_cap(&self, held: &str) -> String {
        match self.max_deletes_percent {
            Some(percent) => percent.to_string(),
            None => format!("IF({held} > {GUARDED_KEYS}, {GUARDED_PERCENT}, 100)"),
        }
    }
}
