//! Writing out of sight, and publishing.

use zstore::{Append, ErrorKind, Input, PartitionSpec};

use super::fixture::*;

#[test]
fn writes_to_a_stage_build_on_each_other_and_become_one_commit() {
    let f = Fixture::with("a=1");
    f.stage(|txn| load(txn, 2, "b=2"));
    f.stage(|txn| load(txn, 3, "a=3"));
    f.stage(|txn| {
        txn.append("u", Append::new(PartitionSpec::new()), Input::table("t", PartitionSpec::new()))
    });
    assert_eq!((f.current(), f.store.view().unwrap().tables()), ("1,a,1".into(), vec!["t".into()]));
    f.vacuum_and_verify();

    let store = open(f.folder.path());
    assert_eq!(current(store.view_stage("night")), "3,a,3 2,b,2");
    assert_eq!(store.stages().unwrap()[0].changes.len(), 3);
    assert_eq!(store.publish_stage("night").unwrap(), Some(2));
    assert_eq!(f.current(), "3,a,3 2,b,2");
    assert_eq!(f.store.view().unwrap().describe("u").unwrap().rows, 3);
    assert_fails(store.publish_stage("night"), ErrorKind::Refused, &["no stage `night`"]);
}

#[test]
fn compaction_and_erase_are_no_change() {
    let f = Fixture::with("a=1 b=1");
    f.commit(|txn| load(txn, 2, "a=2"));
    f.stage(|txn| load(txn, 3, "a=3 b=3"));
    assert_eq!(f.commit(|txn| txn.compact("t")), Some(3));
    f.store.erase("t", "b").unwrap();
    f.vacuum_and_verify();
    assert_eq!(f.store.publish_stage("night").unwrap(), Some(5));
    f.commit(|txn| load(txn, 4, "c=4"));
    assert_eq!(f.current(), "4,a,3 6,c,4");
    f.vacuum_and_verify();
}

#[test]
fn a_load_or_a_drop_since_is_a_conflict() {
    for drops in [false, true] {
        let f = Fixture::with("a=1");
        f.stage(|txn| load(txn, 2, "a=2"));
        f.commit(|txn| if drops { txn.drop_table("t") } else { load(txn, 3, "b=3") });
        f.vacuum_and_verify();
        let conflict = f.store.stages().unwrap().remove(0).conflict.unwrap();
        assert_eq!((&*conflict.table, conflict.commit), ("t", 2));
        let words = ["`night`", "`t`", "commit 2"];
        assert_fails(f.store.publish_stage("night"), ErrorKind::Conflict, &words);
        assert_eq!(current(f.store.view_stage("night")), "2,a,2");
    }
}

#[test]
fn a_staged_drop_hides_the_table_and_then_drops_it() {
    let f = Fixture::with("a=1");
    f.stage(|txn| txn.drop_table("t"));
    assert!(f.store.view_stage("night").unwrap().tables().is_empty());
    f.store.publish_stage("night").unwrap();
    assert!(f.store.view().unwrap().tables().is_empty());
}

#[test]
fn a_write_that_changes_nothing_still_makes_its_stage() {
    let f = Fixture::with("a=1");
    f.stage(|txn| load(txn, 2, ""));
    assert_eq!(current(f.store.view_stage("night")), "1,a,1");
    assert_eq!(f.store.publish_stage("night").unwrap(), None);
    assert_eq!(f.store.stages().unwrap(), []);
}

#[test]
fn a_write_does_not_bring_a_discarded_stage_back() {
    let f = Fixture::with("a=1");
    f.stage(|txn| load(txn, 2, "a=2"));
    let mut txn = f.store.begin_in_stage("night").unwrap();
    load(&mut txn, 3, "a=3").unwrap();
    f.store.discard_stage("night").unwrap();
    assert_fails(txn.commit(), ErrorKind::Conflict, &["discarded"]);
    assert_eq!(f.store.stages().unwrap(), []);
}
