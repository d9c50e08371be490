//! Copies of a store.

use std::fs;

use zstore::{ErrorKind, Store};

use super::fixture::*;

#[test]
fn a_repeat_copies_what_is_new_and_deletes_what_erase_replaced() {
    let (f, folder) = (Fixture::with("a=1 somebody=1"), tempfile::tempdir().unwrap());
    f.stage(|txn| load(txn, 2, "b=2"));
    let first = f.store.backup(&folder).unwrap();
    assert_eq!((first.commit, first.stages, first.files), (1, 1, 4));
    assert_eq!(f.store.backup(&folder).unwrap().files, 0);
    assert!(holds(folder.path(), "somebody"));

    f.store.erase("t", "somebody").unwrap();
    let repeat = f.store.backup(&folder).unwrap();
    assert_eq!((repeat.files, repeat.deleted), (2, 1));
    assert!(!holds(folder.path(), "somebody"));
    let copy = open(folder.path());
    assert_sound(&copy);
    assert_eq!(
        [current(copy.view_at(1)), current(copy.view_stage("night"))],
        ["1,a,1", "1,a,1 3,b,2"]
    );
}

#[test]
fn only_an_untouched_backup_of_this_store_is_written_to() {
    let (f, other) = (Fixture::with("a=1"), Fixture::with("a=1"));
    let [papers, of_other, written_to] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    fs::write(papers.path().join("thesis.txt"), "mine").unwrap();
    other.store.backup(&of_other).unwrap();
    f.store.backup(&written_to).unwrap();
    let mut txn = open(written_to.path()).begin();
    load(&mut txn, 2, "b=2").unwrap();
    txn.commit().unwrap();
    for folder in [&papers, &of_other, &written_to, &other.folder, &f.folder] {
        let before = files(folder.path());
        assert_fails(f.store.backup(folder), ErrorKind::Refused, &["another folder"]);
        assert_eq!(files(folder.path()), before);
    }
}

#[test]
fn a_segment_that_its_own_commit_merged_away_is_not_missed() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.commit(|txn| load(txn, 2, "a=2").and_then(|()| txn.compact("t")));
    f.store.backup(&folder).unwrap();
    assert_eq!(current(open(folder.path()).view()), "2,a,2");
}

#[test]
fn damage_is_not_copied() {
    let (f, folder) = (Fixture::with("a=1 b=2"), tempfile::tempdir().unwrap());
    let segment = files(&f.folder.path().join("segments")).remove(0);
    let mut bytes = fs::read(&segment).unwrap();
    bytes[0] ^= 1;
    fs::write(&segment, bytes).unwrap();
    assert_fails(f.store.backup(&folder), ErrorKind::Damaged, &[segment.to_str().unwrap()]);
}

#[test]
fn a_repeat_proves_its_ancestry_through_vacuum() {
    let (f, [early, late]) = (Fixture::with("a=1"), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    f.store.backup(&early).unwrap();
    f.commit(|txn| load(txn, 2, "b=2"));
    f.store.backup(&late).unwrap();
    fs::remove_file(record(f.folder.path(), 2)).unwrap();
    fs::remove_file(f.folder.path().join("HEAD")).unwrap();
    let f = Fixture { store: open(f.folder.path()), folder: f.folder };
    for day in 2..6 {
        f.commit(|txn| load(txn, day, &format!("c={day}")));
    }
    f.vacuum_and_verify();
    assert_fails(f.store.backup(&late), ErrorKind::Refused, &["holds commits"]);
    assert_eq!(current(open(late.path()).view()), "1,a,1 2,b,2");
    assert_eq!(f.store.backup(&early).unwrap().commit, 5);
}

#[test]
fn an_inbox_put_or_a_discarded_stage_claims_a_backup() {
    let (f, [put, discarded]) =
        (Fixture::with("a=1"), [(); 2].map(|()| tempfile::tempdir().unwrap()));
    f.stage(|txn| load(txn, 2, "b=2"));
    f.store.backup(&put).unwrap();
    f.store.backup(&discarded).unwrap();
    // A repeat raises the applied number while the backup's inbox is open.
    let inbox = open(put.path()).inbox("t").unwrap();
    f.store.inbox("t").unwrap().put(may(3), &row("c", "3")).unwrap();
    f.store.inbox("t").unwrap().apply().unwrap();
    f.store.backup(&put).unwrap();
    inbox.put(may(4), &row("d", "4")).unwrap();
    open(discarded.path()).discard_stage("night").unwrap();
    for folder in [&put, &discarded] {
        assert_fails(f.store.backup(folder), ErrorKind::Refused, &["written to"]);
    }
    assert_eq!(inbox.apply().unwrap().changes, 1);
}

#[test]
fn a_write_that_stores_nothing_leaves_a_backup_a_backup() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.store.backup(&folder).unwrap();
    let copy = open(folder.path());
    let mut dry_run = copy.begin();
    load(&mut dry_run, 2, "b=2").unwrap();
    assert_fails(f.store.backup(&folder), ErrorKind::Busy, &["a writer"]);
    drop(dry_run);
    assert_fails(copy.begin().drop_table("u"), ErrorKind::Refused, &[]);
    assert_fails(copy.discard_stage("none"), ErrorKind::Refused, &[]);
    assert_fails(
        copy.inbox("t").unwrap().put_values(may(2), [("id", "a")]),
        ErrorKind::Refused,
        &[],
    );
    f.commit(|txn| load(txn, 2, "c=2"));
    assert_eq!(f.store.backup(&folder).unwrap().commit, 2);
}

