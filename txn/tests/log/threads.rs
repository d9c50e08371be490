//! Real files and real locks. Each thread opens its own `Log`, so it contends as a process would.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use zstore_storage::ErrorKind;
use zstore_storage::fs::OsFileSystem;
use zstore_txn::Log;

use crate::fixture::{NOW, commit_text, problems, set, text, vacuum};

const LONG: Duration = Duration::from_secs(60);

fn create(path: &Path) -> Log {
    Log::open_or_create(Arc::new(OsFileSystem), path).unwrap()
}

#[test]
fn racing_writers_lose_no_update_beside_readers_and_vacuum() {
    let folder = tempfile::tempdir().unwrap();
    let path = &folder.path().join("new/store");
    let (start, done) = (&Barrier::new(6), &AtomicBool::new(false));
    let open = || {
        start.wait();
        create(path)
    };
    let count = |log: &Log, table| text(&log.view().unwrap(), table).unwrap().parse().unwrap_or(0);
    thread::scope(|scope| {
        let writers = ["a", "a", "b", "b"].map(|table| {
            scope.spawn(move || {
                let log = open();
                for _ in 0..20 {
                    let mut writer = log.begin(LONG);
                    writer.lock(table).unwrap();
                    set(&mut writer, table, &(count(&log, table) + 1u64).to_string()).unwrap();
                    writer.commit().unwrap();
                }
            })
        });
        scope.spawn(|| {
            let log = open();
            while !done.load(Relaxed) {
                log.vacuum(Duration::ZERO, false, LONG, &mut |_, _, _| Ok(())).unwrap();
            }
        });
        scope.spawn(|| {
            open();
            while !done.load(Relaxed) {
                let view = create(path).view().unwrap();
                thread::sleep(Duration::from_millis(1));
                let counts =
                    ["a", "b"].map(|table| text(&view, table).unwrap().parse().unwrap_or(0));
                assert_eq!(counts.iter().sum::<u64>(), view.commit());
            }
        });
        let outcomes = writers.map(|writer| writer.join());
        done.store(true, Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });
    let log = create(path);
    assert_eq!((count(&log, "a"), count(&log, "b")), (40, 40));
    assert!(problems(&log).unwrap().is_empty());
}

#[test]
fn a_locked_table_holds_up_only_its_own_writers() {
    let folder = tempfile::tempdir().unwrap();
    let log = create(folder.path());
    let mut holder = log.begin(NOW);
    set(&mut holder, "m", "held").unwrap();

    let error = log.begin(Duration::from_millis(10)).lock("m").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Busy);
    assert!(error.to_string().contains("StoreOptions::wait"));
    assert_eq!(commit_text(&log, "other", "free").unwrap(), 1);
    assert_eq!(log.view().unwrap().table_names(), ["other"]);

    let mut out_of_order = log.begin(Duration::MAX);
    out_of_order.lock("z").unwrap();
    assert_eq!(out_of_order.lock("m").unwrap_err().kind(), ErrorKind::Busy);
    assert_eq!(holder.commit().unwrap(), Some(2));
    assert!(out_of_order.lock("m").unwrap().is_some());
}

#[test]
fn a_real_lock_pins_a_commit() {
    let folder = tempfile::tempdir().unwrap();
    let log = create(folder.path());
    commit_text(&log, "t", "old").unwrap();
    let view = create(folder.path()).view().unwrap();
    commit_text(&log, "t", "new").unwrap();
    assert_eq!(vacuum(&log).unwrap().commits, 0);
    assert_eq!(text(&view, "t").unwrap(), "old");
    drop(view);
    assert_eq!(vacuum(&log).unwrap().commits, 1);
}
