//! Power loss, killed processes and failing disks, at every operation of every kind of write.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use zstore_storage::fs::{Fault, MemoryDisk};
use zstore_storage::{ErrorKind, Result};

use crate::fixture::*;

/// A write, from opening the store on. It returns the commit that it acknowledges, if any.
type Write = fn(&MemoryDisk) -> Result<u64>;

fn commit(disk: &MemoryDisk) -> Result<u64> {
    count_up(&create(disk)?)
}

fn forget(disk: &MemoryDisk) -> Result<u64> {
    vacuum(&create(disk)?).map(|_| 0)
}

/// Finds its work already done, as a retry with a load id does, and reports that commit.
fn retry(disk: &MemoryDisk) -> Result<u64> {
    let mut writer = create(disk)?.begin(NOW);
    let done = writer.lock("t")?.and_then(|table| table.written_in(KEY));
    assert_eq!(writer.commit()?, None);
    Ok(done.unwrap_or(0))
}

#[derive(Clone)]
struct Scene {
    name: &'static str,
    disk: MemoryDisk,
    /// Commits that were acknowledged before `write`.
    commits: u64,
    write: Write,
}

fn scenes() -> Vec<Scene> {
    let scene =
        |name, commits, write| Scene { name, disk: with_commits(commits).0, commits, write };
    let again = scene("second vacuum", 4, forget);
    forget(&again.disk).unwrap();
    commit(&again.disk).unwrap();
    vec![
        Scene { name: "create", disk: MemoryDisk::default(), commits: 0, write: commit },
        scene("commit", 2, commit),
        scene("checkpoint", 31, commit),
        scene("vacuum", 3, forget),
        Scene { commits: 5, ..again },
    ]
}

/// What must hold after any crash. The store has from `least` to `most` commits.
fn recover(disk: &MemoryDisk, least: u64, most: u64) -> Result<(), String> {
    let ensure = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(problem.to_owned()) };
    let run = || -> Result<_> {
        let log = create(disk)?;
        let view = log.view()?;
        let found = (view.commit(), text(&view, "t")?, problems(&log)?);
        drop(view);
        count_up(&log)?;
        vacuum(&log)?;
        Ok((found, text(&open(disk)?.view()?, "t")?))
    };
    let ((newest, found, problems), next) = run().map_err(|error| error.to_string())?;
    ensure((least..=most).contains(&newest), &format!("it opens at commit {newest}"))?;
    ensure(newest == 0 || found == newest.to_string(), "the table is not its commit's")?;
    ensure(problems.is_empty(), &format!("verify finds {problems:?}"))?;
    ensure(next == (newest + 1).to_string(), "the next commit reads wrongly")?;
    // STORE, HEAD, a record and a segment, and a checkpoint unless the log is still whole.
    ensure(files(disk).len() == 4 + usize::from(newest > 0), "vacuum leaves litter")
}

/// Loses power after each operation that changes the disk. Returns the number of syncs.
fn lose_power_throughout(scene: &Scene, seeds: u64, skipped: Option<u64>) -> Result<u64, String> {
    let disk = scene.disk.fork();
    let (points, syncs) = (Arc::new(Mutex::new(Vec::new())), Arc::new(AtomicU64::new(0)));
    let process = disk.process({
        let (disk, points, syncs) = (disk.clone(), points.clone(), syncs.clone());
        move |operation| {
            if !["read", "map", "length", "list", "lock", "pin", "is_pinned"]
                .contains(&operation.name)
            {
                let mut points = points.lock().unwrap();
                let place = format!("before {} {}", operation.name, operation.path.display());
                points.extend((0..seeds).map(|seed| (place.clone(), disk.after_power_loss(seed))));
            }
            let is_sync = operation.name.starts_with("sync");
            (is_sync && Some(syncs.fetch_add(1, Relaxed)) == skipped).then_some(Fault::Skip)
        }
    });
    let acknowledged = (scene.write)(&process).unwrap().max(scene.commits);
    let most = acknowledged.max(scene.commits + 1);
    for seed in 0..seeds {
        recover(&disk.after_power_loss(seed), acknowledged, most)
            .map_err(|problem| format!("{}, at the end, seed {seed}: {problem}", scene.name))?;
    }
    for (place, disk) in points.lock().unwrap().iter().rev() {
        recover(disk, scene.commits, most)
            .map_err(|problem| format!("{}, {place}: {problem}", scene.name))?;
    }
    Ok(syncs.load(Relaxed))
}

