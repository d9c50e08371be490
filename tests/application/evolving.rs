//! An older and a newer program that share a table.

use serde::{Deserialize, Serialize};
use zstore::{Append, ColumnType, Input, Load, PartitionSpec, Store, TableSpec};
use zstore_testkit::{assert_refused, assert_sound, commit, may};

use super::{Row, current, rows, store_of};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Newer {
    id: i64,
    v: i64,
    #[serde(default = "one")]
    seats: u32,
    #[serde(default)]
    tags: Vec<String>,
    since: Option<chrono::NaiveDate>,
}

fn one() -> u32 {
    1
}

fn defaults(id: i64, v: i64) -> Newer {
    Newer { id, v, seats: 1, tags: Vec::new(), since: None }
}

#[test]
fn new_fields_get_their_types_and_older_rows_their_defaults() {
    let older = store_of::<Row<i64>>();
    commit(&older, |txn| txn.put("t", may(1), &Row { id: 1, v: 1 }));
    let newer = Store::open(older.folder()).unwrap();
    let spec = TableSpec::history::<Newer>(["id"]).unwrap().untracked(["tags"]);
    newer.ensure_table("t", spec.clone()).unwrap();
    let described = newer.view().unwrap().describe("t").unwrap();
    let types = Vec::from_iter(described.columns[2..].iter().map(|column| column.column_type()));
    assert_eq!(types, [ColumnType::Int, ColumnType::String, ColumnType::Date]);
    assert_eq!(described.options.untracked, ["tags"]);

    // The older program has been running all along.
    commit(&older, |txn| txn.put("t", may(2), &Row { id: 2, v: 2 }));
    commit(&older, |txn| txn.load_rows("t", Load::increment(may(2)), &[Row { id: 3, v: 3 }]));
    let inbox = older.inbox("t").unwrap();
    inbox.put(may(2), &Row { id: 4, v: 4 }).unwrap();
    inbox.apply().unwrap();
    assert_eq!(rows::<Newer>(current(&newer)), [1, 2, 3, 4].map(|id| defaults(id, id)));

    commit(&newer, |txn| txn.put("t", may(3), &Newer { seats: 9, ..defaults(1, 1) }));
    commit(&older, |txn| {
        [4, 5].into_iter().try_for_each(|day| txn.put("t", may(day), &Row { id: 1, v: day }))
    });
    assert_eq!(rows::<Newer>(current(&newer))[0], Newer { seats: 9, ..defaults(1, 5) });

    let last = newer.view().unwrap().commit();
    older.ensure_table("t", TableSpec::history::<Row<i64>>(["id"]).unwrap()).unwrap();
    newer.ensure_table("t", spec).unwrap();
    assert_eq!(newer.view().unwrap().commit(), last);
    assert_refused(newer.begin().put("t", may(3), &Row { id: 1, v: 5 }), &["`seats` is missing"]);
}

#[test]
fn an_older_program_leaves_newer_columns_as_they_were() {
    #[derive(Serialize)]
    struct Change {
        id: i64,
        v: i64,
        at: chrono::NaiveDate,
    }
    let older = store_of::<Row<i64>>();
    let newer = Store::open(older.folder()).unwrap();
    newer.ensure_table("t", TableSpec::history::<Newer>(["id"]).unwrap()).unwrap();
    let seated = |id, v, seats| Newer { seats, ..defaults(id, v) };
    let first = [1, 2, 3, 4].map(|id| seated(id, 0, 7));
    commit(&newer, |txn| txn.load_rows("t", Load::increment(may(1)), &first));
    let at = chrono::NaiveDate::from_ymd_opt(2024, 5, 5).unwrap();
    commit(&older, |txn| {
        txn.load_rows("t", Load::increment(may(5)), &[Row { id: 1, v: 5 }])?;
        txn.load_iter("t", Load::change_log("at"), [Change { id: 2, v: 5, at }])?;
        txn.put("t", may(5), &Row { id: 3, v: 5 })?;
        txn.put("t", may(5), &seated(4, 4, 8))?;
        txn.put("t", may(5), &Row { id: 4, v: 5 })?;
        txn.delete("t", may(5), 5)
    });
    let expected = |seats: [u32; 4]| [1, 2, 3, 4].map(|id| seated(id, 5, seats[id as usize - 1]));
    assert_eq!(rows::<Newer>(current(&newer)), expected([7, 7, 7, 8]));

    // What arrives late shows as if it had come in time.
    commit(&newer, |txn| (1..5).try_for_each(|id| txn.put("t", may(3), &seated(id, 3, 9))));
    assert_eq!(rows::<Newer>(current(&newer)), expected([9, 9, 9, 8]));
    assert_sound(&newer);
}

fn older_and_newer() -> (Store, Store) {
    let older = store_of::<Row<Option<i64>>>();
    let newer = Store::open(older.folder()).unwrap();
    newer.ensure_table("t", TableSpec::history::<Newer>(["id"]).unwrap()).unwrap();
    (older, newer)
}

