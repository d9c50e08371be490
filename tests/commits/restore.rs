//! Reading earlier commits, and going back to them.

use zstore::jiff::SignedDuration;
use zstore::{ErrorKind, Load};

use super::fixture::*;

#[test]
fn a_commit_is_known_from_its_own_time_on() {
    let f = Fixture::with("a=1");
    f.commit(|txn| load(txn, 2, "a=2"));
    let second = f.store.log().unwrap().next().unwrap().unwrap().time;
    assert_eq!(current(f.store.view_known_at(second)), "2,a,2");
    assert_eq!(current(f.store.view_known_at(second - SignedDuration::from_micros(1))), "1,a,1");
    f.vacuum_and_verify();
    assert_fails(f.store.view_at(1), ErrorKind::Refused, &["vacuum"]);
}

#[test]
fn load_ids_roll_back_and_surrogate_numbers_do_not() {
    let f = Fixture::with("a=1");
    let retry = || {
        f.commit(|txn| txn.load_rows("t", Load::increment(may(2)).load_id("job"), &[row("a", "2")]))
    };
    assert_eq!([retry(), retry()], [Some(2), None]);
    f.commit(|txn| txn.restore_table("t", 1));
    assert_eq!(f.current(), "1,a,1");
    assert_eq!(retry(), Some(4));
    assert_eq!(f.current(), "3,a,2");

    f.commit(|txn| txn.drop_table("t"));
    f.vacuum_and_verify();
    f.commit(|txn| load(txn, 1, "z=1"));
    assert_eq!(f.current(), "4,z,1");
}

#[test]
fn the_store_gets_its_dropped_tables_back_and_loses_the_newer_ones() {
    let f = Fixture::with("a=1");
    f.commit(|txn| txn.drop_table("t").and_then(|()| txn.create_table("u", spec())));
    assert_fails(f.store.begin().restore_table("u", 1), ErrorKind::Refused, &["`u`", "commit 1"]);
    assert_eq!(f.commit(|txn| txn.restore(1)), Some(3));
    assert_eq!(f.commit(|txn| txn.restore(1)), None);
    f.vacuum_and_verify();
    assert_eq!((f.current(), f.store.view().unwrap().tables()), ("1,a,1".into(), vec!["t".into()]));
}

#[test]
fn a_restore_locks_only_the_tables_that_it_changes() {
    let f = Fixture::with("a=1");
    f.commit(|txn| txn.create_table("u", spec()));
    let mut writer = f.store.begin();
    load(&mut writer, 2, "a=2").unwrap();
    assert_eq!(f.commit(|txn| txn.restore(1)), Some(3));
    assert_eq!(writer.commit().unwrap(), Some(4));
    assert_eq!((f.current(), f.store.view().unwrap().tables()), ("2,a,2".into(), vec!["t".into()]));
}
