//! What every dialect provides.

use std::time::Duration;

use zstore::{Error, ErrorKind, Reason, Result};
use zstore_storage::message;

use super::batcher::Batcher;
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
    /// Starts the transaction, and finds the columns of the rows to read.
    fn begin(&mut self, rows: &Relation) -> Result<Layout>;

    /// Passes these `columns` of every row to `batcher`. It succeeds only once the database has
    /// said that there are no more rows. After a failure the session is dropped.
    fn read(&mut self, layout: &Layout, columns: &[usize], batcher: &mut Batcher) -> Result<()>;
}

/// What a session reads.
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
}

#[derive(Clone, PartialEq)]
pub(super) struct Layout {
    pub columns: Vec<(String, Kind)>,
    /// The names of the primary key's columns.
    pub key: Vec<String>,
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
