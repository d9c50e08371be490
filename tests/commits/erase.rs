//! Forgetting keys and rows.

use std::time::Duration;

use zstore::jiff::civil::DateTime;
use zstore::{
    Alter, Append, Column, ColumnType, ErrorKind, Fill, FillMethod, Filter, Input, Load,
    PartitionSpec, Slots, TableSpec,
};

use super::fixture::*;

const SECRET: &str = "zelda@example.org";

#[test]
fn no_file_holds_the_key_afterwards() {
    let f = Fixture::with(&format!("a=1 {SECRET}=1"));
    f.commit(|txn| txn.drop_table("t"));
    // A closure, a segment of that key alone, one of nothing but its mark, and their compaction.
    for (day, rows) in [(1, "a=1 KEY=1"), (2, "KEY=2"), (3, "KEY=2"), (4, "a=4")] {
        f.commit(|txn| load(txn, day, &rows.replace("KEY", SECRET)));
    }
    f.stage(|txn| load(txn, 5, &format!("{SECRET}=5 b=5")));
    let inbox = f.store.inbox("t").unwrap();
    inbox.put(may(6), &row(SECRET, "6")).unwrap();
    inbox.put(may(6), &row("c", "6")).unwrap();
    assert!(holds(&f.folder.path().join("segments"), SECRET));
    assert!(holds(&f.folder.path().join("inbox"), SECRET));

    let erased = f.store.erase("t", SECRET).unwrap();
    assert_eq!((erased.commit, erased.segments, erased.inbox_changes), (Some(7), 7, 1));
    assert!(!holds(f.folder.path(), SECRET));
    assert_sound(&f.store);
    assert_eq!(current(f.store.view_at(1)), "1,a,1");
    assert_eq!(current(f.store.view_stage("night")), "6,a,4 7,b,5");
    assert_eq!(inbox.apply().unwrap().changes, 1);
    f.commit(|txn| txn.restore_table("t", 4));
    assert_eq!(f.current(), "3,a,1");
    assert_eq!(f.store.erase("t", SECRET).unwrap().commit, None);

    // Its placeholders are copies of this key.
    f.store.erase("t", "a").unwrap();
    f.vacuum_and_verify();
    assert_eq!(f.current(), "");
}

#[test]
fn it_follows_a_key_through_a_change_of_type_and_no_other_key() {
    let f = Fixture::empty();
    let columns = Column::parse_list("id:int,v:string").unwrap();
    let increment = Load::increment(may(1)).table(TableSpec::new().key(["id"]).columns(columns));
    f.commit(|txn| txn.load_rows("t", increment, &[row("7", "x"), row("8", "y")]));
    assert_fails(f.store.erase("t", "seven"), ErrorKind::Refused, &["seven", "int"]);
    f.commit(|txn| txn.alter("t", Alter::new().change_type("id", ColumnType::String)));
    f.store.erase("t", "007").unwrap();
    f.store.erase("t", "8").unwrap();
    assert_eq!([current(f.store.view_at(1)), f.current()], ["7,x", "7,x"]);
}

#[test]
fn an_open_view_keeps_its_answer_and_a_second_call_finishes() {
    let f = Fixture::with(&format!("a=1 {SECRET}=1"));
    let view = f.store.view();
    assert_fails(f.store.erase("t", SECRET), ErrorKind::Busy, &["still open"]);
    assert_eq!(f.current(), "1,a,1");
    assert!(current(view).contains(SECRET));
    f.store.erase("t", SECRET).unwrap();
    assert!(!holds(f.folder.path(), SECRET));
}

#[test]
fn erase_and_discard_reach_an_inbox_that_has_outlived_its_table() {
    let f = Fixture::with("a=1");
    for id in [SECRET, "b"] {
        f.store.inbox("t").unwrap().put(may(2), &row(id, "2")).unwrap();
    }
    f.commit(|txn| txn.drop_table("t"));
    f.vacuum_and_verify();
    assert_eq!(f.store.erase("t", SECRET).unwrap().inbox_changes, 1);
    assert!(!holds(f.folder.path(), SECRET));
    assert_eq!(f.store.discard_inbox("t").unwrap(), 1);
    f.commit(|txn| load(txn, 1, "a=1"));
    assert_eq!(f.store.inbox("t").unwrap().apply().unwrap().changes, 0);
    assert_fails(f.store.erase("u", SECRET), ErrorKind::Refused, &["`u`"]);
    assert_fails(f.store.discard_inbox("u"), ErrorKind::Refused, &["`u`"]);
}

