//! What to read from a database, and how.

use std::time::Duration;

use zstore::Result;

use super::address::Address;
use super::session::Relation;
use super::table_name::TableName;
use crate::remedies::SOURCE_TABLE;
use crate::warnings::Warnings;

/// The table or query that a [`DatabaseSource`](super::DatabaseSource) reads.
#[derive(Clone, Debug)]
#[must_use]
pub struct DatabaseOptions {
    selection: Selection,
    pub(super) null: Vec<String>,
    pub(super) wait: Duration,
    pub(super) warnings: Option<Warnings>,
}

#[derive(Clone, Debug)]
enum Selection {
    Table(String),
    Query(String),
}

impl DatabaseOptions {
    /// A whole table or view: `name` or `schema.name`. A part that has a dot goes in double quotes.
    pub fn table(name: impl Into<String>) -> Self {
        Self::new(Selection::Table(name.into()))
    }

    /// The result of one `SELECT`.
    pub fn query(sql: impl Into<String>) -> Self {
        Self::new(Selection::Query(sql.into()))
    }

    fn new(selection: Selection) -> Self {
        Self { selection, null: Vec::new(), wait: Duration::from_secs(60), warnings: None }
    }

    pub(super) fn relation(&self) -> Result<Relation> {
        Ok(match &self.selection {
            Selection::Table(table) => Relation::Table(TableName::parse(table, SOURCE_TABLE)?),
            Selection::Query(sql) => Relation::Query(sql.clone()),
        })
    }

    /// What messages and the log call the source. A query may hold values that must not be kept.
    pub(super) fn name(&self, address: &Address) -> String {
        match &self.selection {
            Selection::Table(table) => format!("{address} (table {table})"),
            Selection::Query(_) => format!("{address} (query)"),
        }
    }

    /// How long to wait for an SQLite file that a writer has locked; a minute by default.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait;
        self
    }

    /// Reads this text as NULL, in a text column or where it would be refused, as `infinity` is.
    /// Each call adds one.
    pub fn null(mut self, text: impl Into<String>) -> Self {
        self.null.push(text.into());
        self
    }

    /// Passes `sink` a message for each column whose zero dates were read as NULL.
    pub fn warnings(mut self, sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.warnings = Some(Warnings::new(sink));
        self
    }
}