/// The disk as a write leaves it when it is killed at its first sync of `folder`.
fn killed_at_sync(commits: u64, write: Write, folder: &'static str) -> MemoryDisk {
    let disk = with_commits(commits).0;
    let dead = AtomicU64::new(0);
    let process = disk.process(move |operation| {
        if operation.name == "sync_folder" && operation.path.ends_with(folder) {
            dead.store(1, Relaxed);
        }
        (dead.load(Relaxed) == 1).then_some(Fault::Fail)
    });
    write(&process).unwrap_err();
    disk
}

#[test]
fn power_loss_leaves_the_old_commit_or_the_new() {
    for scene in scenes() {
        lose_power_throughout(&scene, 16, None).unwrap();
    }
}

#[test]
fn every_sync_is_needed() {
    let unsynced =
        |name, write| Scene { name, disk: killed_at_sync(2, commit, "log"), commits: 2, write };
    let mut scenes = scenes();
    scenes.push(unsynced("commit after a killed commit", commit));
    scenes.push(unsynced("retry after a killed commit", retry));
    scenes.push(unsynced("vacuum after a killed commit", forget));
    let disk = killed_at_sync(3, forget, "store");
    scenes.push(Scene { name: "vacuum after a killed vacuum", disk, commits: 3, write: forget });

    for scene in scenes {
        let syncs = lose_power_throughout(&scene, 2, None).unwrap();
        assert!(syncs > 0, "{}", scene.name);
        for sync in 0..syncs {
            let mut tries = [4, 128].into_iter();
            let fails =
                tries.any(|seeds| lose_power_throughout(&scene, seeds, Some(sync)).is_err());
            assert!(fails, "{}: nothing needs sync {sync}", scene.name);
        }
    }
}

#[test]
fn power_loss_during_the_write_after_a_killed_one() {
    for scene in scenes().into_iter().filter(|scene| scene.name != "checkpoint") {
        let mut last = None;
        for number in 0.. {
            let disk = scene.disk.fork();
            let process = disk.killed_at(number);
            let acknowledged = (scene.write)(&process).unwrap_or(0);
            if process.operations() <= number {
                break;
            }
            // Many operations only read, and being killed at them all comes to the same.
            let state = [0, 1].map(|seed| {
                let disk = disk.after_power_loss(seed);
                open(&disk).ok().map(|_| files(&disk))
            });
            if state[1].is_some() && last.replace(state.clone()) == Some(state) {
                continue;
            }
            for write in [commit, forget] {
                let commits = scene.commits.max(acknowledged);
                let next = Scene { name: scene.name, disk: disk.clone(), commits, write };
                if let Err(problem) = lose_power_throughout(&next, 5, None) {
                    panic!("killed at {number}: {problem}");
                }
            }
        }
    }
}

#[test]
fn a_failed_operation_changes_nothing_or_says_that_the_outcome_is_unknown() {
    for scene in scenes() {
        for number in 0.. {
            let disk = scene.disk.fork();
            let process = disk.failing_at(number);
            let outcome = (scene.write)(&process);
            if process.operations() <= number {
                break;
            }
            let (least, most) = match outcome {
                Ok(commit) => (commit.max(scene.commits), commit.max(scene.commits)),
                Err(error) => {
                    assert_eq!(error.kind(), ErrorKind::Io, "{} at {number}: {error}", scene.name);
                    let unknown = error.reason() == Some(zstore_storage::Reason::OutcomeUnknown);
                    if !unknown && scene.name == "commit" {
                        assert_eq!(files(&disk), files(&scene.disk), "at {number}");
                    }
                    (scene.commits, scene.commits + u64::from(unknown))
                }
            };
            for disk in [disk.after_power_loss(0), disk.after_power_loss(number + 2), disk] {
                if let Err(problem) = recover(&disk, least, most) {
                    panic!("{}, failing at {number}: {problem}", scene.name);
                }
            }
        }
    }
}