#[test]
fn a_spelling_that_names_two_keys_is_refused() {
    let f = Fixture::with("007=a 7=b");
    f.commit(|txn| txn.drop_table("t"));
    let columns = Column::parse_list("id:int,v:string").unwrap();
    let increment = Load::increment(may(1)).table(TableSpec::new().key(["id"]).columns(columns));
    f.commit(|txn| txn.load_rows("t", increment, &[row("7", "x")]));
    assert_fails(f.store.erase("t", "007"), ErrorKind::Refused, &["`007`", "`7`", "erase_exact"]);
    assert_eq!(current(f.store.view_at(1)), "1,007,a 2,7,b");
    f.store.erase_exact("t", "007").unwrap();
    assert_eq!([current(f.store.view_at(1)), f.current()], ["2,7,b", "7,x"]);
    f.store.erase("t", "7").unwrap();
    assert_eq!([current(f.store.view_at(1)), f.current()], ["", ""]);
}

#[test]
fn rows_of_a_series_go_from_every_commit_with_their_filled_copies() {
    #[derive(serde::Serialize)]
    struct Reading {
        who: &'static str,
        at: DateTime,
    }
    let readings = |rows: &[(&'static str, i8)]| {
        let rows = rows.iter().map(|&(who, hour)| Reading { who, at: may(1).at(hour, 0, 0, 0) });
        Input::rows(&Vec::from_iter(rows)).unwrap()
    };
    let slots = || Slots::every(Duration::from_secs(3600));
    let spec = TableSpec::new().columns(Column::parse_list("who:string,at:timestamp").unwrap());
    let spec = spec.series_time("at").series(["who"]);
    let [f, without] = [&[SECRET, "zz"][..], &["zz"]].map(|people| {
        let (f, spec) = (Fixture::with("a=1"), spec.clone());
        let at = |hour| readings(&Vec::from_iter(people.iter().map(|&who| (who, hour))));
        f.commit(|txn| txn.drop_table("t").and_then(|()| txn.create_table("t", spec)));
        f.commit(|txn| txn.append("t", Append::default(), at(0)));
        f.commit(|txn| txn.fill("t", Fill::new(slots()).method(FillMethod::Previous)));
        // Each takes the place of a filled row, which a closure file then names.
        for hour in [3, 5] {
            f.commit(|txn| txn.append("t", Append::default(), at(hour)));
        }
        f
    });
    f.store.erase_rows("t", Filter::eq("who", SECRET)).unwrap();
    assert!(!holds(f.folder.path(), SECRET));
    // Neither kind of erase may forget what the other has replaced.
    f.store.erase("t", "a").unwrap();
    let answers = |f: &Fixture, commit| {
        let view = f.store.view_at(commit).unwrap();
        let table = view.partitioned("t").unwrap();
        let mut rows = zstore_testkit::lines(table.scan(PartitionSpec::new()), "");
        rows.sort();
        (rows, written(table.gaps(slots()).unwrap()), view.describe("t").unwrap().rows)
    };
    (3..=6).for_each(|commit| assert_eq!(answers(&f, commit), answers(&without, commit)));
    assert_sound(&f.store);

    let [last, expected] = [&f, &without].map(|f| {
        f.commit(|txn| txn.rename_table("t", "u").and_then(|()| txn.rename_table("u", "t")));
        f.commit(|txn| txn.append("t", Append::default(), readings(&[("zz", 7)]))).unwrap()
    });
    f.vacuum_and_verify();
    assert_eq!(answers(&f, last), answers(&without, expected));
}

#[test]
fn vacuum_frees_what_has_expired_even_under_a_first_start() {
    for spec in [spec(), spec().first_start(may(1))] {
        let f = Fixture::empty();
        f.commit(|txn| txn.create_table("t", spec));
        f.commit(|txn| load(txn, 2, &format!("a={SECRET}")).and_then(|()| load(txn, 3, "a=3")));
        f.commit(|txn| txn.expire("t", may(3)));
        assert!(holds(f.folder.path(), SECRET));
        f.vacuum_and_verify();
        assert!(!holds(f.folder.path(), SECRET));
        assert_eq!(f.current(), "2,a,3");
    }
}
