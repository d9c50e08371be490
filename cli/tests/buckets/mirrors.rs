//! A Delta Lake table in a bucket, which no lock guards.

use std::collections::BTreeSet;

use serde_json::Value;
use zstore_storage::bucket::{Bucket, Condition};

use super::Place;
use crate::harness::{REFUSED, Scratch, rows};

/// The files that the log's entries leave in the table, and the number of those entries.
fn replay(bucket: &dyn Bucket) -> (BTreeSet<String>, usize) {
    let (mut live, mut entries) = (BTreeSet::new(), bucket.list("_delta_log", None).unwrap());
    entries.retain(|entry| entry.key.ends_with(".json"));
    for entry in &entries {
        let bytes = bucket.get(&entry.key).unwrap().0;
        for action in serde_json::Deserializer::from_slice(&bytes).into_iter::<Value>() {
            let action = action.unwrap();
            live.extend(action["add"]["path"].as_str().map(String::from));
            action["remove"]["path"].as_str().inspect(|path| assert!(live.remove(*path)));
        }
    }
    (live, entries.len())
}

#[track_caller]
fn assert_holds(z: &Scratch, url: &str, files: &BTreeSet<String>) {
    let urls = String::from_iter(files.iter().map(|name| format!(" {url}/{name}")));
    z.write(&format!("overwrite copy {urls}"), "");
    let sorted = |table| {
        let text = z.run(&format!("query {table} --columns id,v,valid_from"));
        let mut lines = Vec::from_iter(text.lines().map(String::from));
        lines.sort();
        lines
    };
    assert_eq!(sorted("copy"), sorted("t"));
}

#[test]
fn runs_that_race_write_each_version_once() {
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket, url) = (place.machine(), place.bucket("lake"), format!("{}/lake", place.url));
    for day in 1..=4 {
        z.write(
            &format!("load t {{}} --key id --date D{day}"),
            &rows(day..200, &format!("v{day}")),
        );
        let runs = [(); 4].map(|()| z.command(&format!("mirror t {url}"), "").spawn().unwrap());
        for output in runs.map(|run| run.wait_with_output().unwrap()) {
            assert!(output.status.success(), "{output:?}");
        }
        let (live, entries) = replay(&bucket);
        assert_eq!(entries, day as usize);
        assert_holds(&z, &url, &live);
    }
    z.fails(REFUSED, &format!("mirror t {}", place.url), "", &["no mirror made it"]);
}

#[test]
fn upkeep_spares_only_the_files_that_a_run_may_still_commit() {
    let Some(place) = Place::on_minio() else { return };
    let (z, bucket, url) = (place.machine(), place.bucket("lake"), format!("{}/lake", place.url));
    let mirror = format!("mirror t {url} --keep 0s --deletion-vectors");
    z.write("load t {} --key id --date D1", &rows(0..9, "a"));
    z.write(&mirror, "");
    let strays = ["part-00000001-left.parquet", "part-00000002-coming.parquet"];
    strays.iter().for_each(|name| drop(bucket.put(name, "x".into(), &Condition::Always).unwrap()));
    z.write("load t {} --date D2", &rows(0..1, "b"));
    assert_eq!(z.write(&mirror, "")["updated"], 1);
    assert_eq!(strays.map(|name| bucket.get(name).is_ok()), [false, true]);

    z.write("load t {} --date D3", &rows(1..2, "b"));
    z.write(&mirror, "");
    z.write("erase t 5 --yes", "");
    z.write(&mirror, "");
    let keys = bucket.list("", None).unwrap().into_iter().map(|object| object.key);
    assert_holds(&z, &url, &keys.filter(|key| !key.starts_with('_')).collect());
}
