//! The locks that keep writers apart, and looking for the pins that readers hold.
//!
//! Locks are waited for in this order: an inbox's, the vacuum's, tables' by name, the store's.
//! A bucket has none: there each is granted at once, and no pin is ever found.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::fs::Lock;
use zstore_storage::{Error, ErrorKind, Result, message};

use crate::activity::LOADED_SUFFIX;
use crate::create::create_if_absent;
use crate::folder::{Folder, LOCKS, STAGES, TableTag, optional, parse_hex, required};
use crate::remedies::WAIT;

const STORE_LOCK: &str = "store";
const VACUUM_LOCK: &str = "vacuum";

/// The store's lock is held only while a record is written. Even a caller who will not wait for
/// a table waits this long for it, rather than lose a finished load.
pub(crate) const STORE_LOCK_WAIT: Duration = Duration::from_secs(30);

struct NoLock;

impl Lock for NoLock {}

impl Folder {
    #[track_caller]
    pub fn lock_store(&self, wait: Duration) -> Result<Box<dyn Lock>> {
        let lock = self.lock(STORE_LOCK, wait.max(STORE_LOCK_WAIT))?;
        let lock = lock.ok_or_else(|| busy("another writer is committing to the store"))?;
        // Object stores and git drop empty folders. Only this lock's holder uses that one.
        if !self.is_bucket() && self.length(&self.join(STAGES))?.is_none() {
            create_if_absent(self, &self.join(STAGES))?;
            self.sync(&self.root)?;
        }
        Ok(lock)
    }

    #[track_caller]
    pub fn lock_vacuum(&self, wait: Duration) -> Result<Box<dyn Lock>> {
        self.lock(VACUUM_LOCK, wait)?
            .ok_or_else(|| busy("a vacuum, an erase or a backup is running"))
    }

    #[track_caller]
    pub fn lock_table(&self, table: TableTag, wait: Duration) -> Result<Option<Box<dyn Lock>>> {
        self.lock(&format!("{:032x}", table.0), wait)
    }

    /// Whether any table's lock is held.
    pub fn has_writer(&self) -> Result<bool> {
        for table in self.list(LOCKS)?.iter().filter_map(|name| parse_hex(name)) {
            if self.lock_table(TableTag(table), Duration::ZERO)?.is_none() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[track_caller]
    pub fn lock_inbox(&self, table: TableTag, wait: Duration) -> Result<Option<Box<dyn Lock>>> {
        self.lock(&format!("{:032x}.inbox", table.0), wait)
    }

    #[track_caller]
    fn lock(&self, name: &str, wait: Duration) -> Result<Option<Box<dyn Lock>>> {
        if let Some(remote) = &self.remote {
            // Whoever writes asks for a lock first.
            remote.check_conditions()?;
            return Ok(Some(Box::new(NoLock)));
        }
        let path = self.join(LOCKS).join(name);
        if self.length(&self.join(LOCKS))?.is_none() {
            create_if_absent(self, &self.join(LOCKS))?;
        }
        self.fs.lock(&path, wait).map_err(|error| Error::io("lock", &path, error))
    }

    #[track_caller]
    pub fn pin(&self, path: &Path) -> Result<Arc<dyn Lock>> {
        if self.is_bucket() {
            return Ok(Arc::new(NoLock));
        }
        Ok(required(self.fs.pin(path), path)?.into())
    }

    /// Whether a file exists and is still pinned after `wait`.
    #[track_caller]
    pub fn is_pinned(&self, path: &Path, wait: Duration) -> Result<bool> {
        Ok(!self.is_bucket()
            && optional(self.fs.is_pinned(path, wait), "lock", path)? == Some(true))
    }

    /// The first of `commits` that is still pinned after `wait`.
    #[track_caller]
    pub fn first_pinned(&self, commits: Range<u64>, wait: Duration) -> Result<Option<u64>> {
        if commits.is_empty() || self.is_bucket() {
            return Ok(None);
        }
        // The records that exist bound the work, whatever numbers a damaged file has given.
        for commit in self.list_log()?.records.into_iter().filter(|own| commits.contains(own)) {
            if self.is_pinned(&self.record(commit), wait)? {
                return Ok(Some(commit));
            }
        }
        Ok(None)
    }
}

pub(crate) fn is_lock_name(name: &str) -> bool {
    [STORE_LOCK, VACUUM_LOCK].contains(&name)
        || parse_hex(name.trim_end_matches(LOADED_SUFFIX)).is_some()
}

pub(crate) fn busy(reason: &str) -> Error {
    Error::new(ErrorKind::Busy, message!("{reason}; try again, or allow more time with ", WAIT))
}
