//! Going back to an earlier commit.

use zstore::{Input, Result};

use super::refuse_rows;
use crate::request::request;
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Make a table, or the store, what it was at an earlier commit
    #[command(after_help = "\
It makes a new commit, so it can itself be undone. Without a table, it also drops the tables that \
were created since.

Example:
  zstore restore customers --to-commit 41")]
    pub struct RestoreRequest {
        /// The table, which may have been dropped [default: every table]
        pub table: Option<String>,
        /// The commit, as `zstore log` lists it
        #[arg(long, value_name = "N", required = true)]
        pub to_commit: Option<u64>,
    }
    rules [Required("to_commit")]
}

impl WriteRequest for RestoreRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let commit = self.to_commit.expect("the rules ask for a commit");
        Ok(Prepared::new(session, move |txn| {
            let tables = match &self.table {
                Some(table) => txn.restore_table(table, commit)?.into(),
                None => txn.restore(commit)?,
            };
            let summary = Summary::new(self.table.as_deref().unwrap_or("all tables"));
            Ok(summary.did("restored").counts([("tables", tables)]))
        }))
    }
}
