//! What the store of version 2 says, and what only a later write can show.

use std::fs;
use std::time::Duration;

use zstore::{Input, Load, LoadSummary, Result, Store, Time};
use zstore_formats::{Format, ReadOptions, open, open_messages};
use zstore_testkit::try_commit;

use super::fixture::*;

const TABLES: [(&str, &[&str]); 14] = [
    ("alarms", &[]),
    ("carts", &[r"1,3,2024-05-01 08:00:00,\N"]),
    (
        "customers",
        &[
            "1,Ann,2024-05-01,2024-05-03",
            r"1,Anna,2024-05-03,\N",
            r"3,Cy,2024-05-01,\N",
            r"4,Dee,2024-05-01,\N",
            r"5,Eve,2024-05-01,\N",
            r"6,Fay,2024-05-01,\N",
            r"8,Hal,2024-05-01,\N",
        ],
    ),
    ("events", &[r"1,1,2024-05-01,\N", r"2,1,2024-05-02,\N", r"3,1,2024-05-03,\N"]),
    ("guesses", &[r"1,1,1,\N,2024-05-01,\N"]),
    (
        "items",
        &[
            r"1,pen,2024-05-01 08:00:00,2024-05-01 08:00:00,\N",
            r"2,ink,2024-05-02 09:00:00,2024-05-02 09:00:00,\N",
        ],
    ),
    ("landing", &["2024-05-01,Bob"]),
    ("members", &["1,Oslo,free,2024-05-01,2024-05-04", r"1,Oslo,pro,2024-05-04,\N"]),
    ("orders", &["1,1,2024-05-01 08:00:00,2024-05-01 09:00:00", r"2,2,2024-05-01 10:00:00,\N"]),
    ("people", &[]),
    ("prices", &["1,2,2024-05-03,2024-05-06", r"1,3,2024-05-06,\N", r"2,1,1900-01-01,\N"]),
    (
        "shops",
        &[
            r"1,EU,1,2024-05-01,\N",
            "2,EU,1,2024-05-01,2024-05-04",
            "3,US,1,2024-05-01,2024-05-05",
            r"3,US,2,2024-05-05,\N",
        ],
    ),
    ("stock", &[r"1,1,2024-05-01,\N"]),
    (
        "visits",
        &[
            "1,2024-05-01 12:00:00,2024-10-27 02:30:00+02:00,2024-10-27 02:30:00+01:00",
            r"1,2024-05-02 12:00:00,2024-10-27 02:30:00+01:00,\N",
            r"2,2024-05-03 12:00:00,2024-10-28 01:00:00,\N",
        ],
    ),
];

struct Case {
    store: Store,
    golden: Golden,
}

impl Case {
    fn new() -> Self {
        let golden = Golden::copy_of("v2");
        Self { store: golden.open(), golden }
    }

    fn rows(&self, table: &str) -> Vec<String> {
        lines(all(&self.store.view().unwrap(), table))
    }

    /// Loads CSV, in which `|` ends a line.
    fn load(&self, table: &str, load: Load, text: &str) -> Result<LoadSummary> {
        let path = self.golden.path("input.csv");
        fs::write(&path, text.replace('|', "\n") + "\n").unwrap();
        let rows = Input::new(open([&path], &ReadOptions::new())?);
        Ok(try_commit(&self.store, |txn| txn.load(table, load, rows))?.0)
    }

    fn deliver(&self, table: &str, format: Format, messages: &[&str]) {
        let path = self.golden.path("input.json");
        fs::write(&path, messages.join("\n") + "\n").unwrap();
        let log = open_messages([&path], &ReadOptions::new().format(format)).unwrap();
        commit(&self.store, |txn| txn.load(table, Load::messages(), log));
    }
}

fn at(time: &str) -> Load {
    Load::increment(time.parse::<Time>().unwrap())
}

