//! Writes in two steps: what holds for the whole table, and what the commit refuses.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use zstore::arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch};
use zstore::{
    ErrorKind, Import, Load, OnEmpty, Result, SplitSummary, SplitWrite, Store, TableSpec, Time,
};
use zstore_testkit::split::Split;
use zstore_testkit::{
    assert_fails, assert_refused, assert_sound, commit, lines, may, text_table, try_commit,
};

fn numbers(values: impl Iterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn rows(ids: Range<i64>, v: i64) -> RecordBatch {
    RecordBatch::try_from_iter([("id", numbers(ids.clone())), ("v", numbers(ids.map(|_| v)))])
        .unwrap()
}

fn spec() -> TableSpec {
    TableSpec::new().key(["id"]).shards(4)
}

fn prepare(store: &Store, load: Load, rows: &RecordBatch) -> Result<Split> {
    Split::prepare(store, "t", SplitWrite::Load(load), rows, 0)
}

fn finish(store: &Store, split: &Split) -> Result<Option<u64>> {
    try_commit(store, |txn| split.add_to(txn)).map(|(_, commit)| commit)
}

fn load(store: &Store, load: Load, rows: &RecordBatch) -> Result<Option<u64>> {
    finish(store, &prepare(store, load, rows)?)
}

/// A store whose table has the keys below 40.
fn loaded() -> Store {
    let store = Store::temporary().unwrap();
    assert_eq!(
        load(&store, Load::snapshot(may(1)).table(spec()), &rows(0..40, 1)).unwrap(),
        Some(1)
    );
    store
}

fn current(store: &Store) -> Vec<String> {
    lines(store.view().unwrap().history("t").unwrap().current(), "")
}

#[test]
fn guards_count_all_the_shards() {
    let (store, snapshot) = (loaded(), Load::snapshot(may(2)));
    assert_refused(load(&store, snapshot.clone(), &rows(0..19, 1)), &["delete 21 of 40 keys"]);
    assert_refused(load(&store, snapshot.clone(), &rows(0..0, 1)), &["has no rows"]);
    let keep = snapshot.clone().on_empty(OnEmpty::Keep);
    assert_eq!(load(&store, keep, &rows(0..0, 1)).unwrap(), None);
    let capped = Load::increment(may(2)).max_updates(10.0);
    assert_refused(load(&store, capped.clone(), &rows(0..5, 2)), &["update 5 of 40 keys"]);
    load(&store, capped, &rows(0..4, 2)).unwrap();

    let log = text_table(["id,v,at,op", "1,,2024-05-03,d", "2,,2024-05-04,d"], "");
    let changes = Load::change_log("at").op_column("op").max_deletes(4.0);
    assert_refused(load(&store, changes, &log), &["delete 2 of 40 keys at 2024-05-03"]);
    let scoped = Load::snapshot(may(3)).scope("v", 1);
    assert_refused(load(&store, scoped, &rows(4..6, 1)), &["delete 34 of 36 keys of v=1"]);

    load(&store, snapshot.max_deletes(100.0), &rows(7..8, 1)).unwrap();
    assert_eq!(current(&store), ["7,1,2024-05-01,"]);
}

#[test]
fn every_shard_takes_on_new_columns_and_wider_types() {
    let store = loaded();
    let v: ArrayRef = Arc::new(Float64Array::from(vec![0.5]));
    let wider =
        RecordBatch::try_from_iter([("id", numbers(0..1)), ("v", v), ("w", numbers(9..10))]);
    load(&store, Load::increment(may(2)), &wider.unwrap()).unwrap();
    let found = current(&store);
    assert_eq!((found.len(), &*found[0]), (40, "0,0.5,9,2024-05-02,"));
    assert!(found[1..].iter().all(|row| row.ends_with(",1.0,,2024-05-01,")), "{found:?}");
    assert_sound(&store);
}

#[test]
fn all_parts_have_the_plans_now() {
    let store = Store::temporary().unwrap();
    let now = || SplitWrite::Load(Load::snapshot(Time::now()).table(spec()));
    let plan = store.plan_write("t", &now(), rows(0..0, 1), 1).unwrap();
    let shards = store.shards_of(&plan, &now(), rows(0..40, 1)).unwrap();
    let part = |part| {
        let own = (0..40).filter(|&id| shards[id as usize] == part).map(|id| rows(id..id + 1, 1));
        store.prepare_part(&plan, &now(), part, Vec::from_iter(own)).unwrap()
    };
    commit(&store, |txn| txn.add_parts(&plan, &now(), &[0, 1, 2, 3].map(part)));
    let mut starts =
        Vec::from_iter(current(&store).iter().map(|row| row.split(',').nth(2).map(String::from)));
    starts.dedup();
    assert_eq!(starts.len(), 1);
}

#[test]
fn a_repeat_changes_nothing() {
    let (store, once) = (loaded(), Load::increment(may(2)).load_id("a"));
    assert_eq!(load(&store, Load::snapshot(may(1)), &rows(0..40, 1)).unwrap(), None);
    let split = prepare(&store, once.clone(), &rows(0..9, 2)).unwrap();
    assert_eq!(finish(&store, &split).unwrap(), Some(2));
    let again = prepare(&store, once, &rows(0..9, 3)).unwrap();
    assert_eq!(again.plan.parts, 0);
    for split in [split, again] {
        let (done, commit) = try_commit(&store, |txn| split.add_to(txn)).unwrap();
        assert!(matches!((done, commit), (SplitSummary::Load(own), None) if own.already_loaded));
    }
}

#[test]
fn only_one_of_each_of_the_plans_own_parts_will_do() {
    let store = loaded();
    let [split, other] =
        [2, 3].map(|v| prepare(&store, Load::increment(may(2)), &rows(0..9, v)).unwrap());
    let Split { write, plan, parts } = &split;
    let add = |parts: &[_]| store.begin().add_parts(plan, write, parts);
    assert_refused(add(&parts[1..]), &["part 3 of 4 is missing"]);
    assert_refused(add(&[&parts[..], &parts[..1]].concat()), &["part 3 is given twice"]);
    assert_refused(add(&[&parts[1..], &other.parts[..1]].concat()), &["another plan"]);
    assert_refused(
        store.prepare_part(plan, write, 0, rows(0..9, 2)),
        &["belongs to shard", "not 0"],
    );
    let narrow = rows(0..0, 2).project(&[0]).unwrap();
    assert_refused(store.prepare_part(plan, write, 0, narrow), &["lacks columns"]);
    let snapshot = SplitWrite::Load(Load::snapshot(may(2)));
    let misused = store.prepare_part(plan, &snapshot, 0, rows(0..0, 2));
    assert_fails(misused, ErrorKind::Usage, &["another write"]);
    let unplanned = prepare(&store, Load::snapshot(may(2)).scope_by("v"), &rows(0..9, 1));
    assert_refused(unplanned, &["a row of every scope"]);
    assert_eq!(finish(&store, &split).unwrap(), Some(2));
}

#[test]
fn a_write_a_vacuum_or_an_erase_meanwhile_is_a_conflict() {
    type Interference = fn(&Store);
    let meanwhile: [(Interference, &str); 4] = [
        (|store| _ = load(store, Load::increment(may(3)), &rows(0..1, 3)).unwrap(), "has changed"),
        (|store| _ = store.vacuum(Duration::ZERO).unwrap(), "is gone"),
        (|store| _ = store.erase("t", 39).unwrap(), "has changed"),
        // Only the prepared files hold this key.
        (|store| _ = store.erase("t", 41).unwrap(), "is gone"),
    ];
    for (interfere, words) in meanwhile {
        let store = loaded();
        let split = prepare(&store, Load::increment(may(2)), &rows(38..44, 2)).unwrap();
        interfere(&store);
        assert_fails(finish(&store, &split), ErrorKind::Conflict, &[words]);
        assert_sound(&store);
    }
}

#[test]
fn an_import_is_judged_as_a_whole() {
    let store = Store::temporary().unwrap();
    let import = |row: fn(i64) -> String| {
        let texts = Vec::from_iter((1..9).map(row));
        let header = ["id,n,valid_from,valid_to"].into_iter();
        let rows = text_table(header.chain(texts.iter().map(String::as_str)), "");
        let write = SplitWrite::Import(Import::new(spec().shards(64).surrogate_key("n")));
        finish(&store, &Split::prepare(&store, "t", write, &rows, 0)?)
    };
    assert_refused(import(|id| format!("{id},{},2024-05-01,", id.max(2))), &["2 stands twice"]);
    assert_refused(import(|id| format!("{id},{id},2024-05-01,2999-12-31")), &["8 rows end on"]);
    import(|id| format!("{id},{},2024-05-01,", id * 10)).unwrap();
    assert_eq!(current(&store)[7], "80,8,2024-05-01,");
    assert_sound(&store);
}
