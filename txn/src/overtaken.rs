//! Finding out afterwards what locks and pins prevent on a disk, and running work again.
//!
//! In a bucket, whoever deletes segments first names them in a commit. Every writer reads the log up
//! to its own commit, so it either commits first, and they are spared, or learns that they are gone.

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::folder::{Folder, missing};
use crate::locks::{STORE_LOCK_WAIT, busy};
use crate::manifest::{Manifest, Role};
use crate::reclaim::list_segments;
use crate::record::Record;
use crate::remedies::{GRACE, WAIT};
use crate::state::State;
use crate::{FileId, Log, head};

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

impl Log {
    /// Runs `work` again each time that it is [overtaken](Reason::Overtaken), until `wait` has
    /// passed since the first.
    pub fn retry<T>(&self, wait: Duration, work: impl FnMut() -> Result<T>) -> Result<T> {
        self.folder.repeat(wait, |_| true, work)
    }
}

impl Folder {
    /// Runs `step` again each time that it is [outrun]. It stands for waiting for the store's lock.
    pub fn contend<T>(&self, wait: Duration, step: impl FnMut() -> Result<T>) -> Result<T> {
        self.repeat(wait.max(STORE_LOCK_WAIT), |error| error.kind() == ErrorKind::Busy, step)
    }

    fn repeat<T>(
        &self,
        wait: Duration,
        is_chosen: fn(&Error) -> bool,
        mut work: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let (mut first_loss, mut pause) = (None, FIRST_PAUSE);
        loop {
            let error = match work() {
                Err(error) if error.reason() == Some(Reason::Overtaken) && is_chosen(&error) => {
                    error
                }
                outcome => return outcome,
            };
            let left = wait.saturating_sub(first_loss.get_or_insert_with(Instant::now).elapsed());
            if left.is_zero() {
                return Err(error);
            }
            // By chance, so that rivals fall out of step.
            let share = self.fs.random().map_or(u8::MAX, |bits| bits as u8);
            std::thread::sleep(left.min(pause * u32::from(share) / 255));
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Whether files of a bucket may have been deleted since `STORE` was as `before`. What looks
    /// like damage is then no proof of it.
    pub fn has_moved_from(&self, before: &Manifest) -> bool {
        self.is_bucket() && !Manifest::read(self).is_ok_and(|now| now == *before)
    }

    /// Runs work that on a disk would hold a pin or a lock against vacuum.
    pub fn unpinned<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let before = self.is_bucket().then(|| Manifest::read(self)).transpose()?;
        work().map_err(|error| match before {
            Some(before) if error.kind() == ErrorKind::Damaged && self.has_moved_from(&before) => {
                outlived("files of the store")
            }
            _ => error,
        })
    }

    /// Fails if a commit after `since`, up to `newest`, has given up one of `files` for deletion.
    pub fn check_not_swept(
        &self,
        manifest: &Manifest,
        newest: &State,
        since: u64,
        files: &HashSet<FileId>,
    ) -> Result<()> {
        if files.is_empty() || newest.swept_in <= since {
            return Ok(());
        }
        match since.saturating_add(1) < manifest.base
            || self.is_swept(since, newest.swept_in, files)?
        {
            true => Err(outlived("files of this write, which has changed nothing,")),
            false => Ok(()),
        }
    }

    /// Fails if one of `files` is not in the bucket. A repeat of a backup deletes without a commit,
    /// but not once a writer has [claimed](crate::claim) the backup.
    pub fn check_present(&self, files: &HashSet<FileId>) -> Result<()> {
        let Some(remote) = self.remote.as_ref().filter(|_| !files.is_empty()) else {
            return Ok(());
        };
        let there: HashSet<FileId> =
            list_segments(remote, None)?.into_iter().map(|(_, id, _)| id).collect();
        match files.is_subset(&there) {
            true => Ok(()),
            false => Err(outlived("files of this write, which has changed nothing,")),
        }
    }

    /// Why a segment of `commit` is not in the bucket, for one who began when `since` was newest.
    pub fn explain_missing(&self, path: &Path, id: FileId, commit: u64, since: u64) -> Error {
        let is_outlived = Manifest::steady(self, |manifest| {
            let newest = head::newest(self, manifest)?;
            Ok(commit < manifest.floor
                || manifest.role != Role::Original && newest > since
                || self.is_swept(since, newest, &[id].into())?)
        });
        match is_outlived {
            Ok(true) => outlived(&path.display().to_string()).at_path(path),
            Ok(false) => missing(path),
            Err(error) => error,
        }
    }

    fn is_swept(&self, since: u64, newest: u64, files: &HashSet<FileId>) -> Result<bool> {
        for before in since..newest {
            if Record::read(self, before + 1)?.swept.iter().any(|id| files.contains(id)) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// Another writer took the next commit's number, or swapped `STORE`. Only that step is repeated.
pub(crate) fn outrun() -> Error {
    busy("other writers keep committing to the store").because(Reason::Overtaken)
}

pub(crate) fn table_changed(table: &str) -> Error {
    let message = message!(
        "another writer changed table `{table}` during this write, which has changed nothing; run \
         it again, or allow more time with ",
        WAIT
    );
    Error::new(ErrorKind::Conflict, message).because(Reason::Overtaken).in_table(table)
}

pub(crate) fn outlived(what: &str) -> Error {
    let message = message!(
        "a vacuum, an erase or a backup removed {what} while this was running; run it again, and \
         have vacuum and erase spare longer work with ",
        GRACE
    );
    Error::new(ErrorKind::Conflict, message).because(Reason::Overtaken)
}
