//! A copy is no more readable than its store.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use zstore::Store;

use super::fixture::*;

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

/// What any file or folder at or below `path` allows to users other than its owner.
fn allowed(path: &Path) -> u32 {
    let inside = fs::read_dir(path).into_iter().flatten().map(|entry| entry.unwrap().path());
    let own = fs::metadata(path).unwrap().permissions().mode() & 0o077;
    inside.fold(own, |all, path| all | allowed(&path))
}

#[test]
fn whatever_keeps_users_out_of_the_store_keeps_them_out_of_its_copies() {
    let cases = [
        ("home/store", 0o700, 0o077),
        ("home/store", 0o750, 0o007),
        ("home/store/STORE", 0o600, 0o077),
        ("home/store/segments", 0o700, 0o077),
        ("home", 0o700, 0o077),
        ("", 0o700, 0),
    ];
    for (guard, mode, denied) in cases {
        let scratch = tempfile::tempdir().unwrap();
        let path = |name: &str| scratch.path().join(name);
        let store = open(&path("home/store"));
        let mut txn = store.begin();
        load(&mut txn, 1, "a=1").and_then(|()| txn.commit()).unwrap();
        store.inbox("t").unwrap().put(may(2), &row("b", "2")).unwrap();
        let usual = allowed(&path("home"));
        set_mode(&path(guard), mode);

        fs::create_dir(path("empty")).unwrap();
        store.backup(path("empty")).unwrap();
        store.backup(path("new/backup")).unwrap();
        Store::options().salvage(path("home/store"), path("salvaged")).unwrap();
        for copy in ["empty", "new", "salvaged"] {
            assert_eq!(allowed(&path(copy)), usual & !denied, "{copy} with {guard} at {mode:o}");
        }
    }
}

#[test]
fn a_repeat_follows_a_store_that_has_become_private() {
    let (f, backup) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.store.backup(&backup).unwrap();
    set_mode(backup.path(), 0o755);
    set_mode(f.folder.path(), 0o700);
    f.store.backup(&backup).unwrap();
    assert_eq!(fs::metadata(&backup).unwrap().permissions().mode() & 0o077, 0);
}
