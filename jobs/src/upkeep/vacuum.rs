//! Forgetting old commits.

use std::time::Duration;

use zstore::Result;

use crate::request::request;
use crate::{Request, Session, Summary};

request! {
    /// Forget old commits and free their files; no table loses a version
    #[command(after_help = "\
Example:
  zstore vacuum --keep 7d --dry-run")]
    pub struct VacuumRequest {
        /// Keep the commits of this long, and always the newest
        #[arg(long, value_name = "DURATION")]
        #[arg(value_parser = zstore::parse_duration)]
        pub keep: Duration = "30d",
        /// Say what would go, and remove nothing
        #[arg(long)]
        pub dry_run: bool,
    }
}

impl VacuumRequest {
    /// Frees the files.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let store = session.store()?;
        let (freed, outcome) = match self.dry_run {
            true => (store.vacuum_dry_run(self.keep)?, "would remove"),
            false => (store.vacuum(self.keep)?, "removed"),
        };
        let counts = [("commits", freed.commits), ("files", freed.files), ("bytes", freed.bytes)];
        Ok(Summary::upkeep("vacuum").did(outcome).counts(counts).dry_run(self.dry_run))
    }
}
