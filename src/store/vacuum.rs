//! Forgetting old commits.

use std::time::Duration;

use crate::context::Phase;
use crate::{Result, Store};

/// What [`Store::vacuum`] removed, or would remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VacuumSummary {
    /// Commits that can no longer be read.
    pub commits: u64,
    /// Files deleted.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
}

impl Store {
    /// Forgets the commits older than `keep` and frees their files, and those that crashed writers
    /// left. It spares the newest commit, open views and stages, and never removes valid-time history.
    ///
    /// It first checks the segments that have replaced those files, and keeps all if one is damaged.
    ///
    /// In a bucket, files stay until `keep` and then the [grace](crate::StoreOptions::grace) have
    /// passed, and deleting segments takes a commit that changes no table.
    pub fn vacuum(&self, keep: Duration) -> Result<VacuumSummary> {
        self.run_vacuum(keep, false)
    }

    /// What [`vacuum`](Self::vacuum) would remove.
    pub fn vacuum_dry_run(&self, keep: Duration) -> Result<VacuumSummary> {
        self.run_vacuum(keep, true)
    }

    fn run_vacuum(&self, keep: Duration, dry_run: bool) -> Result<VacuumSummary> {
        let freed = self.log.vacuum(
            keep,
            dry_run,
            self.wait,
            &mut self.context.segment_check(Phase::Verifying),
        )?;
        Ok(VacuumSummary { commits: freed.commits, files: freed.files, bytes: freed.bytes })
    }
}
