//! The changes between two commits.

use zstore::{Result, Scan};

use crate::request::request;
use crate::settings::ReadSettings;
use crate::{Request, Session};

request! {
    /// Print the versions or partitions that differ between two commits
    #[command(after_help = "\
A version is known by its key and start. Applied to the table at the one commit, the rows give the \
table at the other, through late days, unloads and restores.

Example:
  zstore changes customers --since-commit 12")]
    pub struct ChangesRequest {
        /// The table
        pub table: String,
        /// The commit to compare with; since 0, everything is an insert
        #[arg(long, value_name = "N", required = true)]
        pub since_commit: Option<u64>,
        #[command(flatten)]
        pub read: ReadSettings,
    }
    rules [Required("since_commit")]
}

impl ChangesRequest {
    /// The changes.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        let since = self.since_commit.expect("the rules ask for it");
        let (store, view) = (session.store()?, self.read.scan.commit.view(session)?);
        let (index, count) = session.share.unwrap_or((0, 1));
        let changes = store.share_of_changes(&self.table, since, view.commit(), index, count)?;
        Ok(self.read.scan.narrow(changes))
    }
}
