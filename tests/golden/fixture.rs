//! A copy of a store, and rows as lines of text with `\N` for NULL.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tempfile::TempDir;
use zstore::arrow_array::RecordBatch;
use zstore::{PartitionSpec, Scan, Store, TableKind, View};
use zstore_storage::fs::OsFileSystem;
pub use zstore_testkit::{assert_refused, assert_sound, commit, may};
use zstore_txn::Log;

/// The length of sled's log before `write.sh` cut the zeros off its end.
const SLED_LOG_BYTES: usize = 524_287;
const NULL: &str = r"\N";

pub struct Golden(TempDir);

impl Golden {
    /// Of version 1.
    pub fn copy() -> Self {
        Self::copy_of("v1")
    }

    pub fn copy_of(version: &str) -> Self {
        let scratch = TempDir::new().unwrap();
        let stores = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden");
        copy(&stores.join(version), scratch.path());
        Self(scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn open(&self) -> Store {
        Store::options().threads(2).open(self.path("store")).unwrap()
    }

    /// The layer below tables.
    pub fn log(&self) -> Log {
        Log::open(Arc::new(OsFileSystem), self.path("store")).unwrap()
    }
}

fn copy(from: &Path, to: &Path) {
    if from.is_dir() {
        fs::create_dir_all(to).unwrap();
        for name in fs::read_dir(from).unwrap().map(|entry| entry.unwrap().file_name()) {
            copy(&from.join(&name), &to.join(&name));
        }
        return;
    }
    let mut bytes = fs::read(from).unwrap();
    if from.ends_with("db") {
        bytes.resize(SLED_LOG_BYTES, 0);
        // Git keeps no empty folder.
        fs::create_dir_all(to.with_file_name("blobs")).unwrap();
    }
    fs::write(to, bytes).unwrap();
}

/// Rows of strings. `|` ends a line, and the first line is the header.
pub fn input(text: &str) -> RecordBatch {
    zstore_testkit::text_table(text.split('|'), NULL)
}

pub fn lines(scan: Scan) -> Vec<String> {
    zstore_testkit::lines(scan, NULL)
}

/// Every version of a history table, or every row of a partitioned one.
pub fn all(view: &View, table: &str) -> Scan {
    match view.kind(table).unwrap() {
        TableKind::History => view.history(table).unwrap().versions(),
        _ => view.partitioned(table).unwrap().scan(PartitionSpec::new()),
    }
}
