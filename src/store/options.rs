//! How a store is opened.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::Workers;
use zstore_storage::fs::{FileSystem, OsFileSystem};
use zstore_txn::{FolderHold, Log};

use super::location::BucketOptions;
use super::{Location, Store};
use crate::context::{Callback, Context, Progress, default_memory_bytes};
use crate::{Error, Remedy, Result};

/// Settings for opening a [`Store`]. None of them is stored.
#[derive(Clone)]
#[must_use]
pub struct StoreOptions {
    memory_bytes: usize,
    threads: usize,
    wait: Duration,
    progress: Option<Callback>,
    spell: fn(&Remedy) -> String,
    is_provisional: bool,
    simulated: Option<Arc<dyn FileSystem>>,
    pub(super) buckets: BucketOptions,
}

impl Default for StoreOptions {
    fn default() -> Self {
        let wait = Duration::from_secs(60);
        Self {
            memory_bytes: default_memory_bytes(),
            threads: 0,
            wait,
            progress: None,
            spell: Remedy::to_string,
            is_provisional: false,
            simulated: None,
            buckets: BucketOptions::default(),
        }
    }
}

impl StoreOptions {
    /// The heap that one operation may use: by default 1 GB, or half of a container's limit where
    /// that is less. Larger inputs are sorted on disk.
    /// Blocks are sized from it too, so data written with under 64 MB is larger and slower to read.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory_bytes = bytes;
        self
    }

    /// The number of worker threads; by default, or with 0, one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// How long a write waits for another writer's lock; a minute by default.
    pub fn wait(mut self, wait: Duration) -> Self {
        self.wait = wait;
        self
    }

    /// The folder in which this machine keeps what it has read from buckets and written to them.
    /// Processes and stores may share it. By default it is temporary, and goes with the store.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.buckets.cache = Some(folder.into());
        self
    }

    /// The size that the [cache](Self::cache) is kept to; 10 GB by default. What an open table has
    /// fetched takes space until it is dropped.
    pub fn cache_size(mut self, bytes: u64) -> Self {
        self.buckets.cache_bytes = bytes;
        self
    }

    /// How long vacuum and erase spare the files that a read or a write in a bucket may be using; an
    /// hour by default, by the server's clock. Work that takes longer may be
    /// [overtaken](crate::Reason::Overtaken), but never gives a wrong answer or a broken commit.
    pub fn grace(mut self, grace: Duration) -> Self {
        self.buckets.grace = grace;
        self
    }

    /// Calls `callback` as long work advances. If it breaks, the work ends with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) and changes nothing.
    pub fn progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.progress = Some(Arc::new(callback));
        self
    }

    /// How remedies are written in the text that the store hands out, such as warnings and the
    /// reasons of rejected rows. By default they are Rust's methods. An error keeps its own as
    /// [data](crate::Error::remedies).
    pub fn spell_remedies(mut self, spell: fn(&Remedy) -> String) -> Self {
        self.spell = spell;
        self
    }

    /// Has a store that [`open_or_create`](Self::open_or_create) creates removed again when its last
    /// handle is dropped, if nothing was committed or staged, and nobody else has it open.
    pub fn provisional(mut self) -> Self {
        self.is_provisional = true;
        self
    }

    /// For tests: keeps the store on `disk`, and starts no worker threads. Inside a `rayon` pool
    /// of one thread, the same calls then make the same operations in the same order.
    #[doc(hidden)]
    pub fn simulated(mut self, disk: Arc<dyn FileSystem>) -> Self {
        self.simulated = Some(disk);
        self
    }

    /// As [`Store::open`].
    pub fn open(self, location: impl Into<Location>) -> Result<Store> {
        self.open_location(location.into(), false)
    }

    /// As [`Store::open_or_create`].
    pub fn open_or_create(self, location: impl Into<Location>) -> Result<Store> {
        self.open_location(location.into(), true)
    }

    /// As [`Store::temporary`].
    pub fn temporary(self) -> Result<Store> {
        let folder = tempfile::tempdir()
            .map_err(|cause| Error::io("create a folder in", &std::env::temp_dir(), cause))?;
        let mut store = self.open_or_create(&folder)?;
        store.context._temporary = Some(Arc::new(folder));
        Ok(store)
    }

    fn open_location(self, location: Location, may_create: bool) -> Result<Store> {
        let (home, folder, mut hold) = (location.home(&self.buckets)?, location.path(), None);
        if self.simulated.is_none() && !location.is_bucket() {
            match Log::open(self.fs(), folder) {
                // A store that has a commit is never removed.
                Ok(log) if log.newest_number().is_ok_and(|newest| newest > 0) => {
                    return self.store(log, location);
                }
                _ => hold = FolderHold::take(folder, may_create),
            }
        }
        if may_create && self.is_provisional {
            hold.iter_mut().for_each(FolderHold::remove_if_unused);
        }
        let open = if may_create { Log::open_or_create } else { Log::open };
        let mut store = open(self.fs(), home).and_then(|log| self.store(log, location))?;
        store.context._hold = hold.map(Arc::new);
        Ok(store)
    }

    pub(super) fn fs(&self) -> Arc<dyn FileSystem> {
        self.simulated.clone().unwrap_or_else(|| Arc::new(OsFileSystem))
    }

    pub(super) fn context(&self, folder: &Path) -> Result<Context> {
        let workers = match self.simulated {
            Some(_) => Workers::without_threads(self.memory_bytes),
            None => Workers::new(self.threads, self.memory_bytes)?,
        };
        Ok(Context {
            workers,
            progress: self.progress.clone(),
            spell: self.spell,
            is_silent: false,
            folder: folder.into(),
            _hold: None,
            _temporary: None,
        })
    }

    fn store(self, log: Log, location: Location) -> Result<Store> {
        let context = self.context(log.path())?;
        Ok(Store {
            log,
            context,
            wait: self.wait,
            inboxes: Arc::default(),
            known_columns: Arc::default(),
            location,
            buckets: self.buckets,
        })
    }
}

impl std::fmt::Debug for StoreOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StoreOptions")
            .field("memory", &self.memory_bytes)
            .field("threads", &self.threads)
            .field("wait", &self.wait)
            .finish_non_exhaustive()
    }
}
