//! Writers with no locks, and upkeep with no pins.

use std::time::Duration;

use zstore::{ErrorKind, Reason, Store};
use zstore_storage::bucket::{Bucket, MemoryBucket, Mishap};
use zstore_testkit::{assert_fails, assert_refused, assert_sound};

use super::fixture::*;

fn with_rows() -> (MemoryBucket, Store) {
    let bucket = MemoryBucket::new(URL);
    let store = open(&bucket);
    write(&store, "t", 1, &["1,kept", "2,secret"]).unwrap();
    (bucket, store)
}

#[test]
fn another_machine_reads_what_was_loaded() {
    let (bucket, store) = with_rows();
    let first = store.view().unwrap();
    assert!(first.is_newest().unwrap());
    assert_eq!(write(&open(&bucket), "t", 2, &["2,new"]).unwrap(), Some(2));
    assert!(!first.is_newest().unwrap());
    assert_eq!(current(&store.view().unwrap(), "t"), ["1,kept", "2,new"]);
    assert_eq!(current(&open(&bucket).view_at(1).unwrap(), "t"), ["1,kept", "2,secret"]);
    assert_eq!(store.folder().to_str(), Some(URL));
    assert_sound(&store);
}

#[test]
fn a_prefix_that_holds_no_store_is_named() {
    let bucket = MemoryBucket::new(URL);
    assert_refused(Store::open(location(&bucket)), &["no store", URL]);
    bucket.upload("photo.jpg").unwrap().finish().unwrap();
    assert_refused(Store::open_or_create(location(&bucket)), &["neither a store", URL]);
    assert_eq!(keys(&bucket, ""), ["photo.jpg"]);
}

#[test]
fn a_server_that_ignores_conditions_gets_no_data() {
    let careless = |bucket: &MemoryBucket| bucket.client(|_| Some(Mishap::Unconditional));
    let empty = MemoryBucket::new(URL);
    assert_refused(Store::open_or_create(location(&careless(&empty))), &["ignores the cond", URL]);
    assert_eq!(keys(&empty, ""), ["locks/probe"]);

    let (bucket, _) = with_rows();
    let (before, store) = (keys(&bucket, ""), open(&careless(&bucket)));
    assert_refused(write(&store, "t", 2, &["3,c"]), &["ignores the cond"]);
    assert_eq!(keys(&bucket, ""), before);
    assert_eq!(current(&store.view().unwrap(), "t").len(), 2);
}

#[test]
fn the_inbox_is_refused_by_name() {
    let (_, store) = with_rows();
    assert_refused(store.inbox("t"), &["inbox", "bucket"]);
    assert_refused(store.discard_inbox("t"), &["inbox", "bucket"]);
}

#[test]
fn writers_of_different_tables_both_commit() {
    let (bucket, store) = with_rows();
    let mut txn = store.begin();
    load(&mut txn, "t", 2, &["3,c"]).unwrap();
    // Enough for a checkpoint, from which the first writer then reads its table anew.
    let other = open(&bucket);
    for key in 0..40 {
        write(&other, "u", 1, &[&format!("{key},x")]).unwrap();
    }
    assert_eq!(txn.commit().unwrap(), Some(42));
    assert_sound(&other);
}

#[test]
fn the_later_writer_of_a_table_is_overtaken_and_can_run_again() {
    let (bucket, store) = with_rows();
    let mut runs = 0;
    let commit = store.retry(|| {
        runs += 1;
        let mut txn = store.begin();
        load(&mut txn, "t", 2, &["3,c"])?;
        if runs == 1 {
            write(&open(&bucket), "t", 2, &["4,d"])?;
        }
        txn.commit().inspect_err(|error| {
            assert_eq!(
                (error.kind(), error.reason()),
                (ErrorKind::Conflict, Some(Reason::Overtaken))
            );
        })
    });
    assert_eq!((commit.unwrap(), runs), (Some(3), 2));
    assert_eq!(current(&store.view().unwrap(), "t"), ["1,kept", "2,secret", "3,c", "4,d"]);
}

