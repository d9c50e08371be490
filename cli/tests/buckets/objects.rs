//! What the engine asks of a bucket.

use std::io::{ErrorKind, Write};
use std::sync::Barrier;
use std::thread;

use zstore_storage::bucket::{Bucket, Condition};

use super::Place;
use super::mock::{self, error};

fn keys(bucket: &dyn Bucket, folder: &str, after: Option<&str>) -> Vec<String> {
    bucket.list(folder, after).unwrap().into_iter().map(|object| object.key).collect()
}

#[test]
fn objects_are_written_on_conditions_and_read_by_ranges() {
    let Some(place) = Place::on_minio() else { return };
    let (bucket, key) = (place.bucket("a b"), "dt=1%2F2/é+x");
    assert_eq!(bucket.get(key).unwrap_err().kind(), ErrorKind::NotFound);
    let first = bucket.put(key, "first".into(), &Condition::Absent).unwrap().unwrap();
    assert_eq!(bucket.put(key, "lost".into(), &Condition::Absent).unwrap(), None);
    let unchanged = Condition::Unchanged(first);
    let second = bucket.put(key, "second".into(), &unchanged).unwrap().unwrap();
    assert_eq!(bucket.put(key, "lost".into(), &unchanged).unwrap(), None);
    assert_eq!(bucket.get(key).unwrap(), ("second".into(), second));
    assert_eq!(bucket.get_ranges(key, &[4..6, 2..2, 0..3]).unwrap(), ["nd", "", "sec"]);
    assert_eq!(keys(&bucket, "", None), [key]);
    assert_eq!(keys(&bucket, "dt=1", None), [""; 0]);
    assert_eq!(keys(&place.bucket("a"), "", None), [""; 0]);
    bucket.delete(&[key.into(), "missing".into()]).unwrap();
    assert_eq!(keys(&bucket, "", None), [""; 0]);
}

#[test]
fn each_race_has_one_winner_and_no_error() {
    let Some(place) = Place::on_minio() else { return };
    let (bucket, start) = (place.bucket("race"), Barrier::new(8));
    for round in 0..30 {
        let key = round.to_string();
        let put = |own: u8| {
            start.wait();
            let tag = bucket.put(&key, vec![own; 200_000].into(), &Condition::Absent).unwrap();
            tag.map(|_| own)
        };
        let winners: Vec<u8> = thread::scope(|scope| {
            let racers = Vec::from_iter((0..8).map(|own| scope.spawn(move || put(own))));
            racers.into_iter().filter_map(|racer| racer.join().unwrap()).collect()
        });
        assert_eq!(winners, bucket.get(&key).unwrap().0[..1]);
    }
}

#[test]
fn a_listing_goes_past_its_first_page() {
    let Some(place) = Place::on_minio() else { return };
    let (bucket, all) =
        (place.bucket("many"), Vec::from_iter((0..1010).map(|n| format!("f/{n:04}"))));
    thread::scope(|scope| {
        for some in all.chunks(128) {
            let put = |key: &String| drop(bucket.put(key, "x".into(), &Condition::Always).unwrap());
            scope.spawn(move || some.iter().for_each(put));
        }
    });
    assert_eq!(keys(&bucket, "f", None), all);
    assert_eq!(keys(&bucket, "f/", Some("f/0003")), all[4..]);
    bucket.delete(&all).unwrap();
    assert_eq!(keys(&bucket, "f", None), [""; 0]);
}

#[test]
fn a_large_object_goes_up_in_parts_and_appears_only_when_finished() {
    let Some(place) = Place::on_minio() else { return };
    let (bucket, bytes) = (place.bucket("large"), Vec::from_iter(0..251).repeat(140_000));
    for key in ["dropped", "whole"] {
        let mut upload = bucket.upload(key).unwrap();
        upload.write_all(&bytes).unwrap();
        assert_eq!(keys(&bucket, "", None), [""; 0]);
        if key == "whole" {
            upload.finish().unwrap();
        }
    }
    let mut copy = Vec::new();
    bucket.download("whole", bytes.len() as u64, &mut copy).unwrap();
    assert!(copy == bytes);
    assert!(bucket.get("whole").unwrap().1.0.ends_with("-5\""));
}

#[test]
fn throttling_conflicts_and_lost_replies_are_tried_again() {
    let mut replies = vec![
        error(503, "SlowDown", ""),
        None,
        error(409, "ConditionalRequestConflict", ""),
        Some((200, Vec::new())),
        None,
        error(412, "PreconditionFailed", ""),
    ]
    .into_iter();
    let bucket = mock::serve(move |_| replies.next().unwrap()).bucket("flaky");
    assert!(bucket.put("a", "x".into(), &Condition::Absent).unwrap().is_some());
    assert!(bucket.put("b", "x".into(), &Condition::Absent).unwrap().is_none());
}
