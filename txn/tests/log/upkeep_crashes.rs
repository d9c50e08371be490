//! Power loss and killed processes throughout staging, publishing, erasing and backing up.

use std::path::Path;
use std::sync::{Arc, Mutex};

use zstore_storage::Result;
use zstore_storage::fs::{Fault, FileSystem, MemoryDisk};
use zstore_txn::Log;

use crate::fixture::*;

const COPY: &str = "/home/copy";
const SEEDS: u64 = 12;

/// Runs `write`, and gives `check` each disk that a crash could leave, with whether `write` had
/// returned by then. After a kill, it also loses power throughout a second `write`.
fn crash_throughout(
    start: &MemoryDisk,
    write: fn(&MemoryDisk) -> Result<()>,
    check: impl Fn(&MemoryDisk, bool),
) {
    let lose_power = |start: &MemoryDisk, seeds: u64| {
        let (disk, crashed) = (start.fork(), Arc::new(Mutex::new(Vec::new())));
        let process = disk.process({
            let (disk, crashed) = (disk.clone(), crashed.clone());
            move |operation| {
                if ["sync_folder", "rename", "rename_new", "remove"].contains(&operation.name) {
                    crashed
                        .lock()
                        .unwrap()
                        .extend((0..seeds).map(|seed| disk.after_power_loss(seed)));
                }
                None
            }
        });
        let is_done = write(&process).is_ok();
        crashed.lock().unwrap().iter().for_each(|disk| check(disk, false));
        (0..seeds).for_each(|seed| check(&disk.after_power_loss(seed), is_done));
        is_done
    };
    assert!(lose_power(start, SEEDS));

    for number in 0.. {
        let (disk, name) = (start.fork(), Arc::new(Mutex::new("")));
        let process = disk.process({
            let name = name.clone();
            move |operation| {
                if operation.number == number {
                    *name.lock().unwrap() = operation.name;
                }
                (operation.number >= number).then_some(Fault::Fail)
            }
        });
        let is_done = write(&process).is_ok();
        if process.operations() <= number {
            break;
        }
        check(&disk.fork(), is_done);
        if *name.lock().unwrap() == "sync_folder" {
            lose_power(&disk, 3);
        }
        let disk = start.fork();
        let is_done = write(&disk.failing_at(number)).is_ok();
        check(&disk, is_done);
    }
}

fn stage(log: &Log, name: &str, table: &str, text: &str) -> Result<()> {
    let mut writer = log.begin_in_stage(name, NOW);
    set(&mut writer, table, text)?;
    writer.commit().map(drop)
}

fn staged(log: &Log, name: &str, table: &str) -> Option<String> {
    let is_listed = log.stages().unwrap().iter().any(|stage| stage.name == name);
    is_listed.then(|| text(&log.view_stage(name).unwrap(), table).unwrap())
}

/// Opens a store, and checks that it is sound before a vacuum and after it.
fn sound(disk: &MemoryDisk) -> Log {
    let log = open(disk).unwrap();
    assert!(problems(&log).unwrap().is_empty());
    let vacuumed = open(&disk.fork()).unwrap();
    vacuum(&vacuumed).unwrap();
    assert!(problems(&vacuumed).unwrap().is_empty());
    log
}

/// Replaces each segment of `t` that holds `secret`.
fn erase(disk: &MemoryDisk) -> Result<()> {
    erase_with(&open(disk)?, NOW, |text| (text == "secret").then_some("erased"))
}

fn holds_secret(disk: &MemoryDisk, root: &str) -> bool {
    let folder = Path::new(root).join("segments");
    disk.list(&folder)
        .unwrap()
        .iter()
        .any(|name| disk.read(&folder.join(name)).unwrap() == b"secret")
}

fn backup(disk: &MemoryDisk) -> Result<()> {
    open(disk)?.backup(Path::new(COPY), NOW, &mut |_, _, _| Ok(()), |_, _| Ok(None)).map(drop)
}

fn open_copy(disk: &MemoryDisk) -> Result<Log> {
    Log::open(Arc::new(disk.clone()), Path::new(COPY))
}

#[test]
fn a_stage_is_the_old_one_or_the_new() {
    let (disk, log) = with_commits(1);
    stage(&log, "night", "t", "old").unwrap();
    let write = |disk: &MemoryDisk| stage(&open(disk)?, "night", "t", "new");
    crash_throughout(&disk, write, |disk, is_done| {
        let log = sound(disk);
        let found = staged(&log, "night", "t").unwrap();
        assert!(found == "new" || found == "old" && !is_done, "{found}");
        log.discard("night", NOW).unwrap();
        vacuum(&log).unwrap();
        assert_eq!((names(disk, "segments").len(), names(disk, "stages").len()), (1, 0));
    });
}

