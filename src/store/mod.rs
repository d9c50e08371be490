//! The front door: a store, its transactions and its views.
//!
//! A [`Store`] is a folder of tables. A [`Transaction`] writes to any of them and makes one commit,
//! and a [`View`] reads one commit. Both find a table by its name and pass the work to the folder
//! of its kind, `history` or `partitions`. Upkeep of the whole store is here too: stages, backup,
//! restore, vacuum, verify and erase.

mod activity;
mod any_table;
mod backup;
mod changes;
mod erase;
mod evolve;
mod expire;
mod feed;
mod inbox;
mod location;
mod log;
mod options;
mod outline;
mod own_rows;
mod paths;
mod rename;
mod restore;
mod salvage;
mod single_keys;
mod split;
mod stage;
mod streamed;
#[cfg(test)]
mod tests;
mod transaction;
mod vacuum;
mod verify;
mod view;
mod waiting;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use activity::TableActivity;
pub use backup::BackupSummary;
pub use changes::Difference;
pub use erase::EraseSummary;
pub use feed::{Course, Feed, Position};
pub use inbox::{ApplySummary, Inbox};
use jiff::Timestamp;
pub use location::Location;
pub use log::{Commit, TableChange};
pub use options::StoreOptions;
pub use outline::Outline;
pub use paths::refuse_url;
pub use salvage::SalvageSummary;
pub use split::{SplitPart, SplitPlan, SplitSummary, SplitWrite};
pub use stage::{Stage, StageConflict};
pub use transaction::Transaction;
pub use vacuum::VacuumSummary;
pub use view::View;
use zstore_txn::Log;

use crate::Result;
use crate::context::Context;
use crate::inbox::Inboxes;

/// A folder of tables with one line of numbered commits.
///
/// Any number of threads and processes may read and write one store at once. Clones share threads
/// and caches.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// let store = zstore::Store::options().memory(256_000_000).threads(2).open_or_create(&folder)?;
/// assert!(store.view()?.tables().is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Store {
    pub(crate) log: Log,
    pub(crate) context: Context,
    pub(crate) wait: Duration,
    pub(crate) inboxes: Arc<Inboxes>,
    known_columns: Arc<evolve::KnownColumns>,
    location: Location,
    buckets: location::BucketOptions,
}

impl Store {
    /// Opens a store that exists. Reading it needs no write permission.
    pub fn open(location: impl Into<Location>) -> Result<Self> {
        Self::options().open(location)
    }

    /// Opens a store, and first creates it if the folder is missing or empty.
    pub fn open_or_create(location: impl Into<Location>) -> Result<Self> {
        Self::options().open_or_create(location)
    }

    /// A new store in a temporary folder, which goes when the store and all its reads are dropped.
    ///
    /// ```
    /// use std::time::SystemTime;
    /// use zstore::{Store, Time};
    ///
    /// let store = Store::temporary()?;
    /// let folder = store.folder().to_owned();
    /// drop(store);
    /// assert!(!folder.exists());
    ///
    /// let epoch = Time::from(SystemTime::UNIX_EPOCH);
    /// assert!(epoch < Time::now());
    /// assert_eq!(format!("{epoch:?}"), "1970-01-01T00:00:00Z");
    /// assert_eq!(serde_json::from_str::<Time>(&serde_json::to_string(&epoch)?)?, epoch);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn temporary() -> Result<Self> {
        Self::options().temporary()
    }

    /// Settings for memory, threads, locks and progress, to open a store with.
    pub fn options() -> StoreOptions {
        StoreOptions::default()
    }

    /// The store's folder, as it was named on opening, or its bucket's URL.
    pub fn folder(&self) -> &Path {
        self.log.path()
    }

    /// Where the store is.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// Runs `write`, and runs it again each time that it is [overtaken](crate::Reason::Overtaken),
    /// until the store's [wait](StoreOptions::wait) has passed since the first.
    ///
    /// In a bucket no lock keeps a table's writers apart, so the later one's commit fails and changes
    /// nothing. `write` should begin its transaction, read its input and commit. On a disk it runs once.
    ///
    /// ```
    /// # let store = zstore::Store::temporary()?;
    /// # #[derive(serde::Deserialize)]
    /// # struct Price { item: String }
    /// store.retry(|| {
    ///     let mut txn = store.begin();
    ///     txn.create_table("prices", zstore::TableSpec::history::<Price>(["item"])?)?;
    ///     txn.commit()
    /// })?;
    /// # Ok::<(), zstore::Error>(())
    /// ```
    pub fn retry<T>(&self, write: impl FnMut() -> Result<T>) -> Result<T> {
        self.log.retry(self.wait, write)
    }

    /// Starts a set of writes that become one commit.
    pub fn begin(&self) -> Transaction {
        Transaction::new(self.log.begin(self.wait), self.clone())
    }

    /// The newest commit, which stays readable for as long as the view or any of its reads lives.
    pub fn view(&self) -> Result<View> {
        Ok(View::new(self.log.view()?, self.context.clone()))
    }

    /// A retained commit, by its number.
    pub fn view_at(&self, commit: u64) -> Result<View> {
        Ok(View::new(self.log.view_at(commit)?, self.context.clone()))
    }

    /// What the store believed at `time`: the last commit made at or before it.
    pub fn view_known_at(&self, time: Timestamp) -> Result<View> {
        Ok(View::new(self.log.view_known_at(time.as_microsecond())?, self.context.clone()))
    }

    /// The retained commits, newest first.
    pub fn log(&self) -> Result<impl Iterator<Item = Result<Commit>> + Send + use<>> {
        Ok(self.log.commits()?.map(|commit| commit.map(Commit::new)))
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Store").field(&self.log.path()).finish()
    }
}
