//! An input of messages, which carry their own times, operations and order.
//!
//! What a message means can depend on the table: which columns are its key, and which are dates.
//! So a log is opened only once the load has the table, and then becomes ordinary sources.

use std::sync::Arc;

use arrow_schema::{DataType, Field, TimeUnit};

use super::{Input, Source};
use crate::context::{Context, Phase};
use crate::values::{same_name, words_of};
use crate::{Column, ColumnType, Result};

pub(crate) const LOG_TIME: &str = "zstore:time";
pub(crate) const LOG_OPERATION: &str = "zstore:operation";
pub(crate) const LOG_POSITION: &str = "zstore:position";

/// The columns that every source of a log has: each row's time, its operation (`c`, `u` or `d`),
/// and its position, as bytes that sort in the order of the log.
pub fn log_fields() -> [Field; 3] {
    let instant = DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into()));
    [
        Field::new(LOG_TIME, instant, false),
        Field::new(LOG_OPERATION, DataType::Utf8, false),
        Field::new(LOG_POSITION, DataType::Binary, true),
    ]
}

/// Messages that are yet to be read.
pub trait ChangeLog: Send + Sync {
    /// What `open` passes to `advance`, in all.
    fn work(&self) -> u64;

    /// Reads the messages. It runs on the store's threads.
    fn open(
        &self,
        target: &LogTarget,
        advance: &mut (dyn FnMut(u64) -> Result<()> + Send),
    ) -> Result<OpenLog>;
}

/// What a log's messages say.
#[allow(missing_debug_implementations)]
pub struct OpenLog {
    /// In order.
    pub parts: Vec<LogPart>,
    /// The key that the messages name, if any.
    pub key: Vec<String>,
    /// Whether any row has a position.
    pub has_positions: bool,
}

/// A run of a log's messages.
#[allow(missing_debug_implementations)]
pub enum LogPart {
    /// With the [`log_fields`].
    Rows(Box<dyn Source>),
    /// Every key becomes absent.
    Truncate(Truncate),
}

/// A message that empties the table.
#[derive(Clone, Debug)]
pub struct Truncate {
    /// The name of the file that has it.
    pub source: String,
    /// Since 1970, in UTC.
    pub micros: i64,
    /// As that of a row.
    pub position: Option<Vec<u8>>,
}

/// The load that a log is read for. Its methods take the names that the messages use.
#[derive(Debug)]
pub struct LogTarget {
    pub(crate) input: Input,
    pub(crate) key: Option<Vec<String>>,
    /// Those of the table, and those that the load declares.
    pub(crate) columns: Vec<Column>,
    /// Whether there is a table yet.
    pub exists: bool,
    /// Whether a column that an insert lacks stays as it was. Otherwise it is NULL.
    pub inserts_keep: bool,
    /// The same for an update.
    pub updates_keep: bool,
    /// The store's whole budget.
    pub memory_bytes: usize,
}

impl LogTarget {
    /// Whether the table or the load has a key. Otherwise the messages must name one.
    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// Whether a column is part of that key.
    pub fn is_key(&self, name: &str) -> bool {
        let name = self.column(name).map_or(self.input.renamed(name), Column::name);
        self.key.iter().flatten().any(|part| same_name(part, name))
    }

    /// The type that the table or the load gives a column.
    pub fn column_type(&self, name: &str) -> Option<ColumnType> {
        self.column(name).map(Column::column_type)
    }

    /// Whether the caller has said how this column's times are written.
    pub fn has_date_format(&self, name: &str) -> bool {
        self.input.own_date_format(self.input.renamed(name)).is_some()
    }

    /// The table's columns that are none of `names`.
    pub fn unmet_columns<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<String> {
        let met: Vec<&str> = names.filter_map(|name| Some(self.column(name)?.name())).collect();
        let all = self.columns.iter().map(Column::name);
        all.filter(|name| !met.contains(name) && self.input.renamed(name) == *name)
            .map(Into::into)
            .collect()
    }

    fn column(&self, name: &str) -> Option<&Column> {
        let name = self.input.renamed(name);
        let exact = self.columns.iter().find(|own| same_name(own.name(), name));
        exact.or_else(|| self.columns.iter().find(|own| words_of(own.name()) == words_of(name)))
    }
}

impl Input {
    /// For `zstore-formats`, whose `open_messages` makes such an input.
    #[doc(hidden)]
    pub fn from_log(log: impl ChangeLog + 'static) -> Self {
        Self { log: Some(Arc::new(log)), add_columns: true, ..Self::default() }
    }

    /// Turns the log into sources and truncates. Gives the key that it names, and whether it has
    /// positions.
    pub(crate) fn open_log(
        &mut self,
        log: &dyn ChangeLog,
        target: &LogTarget,
        context: &Context,
    ) -> Result<(Vec<String>, bool)> {
        let mut advance = context.phase(Phase::Reading, Some(log.work()));
        let OpenLog { parts, key, has_positions } =
            context.workers.install(|| log.open(target, &mut advance))?;
        for part in parts {
            match part {
                LogPart::Rows(source) => self.sources.push(source.into()),
                LogPart::Truncate(truncate) => self.truncates.push((self.sources.len(), truncate)),
            }
        }
        Ok((key.iter().map(|part| self.renamed(part).into()).collect(), has_positions))
    }
}
