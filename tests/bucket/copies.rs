//! Backup and salvage, to a bucket and from one.

use std::sync::Once;
use std::time::Duration;

use zstore::{ErrorKind, Store, Value};
use zstore_storage::bucket::{Bucket, Condition, MemoryBucket, Mishap};
use zstore_testkit::{assert_fails, assert_refused, assert_sound, may};

use super::fixture::*;

#[test]
fn a_store_moves_to_a_bucket_and_back() {
    let (disk, bucket) = (Store::temporary().unwrap(), MemoryBucket::new(URL));
    write(&disk, "t", 1, &["1,a", "2,b"]).unwrap();
    disk.backup(location(&bucket)).unwrap();
    assert_eq!(disk.backup(location(&bucket)).unwrap().files, 0);
    disk.erase("t", 2).unwrap();
    disk.vacuum(Duration::ZERO).unwrap();
    assert_eq!(disk.backup(location(&bucket)).unwrap().deleted, 2);

    let moved = open(&bucket);
    assert_eq!(write(&moved, "t", 2, &["3,c"]).unwrap(), Some(3));
    assert_refused(disk.backup(location(&bucket)), &["written to", URL]);
    let folder = tempfile::tempdir().unwrap();
    moved.backup(&folder).unwrap();
    let back = Store::open(&folder).unwrap();
    write(&back, "t", 3, &["4,d"]).unwrap();
    assert_eq!(current(&back.view().unwrap(), "t"), ["1,a", "3,c", "4,d"]);
    assert_sound(&moved);
    assert_sound(&back);
}

#[test]
fn changes_that_wait_in_an_inbox_are_not_left_behind() {
    let (disk, bucket) = (Store::temporary().unwrap(), MemoryBucket::new(URL));
    write(&disk, "t", 1, &["1,a"]).unwrap();
    let inbox = disk.inbox("t").unwrap();
    inbox.delete(may(2), Value::Int(1)).unwrap();
    assert_refused(disk.backup(location(&bucket)), &["inbox of table `t`"]);
    inbox.apply().unwrap();
    assert_eq!(disk.backup(location(&bucket)).unwrap().commit, 2);
}

#[test]
fn a_backup_that_was_cut_short_is_read_as_before_and_not_written() {
    let (disk, bucket) = (Store::temporary().unwrap(), MemoryBucket::new(URL));
    write(&disk, "t", 1, &["1,a"]).unwrap();
    disk.backup(location(&bucket)).unwrap();
    write(&disk, "t", 2, &["2,b"]).unwrap();
    let failing =
        bucket.client(|request| request.key.ends_with("2.commit").then_some(Mishap::Fail));
    disk.backup(location(&failing)).unwrap_err();
    assert_eq!(current(&open(&bucket).view().unwrap(), "t"), ["1,a"]);
    assert_fails(write(&open(&bucket), "t", 3, &["3,c"]), ErrorKind::Busy, &["cut short"]);
    disk.backup(location(&bucket)).unwrap();
    assert_eq!(write(&open(&bucket), "t", 3, &["3,c"]).unwrap(), Some(3));
}

#[test]
fn salvage_copies_from_one_bucket_to_another() {
    let (damaged, new) = (MemoryBucket::new(URL), MemoryBucket::new("s3://bucket/new"));
    write(&open(&damaged), "t", 1, &["1,a"]).unwrap();
    damaged.delete(&["STORE".into()]).unwrap();
    assert_fails(Store::open_or_create(location(&damaged)), ErrorKind::Damaged, &["STORE"]);
    options().salvage(location(&damaged), location(&new)).unwrap();
    assert_eq!(write(&open(&new), "t", 2, &["2,b"]).unwrap(), Some(3));
    assert_eq!(current(&open(&new).view().unwrap(), "t"), ["1,a", "2,b"]);
    assert_sound(&open(&new));
}

#[test]
fn a_write_to_a_backup_is_run_again_if_a_repeat_has_deleted_its_segments() {
    let (disk, bucket) = (Store::temporary().unwrap(), MemoryBucket::new(URL));
    write(&disk, "t", 1, &["1,a"]).unwrap();
    disk.backup(location(&bucket)).unwrap();
    let (server, repeated) = (bucket.clone(), Once::new());
    let client = bucket.client(move |_| {
        if keys(&server, "segments").len() > 1 {
            repeated.call_once(|| assert_ne!(disk.backup(location(&server)).unwrap().deleted, 0));
        }
        None
    });
    let store = open(&client);
    assert_eq!(store.retry(|| write(&store, "t", 2, &["2,b"])).unwrap(), Some(2));
    assert_eq!(current(&open(&bucket).view().unwrap(), "t"), ["1,a", "2,b"]);
    assert_sound(&open(&bucket));
}

#[test]
fn a_write_does_not_go_on_in_a_store_that_has_replaced_its_own() {
    let bucket = MemoryBucket::new(URL);
    let old = open(&bucket);
    write(&old, "t", 1, &["1,a"]).unwrap();
    write(&old, "t", 2, &["2,b"]).unwrap();
    let mut txn = old.begin();
    load(&mut txn, "t", 3, &["3,c"]).unwrap();
    bucket.delete(&keys(&bucket, "")).unwrap();
    write(&open(&bucket), "t", 1, &["9,z"]).unwrap();
    assert_fails(txn.commit(), ErrorKind::Conflict, &["replaced"]);
    assert_fails(old.view(), ErrorKind::Conflict, &["replaced"]);
    assert_eq!(current(&open(&bucket).view().unwrap(), "t"), ["9,z"]);
    assert_sound(&open(&bucket));
}

#[test]
fn a_prefix_above_a_store_is_no_damaged_store() {
    let bucket = MemoryBucket::new(URL);
    for key in ["inner/STORE", "inner/log/00000000000000000001.commit"] {
        bucket.put(key, vec![0_u8].into(), &Condition::Always).unwrap();
    }
    assert_refused(Store::open_or_create(location(&bucket)), &["neither a store"]);
}
