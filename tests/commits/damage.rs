//! Damaged files of the log, and what people do about them.

use std::fs;
use std::time::Duration;

use zstore::{ErrorKind, Store};

use super::fixture::*;

#[test]
fn the_store_file_of_a_backup_hides_and_deletes_no_commit() {
    let (f, backup) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.store.backup(&backup).unwrap();
    f.commit(|txn| load(txn, 2, "b=2"));
    f.commit(|txn| load(txn, 3, "c=3"));
    let path = f.folder.path().join("STORE");
    let own = fs::read(&path).unwrap();
    fs::write(&path, "damaged").unwrap();
    assert_fails(Store::open(&f.folder), ErrorKind::Damaged, &["STORE", "cannot replace it"]);

    fs::copy(backup.path().join("STORE"), &path).unwrap();
    let (store, words) = (open(f.folder.path()), ["STORE", "that of a backup"]);
    assert_fails(store.log(), ErrorKind::Damaged, &words);
    assert_fails(store.verify(), ErrorKind::Damaged, &words);
    assert_fails(store.vacuum(Default::default()), ErrorKind::Damaged, &words);
    assert_fails(load(&mut store.begin(), 4, "d=4"), ErrorKind::Damaged, &words);
    assert_fails(open(backup.path()).backup(&f.folder), ErrorKind::Damaged, &words);
    fs::write(&path, own).unwrap();
    assert_eq!(current(open(f.folder.path()).view()), "1,a,1 2,b,2 3,c,3");
}

#[test]
fn the_store_file_of_a_backup_hides_no_stage() {
    let (f, backup) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.store.backup(&backup).unwrap();
    f.stage(|txn| load(txn, 2, "b=2"));
    fs::copy(backup.path().join("STORE"), f.folder.path().join("STORE")).unwrap();
    assert_fails(open(f.folder.path()).stages(), ErrorKind::Damaged, &["that of a backup"]);
}

#[test]
fn a_damaged_backup_is_mended_by_a_repeat() {
    let (f, backup) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.store.backup(&backup).unwrap();
    let segment = files(&backup.path().join("segments")).remove(0);
    fs::write(&segment, "damaged").unwrap();
    let damage = open(backup.path()).verify().unwrap().pop().map_or(Ok(()), Err);
    assert_fails(damage, ErrorKind::Damaged, &[".segment", "repeat the backup"]);
    f.store.backup(&backup).unwrap();
    assert_sound(&open(backup.path()));
}

#[test]
fn erasures_hold_when_the_newest_record_is_damaged() {
    let f = Fixture::with("a=1 somebody=1");
    f.store.erase("t", "somebody").unwrap();
    f.commit(|txn| load(txn, 2, "b=2"));
    let root = f.folder.path();
    fs::write(record(root, 3), "damaged").unwrap();
    assert_fails(open(root).view(), ErrorKind::Damaged, &["3.commit", "view_at(2)"]);
    assert_eq!(current(open(root).view_at(1)), "1,a,1");
    assert_eq!(open(root).verify().unwrap().len(), 1);

    let new = tempfile::tempdir().unwrap();
    Store::options().salvage(root, &new).unwrap();
    assert_eq!(current(open(new.path()).view()), "1,a,1");
    assert!(!holds(new.path(), "somebody"));

    fs::write(record(root, 2), "damaged").unwrap();
    let view = open(root).view_at(1).unwrap();
    let read = view.history("t").and_then(|table| table.as_of(may(1)).count());
    assert_fails(read, ErrorKind::Damaged, &["2.commit", "whether erase replaced"]);
}

#[test]
fn vacuum_keeps_the_last_good_copy() {
    let f = Fixture::with("a=1");
    f.commit(|txn| load(txn, 2, "b=2"));
    let segments = || files(&f.folder.path().join("segments"));
    let good = segments();
    f.commit(|txn| txn.compact("t"));
    let compacted = segments().into_iter().find(|file| !good.contains(file)).unwrap();
    let mut bytes = fs::read(&compacted).unwrap();
    bytes[0] ^= 1;
    fs::write(&compacted, bytes).unwrap();
    assert_fails(f.store.vacuum(Duration::ZERO), ErrorKind::Damaged, &["Transaction::restore"]);
    fs::remove_file(compacted).unwrap();
    assert_fails(f.store.vacuum(Duration::ZERO), ErrorKind::Damaged, &["missing"]);

    f.commit(|txn| txn.restore_table("t", 2));
    f.vacuum_and_verify();
    assert_eq!(f.current(), "1,a,1 2,b,2");
}

#[test]
fn a_write_whose_lock_file_is_deleted_undoes_no_other() {
    let f = Fixture::with("a=1");
    let mut slow = f.store.begin();
    load(&mut slow, 2, "b=2").unwrap();
    fs::remove_dir_all(f.folder.path().join("locks")).unwrap();
    f.commit(|txn| load(txn, 2, "c=3"));
    assert_fails(slow.commit(), ErrorKind::Conflict, &["lock file"]);
    assert_eq!(f.current(), "1,a,1 2,c,3");
}

#[test]
fn a_copy_that_has_dropped_its_empty_folders_works() {
    let f = Fixture::with("a=1");
    let drop_stages = || fs::remove_dir(f.folder.path().join("stages")).unwrap();
    drop_stages();
    f.vacuum_and_verify();
    drop_stages();
    f.stage(|txn| load(txn, 2, "b=2"));
    assert_eq!(f.store.publish_stage("night").unwrap(), Some(2));
}
