//! A new store from one whose log is damaged.

use std::fs;

use zstore::{ErrorKind, Store};

use super::fixture::*;

/// Returns the commit that was saved, the number of lost ones, the new one, and the rows.
fn salvage(f: &Fixture) -> (u64, u64, u64, String) {
    let contents = || Vec::from_iter(files(f.folder.path()).iter().map(|file| fs::read(file).ok()));
    let (before, folder) = (contents(), tempfile::tempdir().unwrap());
    let done = Store::options().salvage(&f.folder, &folder).unwrap();
    assert!(contents() == before);

    let new = Fixture { store: open(folder.path()), folder };
    let rows = new.current();
    assert_sound(&new.store);
    assert_eq!(new.store.log().unwrap().next().unwrap().unwrap().changes[0].operation, "salvage");
    assert!(new.store.stages().unwrap().is_empty());
    assert_eq!(new.commit(|txn| load(txn, 9, "z=9")), Some(done.commit + 1));
    new.vacuum_and_verify();
    (done.from_commit, done.lost_commits, done.commit, rows)
}

#[test]
fn nothing_is_lost_with_the_store_file_or_a_record_that_has_a_checkpoint() {
    let f = Fixture::with("a=1");
    f.commit(|txn| load(txn, 2, "b=2"));
    f.vacuum_and_verify();
    f.commit(|txn| load(txn, 3, "c=3"));
    for file in [f.folder.path().join("STORE"), record(f.folder.path(), 2)] {
        fs::write(file, "damaged").unwrap();
        assert_eq!(salvage(&f), (3, 0, 4, "1,a,1 2,b,2 3,c,3".into()));
    }
}

#[test]
fn the_numbers_of_lost_commits_are_not_given_again() {
    let f = Fixture::with("a=1");
    f.commit(|txn| load(txn, 2, "b=2"));
    f.commit(|txn| load(txn, 3, "c=3"));
    f.stage(|txn| load(txn, 4, "d=4"));
    fs::remove_file(record(f.folder.path(), 3)).unwrap();
    assert_eq!(salvage(&f), (2, 1, 4, "1,a,1 2,b,2".into()));
    fs::write(record(f.folder.path(), 2), "damaged").unwrap();
    assert_eq!(salvage(&f), (1, 2, 4, "1,a,1".into()));
}

#[test]
fn it_writes_only_to_a_new_folder_and_needs_a_commit() {
    let (f, other, new) = (Fixture::with("a=1"), Fixture::empty(), tempfile::tempdir().unwrap());
    let salvage = |to: &std::path::Path| Store::options().salvage(&f.folder, to);
    assert_fails(salvage(other.folder.path()), ErrorKind::Refused, &["not empty"]);
    assert_fails(salvage(&f.folder.path().join("new")), ErrorKind::Refused, &["inside"]);

    fs::write(record(f.folder.path(), 1), "damaged").unwrap();
    assert_fails(salvage(&new.path().join("again")), ErrorKind::Damaged, &["no commit"]);
}

#[test]
fn a_damaged_table_is_left_out_and_the_others_are_saved() {
    for ending in [".segment", ".checkpoint"] {
        let (f, new) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
        let sound = files(f.folder.path());
        let load = zstore::Load::increment(may(1)).table(spec());
        f.commit(|txn| txn.load_rows("u", load, &[row("b", "2")]));
        f.vacuum_and_verify();
        let is_harmed = |file: &_| !sound.contains(file) && format!("{file:?}").contains(ending);
        let file = files(f.folder.path()).into_iter().find(is_harmed).unwrap();
        let mut bytes = fs::read(&file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(file, bytes).unwrap();

        let done = Store::options().salvage(&f.folder, &new).unwrap();
        assert!(done.lost_tables["u"].contains(ending), "{done:?}");
        assert_eq!(open(new.path()).view().unwrap().tables(), ["t"]);
        assert_eq!(current(open(new.path()).view()), "1,a,1");
        assert_sound(&open(new.path()));
    }
}

#[test]
fn an_inbox_is_saved_unless_a_commit_is_lost() {
    let (f, [whole, earlier]) =
        (Fixture::with("a=1"), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    f.commit(|txn| load(txn, 2, "b=2"));
    f.store.inbox("t").unwrap().put(may(3), &row("c", "3")).unwrap();
    fs::write(f.folder.path().join("STORE"), "damaged").unwrap();
    assert_eq!(Store::options().salvage(&f.folder, &whole).unwrap().lost_inboxes, [""; 0]);
    assert_eq!(open(whole.path()).inbox("t").unwrap().apply().unwrap().changes, 1);

    fs::write(record(f.folder.path(), 2), "damaged").unwrap();
    assert_eq!(Store::options().salvage(&f.folder, &earlier).unwrap().lost_inboxes, ["t"]);
    assert_eq!(open(earlier.path()).inbox("t").unwrap().apply().unwrap().changes, 0);
}
