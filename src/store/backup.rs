//! Copying a store.

use super::paths::check_is_outside;
use crate::context::Phase;
use crate::inbox::version_1;
use crate::{Location, Result, Store};

/// What [`Store::backup`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BackupSummary {
    /// The newest commit in the copy, or 0.
    pub commit: u64,
    /// The stages in it.
    pub stages: u64,
    /// Files copied.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Files of the earlier backup that vacuum or erase has removed from the store.
    pub deleted: u64,
}

impl Store {
    /// Makes `folder` a consistent copy that opens as a store, beside any running writes. It holds
    /// every retained commit, stage and inbox, and is no more readable than the store. Each file is
    /// checked as it is copied.
    ///
    /// The folder must be outside the store, and absent, empty, or an earlier backup of it that
    /// nobody has written to. A repeat checks the files that are there, copies what is new or
    /// damaged, and deletes what the store no longer holds. Either may be in a bucket, which
    /// takes no inbox in which changes wait.
    pub fn backup(&self, folder: impl Into<Location>) -> Result<BackupSummary> {
        let folder = folder.into();
        check_is_outside(&folder, &self.location)?;
        let check = &mut self.context.segment_check(Phase::Copying);
        let done =
            self.log.backup(folder.home(&self.buckets)?, self.wait, check, version_1::read)?;
        let zstore_txn::BackedUp { commit, stages, files, bytes, deleted } = done;
        Ok(BackupSummary { commit, stages, files, bytes, deleted })
    }
}
