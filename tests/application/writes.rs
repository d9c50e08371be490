//! Single keys in a transaction, and structs from an iterator.

use std::collections::HashMap;

use zstore::{
    Append, ErrorKind, Input, Load, PartitionSpec, Reason, Store, TableSpec, Time, TimeType,
};
use zstore_testkit::{assert_fails, assert_refused, assert_sound, commit, may};

use super::{Row, current, rows, store_of};

fn row(id: i64, v: i64) -> Row<i64> {
    Row { id, v }
}

#[test]
fn threads_that_read_in_their_transactions_lose_no_update() {
    let store = Store::temporary().unwrap();
    let spec = TableSpec::history::<Row<i64>>(["id"]).unwrap().time_type(TimeType::Timestamp);
    store.ensure_table("t", spec).unwrap();
    let add_one = || {
        commit(&store, |txn| {
            let seen = txn.current::<Row<i64>>("t", 1)?.map_or(0, |version| version.row.v);
            txn.put("t", Time::now(), &row(1, seen + 1))
        });
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| (0..25).for_each(|_| add_one()))))
    });
    assert_eq!(rows::<Row<i64>>(current(&store)), [row(1, 100)]);
}

#[test]
fn reading_and_putting_many_keys_is_one_write() {
    let store = store_of::<Row<i64>>();
    commit(&store, |txn| {
        for id in 0..500 {
            assert_eq!(txn.current::<Row<i64>>("t", id)?, None);
            txn.put("t", may(1), &row(id, id))?;
        }
        txn.delete("t", may(2), 7)
    });
    assert_eq!(store.log().unwrap().next().unwrap().unwrap().changes.len(), 1);
    assert_eq!(current(&store).count().unwrap(), 499);
}

#[test]
fn a_bad_put_is_refused_at_once_and_leaves_the_others() {
    let store = store_of::<Row<i64>>();
    let mut txn = store.begin();
    txn.put("t", may(1), &row(1, 1)).unwrap();
    assert_refused(txn.put("t", may(1), &Row { id: 2, v: "many" }), &["`v`", "many"]);
    assert_refused(txn.put("t", may(1), &HashMap::from([("id", 3)])), &["`v` is missing"]);
    assert_refused(txn.delete("t", may(1), None::<i64>), &["NULL"]);
    assert_refused(txn.delete("t", "9999-12-31".parse::<Time>().unwrap(), 1), &["open end"]);
    assert_eq!(txn.put("u", may(1), &row(1, 1)).unwrap_err().reason(), Some(Reason::NotFound));
    txn.put("t", may(1), &row(4, 4)).unwrap();
    txn.commit().unwrap();
    assert_eq!(rows::<Row<i64>>(current(&store)), [row(1, 1), row(4, 4)]);
}

#[test]
fn puts_that_cannot_be_written_are_not_dropped() {
    let store = Store::temporary().unwrap();
    store
        .ensure_table("t", TableSpec::history::<Row<i64>>(["id"]).unwrap().max_deletes(0.0))
        .unwrap();
    commit(&store, |txn| txn.put("t", may(1), &row(1, 1)));
    let mut txn = store.begin();
    txn.delete("t", may(2), 1).unwrap();
    assert_refused(txn.history("t"), &["would delete"]);
    assert_refused(txn.commit(), &["would delete"]);
}

#[test]
fn a_transaction_reads_and_copies_its_own_writes() {
    let store = store_of::<Row<i64>>();
    let mut txn = store.begin();
    txn.put("t", may(1), &row(1, 1)).unwrap();
    txn.append("u", Append::default(), Input::table("t", PartitionSpec::new())).unwrap();
    assert_eq!(
        rows::<Row<i64>>(txn.partitioned("u").unwrap().scan(PartitionSpec::new())),
        [row(1, 1)]
    );
    let impatient = Store::options().wait(std::time::Duration::ZERO).open(store.folder()).unwrap();
    assert_fails(impatient.begin().history("t"), ErrorKind::Busy, &[]);
}

#[test]
fn puts_keep_their_place_among_other_writes() {
    let store = store_of::<Row<i64>>();
    let empty = store.view().unwrap().commit();
    commit(&store, |txn| txn.put("t", may(1), &row(1, 1)));
    commit(&store, |txn| {
        txn.put("t", may(2), &row(9, 9))?;
        txn.restore(empty)?;
        txn.put("t", may(2), &row(2, 1))?;
        txn.load_rows("t", Load::increment(may(2)), &[row(2, 2), row(3, 2)])?;
        txn.put("t", may(2), &row(3, 3))?;
        txn.rename_table("t", "u")?;
        txn.put("u", may(2), &row(4, 4))?;
        txn.rename_table("u", "t")
    });
    assert_eq!(rows::<Row<i64>>(current(&store)), [row(2, 2), row(3, 3), row(4, 4)]);
}

