//! Reading through the cache, beside damage and vacuum.

use std::time::Duration;

use zstore::{ErrorKind, Reason};
use zstore_storage::bucket::{Bucket, Condition, MemoryBucket};
use zstore_testkit::assert_fails;

use super::fixture::*;

#[test]
fn a_damaged_cache_is_fetched_again() {
    let (bucket, cache) = (MemoryBucket::new(URL), tempfile::tempdir().unwrap());
    for day in 1..=2 {
        write(&open_cached(&bucket, &cache), "t", day, &["1,a", &format!("2,{day}b")]).unwrap();
    }
    let read = || current(&open_cached(&bucket, &cache).view().unwrap(), "t");
    for path in cached(&cache) {
        let sound = std::fs::read(&path).unwrap();
        for at in (0..sound.len()).rev().step_by(7) {
            let mut damaged = sound.clone();
            damaged[at] ^= 1;
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(&path, if at < 7 { &[][..] } else { &damaged }).unwrap();
            assert_eq!(read(), ["1,a", "2,2b"], "{} at {at}", path.display());
        }
    }
}

#[test]
fn verify_reads_the_bucket_and_not_the_cache() {
    let bucket = MemoryBucket::new(URL);
    let store = open(&bucket);
    write(&store, "t", 1, &["1,a", "2,b"]).unwrap();
    let key = keys(&bucket, "segments").remove(0);
    let mut bytes = bucket.get(&key).unwrap().0.to_vec();
    bytes[0] ^= 1;
    bucket.put(&key, bytes.into(), &Condition::Always).unwrap();
    let damage = store.verify().unwrap();
    assert!(damage[0].to_string().starts_with(&format!("{URL}/{key} is damaged")), "{damage:?}");

    bucket.delete(&[key]).unwrap();
    assert_fails(open(&bucket).view().unwrap().history("t"), ErrorKind::Damaged, &["missing"]);
}

#[test]
fn a_read_is_spared_for_the_grace_and_then_fails_clearly() {
    let bucket = MemoryBucket::new(URL);
    let store = open(&bucket);
    write(&store, "t", 1, &["1,a"]).unwrap();
    bucket.pass_time(TWO_HOURS);
    let [early, late] = [(); 2].map(|()| open(&bucket).view().unwrap());
    let mut txn = store.begin();
    txn.drop_table("t").unwrap();
    txn.commit().unwrap();
    assert_eq!(store.vacuum(Duration::ZERO).unwrap().commits, 1);
    assert_eq!(current(&early, "t"), ["1,a"]);

    bucket.pass_time(TWO_HOURS);
    assert_eq!(
        store.vacuum_dry_run(Duration::ZERO).unwrap(),
        store.vacuum(Duration::ZERO).unwrap()
    );
    let error = late.history("t").unwrap_err();
    assert_eq!(error.reason(), Some(Reason::Overtaken), "{error}");
}

#[test]
fn the_cache_keeps_to_its_size() {
    let (bucket, cache) = (MemoryBucket::new(URL), tempfile::tempdir().unwrap());
    let small = options().cache(cache.path()).cache_size(5 * 4096);
    let store = small.open_or_create(location(&bucket)).unwrap();
    for key in 1..=20 {
        write(&store, "t", 1, &[&format!("{key},x")]).unwrap();
        assert!(cached(&cache).len() <= 5);
    }
    assert_eq!(current(&store.view().unwrap(), "t").len(), 20);
}