#[test]
fn a_stage_is_published_exactly_once() {
    let (disk, log) = with_commits(1);
    stage(&log, "night", "t", "staged").unwrap();
    stage(&log, "other", "u", "later").unwrap();
    let write = |disk: &MemoryDisk| open(disk)?.publish("night", NOW).map(drop);
    crash_throughout(&disk, write, |disk, is_done| {
        let log = sound(disk);
        let is_published = log.view().unwrap().commit() == 2;
        assert!(is_published || !is_done);
        assert_eq!(staged(&log, "night", "t").is_none(), is_published);
        if !is_published {
            assert_eq!(log.publish("night", NOW).unwrap(), Some(2));
        }
        assert_eq!(log.publish("other", NOW).unwrap(), Some(3));
        vacuum(&log).unwrap();
        let log = open(&disk.after_power_loss(0)).unwrap();
        assert_eq!(log.stages().unwrap(), []);
        assert_eq!(text(&log.view().unwrap(), "t").unwrap(), "staged");
    });
}

fn with_secrets() -> MemoryDisk {
    let (disk, log) = with_commits(0);
    commit_text(&log, "t", "secret").unwrap();
    stage(&log, "night", "t", "secret").unwrap();
    stage(&log, "gone", "t", "secret").unwrap();
    log.discard("gone", NOW).unwrap();
    commit_text(&log, "t", "plain").unwrap();
    disk
}

#[test]
fn an_erasure_is_whole_or_absent_and_the_next_writer_finishes_it() {
    crash_throughout(&with_secrets(), erase, |disk, is_done| {
        assert!(!is_done || !holds_secret(disk, ROOT));
        let log = sound(disk);
        let is_erased = log.view().unwrap().commit() == 3;
        let expected = if is_erased { "erased" } else { "secret" };
        assert_eq!(text(&log.view_at(1).unwrap(), "t").unwrap(), expected);
        assert_eq!(staged(&log, "night", "t").unwrap(), expected);
        if is_erased { count_up(&log).map(drop) } else { erase(disk) }.unwrap();
        assert!(!holds_secret(disk, ROOT));
    });
}

#[test]
fn an_erasure_spares_an_older_view_until_it_ends() {
    let disk = with_secrets();
    let log = open(&disk).unwrap();
    let view = log.view_at(1).unwrap();
    assert!(erase(&disk).unwrap_err().to_string().contains("still open"));
    count_up(&log).unwrap();
    vacuum(&log).unwrap();
    assert_eq!(text(&view, "t").unwrap(), "secret");
    assert_eq!(text(&log.view_at(1).unwrap(), "t").unwrap(), "erased");
    drop(view);
    vacuum(&log).unwrap();
    assert!(!holds_secret(&disk, ROOT));
}

#[test]
fn a_first_backup_is_whole_or_does_not_open() {
    crash_throughout(&with_commits(2).0, backup, |disk, is_done| {
        match open_copy(disk) {
            Ok(copy) => assert_eq!(text(&copy.view().unwrap(), "t").unwrap(), "2"),
            Err(error) => assert!(!is_done, "{error}"),
        }
        backup(disk).unwrap();
        assert!(problems(&open_copy(disk).unwrap()).unwrap().is_empty());
    });
}

#[test]
fn a_repeated_backup_is_the_earlier_one_or_the_new() {
    let disk = with_secrets();
    backup(&disk).unwrap();
    erase(&disk).unwrap();
    let log = open(&disk).unwrap();
    count_up(&log).unwrap();
    vacuum(&log).unwrap();
    crash_throughout(&disk, backup, |disk, is_done| {
        assert!(!is_done || !holds_secret(disk, COPY));
        let copy = open_copy(&disk.fork()).unwrap();
        assert!(problems(&copy).unwrap().is_empty());
        let found = (copy.view().unwrap().commit(), staged(&copy, "night", "t").unwrap());
        assert!(found == (4, "erased".into()) || found == (2, "secret".into()) && !is_done);
        assert_eq!(count_up(&copy).unwrap(), found.0 + 1);
        assert!(problems(&copy).unwrap().is_empty());
        backup(disk).unwrap();
        assert!(!holds_secret(disk, COPY));
    });
}

#[test]
fn a_view_of_a_stage_outlasts_the_stage() {
    let (disk, log) = with_commits(1);
    stage(&log, "night", "t", "first").unwrap();
    let view = log.view_stage("night").unwrap();
    stage(&log, "night", "t", "second").unwrap();
    log.discard("night", NOW).unwrap();
    vacuum(&log).unwrap();
    assert_eq!(text(&view, "t").unwrap(), "first");
    drop(view);
    vacuum(&log).unwrap();
    assert_eq!(names(&disk, "segments").len(), 1);
}

#[test]
fn a_salvaged_store_is_whole_or_does_not_open() {
    let (disk, _) = with_commits(2);
    let salvage = |disk: &MemoryDisk| {
        let (fs, check) = (Arc::new(disk.clone()), &mut |_, _, _| Ok(()));
        zstore_txn::salvage(fs, Path::new(ROOT), Path::new(COPY), check, |_, _| Ok(None)).map(drop)
    };
    crash_throughout(&disk, salvage, |disk, is_done| match open_copy(disk) {
        Ok(copy) => {
            assert!(problems(&copy).unwrap().is_empty());
            assert_eq!(text(&copy.view().unwrap(), "t").unwrap(), "2");
        }
        Err(error) => assert!(!is_done, "{error}"),
    });
}
