//! A store with a table `t` of text keys and values, whose versions have surrogate numbers.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zstore::{Load, Result, Scan, Store, TableSpec, Transaction, View};
pub use zstore_testkit::{assert_fails, assert_sound, files, may};
use zstore_testkit::{lines, try_commit};

#[derive(Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub v: String,
}

pub fn row(id: &str, v: &str) -> Row {
    Row { id: id.into(), v: v.into() }
}

pub fn spec() -> TableSpec {
    TableSpec::history::<Row>(["id"]).unwrap().surrogate_key("number")
}

/// Loads rows written as `a=1 b=2` into `t`, which it creates if need be.
pub fn load(txn: &mut Transaction, day: i8, rows: &str) -> Result<()> {
    let rows: Vec<_> =
        rows.split(' ').flat_map(|pair| pair.split_once('=')).map(|(id, v)| row(id, v)).collect();
    txn.load_rows("t", Load::increment(may(day)).table(spec()), &rows).map(drop)
}

pub struct Fixture {
    pub store: Store,
    pub folder: TempDir,
}

impl Fixture {
    /// Commit 1 loads `rows` for the first of May.
    pub fn with(rows: &str) -> Self {
        let fixture = Self::empty();
        fixture.commit(|txn| load(txn, 1, rows));
        fixture
    }

    pub fn empty() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { store: open(folder.path()), folder }
    }

    #[track_caller]
    pub fn commit<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> Option<u64> {
        try_commit(&self.store, write).unwrap().1
    }

    /// Writes to the stage `night`.
    #[track_caller]
    pub fn stage<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) {
        let mut txn = self.store.begin_in_stage("night").unwrap();
        write(&mut txn).unwrap();
        assert_eq!(txn.commit().unwrap(), None);
    }

    pub fn current(&self) -> String {
        current(self.store.view())
    }

    #[track_caller]
    pub fn vacuum_and_verify(&self) {
        self.store.vacuum(Duration::ZERO).unwrap();
        assert_sound(&self.store);
    }
}

/// It waits for no lock.
pub fn open(folder: &Path) -> Store {
    Store::options().threads(2).wait(Duration::ZERO).open_or_create(folder).unwrap()
}

/// The open versions of `t`, as `number,id,v`.
pub fn current(view: Result<View>) -> String {
    written(view.unwrap().history("t").unwrap().as_of(may(31)))
}

/// Cells with `,` between them, and rows with a space.
pub fn written(scan: Scan) -> String {
    lines(scan, "").join(" ")
}

pub fn holds(folder: &Path, text: &str) -> bool {
    let has = |path: &PathBuf| {
        fs::read(path).unwrap().windows(text.len()).any(|at| at == text.as_bytes())
    };
    files(folder).iter().any(has)
}

pub fn record(store: &Path, commit: u64) -> PathBuf {
    store.join(format!("log/{commit:020}.commit"))
}
