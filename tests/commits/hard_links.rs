//! A copy of a store that shares its files with it, as `cp -al` makes one.

use std::fs;

use tempfile::TempDir;

use super::fixture::*;

fn linked_copy(original: &Fixture) -> Fixture {
    let folder = TempDir::new().unwrap();
    for file in files(original.folder.path()) {
        let link = folder.path().join(file.strip_prefix(&original.folder).unwrap());
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        fs::hard_link(file, link).unwrap();
    }
    Fixture { store: open(folder.path()), folder }
}

fn waiting(f: &Fixture) -> String {
    written(f.store.inbox("t").unwrap().pending().unwrap().columns(["id"]))
}

#[test]
fn neither_sees_the_writes_of_the_other_or_waits_for_its_locks() {
    let original = Fixture::with("a=1");
    original.store.inbox("t").unwrap().put(may(2), &row("both", "2")).unwrap();
    let copy = linked_copy(&original);
    let (inbox, mut txn) = (copy.store.inbox("t").unwrap(), copy.store.begin());
    inbox.put(may(2), &row("copy", "2")).unwrap();
    load(&mut txn, 2, "a=2").unwrap();
    original.commit(|txn| txn.truncate("t", Default::default()));
    original.store.inbox("t").unwrap().put(may(2), &row("original", "2")).unwrap();
    txn.commit().unwrap();
    copy.commit(|txn| load(txn, 3, "a=3"));

    assert_eq!([waiting(&original), waiting(&copy)], ["both original", "both copy"]);
    for (f, rows) in [(&original, ""), (&copy, "3,a,3")] {
        assert_eq!(current(open(f.folder.path()).view()), rows);
        f.vacuum_and_verify();
    }
}

#[test]
fn an_inbox_that_is_open_while_it_is_copied_writes_only_to_its_own_store() {
    let original = Fixture::with("a=1");
    let inbox = original.store.inbox("t").unwrap();
    inbox.put(may(2), &row("both", "2")).unwrap();
    let copy = linked_copy(&original);
    inbox.put(may(2), &row("original", "2")).unwrap();
    drop(inbox);
    assert_eq!([waiting(&original), waiting(&copy)], ["both original", "both"]);
}
