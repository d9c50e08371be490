//! An input of messages, which carry their own times, operations and order.
//!
//! What a message means can depend on the table: which columns are its key, and which are dates.
//! So a log is opened only once the load has the table, and then becomes ordinary sources.

use std::sync::Arc;

use arrow_schema::{DataType, Field, TimeUnit};
use zstore_storage::message;

use super::{Input, Source};
use crate::context::{Context, Phase};
use crate::remedies::{ALTER_TYPE, SCHEMA};
use crate::values::{same_name, words_of};
use crate::{Column, ColumnType, Error, Reason, Result};

pub(crate) const LOG_TIME: &str = "zstore:time";
pub(crate) const LOG_OPERATION: &str = "zstore:operation";
pub(crate) const LOG_POSITION: &str = "zstore:position";

/// The columns that every source of a log has: each row's time, its operation (`c`, `u` or `d`),
/// and its position, as bytes that sort in the order of the log, or else its [`Trace`](super::Trace).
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
    /// Whether a delete may have zeros and empty strings for the values that the log lacks, as
    /// those of PostgreSQL have.
    pub pads_old_rows: bool,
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
    /// Those of the table that have had no value yet, and so have no type.
    pub(crate) pending: Vec<String>,
    pub(crate) table: String,
    /// Whether every change is to give its trace in place of its position.
    pub ignores_positions: bool,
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
    #[inline]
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

    /// Whether the load leaves a column out.
    pub fn excludes(&self, name: &str) -> bool {
        let mut excluded = self.input.excluded.iter();
        excluded.any(|own| same_name(own, name) || same_name(own, self.input.renamed(name)))
    }

    /// Whether a column is stored, and has only its values to give it a type.
    pub fn must_infer(&self, name: &str) -> bool {
        (self.column(name).is_none() || self.is_pending(name))
            && !self.excludes(name)
            && !self.has_date_format(name)
    }

    fn is_pending(&self, name: &str) -> bool {
        self.column(name).is_some_and(|own| self.pending.iter().any(|name| name == own.name()))
    }

    /// Refuses these columns, if there are any. Each has words for what its values may stand for,
    /// the type that reads them so, and the one that takes them as they are.
    pub fn refuse_doubts(&self, doubts: Vec<(&str, (&str, [&str; 2]))>) -> Result<()> {
        let Some(&(first, _)) = doubts.first() else { return Ok(()) };
        // A column that the table has gets its type from another command than a new one.
        let is_pending = self.is_pending(first);
        let alike = doubts.iter().filter(|(name, _)| self.is_pending(name) == is_pending);
        let named = alike.map(|&(name, choices)| (self.input.renamed(name), choices));
        let guises = named.clone().map(|(name, (guise, _))| format!("`{name}` is {guise}"));
        let [decoded, literal] = [0, 1].map(|at| {
            let types = named.clone().map(|(name, (_, types))| format!("{name}:{}", types[at]));
            let types = types.collect::<Vec<_>>().join(",");
            if is_pending { ALTER_TYPE.on(&self.table).to(types) } else { SCHEMA.to(types) }
        });
        let problem = message!(
            "the messages have no schema to say whether ",
            guises.collect::<Vec<_>>().join(", or "),
            "; name the source's types, as with ",
            decoded,
            ", or keep the values as they are with ",
            literal
        );
        Err(Error::refused(problem).because(Reason::Misfit).in_column(self.input.renamed(first)))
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

    /// Turns the log into sources and truncates. Gives the key that it names, and whether it pads
    /// old rows.
    pub(crate) fn open_log(
        &mut self,
        log: &dyn ChangeLog,
        target: &LogTarget,
        context: &Context,
    ) -> Result<(Vec<String>, bool)> {
        let mut advance = context.phase(Phase::Reading, Some(log.work()));
        let OpenLog { parts, key, pads_old_rows } =
            context.workers.install(|| log.open(target, &mut advance))?;
        for part in parts {
            match part {
                LogPart::Rows(source) => self.sources.push(source.into()),
                LogPart::Truncate(truncate) => self.truncates.push((self.sources.len(), truncate)),
            }
        }
        Ok((key.iter().map(|part| self.renamed(part).into()).collect(), pads_old_rows))
    }
}