fn seats(store: &Store) -> Vec<(i64, Option<i64>, Option<u32>)> {
    #[derive(Deserialize)]
    struct Seats {
        id: i64,
        v: Option<i64>,
        seats: Option<u32>,
    }
    rows(current(store)).into_iter().map(|Seats { id, v, seats }| (id, v, seats)).collect()
}

#[test]
fn an_older_programs_snapshots_keep_newer_columns_in_any_order() {
    for order in [[1, 2, 3, 4], [4, 3, 2, 1], [1, 4, 2, 3], [2, 4, 1, 3], [1, 2, 4, 3]] {
        let (older, newer) = older_and_newer();
        let seated = |id, seats| Newer { seats, ..defaults(id, 0) };
        let old = |all: &[(i64, i64)]| Vec::from_iter(all.iter().map(|&(id, v)| Row { id, v }));
        for day in order {
            let (snapshot, increment) = (Load::snapshot(may(day)), Load::increment(may(day)));
            commit(if day % 2 == 0 { &older } else { &newer }, |txn| match day {
                1 => txn.load_rows("t", snapshot, &[1, 2, 3, 4].map(|id| seated(id, 7))),
                2 => txn.load_rows("t", snapshot, &old(&[(1, 0), (2, 2), (3, 0)])),
                3 => txn.load_rows("t", increment, &[seated(3, 9)]),
                _ => txn.load_iter("t", snapshot, old(&[(1, 0), (2, 4), (3, 4), (4, 4)])),
            });
        }
        let expected = [
            (1, Some(0), Some(7)),
            (2, Some(4), Some(7)),
            (3, Some(4), Some(9)),
            (4, Some(4), None),
        ];
        assert_eq!(seats(&newer), expected, "{order:?}");
        let versions = newer.view().unwrap().history("t").unwrap().versions();
        assert_eq!(versions.count().unwrap(), 9, "{order:?}");
        assert_sound(&newer);
    }
}

#[test]
fn an_older_programs_inbox_keeps_newer_columns() {
    let (older, newer) = older_and_newer();
    let seated = |id, seats| Newer { seats, ..defaults(id, 0) };
    commit(&newer, |txn| (1..5).try_for_each(|id| txn.put("t", may(1), &seated(id, 7))));
    let inbox = older.inbox("t").unwrap();
    inbox.put(may(2), &Row { id: 1, v: None::<i64> }).unwrap();
    inbox.put(may(2), &seated(2, 8)).unwrap();
    inbox.put(may(2), &Row { id: 2, v: 2 }).unwrap();
    inbox.put(may(2), &serde_json::json!({ "id": 3, "v": 3, "seats": null })).unwrap();
    inbox.delete(may(2), 4).unwrap();
    drop(inbox);
    assert_eq!(newer.inbox("t").unwrap().apply().unwrap().changes, 5);
    assert_eq!(seats(&newer), [(1, None, Some(7)), (2, Some(2), Some(8)), (3, Some(3), None)]);
    assert_sound(&newer);
}

#[test]
fn a_spec_with_no_columns_lets_no_field_be_forgotten() {
    let store = store_of::<Newer>();
    store.ensure_table("t", TableSpec::new().key(["id"])).unwrap();
    assert_refused(store.begin().put("t", may(1), &Row { id: 1, v: 1 }), &["`seats` is missing"]);
}

#[test]
fn a_field_with_no_default_or_another_type_is_refused() {
    #[derive(Debug, Deserialize)]
    struct Strict {
        #[expect(dead_code, reason = "it is never read successfully")]
        seats: u32,
    }
    let store = store_of::<Row<i64>>();
    commit(&store, |txn| txn.put("t", may(1), &Row { id: 1, v: 1 }));
    assert_refused(
        store.ensure_table("t", TableSpec::history::<Row<bool>>(["id"]).unwrap()),
        &["v:int"],
    );
    assert_refused(store.ensure_table("t", TableSpec::history::<Newer>(["v"]).unwrap()), &["id"]);
    store.ensure_table("t", TableSpec::history::<Newer>(["id"]).unwrap()).unwrap();
    let error = current(&store).rows::<Strict>().unwrap().next().unwrap().unwrap_err();
    assert!(error.to_string().contains("column seats is NULL"), "{error}");
}

#[test]
fn a_partitioned_table_evolves_too() {
    let store = Store::temporary().unwrap();
    let older = TableSpec::partitioned::<Row<i64>>(["id"]).unwrap();
    for spec in [older.clone(), TableSpec::partitioned::<Newer>(["id"]).unwrap(), older] {
        store.ensure_table("t", spec).unwrap();
    }
    commit(&store, |txn| txn.append("t", Append::default(), Input::rows(&[Row { id: 1, v: 2 }])?));
    let table = store.view().unwrap().partitioned("t").unwrap();
    assert_eq!(rows::<Newer>(table.scan(PartitionSpec::new())), [defaults(1, 2)]);
}
