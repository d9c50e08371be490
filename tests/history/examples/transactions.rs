//! Commits, cancellation, threads and views.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use zstore::{ErrorKind, Load, Phase, Store};

use super::fixture::{Fixture, may, named, spec, text, written};

#[test]
fn a_dropped_transaction_stores_nothing_and_frees_its_locks() {
    let fixture = Fixture::with(Store::options().wait(Duration::ZERO), spec());
    let mut txn = fixture.store.begin();
    txn.load_rows("t", Load::increment(may(1)), &named([1], "a")).unwrap();
    txn.create_table("u", spec()).unwrap();
    fixture
        .fails(ErrorKind::Busy, &["another writer", "StoreOptions::wait"], |txn| txn.compact("t"));
    drop(txn);
    fixture.load(Load::increment(may(2)), "id,name; 2,b");
    assert_eq!(fixture.history(), "2b[2,)");
    assert_eq!(fixture.store.view().unwrap().tables(), ["t"]);
}

#[test]
fn a_failed_call_leaves_the_transaction_usable() {
    let fixture = Fixture::new();
    fixture.commit(|txn| {
        txn.load("t", Load::increment(may(1)), text("id,name; 1,a"))?;
        let clash = text("id,name,more; 1,b,x; 1,c,x").add_columns();
        assert_eq!(
            txn.load("t", Load::snapshot(may(2)), clash).unwrap_err().kind(),
            ErrorKind::Refused
        );
        txn.load("t", Load::increment(may(3)), text("id,name; 2,a"))
    });
    assert_eq!(fixture.history(), "1a[1,) 2a[3,)");
    assert!(fixture.store.verify().unwrap().is_empty());
}

#[test]
fn writes_to_two_tables_are_one_commit_in_the_log() {
    let fixture = Fixture::new();
    fixture.commit(|txn| {
        txn.load_rows("t", Load::increment(may(1)), &named([1, 2], "a"))?;
        txn.load_rows("u", Load::increment(may(1)).table(spec()), &named([1], "a"))
    });
    let newest = Store::open(&fixture.folder).unwrap().log().unwrap().next().unwrap().unwrap();
    let changes = newest.changes.iter().map(|c| (&*c.table, &*c.operation, c.counts[0].1));
    assert_eq!(
        (newest.number, Vec::from_iter(changes)),
        (2, vec![("t", "load", 2), ("u", "load", 1)])
    );
}

#[test]
fn a_write_that_changes_nothing_makes_no_commit() {
    let fixture = Fixture::new();
    let mut txn = fixture.store.begin();
    txn.create_table("t", spec()).unwrap();
    txn.load("t", Load::increment(may(1)), text("id,name")).unwrap();
    txn.load_rows("t", Load::increment(may(1)), &named([], "a")).unwrap();
    txn.compact("t").unwrap();
    assert_eq!(txn.commit().unwrap(), None);
}

#[test]
fn progress_rises_to_its_total_in_each_phase() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let sink = seen.clone();
    let options = Store::options().memory(100_000).progress(move |progress| {
        sink.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    });
    let fixture = Fixture::with(options, spec());
    fixture.commit(|txn| txn.load_rows("t", Load::snapshot(may(1)), &named(0..5000, "a")));
    for phase in [Phase::Reading, Phase::Writing] {
        let steps =
            Vec::from_iter(seen.lock().unwrap().iter().copied().filter(|p| p.phase == phase));
        assert!(steps.len() > 1 && steps.is_sorted_by_key(|progress| progress.done), "{steps:?}");
        assert_eq!(steps.last().map(|last| (last.done, last.total)), Some((5000, Some(5000))));
    }
}

#[test]
fn cancelling_in_any_phase_changes_nothing() {
    for phase in [Phase::Reading, Phase::Writing] {
        let options = Store::options().memory(100_000).progress(move |progress| {
            match progress.phase == phase && progress.done > 2000 {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        Fixture::with(options, spec()).fails(ErrorKind::Cancelled, &["cancelled"], |txn| {
            txn.load_rows("t", Load::snapshot(may(1)), &named(0..5000, "a"))
        });
    }
}

#[test]
fn threads_that_share_a_store_lose_no_load_and_see_whole_commits() {
    let fixture = &Fixture::new();
    std::thread::scope(|scope| {
        for first_day in 1..=4 {
            scope.spawn(move || {
                for day in (first_day..=20).step_by(4) {
                    let rows = named(0..10, &day.to_string());
                    fixture.commit(|txn| txn.load_rows("t", Load::increment(may(day)), &rows));
                    let view = fixture.store.view().unwrap();
                    assert_eq!(view.describe("t").unwrap().rows, (view.commit() - 1) * 10);
                }
            });
        }
    });
    assert_eq!(fixture.table().versions().count().unwrap(), 200);
}

#[test]
fn vacuum_spares_a_view_until_it_is_dropped_and_keeps_all_history() {
    let fixture = Fixture::new();
    fixture.load(Load::increment(may(1)), "id,name; 1,a");
    let view = fixture.store.view().unwrap();
    fixture.load(Load::increment(may(2)), "id,name; 1,b");
    fixture.commit(|txn| txn.compact("t"));
    fixture.store.vacuum(Duration::ZERO).unwrap();
    assert_eq!(written(&view.history("t").unwrap()), "1a[1,)");
    drop(view);
    assert!(fixture.store.vacuum(Duration::ZERO).unwrap().files >= 2);
    assert_eq!(fixture.history(), "1a[1,2) 1b[2,)");
}
