//! Copying what can be read of a damaged store.

use std::path::PathBuf;

use zstore::Result;
use zstore_bucket::locate;

use crate::request::request;
use crate::{Request, Session, Summary};

request! {
    /// Copy the tables of a store whose log is damaged to a new store
    #[command(after_help = "\
It takes the last commit that can be read, and changes nothing in the damaged store.
Earlier commits, stages and damaged tables are left behind, and so are inboxes if a commit is lost.

Example:
  zstore salvage /data/warehouse-new --store /data/warehouse")]
    pub struct SalvageRequest {
        /// A new or empty folder
        #[arg(value_name = "DIR")]
        pub folder: PathBuf,
    }
}

impl SalvageRequest {
    /// Makes the new store. The warnings say what is left out.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        session.refuse_stage()?;
        let done =
            session.options().salvage(locate(&session.settings().store)?, locate(&self.folder)?)?;
        let last = done.from_commit;
        let commits = (done.lost_commits > 0).then(|| {
            format!("what was written after commit {last} cannot be read; write it again")
        });
        let tables = done
            .lost_tables
            .iter()
            .map(|(table, damage)| format!("table `{table}` is left out: {damage}"));
        let inboxes = done.lost_inboxes.iter().map(|table| {
            format!("the inbox of table `{table}` is left out; send its changes again")
        });
        let counts =
            [("lost_commits", done.lost_commits), ("lost_tables", done.lost_tables.len() as u64)];
        let summary = Summary::new("salvage").committed(Some(done.commit), session).counts(counts);
        Ok(summary.warn(commits).warn(tables).warn(inboxes))
    }
}
