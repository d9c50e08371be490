//! What a program can learn from an error without reading its message.

use std::time::Duration;

use serde::Serialize;
use zstore::jiff::civil::date;
use zstore::{Column, Error, ErrorKind, Load, Store, TableSpec};

#[derive(Serialize)]
struct Item {
    id: i64,
    v: &'static str,
}

/// The reason, then the table, row and column, and then the remedies.
fn told(error: Error) -> String {
    let place = error.place();
    let remedies = error.remedies().map(|remedy| {
        let words = [remedy.command(), remedy.option(), remedy.value()];
        Vec::from_iter(words.into_iter().flatten()).join(" ")
    });
    format!(
        "{:?} {}/{}/{}: {}",
        error.reason().unwrap(),
        place.table.as_deref().unwrap_or_default(),
        place.row.map_or(String::new(), |row| row.to_string()),
        place.column.as_deref().unwrap_or_default(),
        Vec::from_iter(remedies).join(", ")
    )
}

/// The crash tests meet the one that is left, `OutcomeUnknown`, at every failure of a commit.
#[test]
fn each_reason_comes_with_its_place_and_its_remedies() {
    let folder = tempfile::tempdir().unwrap();
    let missing = Store::open(folder.path().join("none")).unwrap_err();
    assert_eq!(missing.place().path, Some(folder.path().join("none")));
    assert_eq!(told(missing), "NotFound //: store");

    let store = Store::options().wait(Duration::ZERO).open_or_create(&folder).unwrap();
    let (mut txn, day) = (store.begin(), date(2024, 5, 1));
    let columns = Column::parse_list("id:int,v:int").unwrap();
    txn.create_table("t", TableSpec::new().columns(columns).key(["id"])).unwrap();
    let item = |id, v| Item { id, v };
    let all = Vec::from_iter((0..20).map(|id| item(id, "1")));
    txn.load_rows("t", Load::increment(day), &all).unwrap();

    let mut load = |load, rows: &[Item]| told(txn.load_rows("t", load, rows).unwrap_err());
    let misfit = load(Load::increment(day), &[item(1, "1"), item(2, "x")]);
    assert!(misfit.starts_with("Misfit t/2/v:"), "{misfit}");
    assert_eq!(
        load(Load::increment(day), &[item(1, "1"), item(1, "2")]),
        "Duplicate t/2/: on_duplicate first, on_duplicate last, sequence_column"
    );
    assert_eq!(load(Load::snapshot(date(2024, 5, 2)), &all[..5]), "Guard t//: max_deletes 75%");
    assert_eq!(told(txn.unload("t", date(2020, 1, 1)).unwrap_err()), "NotFound t//: describe");
    txn.commit().unwrap();

    let view = store.view().unwrap();
    assert_eq!(told(view.partitioned("t").unwrap_err()), "SchemaMismatch t//: load, as-of");
    assert_eq!(told(store.view_at(9).unwrap_err()), "NotFound //: log");
    let unfinished = store.erase("t", 1).unwrap_err();
    assert_eq!((unfinished.kind(), store.view().unwrap().commit()), (ErrorKind::Busy, 2));
    assert_eq!(told(unfinished), "Unfinished t//: wait");
}
