//! What every dialect provides.

use std::sync::Arc;
use std::time::Duration;

use zstore::jiff::civil::DateTime;
use zstore::jiff::tz::TimeZone;
use zstore::{Error, ErrorKind, Reason, Result, SourceBound};
use zstore_storage::message;

use super::batcher::Batcher;
use super::catalogue::TableFacts;
use super::cell::Kind;
use super::table_name::TableName;
use crate::remedies::SOURCE_QUERY;

/// How long a connection may be silent before TCP asks whether the server is still there.
pub(super) const KEEPALIVE: Duration = Duration::from_secs(60);

pub(super) const BARE_PASSWORD: &str = "the server asks for the bare password on a connection \
    without TLS; turn on its TLS, or add sslmode=disable to the URL to send it unencrypted";

/// One connection, inside one read-only transaction.
///
/// Errors are text with no cause: a driver's error may hold its settings, and a broken pipe among
/// the causes would pass for a reader that closed the program's output.
pub(super) trait Session {
    /// Starts the transaction, and finds the columns of each of the relations that it will read.
    fn begin(&mut self, relations: &[Relation]) -> Result<Vec<Layout>>;

    /// Passes the rows to `batcher`. It succeeds only once the database has said that there are no
    /// more. After a failure the session is dropped.
    fn read(&mut self, pass: &Pass, batcher: &mut Batcher) -> Result<()>;
}

/// One reading of a relation.
pub(super) struct Pass {
    pub layout: Arc<Layout>,
    pub columns: Vec<usize>,
    /// A column of times, and the one before which its rows may be left out.
    pub since: Option<(usize, SourceBound)>,
}

impl Pass {
    /// A `WHERE` clause for a server whose session is in UTC, or nothing. `spell` names a column.
    /// A row with no time is read, so that it is refused and not missed.
    pub fn condition(&self, spell: impl Fn(usize) -> String) -> String {
        let Some((column, bound)) = &self.since else { return String::new() };
        let timestamp = |time: DateTime| format!("'{} {}'", time.date(), time.time());
        let least = match (self.layout.columns[*column].1, bound.count) {
            (Kind::Int | Kind::Unsigned, Some(count)) => count.to_string(),
            (Kind::Date, _) => format!("'{}'", bound.wall.date()),
            (Kind::Timestamp, _) => timestamp(bound.wall),
            (Kind::Instant, _) => timestamp(TimeZone::UTC.to_datetime(bound.instant)),
            _ => return String::new(),
        };
        format!(" WHERE {0} >= {least} OR {0} IS NULL", spell(*column))
    }
}

/// What a session reads.
#[derive(Clone)]
pub(super) enum Relation {
    Table(TableName),
    Query(String),
}

impl Relation {
    /// The statement that gives every column. `mark` is the dialect's quote for names.
    pub fn select(&self, mark: char) -> String {
        match self {
            Self::Table(name) => format!("SELECT * FROM {}", name.quoted(mark)),
            Self::Query(sql) => {
                sql.trim_end_matches(|c: char| c == ';' || c.is_whitespace()).into()
            }
        }
    }

    /// What stands for its rows after `FROM`, unless a `;` in a query may be its end.
    pub fn as_table(&self, mark: char) -> Option<String> {
        let select = self.select(mark);
        match self {
            Self::Table(name) => Some(name.quoted(mark)),
            // The line end closes a comment at the end of the query.
            Self::Query(_) => (!select.contains(';')).then(|| format!("({select}\n) AS source")),
        }
    }
}

/// A relation's columns, and how to ask for them.
pub(super) struct Layout {
    pub relation: Relation,
    pub columns: Vec<(String, Kind)>,
    pub facts: TableFacts,
    /// For PostgreSQL: the rows as a subquery, and what to select from it for each column.
    pub from: String,
    pub expressions: Vec<String>,
}

impl Layout {
    pub fn new(relation: &Relation, columns: Vec<(String, Kind)>, facts: TableFacts) -> Self {
        let relation = relation.clone();
        Self { relation, columns, facts, from: String::new(), expressions: Vec::new() }
    }

    /// The best key. MySQL's invisible columns can be in one, and are not among the table's own.
    pub fn key(&self) -> &[String] {
        let is_read = |part: &String| self.columns.iter().any(|(name, _)| name == part);
        self.facts.keys.iter().find(|key| key.iter().all(is_read)).map_or(&[], Vec::as_slice)
    }
}

/// Refuses a statement that is no query, before it has run.
pub(super) fn check_is_query(columns: usize, parameters: usize) -> Result<()> {
    match (columns, parameters) {
        (0, _) => Err(Error::usage(message!(
            "the statement gives no columns; ",
            SOURCE_QUERY,
            " takes a SELECT"
        ))),
        (_, 1..) => {
            Err(Error::usage(message!(SOURCE_QUERY, " takes no placeholders; write the values in")))
        }
        _ => Ok(()),
    }
}

pub(super) fn columns_changed() -> Error {
    Error::refused("its columns changed while it was read; try again")
        .because(Reason::SchemaMismatch)
}

pub(super) fn connection_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the connection failed: {cause}"))
}
