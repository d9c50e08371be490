//! Each change of some columns.

use zstore::{Result, Scan, Time};

use crate::request::request;
use crate::settings::ReadSettings;
use crate::{Request, Session};

request! {
    /// Print each change of a column, with its old and new value
    #[command(after_help = "\
An insert has no old values, and a delete no new ones.

Example:
  zstore transitions customers tier --from 2024-05-01 --to 2024-06-01
  zstore transitions customers city,tier --where \"change = 'update'\"")]
    pub struct TransitionsRequest {
        /// The history table
        pub table: String,
        /// The columns to follow
        #[arg(value_name = "COLS", value_delimiter = ',', required = true)]
        pub of: Vec<String>,
        /// Only changes at this time or later
        #[arg(long, value_name = "TIME")]
        pub from: Option<Time>,
        /// Only changes before this time
        #[arg(long, value_name = "TIME")]
        pub to: Option<Time>,
        #[command(flatten)]
        pub read: ReadSettings,
    }
    rules [Required("of")]
}

impl TransitionsRequest {
    /// The changes.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        let table = self.read.scan.commit.view(session)?.history(&self.table)?;
        Ok(self.read.scan.narrow(table.transitions(&self.of, self.from, self.to)?))
    }
}
