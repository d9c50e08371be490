//! A store with a table `t` of ids and names, and a short way to write its history down.

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zstore::jiff::civil::Date;
use zstore::{
    ErrorKind, HistoryTable, Input, Load, LoadSummary, Result, Store, StoreOptions, TableSpec,
    Transaction,
};
pub use zstore_testkit::may;
use zstore_testkit::{assert_fails, commit, scratch_store, text_table};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub id: i64,
    pub name: String,
}

pub fn named(ids: impl IntoIterator<Item = i64>, name: &str) -> Vec<Named> {
    ids.into_iter().map(|id| Named { id, name: name.into() }).collect()
}

pub fn spec() -> TableSpec {
    TableSpec::history::<Named>(["id"]).unwrap()
}

/// Text columns from a header and rows with `,` between cells and `;` between rows.
/// An empty cell is NULL.
pub fn text(table: &str) -> Input {
    text_table(table.split(';').map(str::trim), "").into()
}

pub struct Fixture {
    pub store: Store,
    pub folder: TempDir,
}

impl Fixture {
    pub fn new() -> Self {
        Self::with(Store::options(), spec())
    }

    pub fn with(options: StoreOptions, spec: TableSpec) -> Self {
        let (store, folder) = scratch_store(options);
        let fixture = Self { store, folder };
        fixture.commit(|txn| txn.create_table("t", spec));
        fixture
    }

    #[track_caller]
    pub fn commit<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> T {
        commit(&self.store, write)
    }

    #[track_caller]
    pub fn load(&self, load: Load, table: &str) -> LoadSummary {
        self.commit(|txn| txn.load("t", load, text(table)))
    }

    /// Checks that `write` fails in this way, with all these words, and leaves nothing to commit.
    #[track_caller]
    pub fn fails<T>(
        &self,
        kind: ErrorKind,
        words: &[&str],
        write: impl FnOnce(&mut Transaction) -> Result<T>,
    ) {
        let mut txn = self.store.begin();
        assert_fails(write(&mut txn), kind, words);
        assert_eq!(txn.commit().unwrap(), None);
    }

    #[track_caller]
    pub fn refuses(&self, load: Load, table: &str, words: &[&str]) {
        self.fails(ErrorKind::Refused, words, |txn| txn.load("t", load, text(table)));
    }

    pub fn table(&self) -> HistoryTable {
        self.store.view().unwrap().history("t").unwrap()
    }

    pub fn history(&self) -> String {
        written(&self.table())
    }
}

/// Such as `1a[1,3) 1b[3,)`: id, name, and days of the month.
pub fn written(table: &HistoryTable) -> String {
    #[derive(Deserialize)]
    struct Row {
        id: i64,
        name: Option<String>,
        valid_from: Date,
        valid_to: Option<Date>,
    }
    let versions = table.versions().rows::<Row>().unwrap().map(|row| {
        let Row { id, name, valid_from, valid_to } = row.unwrap();
        let end = valid_to.map(|end| end.day().to_string()).unwrap_or_default();
        format!("{id}{}[{},{end})", name.unwrap_or_default(), valid_from.day())
    });
    Vec::from_iter(versions).join(" ")
}
