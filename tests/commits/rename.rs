//! Giving a table another name.

use zstore::{ErrorKind, Load, Result, View};

use super::fixture::*;

const SECRET: &str = "zelda@example.org";

fn shown(view: Result<View>, table: &str) -> String {
    written(view.unwrap().history(table).unwrap().as_of(may(31)))
}

#[test]
fn it_keeps_history_numbers_and_load_ids_and_restore_undoes_it() {
    let f = Fixture::with("a=1 b=1");
    let second = || Load::increment(may(2)).load_id("second");
    f.commit(|txn| txn.load_rows("t", second(), &[row("a", "2")]));
    assert_eq!(f.commit(|txn| txn.rename_table("t", "s")), Some(3));
    assert_eq!(f.store.view().unwrap().tables(), ["s"]);
    assert_eq!(f.commit(|txn| txn.load_rows("s", second(), &[row("a", "x")])), None);
    f.commit(|txn| txn.load_rows("s", Load::increment(may(3)), &[row("c", "3")]));
    assert_eq!(shown(f.store.view(), "s"), "3,a,2 2,b,1 4,c,3");
    f.commit(|txn| txn.restore(2));
    assert_eq!(f.store.view().unwrap().tables(), ["t"]);
    f.commit(|txn| txn.restore(4));
    f.vacuum_and_verify();
    assert_eq!(shown(f.store.view(), "s"), "3,a,2 2,b,1 4,c,3");
}

#[test]
fn erase_finds_the_table_under_every_name() {
    for name in ["t", "u", "v"] {
        let f = Fixture::with(&format!("a=1 b=1 {SECRET}=1"));
        f.store.erase("t", "b").unwrap();
        f.commit(|txn| txn.rename_table("t", "u"));
        f.commit(|txn| txn.rename_table("u", "v"));
        assert_eq!(f.store.erase(name, SECRET).unwrap().segments, 3);
        assert!(!holds(f.folder.path(), SECRET));
        assert_eq!([current(f.store.view_at(1)), shown(f.store.view(), "v")], ["1,a,1", "1,a,1"]);
        f.vacuum_and_verify();
    }
}

#[test]
fn erase_tells_a_renamed_table_from_the_one_that_took_its_name() {
    let f = Fixture::with("a=1 b=1");
    f.commit(|txn| txn.rename_table("t", "old").and_then(|()| load(txn, 1, "a=2 b=2")));
    f.store.erase("t", "a").unwrap();
    f.store.erase("old", "b").unwrap();
    assert_eq!([shown(f.store.view(), "old"), f.current()], ["1,a,1", "4,b,2"]);
    assert_eq!(current(f.store.view_at(1)), "");
    assert_sound(&f.store);
}

#[test]
fn it_is_refused_where_it_would_strand_a_write() {
    let f = Fixture::with("a=1");
    let rename = || f.store.begin().rename_table("t", "u");
    let inbox = f.store.inbox("t").unwrap();
    inbox.put(may(2), &row("b", "2")).unwrap();
    assert_fails(rename(), ErrorKind::Busy, &["inbox"]);
    drop(inbox);
    assert_fails(rename(), ErrorKind::Refused, &["Inbox::apply"]);
    f.store.inbox("t").unwrap().apply().unwrap();
    f.stage(|txn| load(txn, 3, "c=3"));
    assert_fails(rename(), ErrorKind::Refused, &["`night`"]);
    f.store.publish_stage("night").unwrap();
    let staged = f.store.begin_in_stage("night").unwrap().rename_table("t", "u");
    assert_fails(staged, ErrorKind::Refused, &["stage"]);
    assert_fails(f.store.begin().rename_table("t", "t"), ErrorKind::Refused, &["already"]);

    let mut txn = f.store.begin();
    txn.rename_table("t", "u").unwrap();
    assert_fails(f.store.inbox("t"), ErrorKind::Busy, &["inbox"]);
    txn.commit().unwrap();
    assert_eq!(shown(f.store.view(), "u"), "1,a,1 2,b,2 3,c,3");
}
