//! The changes between two times.

use zstore::{Result, Scan, Time};

use crate::request::request;
use crate::settings::ReadSettings;
use crate::{Request, Session};

request! {
    /// Print the net inserts, updates and deletes between two times
    #[command(after_help = "\
Example:
  zstore diff customers 2024-05-01 today --old")]
    pub struct DiffRequest {
        /// The history table
        pub table: String,
        /// The time to compare with; a delete shows the row as it was then
        #[arg(required = true)]
        pub from: Option<Time>,
        /// The time whose rows inserts and updates show
        #[arg(required = true)]
        pub to: Option<Time>,
        /// Add old_COL for each column outside the key; a terminal shows OLD → NEW
        #[arg(long)]
        pub old: bool,
        #[command(flatten)]
        pub read: ReadSettings,
    }
    rules [
        Required("from"),
        Required("to"),
    ]
}

impl DiffRequest {
    /// The changes.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.run_paired(session).map(|(changes, _)| changes)
    }

    /// The changes, and where the columns outside the key are among all of theirs. With `old`, the
    /// last columns hold the old values of these, in the same order.
    pub fn run_paired(&self, session: &Session) -> Result<(Scan, Vec<usize>)> {
        self.check()?;
        let (from, to) = self.from.zip(self.to).expect("the rules ask for both times");
        let table = self.read.scan.commit.view(session)?.history(&self.table)?;
        let scan = if self.old { table.diff_with_old(from, to) } else { table.diff(from, to) };
        let (key, columns) = (table.key_columns(), (1..).zip(table.columns()));
        let values = columns.filter(|(_, column)| key.iter().all(|part| part != column.name()));
        Ok((self.read.scan.narrow(scan), values.map(|(at, _)| at).collect()))
    }
}
