//! The inbox's file.

use std::fs;
use std::path::Path;

use zstore::{ErrorKind, Result, Store};

use super::harm::{Files, cases, is_reported};
use zstore_testkit::may;
use zstore_testkit::specimen::{create, files, open, text};

/// More than is read at a time.
const LARGE_BYTES: usize = 200_000;

fn put(store: &Store, id: &str, name: &str) {
    let values = [("id", id), ("name", name), ("score", "1")];
    store.inbox("people").unwrap().put_values(may(4), values).unwrap();
}

fn waiting(folder: &Path) -> Result<String> {
    text(open(folder)?.inbox("people")?.pending()?)
}

/// Each byte that is not inside the large value, and a few that are.
fn places(bytes: &[u8]) -> Vec<usize> {
    let is_in_run = |at: usize| bytes[at.saturating_sub(16)..at].iter().all(|&b| b == bytes[at]);
    (0..bytes.len()).filter(|&at| at < 16 || at % 50_000 == 0 || !is_in_run(at)).collect()
}

fn put_back(inboxes: &Path, sound: &Files) {
    fs::remove_dir_all(inboxes).unwrap();
    for (path, bytes) in sound {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// `prepare` leaves changes waiting, in a store that it is given newly opened.
fn check(sample: usize, prepare: impl FnOnce(&Store)) {
    let scratch = tempfile::tempdir().unwrap();
    let (folder, inboxes) = (scratch.path(), scratch.path().join("inbox"));
    prepare(&create(folder).unwrap());
    let (sound, right) = (files(&inboxes), waiting(folder).unwrap());
    assert!(right.contains("Last"), "{right}");

    let (cases, mut reported) = (cases(&sound, sample, places), 0);
    for &(file, harm) in &cases {
        put_back(&inboxes, &sound);
        harm.inflict(&sound, file);
        let case = format!("{harm:?} of {}", sound[file].0.display());
        if !is_reported(&waiting(folder), &right, &case) {
            continue;
        }
        reported += 1;
        // The first look must not have made the damage pass for an inbox with fewer changes.
        let store = open(folder).unwrap();
        if store.verify().unwrap().is_empty() {
            assert!(!is_reported(&waiting(folder), &right, &case), "{case}: verify misses it");
        } else {
            let refusal = store.inbox("people").and_then(|inbox| inbox.apply()).unwrap_err();
            assert_eq!(refusal.kind(), ErrorKind::Damaged, "{case}: {refusal:#}");
            store.discard_inbox("people").unwrap_or_else(|error| panic!("{case}: {error:#}"));
            assert_eq!(waiting(folder).unwrap(), "", "{case}");
        }
    }
    assert!(reported > 0);
    println!("{} cases in {} files, {reported} reported", cases.len(), sound.len());
}

#[test]
fn a_new_inbox_gives_every_change_or_reports_damage() {
    check(1, |store| put(store, "5", "Last"));
}

#[test]
fn a_used_inbox_gives_every_change_or_reports_damage() {
    check(3, |store| {
        put(store, "5", "Applied");
        store.inbox("people").unwrap().apply().unwrap();
        put(store, "6", &"x".repeat(LARGE_BYTES));
        store.inbox("people").unwrap().delete(may(4), 1).unwrap();
        put(store, "7", "Last");
    });
}