#[test]
fn every_table_has_its_rows_before_and_after_upkeep() {
    let case = Case::new();
    let check = || {
        assert_eq!(case.store.view().unwrap().tables(), TABLES.map(|table| table.0));
        for (table, rows) in TABLES {
            assert_eq!(case.rows(table), rows, "{table}");
        }
        assert_sound(&case.store);
    };
    check();
    commit(&case.store, |txn| TABLES.iter().try_for_each(|table| txn.compact(table.0)));
    assert!(case.store.vacuum(Duration::ZERO).unwrap().files > 0);
    check();
}

#[test]
fn tables_have_their_options_and_their_source() {
    let case = Case::new();
    let view = case.store.view().unwrap();
    let options = |table: &str| view.describe(table).unwrap().options;
    assert_eq!(options("customers").shards, Some(3));
    assert_eq!(options("shops").scope, ["region"]);
    assert_eq!(options("prices").expired_before.unwrap().to_string(), "2024-05-03");
    assert_eq!(options("visits").time_zone.unwrap().to_string(), "Europe/Oslo");
    let items = view.history("items").unwrap();
    assert_eq!(items.followed_source(), Some("sqlite://shop.db (table items)"));
    assert_eq!(items.watermark().unwrap().to_string(), "2024-05-02 09:00:00");
}

#[test]
fn keys_find_their_shards_within_the_limit_on_updates() {
    let case = Case::new();
    let load = |rows: &str| case.load("customers", at("2024-05-09"), rows);
    assert_refused(load("id,name|1,x|3,x|4,x|5,x"), &["4 of 6 keys"]);
    let summary = load("id,name|1,Anna|3,Cy|4,Di|5,Eve|6,Fay|8,Hal").unwrap();
    assert_eq!((summary.inserted, summary.updated, summary.unchanged), (0, 1, 5));
    assert_sound(&case.store);
}

#[test]
fn a_stage_of_a_table_with_shards_is_published() {
    let case = Case::new();
    case.store.publish_stage("night").unwrap();
    assert_eq!(case.rows("customers")[7..], [r"9,Ida,2024-05-08,\N"]);
    assert_sound(&case.store);
}

#[test]
fn a_late_row_ends_at_the_next_snapshot_of_its_scope() {
    let case = Case::new();
    case.load("shops", at("2024-05-02"), "id,region,n|4,EU,1|5,US,1|6,CN,1").unwrap();
    let expected =
        ["4,EU,1,2024-05-02,2024-05-04", "5,US,1,2024-05-02,2024-05-05", r"6,CN,1,2024-05-02,\N"];
    assert_eq!(case.rows("shops")[4..], expected);
    assert_sound(&case.store);
}

#[test]
fn a_snapshot_supersedes_only_the_loads_before_its_time_of_day() {
    let case = Case::new();
    let updated = |time: &str, rows: &str| case.load("shops", at(time), rows).unwrap().updated;
    assert_eq!(updated("2024-05-05 11:00:00", "id,region,n|3,US,7"), 0);
    assert_eq!(updated("2024-05-05 13:00:00", "id,region,n|3,US,8"), 1);
    case.load("stock", at("2024-05-01 11:00:00"), "id,n|2,1").unwrap();
    case.load("stock", at("2024-05-01 13:00:00"), "id,n|3,1").unwrap();
    assert_eq!(case.rows("stock"), [r"1,1,2024-05-01,\N", r"3,1,2024-05-01,\N"]);
    assert_sound(&case.store);
}

#[test]
fn a_late_row_flows_through_a_partial_fact() {
    let case = Case::new();
    case.load("members", at("2024-05-02"), "id,city,tier|1,Lima,trial").unwrap();
    let expected = [
        "1,Oslo,free,2024-05-01,2024-05-02",
        "1,Lima,trial,2024-05-02,2024-05-04",
        r"1,Lima,pro,2024-05-04,\N",
    ];
    assert_eq!(case.rows("members"), expected);
    assert_sound(&case.store);
}

