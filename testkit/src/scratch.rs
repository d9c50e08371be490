//! Stores in temporary folders.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use zstore::jiff::civil::{Date, date};
use zstore::{Result, Store, StoreOptions, Transaction};

/// A day of the month in which the tests' histories happen.
pub fn may(day: i8) -> Date {
    date(2024, 5, day)
}

/// A new store, which lasts as long as its folder.
pub fn scratch_store(options: StoreOptions) -> (Store, TempDir) {
    let folder = TempDir::new().unwrap();
    (options.open_or_create(&folder).unwrap(), folder)
}

/// What `write` gives, and the number of its commit if it changed anything.
pub fn try_commit<T>(
    store: &Store,
    write: impl FnOnce(&mut Transaction) -> Result<T>,
) -> Result<(T, Option<u64>)> {
    let mut txn = store.begin();
    Ok((write(&mut txn)?, txn.commit()?))
}

#[track_caller]
pub fn commit<T>(store: &Store, write: impl FnOnce(&mut Transaction) -> Result<T>) -> T {
    try_commit(store, write).unwrap().0
}

/// Every file below `folder`.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
