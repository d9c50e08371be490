//! Requests and bytes, counted.

use std::sync::Arc;

use zstore::arrow_array::{ArrayRef, Int64Array, RecordBatch};
use zstore::{Load, TableSpec};
use zstore_storage::bucket::{Bucket, MemoryBucket};
use zstore_testkit::may;

use super::fixture::*;

#[derive(serde::Deserialize)]
struct Row {
    value: i64,
}

fn value(id: i64, day: i8) -> i64 {
    (id + i64::from(day)).wrapping_mul(0x2545_f491_4f6c_dd1d) >> 20
}

/// The first day has every key, and each later one a hundredth of them. A new process loads it.
fn load_day(bucket: &MemoryBucket, cache: &tempfile::TempDir, rows: i64, day: i8) -> u64 {
    let ids = if day == 1 { (0..rows).step_by(1) } else { (day.into()..rows).step_by(100) };
    let column = |of: &dyn Fn(i64) -> i64| {
        Arc::new(Int64Array::from_iter_values(ids.clone().map(of))) as ArrayRef
    };
    let columns = [("id", column(&|id| id)), ("value", column(&|id| value(id, day)))];
    let client = bucket.client(|_| None);
    let mut txn = open_cached(&client, cache).begin();
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    txn.load("t", Load::increment(may(day)).table(TableSpec::new().key(["id"])), batch).unwrap();
    txn.commit().unwrap();
    client.requests()
}

#[test]
fn with_a_warm_cache_a_daily_load_makes_at_most_20_requests() {
    let (bucket, cache) = (MemoryBucket::new(URL), tempfile::tempdir().unwrap());
    load_day(&bucket, &cache, 20_000, 1);
    // These take the log past a checkpoint during the month.
    for key in 0..10 {
        write(&open_cached(&bucket, &cache), "u", 1, &[&format!("{key},x")]).unwrap();
    }
    let requests = Vec::from_iter((2..=31).map(|day| load_day(&bucket, &cache, 20_000, day)));
    println!("requests: {requests:?}");
    assert!(requests.iter().all(|&count| count <= 20), "{requests:?}");
}

#[test]
fn with_a_cold_cache_a_lookup_fetches_under_2_percent_and_a_scan_makes_few_requests() {
    const ROWS: i64 = 10_000_000;
    let (bucket, cache) = (MemoryBucket::new(URL), tempfile::tempdir().unwrap());
    (1..=3).for_each(|day| _ = load_day(&bucket, &cache, ROWS, day));
    let table: u64 = bucket.list("segments", None).unwrap().iter().map(|file| file.length).sum();

    let client = bucket.client(|_| None);
    let history = open(&client).view().unwrap().history("t").unwrap();
    let found = history.get::<Row>(5_000_003, may(3)).unwrap().unwrap();
    assert_eq!(found.row.value, value(5_000_003, 3));
    println!("lookup: {} of {table} bytes, {} requests", client.fetched_bytes(), client.requests());
    assert!(client.fetched_bytes() < table / 50, "{} of {table}", client.fetched_bytes());

    let client = bucket.client(|_| None);
    let scan = open(&client).view().unwrap().history("t").unwrap().current();
    let rows: usize = scan.batches().unwrap().map(|batch| batch.unwrap().num_rows()).sum();
    assert_eq!(rows as i64, ROWS);
    println!("scan: {} bytes, {} requests", client.fetched_bytes(), client.requests());
    // The chunks of each of its 153 blocks come together.
    assert!(client.requests() < 200, "{}", client.requests());
    assert!(client.fetched_bytes() < table + table / 20, "{} of {table}", client.fetched_bytes());
}