#[test]
fn long_sequences_compare_to_their_last_digit() {
    let case = Case::new();
    let updated = |day: i8, columns: &str, sequence: &str| {
        let load = Load::increment(may(day)).sequence_columns(columns.split(','));
        case.load("events", load, &format!("id,n,{columns}|{day},2,{sequence}")).unwrap().updated
    };
    assert_eq!(updated(1, "file,pos,at", "bin.2,9,2024-05-01 08:00:00"), 0);
    assert_eq!(updated(1, "file,pos,at", "bin.2,11,2024-05-01 08:00:00"), 1);
    assert_eq!(updated(2, "seq", "18446744073709551609"), 0);
    assert_eq!(updated(2, "seq", "18446744073709551611"), 1);
    assert_eq!(updated(3, "seq", "2024-05-03 08:00:00.000000499"), 0);
    assert_eq!(updated(3, "seq", "2024-05-03 08:00:00.000000501"), 1);
    assert_sound(&case.store);
}

#[test]
fn redelivered_messages_change_nothing() {
    let case = Case::new();
    let before = [case.rows("carts"), case.rows("orders")];
    let traced = Vec::from_iter(include_str!("v2/maxwell.json").lines());
    case.deliver("carts", Format::Maxwell, &traced[..2]);
    let positioned = Vec::from_iter(include_str!("v2/debezium.json").lines());
    case.deliver("orders", Format::Debezium, &positioned[2..3]);
    assert_eq!([case.rows("carts"), case.rows("orders")], before);
    assert_sound(&case.store);
}

#[test]
fn a_truncate_removes_only_what_is_before_it_in_the_log() {
    let case = Case::new();
    let messages = [
        r#"{"op":"c","after":{"id":3,"n":1},"source":{"table":"orders","ts_ms":1714554000000,"lsn":150}}"#,
        r#"{"op":"c","after":{"id":4,"n":1},"source":{"table":"orders","ts_ms":1714554000000,"lsn":250}}"#,
    ];
    case.deliver("orders", Format::Debezium, &messages);
    assert_eq!(case.rows("orders")[2..], [r"4,1,2024-05-01 09:00:00,\N"]);
    assert_sound(&case.store);
}

#[test]
fn inboxes_apply_what_waits_with_its_zone() {
    let case = Case::new();
    assert_eq!(case.store.inbox("visits").unwrap().apply().unwrap().changes, 2);
    let expected = [
        "2,2024-05-03 12:00:00,2024-10-28 01:00:00,2024-10-29 01:00:00",
        r"3,2024-05-04 12:00:00,2024-10-29 01:00:00,\N",
    ];
    assert_eq!(case.rows("visits")[2..], expected);
    assert_eq!(case.store.inbox("alarms").unwrap().apply().unwrap().changes, 1);
    assert_eq!(case.rows("alarms"), [r"1,2024-05-01 06:00:00,\N"]);
    let zone = case.store.view().unwrap().describe("alarms").unwrap().options.time_zone;
    assert_eq!(zone.unwrap().to_string(), "UTC");
    assert_sound(&case.store);
}

#[test]
fn only_columns_that_were_not_declared_follow_the_data() {
    let case = Case::new();
    let load = |rows: &str| case.load("guesses", at("2024-05-02"), rows);
    assert_refused(load("id,fixed,guessed,blank|2,1.5,1,7"), &["`fixed`", "is not an int"]);
    load("id,fixed,guessed,blank|2,1,1.5,7").unwrap();
    let columns = case.store.view().unwrap().describe("guesses").unwrap().columns;
    let types = Vec::from_iter(columns.iter().map(|column| column.column_type().to_string()));
    assert_eq!(types, ["int", "int", "float", "int"]);
    assert_sound(&case.store);
}

#[test]
fn the_horizon_holds_and_a_stub_keeps_the_first_start_away() {
    let case = Case::new();
    assert_refused(case.load("prices", at("2024-05-02"), "id,n|1,9"), &["has expired"]);
    case.load("prices", at("2024-05-04"), "id,n|1,9").unwrap();
    let expected = ["1,2,2024-05-03,2024-05-04", "1,9,2024-05-04,2024-05-06"];
    assert_eq!(case.rows("prices")[..2], expected);
    assert_sound(&case.store);
}
