//! SQL statements, in a build with the feature `sql` and in one without.

use zstore::{OnEmpty, Result};

use crate::request::request;
use crate::settings::{CommitSettings, RowSettings};
use crate::{Listed, Prepared, Request, Session};

#[cfg(feature = "sql")]
mod built;
#[cfg(not(feature = "sql"))]
mod not_built;

#[cfg(feature = "sql")]
pub(crate) use built::{input, plan};
#[cfg(not(feature = "sql"))]
pub(crate) use not_built::{input, plan};

request! {
    /// Run a SQL query, INSERT INTO or INSERT OVERWRITE
    #[command(after_help = "\
A history table's name gives all its versions, each with its start and end. This command needs \
a build with the cargo feature `sql`.

Example:
  zstore sql \"SELECT * FROM customers FOR SYSTEM_TIME AS OF '2024-05-10'\"
  zstore sql \"INSERT OVERWRITE TABLE sales PARTITION (day) SELECT * FROM raw\"")]
    pub struct SqlRequest {
        /// One statement
        #[arg(allow_hyphen_values = true)]
        pub statement: String,
        /// For an INSERT OVERWRITE with no rows: keep or clear the partitions that match, or fail
        #[arg(long, value_name = "ACTION", value_parser = crate::parse::choice::<OnEmpty>())]
        #[arg(hide_possible_values = true)]
        pub on_empty: Option<OnEmpty>,
        #[command(flatten)]
        pub commit: CommitSettings,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

/// What a statement comes to.
pub enum SqlPlan<'a> {
    /// The rows of a query.
    Query(Listed),
    /// An `INSERT`, which has not run yet.
    Insert(Prepared<'a>),
}

impl SqlRequest {
    /// Starts a query, or readies an `INSERT`.
    pub fn plan<'a>(&self, session: &'a Session) -> Result<SqlPlan<'a>> {
        self.check()?;
        plan(self, session)
    }
}