#[test]
fn eight_racing_writers_lose_nothing() {
    let (bucket, store) = with_rows();
    std::thread::scope(|scope| {
        for writer in 1..=8 {
            let store = open(&bucket);
            scope.spawn(move || {
                for key in 0..3 {
                    store.retry(|| write(&store, "t", 2, &[&format!("{writer}{key},x")])).unwrap();
                }
            });
        }
    });
    assert_eq!(current(&store.view().unwrap(), "t").len(), 2 + 24);
    assert_sound(&store);
}

#[test]
fn vacuum_spares_a_writer_for_the_grace_and_then_stops_its_commit() {
    let (bucket, store) = with_rows();
    let mut txn = store.begin();
    load(&mut txn, "t", 2, &["3,c"]).unwrap();
    assert_eq!(open(&bucket).vacuum(Duration::ZERO).unwrap().files, 0);
    txn.commit().unwrap();

    let mut txn = store.begin();
    load(&mut txn, "t", 3, &["4,d"]).unwrap();
    bucket.pass_time(TWO_HOURS);
    open(&bucket).vacuum(Duration::ZERO).unwrap();
    assert_fails(txn.commit(), ErrorKind::Conflict, &["vacuum", "changed nothing"]);
    assert_eq!(current(&open(&bucket).view().unwrap(), "t").len(), 3);
    assert_sound(&store);
}

#[test]
fn erase_clears_the_cache_at_once_and_the_bucket_after_the_grace() {
    let (bucket, cache) = (MemoryBucket::new(URL), tempfile::tempdir().unwrap());
    let store = open_cached(&bucket, &cache);
    write(&store, "t", 1, &["1,kept", "2,secret"]).unwrap();
    let has_secret = |bytes: &[u8]| bytes.windows(6).any(|window| window == b"secret");
    let is_cached = || cached(&cache).iter().any(|path| has_secret(&std::fs::read(path).unwrap()));
    let is_stored = || keys(&bucket, "").iter().any(|key| has_secret(&bucket.get(key).unwrap().0));
    assert!(is_cached() && is_stored());
    let reader = open(&bucket).view().unwrap();

    assert_eq!(store.erase("t", 2).unwrap_err().reason(), Some(Reason::Unfinished));
    assert_eq!(current(&store.view_at(1).unwrap(), "t"), ["1,kept"]);
    assert!(!is_cached());
    store.vacuum(Duration::ZERO).unwrap();
    assert_eq!(current(&reader, "t").len(), 2);

    bucket.pass_time(TWO_HOURS);
    store.erase("t", 2).unwrap();
    assert!(!is_cached() && !is_stored());
    assert_sound(&store);
}

#[test]
fn stages_restore_and_rename_work_as_on_a_disk() {
    let (bucket, store) = with_rows();
    let mut txn = store.begin_in_stage("night").unwrap();
    load(&mut txn, "t", 2, &["3,c"]).unwrap();
    txn.commit().unwrap();
    bucket.pass_time(TWO_HOURS);
    store.vacuum(Duration::ZERO).unwrap();
    assert_eq!(current(&open(&bucket).view_stage("night").unwrap(), "t").len(), 3);
    assert_eq!(open(&bucket).publish_stage("night").unwrap(), Some(2));
    assert!(store.stages().unwrap().is_empty());

    let mut txn = store.begin();
    txn.restore(1).unwrap();
    txn.expire("t", zstore_testkit::may(1)).unwrap();
    txn.rename_table("t", "u").unwrap();
    txn.commit().unwrap();
    bucket.pass_time(TWO_HOURS);
    store.vacuum(Duration::ZERO).unwrap();
    assert_eq!(current(&open(&bucket).view().unwrap(), "u"), ["1,kept", "2,secret"]);
    assert_eq!((keys(&bucket, "segments").len(), keys(&bucket, "stages").len()), (1, 0));
    assert_sound(&store);
}
