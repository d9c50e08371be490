//! Tests of the lower folders that need a transaction and what it hides.

use jiff::civil::date;

use crate::history::{History, SEGMENT_COUNTER, Verified};
use crate::table::load_ids::{GROUP, REMEMBERED};
use crate::{Column, ErrorKind, Load, Store, TableSpec};

#[test]
fn a_segment_counter_that_could_overflow_is_damage() {
    let folder = tempfile::tempdir().unwrap();
    let mut txn = Store::open_or_create(&folder).unwrap().begin();
    let spec = TableSpec::new().columns(Column::parse_list("id:int").unwrap()).key(["id"]);
    txn.create_table("t", spec).unwrap();
    let edit = txn.existing("t").unwrap().entries.raise(SEGMENT_COUNTER, u64::MAX);
    txn.record("t", Vec::from_iter(edit), Default::default());
    assert_eq!(txn.compact("t").unwrap_err().kind(), ErrorKind::Damaged);
}

#[derive(serde::Serialize)]
struct Row {
    id: i64,
    v: i8,
}

#[test]
fn an_overlap_in_a_small_segment_is_found_on_top_of_a_verified_table() {
    let folder = tempfile::tempdir().unwrap();
    let mut txn = Store::open_or_create(&folder).unwrap().begin();
    for (day, ids) in [(1, 0..100), (2, 7..8)] {
        let load = Load::increment(date(2024, 5, day)).table(TableSpec::new().key(["id"]));
        txn.load_rows("t", load, &Vec::from_iter(ids.map(|id| Row { id, v: day }))).unwrap();
    }
    let mut history = History::open(txn.existing("t").unwrap()).unwrap();
    let mut verified = Verified::default();
    history.clone().verify(&mut verified).unwrap();

    history.repeat_segment(1);
    let error = history.verify(&mut verified).unwrap_err();
    assert!(error.to_string().contains("overlap for key id=7"), "{error}");
}

#[test]
fn a_lost_closure_is_found_on_top_of_a_verified_table() {
    let folder = tempfile::tempdir().unwrap();
    let mut txn = Store::open_or_create(&folder).unwrap().begin();
    let mut write = |load: Load, ids: Vec<i64>, v| {
        let rows = Vec::from_iter(ids.into_iter().map(|id| Row { id, v }));
        txn.load_rows("t", load.table(TableSpec::new().key(["id"])), &rows).unwrap();
    };
    write(Load::increment(date(2024, 5, 1)), (0..100).collect(), 1);
    write(Load::increment(date(2024, 5, 3)), vec![9], 3);
    let mut history = History::open(txn.existing("t").unwrap()).unwrap();
    let mut verified = Verified::default();
    history.clone().verify(&mut verified).unwrap();

    history.lose_closures();
    let error = history.verify(&mut verified).unwrap_err();
    assert!(error.to_string().contains("overlap for key id=9"), "{error}");
}

#[test]
fn a_key_in_another_shard_is_found() {
    let mut txn = Store::temporary().unwrap().begin();
    let load = Load::increment(date(2024, 5, 1)).table(TableSpec::new().key(["id"]).shards(2));
    txn.load_rows("t", load, &Vec::from_iter((0..20).map(|id| Row { id, v: 1 }))).unwrap();
    let mut history = History::open(txn.existing("t").unwrap()).unwrap();
    history.clone().verify(&mut Verified::default()).unwrap();

    history.miscount_shards(3);
    let error = history.verify(&mut Verified::default()).unwrap_err();
    assert!(error.to_string().contains("belongs to shard"), "{error}");
}

#[test]
fn the_last_ten_thousand_ids_are_remembered_and_older_ones_forgotten() {
    let folder = tempfile::tempdir().unwrap();
    let mut txn = Store::open_or_create(&folder).unwrap().begin();
    for write in 0..REMEMBERED + 3 * GROUP {
        let table = txn.lock("t").unwrap();
        if let Some(oldest) = write.checked_sub(REMEMBERED) {
            assert!(table.has_seen(&oldest.to_string()).unwrap(), "{oldest}");
            assert!(oldest < 2 * GROUP || !table.has_seen("0").unwrap(), "{oldest}");
        }
        txn.record("t", table.remember(&write.to_string()).unwrap(), Default::default());
    }
}
