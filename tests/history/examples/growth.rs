//! Cost follows the job. These tests count segments, versions, tasks and bytes, and time nothing.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};
use zstore::jiff::Span;
use zstore::jiff::civil::Date;
use zstore::{
    HistoryTable, Input, Load, Period, Phase, Progress, Scan, Store, StoreOptions, TableSpec,
};

use super::fixture::*;

/// Blocks of 16 kB.
const MEMORY: usize = 1 << 20;

fn day(number: i64) -> Date {
    may(1).checked_add(Span::new().days(number)).unwrap()
}

#[derive(Serialize)]
struct Timed {
    id: i64,
    name: String,
    at: Date,
}

/// Loads a version for each id and day, named after the day.
fn load_days(f: &Fixture, facts: impl Iterator<Item = (i64, i64)>) {
    let rows = Vec::from_iter(facts.map(|(id, n)| Timed { id, name: n.to_string(), at: day(n) }));
    f.commit(|txn| txn.load_rows("t", Load::change_log("at"), &rows));
}

fn join(table: &HistoryTable, probes: impl Iterator<Item = (i64, i64)>) -> Scan {
    #[derive(Serialize)]
    struct Probe {
        id: i64,
        at: Date,
    }
    let probes = Vec::from_iter(probes.map(|(id, n)| Probe { id, at: day(n) }));
    table.join(Input::rows(&probes).unwrap(), "at").unwrap()
}

fn batch_bytes(scan: Scan) -> Vec<usize> {
    scan.batches().unwrap().map(|batch| batch.unwrap().get_array_memory_size()).collect()
}

/// Options that keep every report of `phase`.
fn reporting(phase: Phase) -> (StoreOptions, Arc<Mutex<Vec<Progress>>>) {
    let reports = Arc::<Mutex<Vec<_>>>::default();
    let kept = reports.clone();
    let options = Store::options().progress(move |progress| {
        kept.lock().unwrap().extend((progress.phase == phase).then_some(progress));
        ControlFlow::Continue(())
    });
    (options, reports)
}

#[test]
fn loads_that_mostly_repeat_leave_few_segments() {
    let f = Fixture::new();
    f.commit(|txn| {
        (0..100).try_for_each(|n| {
            txn.load_rows("t", Load::increment(day(n)), &named(0..20, "a")).map(drop)
        })
    });
    let segments = std::fs::read_dir(f.folder.path().join("segments")).unwrap().count();
    assert!(segments <= 10, "{segments}");
}

#[test]
fn verify_checks_each_version_a_few_times() {
    for spec in [spec(), spec().first_start(day(-9))] {
        let (options, reports) = reporting(Phase::Verifying);
        let f = Fixture::with(options, spec);
        let mut checked = Vec::new();
        for n in 0..160 {
            load_days(&f, (0..10).map(|id| (id, n)));
            if [40, 160].contains(&(n + 1)) {
                assert!(f.store.verify().unwrap().is_empty());
                // The commits have different totals, and the last report of each counts.
                let reports = std::mem::take(&mut *reports.lock().unwrap());
                let done: HashMap<_, _> = reports.iter().map(|p| (p.total, p.done)).collect();
                checked.push(done.values().sum::<u64>());
            }
        }
        // Checking whole histories would make it 16 times as many.
        assert!(checked[0] >= 400 && checked[1] <= 8 * checked[0], "{checked:?}");
    }
}

#[test]
fn a_join_to_a_key_with_many_versions_needs_no_more_tasks() {
    let f = Fixture::with(Store::options().memory(16 * MEMORY), spec());
    load_days(&f, (0..5000).map(|n| (1, n)));
    assert_eq!(batch_bytes(join(&f.table(), (0..500).map(|n| (1, n * 7)))).len(), 1);
}

#[test]
fn joins_and_lookups_among_many_versions_agree_with_a_scan() {
    #[derive(Deserialize)]
    struct Version {
        id: i64,
        name: String,
        valid_from: Date,
        valid_to: Option<Date>,
    }
    #[derive(Deserialize)]
    struct Joined {
        name: Option<String>,
    }
    let specs: [TableSpec; 2] = [spec(), spec().first_start(day(-3))];
    for spec in specs {
        let f = Fixture::with(Store::options().memory(MEMORY / 8), spec);
        load_days(&f, (0..4).flat_map(|id| (1..40).map(move |n| (id, n * 3))));
        load_days(&f, (0..4).flat_map(|id| (0..12).map(move |n| (id, n * 10 + id))));
        f.commit(|txn| txn.unload("t", Period::range(day(30), day(50))));
        // Their placeholders stand before the first version of key 1, and after its last.
        for id in [0, 2] {
            f.store.erase("t", id).unwrap();
        }
        assert!(f.store.verify().unwrap().is_empty());
        let table = f.table();
        let all = Vec::from_iter(table.versions().rows::<Version>().unwrap().map(Result::unwrap));
        let scanned = |(id, n)| {
            let holds = |v: &&Version| {
                v.id == id && v.valid_from <= day(n) && v.valid_to.is_none_or(|end| day(n) < end)
            };
            all.iter().find(holds).map(|version| version.name.clone())
        };
        // Few probes of a key search its versions, and many read them all.
        for (first, step) in (0..26).map(|first| (first, 26)).chain([(0, 1)]) {
            let probes = (first - 5..125).step_by(step).flat_map(|n| (0..5).map(move |id| (id, n)));
            let joined = join(&table, probes.clone()).rows::<Joined>().unwrap();
            let expected = Vec::from_iter(probes.clone().map(scanned));
            assert_eq!(Vec::from_iter(joined.map(|row| row.unwrap().name)), expected);
            let get = |(id, n)| table.get::<Named>(id, day(n)).unwrap().map(|v| v.row.name);
            assert_eq!(Vec::from_iter(probes.map(get)), expected);
        }
    }
}

#[test]
fn a_join_is_cut_by_the_size_of_the_cells_that_it_finds() {
    let f = Fixture::with(Store::options().memory(MEMORY), spec());
    let mut rows = named(0..2000, "a");
    rows[5].name = "x".repeat(10_000);
    f.commit(|txn| txn.load_rows("t", Load::increment(day(0)), &rows));
    let large = batch_bytes(join(&f.table(), std::iter::repeat_n((5, 0), 60)));
    assert!(large.iter().all(|&bytes| bytes < 32_000), "{large:?}");
    assert_eq!(batch_bytes(join(&f.table(), std::iter::repeat_n((6, 0), 60))).len(), 1);
}

#[test]
fn a_late_load_copies_large_rows_a_few_at_a_time() {
    let (options, reports) = reporting(Phase::Writing);
    let f = Fixture::with(options.memory(MEMORY), spec());
    let large = named(0..30, &"x".repeat(10_000));
    f.commit(|txn| txn.load_rows("t", Load::increment(day(0)), &large));
    f.commit(|txn| txn.load_rows("t", Load::snapshot(day(2)), &large));
    reports.lock().unwrap().clear();
    let summary = f.commit(|txn| txn.load_rows("t", Load::increment(day(1)), &named(0..30, "y")));
    assert_eq!((summary.updated, reports.lock().unwrap().len()), (30, 30));
    for (n, rows) in [(0, &large), (1, &named(0..30, "y")), (2, &large)] {
        let read = f.table().as_of(day(n)).rows::<Named>().unwrap().map(Result::unwrap);
        assert!(Vec::from_iter(read) == *rows, "day {n}");
    }
    assert!(f.store.verify().unwrap().is_empty());
}