#[test]
fn a_put_for_an_expired_time_is_refused_at_once() {
    let store = store_of::<Row<i64>>();
    let mut txn = store.begin();
    for day in [1, 2, 5] {
        txn.put("t", may(day), &row(1, day.into())).unwrap();
    }
    txn.expire("t", may(4)).unwrap();
    assert_refused(txn.put("t", may(3), &row(2, 2)), &["expired"]);
    assert_refused(txn.history("t").unwrap().get_many::<Row<i64>>([1], may(3)), &["expired"]);
    txn.commit().unwrap();
    assert_eq!(rows::<Row<i64>>(current(&store)), [row(1, 5)]);
}

#[test]
fn puts_go_to_their_stage() {
    let store = store_of::<Row<i64>>();
    for _ in 0..2 {
        let mut txn = store.begin_in_stage("draft").unwrap();
        let seen = txn.current::<Row<i64>>("t", 1).unwrap().map_or(0, |version| version.row.v);
        txn.put("t", may(1), &row(1, seen + 1)).unwrap();
        assert_eq!(txn.commit().unwrap(), None);
    }
    assert_eq!(current(&store).count().unwrap(), 0);
    store.publish_stage("draft").unwrap();
    assert_eq!(rows::<Row<i64>>(current(&store)), [row(1, 2)]);
}

#[test]
fn an_iterator_is_one_snapshot_however_small_the_budget() {
    let store = Store::options().threads(1).memory(200_000).temporary().unwrap();
    let load = Load::snapshot(may(1)).table(TableSpec::new().key(["id"]));
    let late = (0..2000).map(|id| Row { id, v: (id > 1000).then_some(id) });
    assert_eq!(commit(&store, |txn| txn.load_iter("t", load, late.clone())).inserted, 2000);
    assert_eq!(current(&store).filter("v > 1500".parse().unwrap()).count().unwrap(), 499);

    // The rows come from the store's only thread, while it loads them.
    let own = current(&store).rows::<Row<Option<i64>>>().unwrap().skip(1);
    let summary = commit(&store, |txn| txn.try_load_iter("t", Load::snapshot(may(2)), own));
    assert_eq!((summary.deleted, summary.unchanged), (1, 1999));
    assert_sound(&store);
}

#[test]
fn an_iterator_that_fails_loads_nothing() {
    let store = Store::options().memory(200_000).temporary().unwrap();
    store.ensure_table("t", TableSpec::history::<Row<i64>>(["id"]).unwrap()).unwrap();
    let mut txn = store.begin();
    let failing =
        (0..900).map(|id| if id < 800 { Ok(row(id, 0)) } else { Err("the line went dead") });
    let error = txn.try_load_iter("t", Load::snapshot(may(1)), failing).unwrap_err();
    assert!(format!("{error:#}").contains("the line went dead"), "{error:#}");
    let unfit = (0..).map(|id| Row { id, v: if id == 700 { 0.5 } else { 1.0 } });
    assert_eq!(
        txn.load_iter("t", Load::snapshot(may(1)), unfit).unwrap_err().place().row,
        Some(701)
    );
    assert_eq!(txn.commit().unwrap(), None);
}

#[test]
fn an_iterator_may_be_a_change_log() {
    #[derive(serde::Serialize)]
    struct Change {
        id: i64,
        at: chrono::NaiveDate,
    }
    let store = Store::temporary().unwrap();
    let changes = (1..4).map(|day| Change {
        id: day.into(),
        at: chrono::NaiveDate::from_ymd_opt(2024, 5, day).unwrap(),
    });
    let load = Load::change_log("at").table(TableSpec::new().key(["id"]));
    assert_eq!(commit(&store, |txn| txn.load_iter("t", load, changes)).inserted, 3);
}

#[test]
fn an_iterator_may_have_its_times_and_sequences_as_text() {
    #[derive(serde::Serialize)]
    struct Change {
        id: i64,
        v: Option<i64>,
        at: String,
        place: String,
    }
    let store = Store::options().threads(1).memory(200_000).temporary().unwrap();
    // Only the last row shows that these are timestamps, and the first batch has no `v`.
    let changes = (0..1000).map(|n| Change {
        id: n / 2,
        v: (n > 500).then_some(n),
        at: if n < 999 { "2024-05-01" } else { "2024-05-01 08:00:00" }.into(),
        place: (1000 - n).to_string(),
    });
    let load = Load::change_log("at").sequence_columns(["place"]);
    store
        .ensure_table(
            "t",
            TableSpec::history::<Row<Option<i64>>>(["id"]).unwrap().time_type(TimeType::Timestamp),
        )
        .unwrap();
    commit(&store, |txn| txn.load_iter("t", load.clone(), changes.clone()));
    let last = [(498, 996), (499, 999)].map(|(id, v)| Row { id, v: Some(v) });
    assert_eq!(rows::<Row<Option<i64>>>(current(&store))[498..], last);

    let load = load.table(TableSpec::new().key(["id"]));
    assert_eq!(commit(&store, |txn| txn.load_iter("new", load, changes)).inserted, 500);
    let new = store.view().unwrap().history("new").unwrap();
    assert_eq!(new.versions().count().unwrap(), 501);
}
