//! SQL that keeps a history table on another engine.
//!
//! Each dialect is a template, and a file that fills it in. Both take the same steps for each key
//! that a load speaks of: forget what an earlier run stated for that time, let the version before
//! it go on if the row is the same, and otherwise close it and open a new one.

mod mysql;
mod spark;
mod zipper;

use zipper::Zipper;

use crate::{HistoryTable, Result, Spelling};

/// An engine's SQL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// Spark SQL.
    Spark,
    /// MySQL and MariaDB.
    MySql,
}

/// Which script [`HistoryTable::script`](crate::HistoryTable::script) writes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Script {
    dialect: Dialect,
    is_snapshot: bool,
    name: Option<String>,
    spelling: Spelling,
}

impl Script {
    /// A job whose input says nothing about the keys that it lacks.
    pub fn increment(dialect: Dialect) -> Self {
        Self { dialect, is_snapshot: false, name: None, spelling: Spelling::new() }
    }

    /// A job whose input is the whole table.
    pub fn snapshot(dialect: Dialect) -> Self {
        Self { is_snapshot: true, ..Self::increment(dialect) }
    }

    /// The table's name on the other engine, if it is not its own.
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Overrides the table's spelling of starts and ends.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }
}

impl HistoryTable {
    /// The SQL that creates a table like this one on another engine, and loads a day into it.
    /// Refuses an option, a name or a type that it cannot honour there.
    pub fn script(&self, script: Script) -> Result<String> {
        let zipper = Zipper::new(&self.0, &script)?;
        match script.dialect {
            Dialect::Spark => spark::write(&zipper),
            Dialect::MySql => mysql::write(&zipper),
        }
    }
}

fn join(items: impl IntoIterator<Item = String>, separator: &str) -> String {
    Vec::from_iter(items).join(separator)
}

fn in_backticks(name: &str) -> String {
    format!("`{}`", name.replace('`', "``"))
}
