//! Every operation of every write fails, in each way that it can.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use zstore::{ErrorKind, Reason};
use zstore_storage::fs::{Fault, Operation};

use crate::process::{Process, record};
use crate::recovery::Recovery;
use crate::scenes::{INBOX, Scene, WRITES};
use crate::state::verify;
use crate::{Checked, check_each, ensure, on_one_thread};

/// The ways in which an operation can fail.
pub fn faults(operation: &Operation) -> impl Iterator<Item = Fault> + use<> {
    let faults = [
        (Fault::Fail, true),
        (Fault::NoSpace, operation.needs_space()),
        (Fault::Short, operation.name == "write"),
        (
            Fault::LostReply,
            operation.is_change() && !operation.is_sync() && operation.name != "write",
        ),
    ];
    faults.into_iter().filter_map(|(fault, applies)| applies.then_some(fault))
}

/// The fault that strikes `operation`, where operation `number` is to have it. A disk stays full.
fn strike(operation: &Operation, number: u64, fault: Fault) -> Option<Fault> {
    let strikes = match fault {
        Fault::NoSpace => operation.number >= number && operation.needs_space(),
        _ => operation.number == number,
    };
    strikes.then_some(fault)
}

fn fail(scene: &Scene, recovery: &mut Recovery, number: u64, fault: Fault) -> Checked {
    let (disk, is_mended) = (recovery.start.disk.fork(), Arc::new(AtomicBool::new(false)));
    let process = Process::on(&disk.process({
        let is_mended = is_mended.clone();
        move |operation| strike(&operation, number, fault).filter(|_| !is_mended.load(Relaxed))
    }));
    let outcome = process.run(scene.work);
    is_mended.store(true, Relaxed);

    let found = recovery.check_state(&disk.fork(), outcome.is_ok())?;
    let is_unchanged = found == recovery.start.old;
    if let Err(error) = &outcome {
        ensure(error.kind() == ErrorKind::Io && fault != Fault::Short, || format!("{error:#}"))?;
        let is_explained = scene.is_repeatable || error.reason() == Some(Reason::OutcomeUnknown);
        ensure(is_unchanged || is_explained, || format!("it took effect, and said: {error:#}"))?;
    }
    let crashed = disk.after_power_loss(0);
    recovery.check_state(&crashed, outcome.is_ok())?;
    // A backup goes on without its note in the store, and must then be repeated before a vacuum.
    let is_backup = found.copy != recovery.start.old.copy && scene.is_repeatable;
    if is_backup {
        verify(&crashed)?;
    } else {
        recovery.check(&disk.fork(), outcome.is_ok())?;
    }
    // The same process tries again, with whatever it remembers.
    if is_backup || outcome.is_err() && (is_unchanged || scene.is_repeatable) {
        process.run(scene.work).map_err(|error| format!("a second try fails: {error:#}"))?;
        recovery.check(&disk.after_power_loss(0), true)?;
    }
    Ok(())
}

fn fail_throughout(scenes: &[Scene]) {
    on_one_thread(|| {
        check_each(scenes, |scene| {
            let (mut recovery, mut count) = (Recovery::new(scene)?, 0);
            let points = record(&recovery.start.disk.fork(), scene.work, None)?;
            for point in &points {
                for fault in faults(&point.operation) {
                    let checked = fail(scene, &mut recovery, point.operation.number, fault);
                    checked.map_err(|problem| format!("{fault:?} at {point}: {problem:#}"))?;
                    count += 1;
                }
            }
            println!("{scene}: {count} failures in {} operations", points.len());
            Ok(())
        });
    });
}

#[test]
fn a_failed_write_changes_nothing_or_says_that_it_may_have() {
    fail_throughout(WRITES);
}

#[test]
fn a_failure_neither_loses_nor_repeats_an_inbox_entry() {
    fail_throughout(INBOX);
}

/// The entry whose sync failed is still in the system's cache, and would leave a hole on the disk.
#[test]
fn a_put_is_durable_after_one_whose_sync_failed() {
    use crate::process::disk_after;
    use crate::state::State;
    use crate::works::{FIRST_LOAD, PUT, PUT_SECRET};

    let start = disk_after(&[FIRST_LOAD, PUT]).unwrap();
    let points = record(&start.fork(), PUT, None).unwrap();
    for point in points.iter().filter(|point| point.operation.is_sync()) {
        let disk = start.fork();
        Process::on(&disk.failing_at(point.operation.number)).run(PUT).unwrap_err();
        Process::on(&disk).run(PUT_SECRET).unwrap();
        let [found, expected] =
            [disk.after_power_loss(0), disk].map(|disk| State::of(&disk).unwrap());
        assert!(found == expected, "{point}: {found}");
    }
}
