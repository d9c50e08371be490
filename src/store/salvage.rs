//! Saving the tables of a store whose log is damaged.

use std::collections::BTreeMap;

use super::paths::check_is_outside;
use crate::context::Phase;
use crate::inbox::version_1;
use crate::{Location, Result, StoreOptions};

/// What [`StoreOptions::salvage`] did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SalvageSummary {
    /// The damaged store's commit whose tables were copied.
    pub from_commit: u64,
    /// The later commits, which cannot be read.
    pub lost_commits: u64,
    /// The tables that were left out, each with a message that names its damaged file.
    pub lost_tables: BTreeMap<String, String>,
    /// The tables whose inboxes were left out, though changes may wait in them.
    pub lost_inboxes: Vec<String>,
    /// The new store's one commit. Its number is above all of the damaged store's.
    pub commit: u64,
}

impl StoreOptions {
    /// Makes a store in `folder`, which must be absent or empty, from the last commit of the store
    /// in `damaged` that can be read, even if that store does not open. Nothing there is changed.
    ///
    /// A table keeps its whole history, or is left out if it is damaged. Earlier commits and
    /// stages are left out too, and so is an inbox that is damaged, or every one if a commit is lost.
    pub fn salvage(
        self,
        damaged: impl Into<Location>,
        folder: impl Into<Location>,
    ) -> Result<SalvageSummary> {
        let (damaged, folder) = (damaged.into(), folder.into());
        let context = self.context(damaged.path())?;
        check_is_outside(&folder, &damaged)?;
        let (damaged, folder) = (damaged.home(&self.buckets)?, folder.home(&self.buckets)?);
        let check = &mut context.segment_check(Phase::Copying);
        let zstore_txn::Salvaged { from_commit, lost_commits, lost_tables, lost_inboxes, commit } =
            zstore_txn::salvage(self.fs(), damaged, folder, check, version_1::read)?;
        let lost_tables =
            lost_tables.into_iter().map(|(name, why)| (name, why.spelled(context.spell))).collect();
        Ok(SalvageSummary { from_commit, lost_commits, lost_tables, lost_inboxes, commit })
    }
}
