//! Flipped, truncated, swapped and deleted files.

use std::path::Path;

use zstore_storage::fs::{FileSystem, MemoryDisk};
use zstore_storage::{ErrorKind, Result};
use zstore_txn::Edit;

use crate::fixture::*;

/// Commits 3 to 6 are retained. Commit 3 has vacuum's checkpoint, and commit 5 a writer's.
fn store() -> MemoryDisk {
    let (disk, log) = with_commits(2);
    commit_text(&log, "u", "other").unwrap();
    vacuum(&log).unwrap();
    count_up(&log).unwrap();
    let mut writer = log.begin(NOW);
    set(&mut writer, "t", "5").unwrap();
    let large = Edit::Put(b"large".into(), value(&vec![7; 256 << 10]));
    writer.apply("t", change(vec![large, Edit::Delete(b"large".into())]));
    writer.commit().unwrap();
    count_up(&log).unwrap();
    assert_eq!(names(&disk, "log").len(), 6);
    disk
}

fn answers(disk: &MemoryDisk) -> Vec<Result<(u64, String, String)>> {
    let read = |commit: Option<u64>| {
        let log = create(disk)?;
        let view = commit.map_or_else(|| log.view(), |commit| log.view_at(commit))?;
        Ok((view.commit(), text(&view, "t")?, text(&view, "u")?))
    };
    [None, Some(3), Some(4)].map(read).into()
}

fn verdict(disk: &MemoryDisk) -> String {
    let errors = open(disk).and_then(|log| problems(&log)).unwrap_or_else(|error| vec![error]);
    assert!(errors.iter().all(|error| error.kind() == ErrorKind::Damaged), "{errors:?}");
    errors.iter().map(|error| format!("{error}\n")).collect()
}

#[test]
fn every_read_is_right_or_names_the_damaged_file() {
    let disk = store();
    let right: Vec<_> = answers(&disk).into_iter().map(Result::unwrap).collect();
    let all = files(&disk);
    for (path, whole) in &all {
        let name = path.to_str().unwrap();
        let check = || {
            for (answer, right) in answers(&disk).into_iter().zip(&right) {
                match answer {
                    Ok(answer) => assert_eq!(&answer, right, "{name}"),
                    Err(error) => {
                        assert_eq!(error.kind(), ErrorKind::Damaged, "{name}: {error}");
                        assert!(error.to_string().contains(name), "{name}: {error}");
                    }
                }
            }
            verdict(&disk).contains(name)
        };
        let is_hint = name.ends_with("HEAD");

        let places = (0..whole.len()).filter(|&at| whole.len() < 1000 || at % 50_000 == 20);
        let flipped_or_cut = places.flat_map(|at| {
            let mut flipped = whole.clone();
            flipped[at] ^= 0x10;
            [flipped, whole[..at].to_vec()]
        });
        let others = all.iter().filter(|other| other.0 != *path).map(|other| other.1.clone());
        for damaged in flipped_or_cut.chain(others).chain([[whole, &[0][..]].concat()]) {
            disk.overwrite(path, &damaged).unwrap();
            assert_eq!(check(), !is_hint, "{name}");
        }

        disk.remove(path).unwrap();
        assert_eq!(check(), !is_hint && !name.ends_with("5.checkpoint"), "{name}");
        disk.overwrite(path, whole).unwrap();
    }
}

#[test]
fn verify_goes_on_past_damage() {
    let disk = store();
    let paths: Vec<_> = files(&disk).into_iter().map(|(path, _)| path).collect();
    let paths: Vec<_> =
        paths.iter().filter(|path| path.parent().unwrap().ends_with("log")).collect();
    for path in &paths {
        disk.overwrite(path, b"damaged").unwrap();
    }
    let verdict = verdict(&disk);
    assert!(paths.iter().all(|path| verdict.contains(path.to_str().unwrap())), "{verdict}");
}

#[test]
fn a_lost_record_past_a_stale_head_is_not_the_end_of_the_log() {
    let (disk, log) = with_commits(1);
    let head = Path::new(ROOT).join("HEAD");
    let stale = disk.read(&head).unwrap();
    count_up(&log).unwrap();
    count_up(&log).unwrap();
    disk.overwrite(&head, &stale).unwrap();
    assert_eq!(open(&disk).unwrap().view().unwrap().commit(), 3);
    disk.remove(&record(2)).unwrap();
    assert_eq!(open(&disk).unwrap().view().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn a_record_from_another_store_is_damage() {
    let (disk, _) = with_commits(2);
    let other = MemoryDisk::default();
    other.set_clock(1000);
    let log = create(&other).unwrap();
    count_up(&log).unwrap();
    count_up(&log).unwrap();
    disk.overwrite(&record(2), &other.read(&record(2)).unwrap()).unwrap();
    let error = open(&disk).unwrap().view().unwrap_err();
    assert!(error.to_string().contains("does not follow"), "{error}");
}

#[test]
fn vacuum_deletes_nothing_from_a_damaged_log() {
    let (disk, log) = with_commits(3);
    disk.overwrite(&record(2), b"damaged").unwrap();
    let before = files(&disk);
    assert_eq!(vacuum(&log).unwrap_err().kind(), ErrorKind::Damaged);
    assert_eq!(files(&disk), before);
}

#[test]
fn a_head_far_past_the_log_is_damage_and_no_endless_search() {
    let (disk, _) = with_commits(2);
    let path = Path::new(ROOT).join("HEAD");
    let mut head = disk.read(&path).unwrap();
    head[16..24].copy_from_slice(&(1_u64 << 60).to_le_bytes());
    let (checked, checksum) = head.split_last_chunk_mut().unwrap();
    *checksum = crc32fast::hash(checked).to_le_bytes();
    disk.overwrite(&path, &head).unwrap();

    let log = open(&disk).unwrap();
    let error = log.view().unwrap_err().to_string();
    assert!(error.contains("view_at(2)"), "{error}");
    assert_eq!(log.view_at(2).unwrap().commit(), 2);
    assert_eq!(vacuum(&log).unwrap_err().kind(), ErrorKind::Damaged);
}
