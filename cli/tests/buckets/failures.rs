//! Servers that refuse, and settings that cannot work.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Place;
use super::mock::{self, KEY, SECRET, error};
use crate::harness::{IO_FAILURE, REFUSED, Scratch, USAGE};

const TOKEN: &str = "made-up-token";

#[track_caller]
fn assert_fails_without_keys(z: &Scratch, command: &str, code: i32, mention: &str) {
    let output = z.attempt(command, "id|1");
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command}: {said}");
    assert!(said.contains(mention), "{command}: {said}");
    assert!([KEY, SECRET, TOKEN].iter().all(|key| !said.contains(key)), "{command}: {said}");
}

/// Each way to name a bucket.
fn uses(url: &str) -> [String; 8] {
    [
        format!("tables --store {url}"),
        format!("load t {{}} --key id --date D1 --store {url}"),
        format!("load t {{}} --key id --date D1 --store {url} --dry-run"),
        format!("backup {url}"),
        format!("mirror t {url}"),
        format!("load t {url} --date D1"),
        format!("export t {url}"),
        format!("--json query t --output {url}/t.jsonl"),
    ]
}

fn machine_with_table(place: &Place) -> Scratch {
    let z = place.machine();
    z.write("load t {} --key id --date D1", "id|1");
    z
}

#[test]
fn a_server_that_repeats_the_keys_does_not_get_them_into_a_message() {
    for (status, code) in [(403, "InvalidAccessKeyId"), (400, "Unheard")] {
        let place = mock::serve(move |request| error(status, code, &request.headers));
        let mut z = machine_with_table(&place);
        z.variables.push(("AWS_SESSION_TOKEN".into(), Some(TOKEN.into())));
        for command in uses(&place.url) {
            assert_fails_without_keys(&z, &command, IO_FAILURE, &status.to_string());
        }
    }
}

#[test]
fn a_server_that_never_answers_is_named() {
    let place = mock::serve(|_| None);
    let command = format!("load t {} --date D1", place.url);
    assert_fails_without_keys(&place.machine(), &command, IO_FAILURE, "cannot be reached");
}

#[test]
fn a_missing_bucket_is_refused_and_wrong_keys_are_denied() {
    let Some(place) = Place::on_minio() else { return };
    let mut z = machine_with_table(&place);
    for command in uses("s3://absent/x") {
        assert_fails_without_keys(&z, &command, REFUSED, "has no bucket `absent`");
    }
    z.variables.push(("AWS_SECRET_ACCESS_KEY".into(), Some(SECRET.into())));
    for command in uses(&place.url) {
        assert_fails_without_keys(&z, &command, IO_FAILURE, "denies access");
    }
}

#[test]
fn keys_in_the_wrong_place_are_refused_and_not_repeated() {
    let place = mock::serve(|_| error(500, "Unexpected", ""));
    let mut z = machine_with_table(&place);
    for command in uses(&format!("s3://{KEY}:{SECRET}@tests/x")) {
        assert_fails_without_keys(&z, &command, USAGE, "s3://BUCKET/PREFIX");
    }
    let export = format!("export t {}", place.url);
    z.variables.push(("AWS_ACCESS_KEY_ID".into(), Some(format!("{KEY}\n"))));
    assert_fails_without_keys(&z, &export, USAGE, "AWS_ACCESS_KEY_ID holds a line end");
    let endpoint = place.variables[0].1.replace("//", &format!("//{KEY}:{SECRET}@"));
    z.variables.push(("AWS_ENDPOINT_URL".into(), Some(endpoint)));
    assert_fails_without_keys(&z, &export, USAGE, "AWS_ENDPOINT_URL must be");
}

#[test]
fn a_server_that_ignores_conditions_is_refused_before_any_data_is_written() {
    let objects = Arc::new(Mutex::new(BTreeMap::new()));
    let held = Arc::clone(&objects);
    let place = mock::serve(move |request| match &*request.method {
        "PUT" => {
            held.lock().unwrap().insert(request.target, request.body);
            Some((200, Vec::new()))
        }
        _ if request.target.contains("list-type") => Some((200, "<ListBucketResult/>".into())),
        _ => match held.lock().unwrap().get(&request.target) {
            Some(bytes) => Some((200, bytes.clone())),
            None => error(404, "NoSuchKey", ""),
        },
    });
    let (z, url) = (machine_with_table(&place), &place.url);
    let load = format!("load t {{}} --key id --date D1 --store {url}");
    for command in [load, format!("backup {url}"), format!("mirror t {url}")] {
        assert_fails_without_keys(&z, &command, REFUSED, "ignores the condition");
    }
    for key in objects.lock().unwrap().keys() {
        assert!(key.ends_with("/probe") || key.ends_with("/_zstore_mirror"), "{key}");
    }
}
