//! What the store holds that only a later write can show.

use std::time::Duration;

use zstore::{Append, ErrorKind, Fill, FillMethod, Load, PartitionSpec, Slots};

use super::fixture::*;

#[test]
fn fingerprints_do_not_prove_the_same_rows_different() {
    let golden = Golden::copy();
    let store = golden.open();
    let rows = store.view().unwrap().history("kinds").unwrap().as_of(may(1)).batches().unwrap();
    let rows = Vec::from_iter(rows.map(Result::unwrap));
    let summary = commit(&store, |txn| txn.load("kinds", Load::snapshot(may(2)), rows));
    assert_eq!((summary.unchanged, summary.updated), (12, 0));
    assert_sound(&store);
}

#[test]
fn load_ids_are_remembered() {
    let golden = Golden::copy();
    let store = golden.open();
    let is_known = |tick: u32| {
        let append = Append::new(PartitionSpec::new()).load_id(format!("tick-{tick}"));
        commit(&store, |txn| txn.append("ticks", append, input("n|0"))).already_loaded
    };
    assert_eq!([1, 32, 33, 39, 40, 40].map(is_known), [true, true, true, true, false, true]);
    let load = Load::increment(may(9)).load_id("first");
    let rows = input("id,who,visits,city|9,Ida,1,Lima");
    assert!(commit(&store, |txn| txn.load("customers", load, rows)).already_loaded);
}

#[test]
fn a_late_day_ends_at_a_mark_or_a_snapshot_and_gets_new_surrogates() {
    let golden = Golden::copy();
    let store = golden.open();
    let rows = input(r"id,who,visits,city|1,Annie,1,\N|9,Ida,1,\N");
    commit(&store, |txn| txn.load("customers", Load::increment(may(3)), rows));
    let customers = store.view().unwrap().history("customers").unwrap();
    let versions = |id: i64| lines(customers.versions_of(id).columns(["who", "since", "until"]));
    let expected = [
        "Ann,1900-01-01,2024-05-01",
        "Anna,2024-05-02,2024-05-02",
        "Annie,2024-05-03,2024-05-03",
        "Anna,2024-05-04,9999-12-31",
    ];
    assert_eq!(versions(1), expected);
    assert_eq!(versions(9), ["Ida,1900-01-01,2024-05-04"]);
    let mut surrogates: Vec<u32> =
        lines(customers.versions().columns(["sk"])).iter().map(|sk| sk.parse().unwrap()).collect();
    surrogates.sort_unstable();
    assert_eq!(surrogates, [1, 2, 3, 5, 6, 7, 8, 9, 10, 11]);
    assert_eq!(store.publish_stage("night").unwrap_err().kind(), ErrorKind::Conflict);
    assert_sound(&store);
}

#[test]
fn sequences_the_zone_and_a_tombstone_still_count() {
    let golden = Golden::copy();
    let store = golden.open();
    let load = || Load::change_log("at").sequence_column("seq");
    let row = |row: &str| input(&format!("at,seq,region,id,total|{row}"));
    let updated = |text| commit(&store, |txn| txn.load("orders", load(), row(text))).updated;
    assert_eq!(updated("2024-05-01 09:00:00.5,10,east,1,7"), 0);
    assert_eq!(updated("2024-05-01 09:00:00.5,12,east,1,8"), 1);
    assert_eq!(updated("1969-12-31 23:00:00,1970-01-01 23:00:00,west,3,7"), 0);
    let of_other_kind = row("1969-12-31 23:00:00,5,west,3,7");
    assert_refused(store.begin().load("orders", load(), of_other_kind), &["cannot be compared"]);

    // The fact of May 2 was withdrawn, so it does not end this one.
    assert_eq!(updated("2024-05-01T04:00:00Z,14,east,1,9"), 1);
    let expected = [
        "east,1,1.00,2024-05-01 08:00:00,2024-05-01 09:00:00.500000",
        "east,1,8.00,2024-05-01 09:00:00.500000,2024-05-01 12:00:00",
        r"east,1,9.00,2024-05-01 12:00:00,\N",
    ];
    let orders = store.view().unwrap().history("orders").unwrap();
    assert_eq!(lines(orders.versions_of(("east", 1))), expected);
    assert_sound(&store);
}

#[test]
fn inboxes_apply_what_waits_and_what_is_added() {
    let golden = Golden::copy();
    let store = golden.open();
    let inbox = store.inbox("customers").unwrap();
    let waiting = [r"2024-05-07,put,7,Gus,\N,\N", r"2024-05-07,delete,5,\N,\N,\N"];
    assert_eq!(lines(inbox.pending().unwrap()), waiting);
    let row = [("id", "9"), ("who", "Ida"), ("visits", "1"), ("city", "Lima")];
    inbox.put_values(may(8), row).unwrap();
    assert_eq!(inbox.apply().unwrap().changes, 3);
    assert_eq!(inbox.apply().unwrap().commit, None);
    assert_eq!(store.inbox("orders").unwrap().apply().unwrap().changes, 1);

    let view = store.view().unwrap();
    let current = |table| view.history(table).unwrap().current();
    let expected = ["5,Anna", "7,Bobby", "8,Fay", "9,Gus", "10,Ida"];
    assert_eq!(lines(current("customers").columns(["sk", "who"])), expected);
    assert_eq!(
        lines(current("orders"))[0],
        r"\N,2,-123456789012345678901.25,2024-05-03 12:00:00,\N"
    );
    assert_sound(&store);
}

#[test]
fn new_rows_find_their_partitions() {
    let golden = Golden::copy();
    let store = golden.open();
    // As a string, the tag is its own bytes.
    let rows = input(r"day,tag,rate,n|\N,\N,\N,6|1969-12-31,,-2.5,7|2024-05-02,b,1,8");
    commit(&store, |txn| txn.append("landing", Append::new(PartitionSpec::new()), rows));
    let view = store.view().unwrap();
    let partitions = view.partitioned("landing").unwrap().partitions();
    assert_eq!(lines(partitions.columns(["rows"])), ["2", "2", "2", "1"]);
    assert_eq!(lines(all(&view, "landing").columns(["n"])), ["3", "6", "2", "7", "1", "0", "8"]);
}

#[test]
fn a_fill_goes_on_from_the_last_and_a_reading_replaces_a_filled_row() {
    let golden = Golden::copy();
    let store = golden.open();
    // It goes back for series `c` alone, and does not count the slots that stay missing again.
    let fill = Fill::new(Slots::every(Duration::from_secs(3600))).method(FillMethod::Previous);
    let summary = commit(&store, |txn| txn.fill("radar", fill));
    assert_eq!((summary.filled, summary.unfilled), (2, 0));

    let reading = input("device,seen,cars|b,2024-05-01 06:59:59,7");
    commit(&store, |txn| txn.append("radar", Append::new(PartitionSpec::new()), reading));
    let mut rows = lines(all(&store.view().unwrap(), "radar").columns(["device", "seen", "cars"]));
    rows.retain(|row| !row.starts_with('a'));
    rows.sort();
    let expected = [
        "b,2024-05-01 05:00:00,3",
        "b,2024-05-01 06:59:59,7",
        "b,2024-05-01 07:00:00,4",
        "c,2024-05-01 05:00:00,6",
        "c,2024-05-01 06:00:00,6",
        "c,2024-05-01 07:00:00,6",
    ];
    assert_eq!(rows, expected);
    assert_sound(&store);
}
