//! The inboxes of version 1, which are sled's files.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use zstore::{ErrorKind, Result, Store};

use super::fixture::*;

const WAITING: [&str; 2] = [r"2024-05-07,put,7,Gus,\N,\N", r"2024-05-07,delete,5,\N,\N,\N"];

fn generation(golden: &Golden) -> PathBuf {
    golden.log().old_inbox("customers").unwrap().unwrap().join("2")
}

fn waiting(store: &Store) -> Result<Vec<String>> {
    store.inbox("customers")?.pending().map(lines)
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect()
}

#[test]
fn a_snapshot_that_sled_did_not_finish_is_ignored() {
    for written in [&b""[..], b"half"] {
        let golden = Golden::copy();
        fs::write(generation(&golden).join("snap.00000000000FFFFF.generating"), written).unwrap();
        assert_eq!(waiting(&golden.open()).unwrap(), WAITING);
        assert_eq!(golden.open().inbox("customers").unwrap().apply().unwrap().changes, 2);
        assert_eq!(golden.log().old_inbox("customers").unwrap(), None);
        assert_sound(&golden.open());
    }
}

#[test]
fn only_discard_changes_a_damaged_inbox() {
    let golden = Golden::copy();
    let (store, folder) = (golden.open(), generation(&golden));
    let mut log = fs::read(folder.join("db")).unwrap();
    let at = log.windows(3).position(|text| text == b"Gus").unwrap();
    log[at] ^= 1;
    fs::write(folder.join("db"), log).unwrap();
    let before = contents(&folder);

    let inbox = store.inbox("customers").unwrap();
    let outcomes = [
        inbox.pending().map(drop),
        inbox.delete(may(8), 1),
        inbox.apply().map(drop),
        store.erase("customers", 1).map(drop),
        store.backup(golden.path("copy")).map(drop),
        store.verify().unwrap().pop().map_or(Ok(()), Err),
    ];
    assert_eq!(outcomes.map(|outcome| outcome.unwrap_err().kind()), [ErrorKind::Damaged; 6]);
    assert!(contents(&folder) == before);
    inbox.discard().unwrap();
    assert_sound(&store);
}

#[test]
fn a_backup_and_a_salvage_hold_them() {
    let golden = Golden::copy();
    let before = contents(&generation(&golden));
    golden.open().backup(golden.path("backup")).unwrap();
    Store::options().salvage(golden.path("store"), golden.path("new")).unwrap();
    for copy in ["backup", "new"] {
        assert_eq!(waiting(&Store::open(golden.path(copy)).unwrap()).unwrap(), WAITING);
    }
    assert!(contents(&generation(&golden)) == before);
}

#[test]
fn a_folder_that_was_set_aside_is_kept() {
    let golden = Golden::copy();
    let (store, aside) = (golden.open(), generation(&golden).with_extension("damaged"));
    fs::rename(generation(&golden), &aside).unwrap();
    store.inbox("customers").unwrap().delete(may(8), 1).unwrap();
    assert_eq!(store.discard_inbox("customers").unwrap(), 1);
    assert!(aside.join("db").exists());
    assert_refused(store.erase("customers", 1), &["2.damaged"]);
}
