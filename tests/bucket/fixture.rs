//! Machines that share a bucket, and a table `t` of keys and values.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;
use zstore::{Load, Location, Result, Store, StoreOptions, TableSpec, Transaction, View};
use zstore_storage::bucket::{Bucket, MemoryBucket};
use zstore_testkit::{lines, may, text_table};

pub const URL: &str = "s3://bucket/store";
pub const TWO_HOURS: Duration = Duration::from_secs(7200);

pub fn location(bucket: &MemoryBucket) -> Location {
    Location::bucket(Arc::new(bucket.clone()))
}

pub fn options() -> StoreOptions {
    Store::options().threads(1).wait(Duration::from_secs(30))
}

/// A process with an empty cache of its own.
pub fn open(bucket: &MemoryBucket) -> Store {
    options().open_or_create(location(bucket)).unwrap()
}

pub fn open_cached(bucket: &MemoryBucket, cache: &TempDir) -> Store {
    options().cache(cache.path()).open_or_create(location(bucket)).unwrap()
}

/// Loads rows such as `1,a` for a day of May.
pub fn load(txn: &mut Transaction, table: &str, day: i8, rows: &[&str]) -> Result<()> {
    let rows = text_table(["id,value"].iter().chain(rows).copied(), "NULL");
    txn.load(table, Load::increment(may(day)).table(TableSpec::new().key(["id"])), rows).map(drop)
}

pub fn write(store: &Store, table: &str, day: i8, rows: &[&str]) -> Result<Option<u64>> {
    let mut txn = store.begin();
    load(&mut txn, table, day, rows)?;
    txn.commit()
}

pub fn current(view: &View, table: &str) -> Vec<String> {
    lines(view.history(table).unwrap().current().columns(["id", "value"]), "NULL")
}

pub fn keys(bucket: &MemoryBucket, folder: &str) -> Vec<String> {
    bucket.list(folder, None).unwrap().into_iter().map(|object| object.key).collect()
}

/// Every file in a cache.
pub fn cached(cache: &TempDir) -> Vec<PathBuf> {
    let inside = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    inside(cache.path().into()).flat_map(inside).flat_map(inside).collect()
}
