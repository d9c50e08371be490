//! Single changes that wait.

use std::{fs, thread};

use zstore::{Alter, Column, ColumnType, ErrorKind, Value};

use super::fixture::*;

#[test]
fn puts_from_many_threads_are_each_applied_once() {
    let f = Fixture::with("a=1");
    let inbox = &f.store.inbox("t").unwrap();
    let applied: u64 = thread::scope(|scope| {
        for thread in 0..4 {
            let put = move |n| inbox.put(may(2), &row(&format!("{thread}-{n}"), "x")).unwrap();
            scope.spawn(move || (0..25).for_each(put));
        }
        (0..5).map(|_| inbox.apply().unwrap().changes).sum()
    });
    assert_eq!(applied + inbox.apply().unwrap().changes, 100);
    assert_eq!(f.store.view().unwrap().describe("t").unwrap().rows, 101);
}

#[test]
fn entries_that_outlive_their_commit_are_not_applied_again() {
    let f = Fixture::with("a=1");
    f.store.inbox("t").unwrap().put(may(2), &row("a", "2")).unwrap();
    let folder = f.folder.path().join("inbox");
    let before =
        Vec::from_iter(files(&folder).into_iter().map(|path| (fs::read(&path).unwrap(), path)));
    assert_eq!(f.store.inbox("t").unwrap().apply().unwrap().commit, Some(2));
    // As if the process had died before it deleted them.
    fs::remove_dir_all(&folder).unwrap();
    for (bytes, path) in before {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    f.commit(|txn| txn.restore_table("t", 1));
    let inbox = f.store.inbox("t").unwrap();
    inbox.put(may(3), &row("b", "3")).unwrap();
    assert_eq!(inbox.apply().unwrap().changes, 1);
    assert_eq!(f.current(), "1,a,1 3,b,3");
}

#[test]
fn an_entry_is_checked_on_the_way_in_and_follows_an_alter() {
    let f = Fixture::with("a=1");
    f.commit(|txn| txn.alter("t", Alter::new().add_column(Column::new("n", ColumnType::Int))));
    let inbox = f.store.inbox("t").unwrap();
    let put = |id: Value, n: &str| {
        inbox.put_values(may(2), [("id", id), ("v", "x".into()), ("N", n.into())])
    };
    assert_fails(put("a".into(), "1.5"), ErrorKind::Refused, &["`n`", "1.5"]);
    assert_fails(put(Value::Null, "1"), ErrorKind::Refused, &["NULL"]);
    assert_fails(inbox.put(may(2), &row("a", "2")), ErrorKind::Refused, &["`n` is missing"]);
    put("b".into(), "7").unwrap();
    inbox.delete(may(3), "a").unwrap();
    let alter =
        Alter::new().drop_column("v").rename_column("n", "v").change_type("v", ColumnType::Float);
    f.commit(|txn| txn.alter("t", alter));
    assert_eq!(written(inbox.pending().unwrap()), "2024-05-02,put,b,7.0 2024-05-03,delete,a,");
    inbox.apply().unwrap();
    assert_eq!(f.current(), "2,b,7.0");
}

#[test]
fn entries_for_a_column_that_a_restore_took_away_wait_until_discarded() {
    let f = Fixture::with("a=1");
    f.commit(|txn| txn.alter("t", Alter::new().add_column(Column::new("w", ColumnType::Int))));
    let inbox = f.store.inbox("t").unwrap();
    inbox.put_values(may(2), [("id", "a"), ("v", "2"), ("w", "2")]).unwrap();
    f.commit(|txn| txn.restore(1));
    // It gets the id that `w` had.
    f.commit(|txn| txn.alter("t", Alter::new().add_column(Column::new("x", ColumnType::Int))));
    assert_fails(inbox.apply(), ErrorKind::Refused, &["`w`", "rename_column", "discard_inbox"]);
    assert_eq!(inbox.discard().unwrap(), 1);
    assert_eq!(inbox.apply().unwrap().commit, None);
}

#[test]
fn a_second_opening_is_busy_while_views_are_not() {
    let f = Fixture::with("a=1");
    let (inbox, other) = (f.store.inbox("t").unwrap(), open(f.folder.path()));
    inbox.put(may(2), &row("a", "2")).unwrap();
    assert_fails(other.inbox("t"), ErrorKind::Busy, &["StoreOptions::wait"]);
    assert_eq!(current(other.view()), "1,a,1");
    drop(inbox);
    assert_eq!(other.inbox("t").unwrap().pending().unwrap().count().unwrap(), 1);
}

#[test]
fn only_discard_changes_a_damaged_inbox() {
    let f = Fixture::with("a=1");
    for value in ["first entry", "second entry", "third entry"] {
        f.store.inbox("t").unwrap().put(may(2), &row("b", value)).unwrap();
    }
    let file = files(&f.folder.path().join("inbox")).remove(0);
    let mut bytes = fs::read(&file).unwrap();
    let at = bytes.windows(6).position(|window| window == b"second").unwrap();
    bytes[at] ^= 1;
    fs::write(&file, &bytes).unwrap();
    let (inbox, backup) = (f.store.inbox("t").unwrap(), tempfile::tempdir().unwrap());
    for outcome in [
        inbox.pending().unwrap().count().map(drop),
        inbox.put(may(2), &row("c", "2")),
        inbox.apply().map(drop),
        f.store.erase("t", "a").map(drop),
        f.store.backup(&backup).map(drop),
        f.store.verify().unwrap().pop().map_or(Ok(()), Err),
    ] {
        assert_fails(outcome, ErrorKind::Damaged, &[file.to_str().unwrap(), "discard_inbox"]);
    }
    assert!(fs::read(&file).unwrap() == bytes);

    assert_eq!(inbox.discard().unwrap(), 1);
    assert_sound(&f.store);
    inbox.put(may(2), &row("b", "2")).unwrap();
    assert_eq!(inbox.apply().unwrap().changes, 1);
}

#[test]
fn entries_stay_with_their_table_however_its_name_passes_on() {
    let replacements: [fn(&Fixture); 3] = [
        |f| _ = (f.commit(|txn| txn.drop_table("t")), f.commit(|txn| load(txn, 1, "n=1"))),
        |f| _ = (f.commit(|txn| txn.restore(1)), f.commit(|txn| load(txn, 1, "n=1"))),
        |f| {
            f.stage(|txn| txn.drop_table("t").and_then(|()| load(txn, 1, "n=1")));
            f.store.publish_stage("night").unwrap();
        },
    ];
    for replace in replacements {
        let f = Fixture::empty();
        f.commit(|txn| txn.create_table("other", spec()));
        f.commit(|txn| load(txn, 1, "a=1"));
        let inbox = f.store.inbox("t").unwrap();
        let waiting = || written(inbox.pending().unwrap().columns(["id"]));
        inbox.put(may(2), &row("old", "2")).unwrap();
        replace(&f);
        assert_eq!((waiting(), inbox.apply().unwrap().commit), ("".into(), None));
        inbox.put(may(2), &row("new", "2")).unwrap();
        let applied = inbox.apply().unwrap();
        assert_eq!((applied.changes, f.current().contains("old")), (1, false));
        inbox.put(may(3), &row("newer", "3")).unwrap();

        // The two tables have the same definition.
        f.commit(|txn| txn.restore_table("t", 2));
        assert_eq!(waiting(), "old");
        assert_eq!(inbox.apply().unwrap().changes, 1);
        f.commit(|txn| txn.restore_table("t", applied.commit.unwrap()));
        assert_eq!(waiting(), "newer");
        f.commit(|txn| txn.restore_table("t", 2));
        assert_eq!(waiting(), "");
        assert_eq!(inbox.discard().unwrap(), 1);
    }
}

#[test]
fn an_entry_follows_a_renamed_column_through_a_restore() {
    let f = Fixture::with("a=1");
    let inbox = f.store.inbox("t").unwrap();
    inbox.put(may(2), &row("a", "2")).unwrap();
    f.commit(|txn| txn.alter("t", Alter::new().rename_column("v", "w")));
    f.commit(|txn| txn.alter("t", Alter::new().add_column(Column::new("x", ColumnType::Int))));
    f.commit(|txn| txn.restore(2));
    inbox.apply().unwrap();
    assert_eq!(f.current(), "2,a,2");
}