#[test]
fn the_destination_is_outside_the_store_and_may_be_a_new_file_system() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    for inside in ["copy", "segments/new/../copy"] {
        let outcome = f.store.backup(f.folder.path().join(inside));
        assert_fails(outcome, ErrorKind::Refused, &["inside the store"]);
    }
    fs::create_dir(folder.path().join("lost+found")).unwrap();
    assert_eq!(f.store.backup(&folder).unwrap().commit, 1);
}

#[test]
fn a_repeat_mends_any_file_of_a_backup() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    f.commit(|txn| load(txn, 2, "b=2"));
    f.vacuum_and_verify();
    f.stage(|txn| load(txn, 3, "c=3"));
    f.store.inbox("t").unwrap().put(may(4), &row("d", "4")).unwrap();
    f.store.backup(&folder).unwrap();
    type Harm = fn(Vec<u8>) -> Option<Vec<u8>>;
    let harms: [Harm; 3] = [
        |bytes| Some(vec![0; bytes.len()]),
        |bytes| Some(bytes[..bytes.len() - 1].to_vec()),
        |_| None,
    ];
    for kind in ["STORE", ".segment", ".commit", ".checkpoint", ".stage", ".inbox"] {
        for harm in harms {
            let is_kind = |path: &std::path::PathBuf| path.to_str().unwrap().ends_with(kind);
            let file = files(folder.path()).into_iter().find(is_kind).unwrap();
            match harm(fs::read(&file).unwrap()) {
                Some(bytes) => fs::write(file, bytes).unwrap(),
                None => fs::remove_file(file).unwrap(),
            }
            let copied = f.store.backup(&folder).unwrap().files;
            assert!(copied == 1 || kind == "STORE", "{kind}: {copied}");
            let copy = open(folder.path());
            assert_sound(&copy);
            assert_eq!(copy.inbox("t").unwrap().pending().unwrap().count().unwrap(), 1);
        }
    }
}

#[test]
fn a_damaged_store_file_is_replaced_only_in_an_untouched_backup_of_this_store() {
    let (f, other) = (Fixture::with("a=1"), Fixture::with("a=1"));
    let [of_other, written_to] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    other.store.backup(&of_other).unwrap();
    f.store.backup(&written_to).unwrap();
    open(written_to.path()).inbox("t").unwrap().put(may(2), &row("b", "2")).unwrap();
    for folder in [&of_other, &written_to] {
        fs::write(folder.path().join("STORE"), "damaged").unwrap();
        assert_fails(f.store.backup(folder), ErrorKind::Damaged, &["STORE"]);
        assert_eq!(fs::read(folder.path().join("STORE")).unwrap(), b"damaged");
    }
}

#[test]
fn a_backup_holds_what_waits_in_an_open_inbox_until_it_is_erased() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    let inbox = f.store.inbox("t").unwrap();
    inbox.put(may(2), &row("somebody", "2")).unwrap();
    inbox.put(may(2), &row("b", "2")).unwrap();
    let waiting =
        || written(open(folder.path()).inbox("t").unwrap().pending().unwrap().columns(["id"]));
    f.store.backup(&folder).unwrap();
    assert_eq!(waiting(), "somebody b");
    assert_eq!(f.store.backup(&folder).unwrap().files, 0);

    f.store.erase("t", "somebody").unwrap();
    f.store.backup(&folder).unwrap();
    assert!(!holds(folder.path(), "somebody"));
    assert_eq!(open(folder.path()).inbox("t").unwrap().apply().unwrap().changes, 1);
    assert_eq!(inbox.pending().unwrap().count().unwrap(), 1);
}

#[test]
fn a_url_is_refused_without_its_password() {
    let (f, folder) = (Fixture::with("a=1"), tempfile::tempdir().unwrap());
    let url = folder.path().join("postgres://u:made-up@host/dw");
    for outcome in [
        f.store.backup(&url).map(drop),
        Store::options().salvage(&f.folder, &url).map(drop),
        Store::options().salvage(&url, &folder).map(drop),
        Store::open(&url).map(drop),
        Store::open_or_create(&url).map(drop),
    ] {
        let error = format!("{:#}", outcome.unwrap_err());
        assert!(error.contains("URL") && !error.contains("made-up"), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}
