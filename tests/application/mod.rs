//! The library as a program with its own structs uses it.

mod evolving;
mod fields;
mod reads;
mod writes;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use zstore::{Result, Scan, Store, TableSpec};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Row<T> {
    id: i64,
    v: T,
}

/// A store with the empty history table `t`, whose key is `id`.
fn store_of<T: DeserializeOwned>() -> Store {
    let store = Store::options().threads(1).temporary().unwrap();
    store.ensure_table("t", TableSpec::history::<T>(["id"]).unwrap()).unwrap();
    store
}

fn current(store: &Store) -> Scan {
    store.view().unwrap().history("t").unwrap().current()
}

#[track_caller]
fn rows<T: DeserializeOwned + Send + 'static>(scan: Scan) -> Vec<T> {
    scan.rows().unwrap().collect::<Result<_>>().unwrap()
}
