//! Times that are given before a table has its zone.

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zstore::jiff::Timestamp;
use zstore::{Alter, Column, Load, Store, TableSpec, Time, TimeType};

#[derive(Serialize, Deserialize)]
struct Row {
    id: i64,
    v: String,
}

fn at(text: &str) -> Time {
    text.parse().unwrap()
}

fn row(id: i64, v: &str) -> Row {
    Row { id, v: v.into() }
}

fn store_with(columns: &str, time_type: TimeType) -> (TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open_or_create(&folder).unwrap();
    let spec = TableSpec::new().columns(Column::parse_list(columns).unwrap()).key(["id"]);
    let mut txn = store.begin();
    txn.create_table("t", spec.time_type(time_type)).unwrap();
    txn.commit().unwrap();
    (folder, store)
}

fn give_zone(store: &Store, zone: &str) {
    let mut txn = store.begin();
    txn.alter("t", Alter::new().time_zone(zone)).unwrap();
    txn.commit().unwrap();
}

fn value(store: &Store, id: i64, time: &str) -> Option<String> {
    let table = store.view().unwrap().history("t").unwrap();
    table.get::<Row>(id, at(time)).unwrap().map(|version| version.row.v)
}

#[test]
fn entries_keep_the_order_of_their_instants_whenever_the_table_gets_its_zone() {
    for is_given_first in [true, false] {
        let (_folder, store) = store_with("id:int,v:string", TimeType::Timestamp);
        is_given_first.then(|| give_zone(&store, "America/New_York"));
        let inbox = store.inbox("t").unwrap();
        inbox.put(at("2024-11-03T06:10:00Z"), &row(1, "second")).unwrap();
        inbox.put(at("2024-11-03T05:50:00Z"), &row(1, "first")).unwrap();
        inbox.delete(at("2024-11-03T06:20:00Z"), 1).unwrap();
        (!is_given_first).then(|| give_zone(&store, "America/New_York"));
        inbox.apply().unwrap();
        let held = ["05:49", "05:50", "06:10", "06:20"]
            .map(|time| value(&store, 1, &format!("2024-11-03T{time}:00Z")).unwrap_or_default());
        assert_eq!(held, ["", "first", "second", ""]);
    }
}

#[test]
fn the_first_entry_that_needs_a_zone_fixes_the_one_that_a_load_would() {
    let zone = |store: &Store| store.view().unwrap().time_zone("t").unwrap();
    for time in ["now", "today", "2024-05-01T08:00:00+08:00", "2024-05-01 08:00:00"] {
        let [(_a, put), (_b, loaded)] =
            [(); 2].map(|()| store_with("id:int,v:string", TimeType::Timestamp));
        let inbox = put.inbox("t").unwrap();
        inbox.put(at("2024-01-01"), &row(1, "old")).unwrap();
        inbox.put(at(time), &row(1, "new")).unwrap();
        inbox.apply().unwrap();
        let mut txn = loaded.begin();
        txn.load_rows("t", Load::increment(at(time)), &[row(1, "new")]).unwrap();
        txn.commit().unwrap();
        assert_eq!(zone(&put), zone(&loaded), "{time}");
        assert_eq!(zone(&put).is_none(), time == "2024-05-01 08:00:00");
        assert_eq!(value(&put, 1, &Timestamp::now().to_string()).unwrap(), "new");
    }
}

#[test]
fn a_waiting_value_with_an_offset_goes_to_the_zone_that_the_table_gets() {
    let (_folder, store) = store_with("id:int,v:timestamp", TimeType::Date);
    let inbox = store.inbox("t").unwrap();
    inbox.put(at("2024-05-01"), &row(1, "2024-05-01T00:00:00Z")).unwrap();
    give_zone(&store, "+08:00");
    inbox.apply().unwrap();
    let held = value(&store, 1, "2024-05-01").unwrap();
    assert_eq!(at(&held), at("2024-05-01 08:00:00"));
}

#[test]
fn the_loads_of_a_day_keep_their_order_when_the_table_gets_a_zone_between_them() {
    for zone in ["+08:00", "America/Los_Angeles"] {
        for load in [Load::increment, Load::snapshot] {
            for by_alter in [true, false] {
                let (_folder, store) = store_with("id:int,v:string", TimeType::Date);
                let write = |time: &str, spec: TableSpec| {
                    let (mut txn, when) = (store.begin(), at(&format!("2024-05-01 {time}:00")));
                    txn.load_rows("t", load(when).table(spec), &[row(1, time)]).unwrap();
                    txn.commit().unwrap();
                    value(&store, 1, "2024-05-01").unwrap()
                };
                write("12:00", TableSpec::new());
                by_alter.then(|| give_zone(&store, zone));
                assert_eq!(write("11:00", TableSpec::new().time_zone(zone)), "12:00", "{zone}");
                assert_eq!(write("13:00", TableSpec::new()), "13:00", "{zone}");
            }
        }
    }
}
