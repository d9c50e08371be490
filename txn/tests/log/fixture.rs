//! A tiny store: each commit to a table replaces its one segment, which holds a line of text.

use std::collections::HashSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::fs::{FileSystem, MemoryDisk};
use zstore_storage::{Error, Result, damaged_file};
use zstore_txn::{
    Change, Edit, Entry, Files, Log, Note, Replacement, SegmentFile, Vacuumed, View, Writer,
};

pub const ROOT: &str = "/home/store";
pub const NOW: Duration = Duration::ZERO;
pub const KEY: &[u8] = b"text";

pub fn open(disk: &MemoryDisk) -> Result<Log> {
    Log::open(Arc::new(disk.clone()), Path::new(ROOT))
}

pub fn create(disk: &MemoryDisk) -> Result<Log> {
    Log::open_or_create(Arc::new(disk.clone()), Path::new(ROOT))
}

/// A store in which table `t` holds the number of the commit.
pub fn with_commits(count: u64) -> (MemoryDisk, Log) {
    let disk = MemoryDisk::default();
    let log = create(&disk).unwrap();
    for _ in 0..count {
        count_up(&log).unwrap();
    }
    (disk, log)
}

pub fn count_up(log: &Log) -> Result<u64> {
    let mut writer = log.begin(NOW);
    writer.lock("t")?;
    set(&mut writer, "t", &(log.view()?.commit() + 1).to_string())?;
    Ok(writer.commit()?.unwrap())
}

pub fn change(edits: Vec<Edit>) -> Change {
    Change { edits, note: Note { operation: "set".into(), ..Note::default() }, upkeep: false }
}

pub fn value(bytes: &[u8]) -> Entry {
    Entry { value: bytes.to_vec(), segments: Vec::new() }
}

pub fn segment(files: &Files, text: &str) -> Result<SegmentFile> {
    let (id, path, mut file) = files.create()?;
    let written = file.write_all(text.as_bytes()).and_then(|()| file.sync());
    written.map_err(|error| Error::io("write", &path, error))?;
    let checksum = crc32fast::hash(text.as_bytes());
    Ok(SegmentFile { id, length: text.len() as u64, checksum })
}

pub fn set(writer: &mut Writer, table: &str, text: &str) -> Result<()> {
    writer.lock(table)?;
    let segments = vec![segment(&writer.files(table), text)?];
    writer.apply(table, change(vec![Edit::Put(KEY.into(), Entry { value: vec![], segments })]));
    Ok(())
}

pub fn commit_text(log: &Log, table: &str, text: &str) -> Result<u64> {
    let mut writer = log.begin(NOW);
    set(&mut writer, table, text)?;
    Ok(writer.commit()?.unwrap())
}

/// Empty if there is no such table.
pub fn text(view: &View, table: &str) -> Result<String> {
    let Some(entries) = view.table(table)? else { return Ok(String::new()) };
    let segment = view.files(table).resolve(&entries.get(KEY).unwrap().segments[0])?;
    let (path, bytes) = view.files(table).map(&segment)?;
    if crc32fast::hash(&bytes) != segment.checksum {
        return Err(damaged_file(&path, "its checksum does not match"));
    }
    Ok(String::from_utf8(bytes.to_vec()).unwrap())
}

pub fn problems(log: &Log) -> Result<Vec<Error>> {
    log.verify(&mut |view, table| text(view, table).err().into_iter().collect())
}

pub fn vacuum(log: &Log) -> Result<Vacuumed> {
    log.vacuum(Duration::ZERO, false, NOW, &mut |_, _, _| Ok(()))
}

pub fn record(commit: u64) -> PathBuf {
    format!("{ROOT}/log/{commit:020}.commit").into()
}

pub fn names(disk: &MemoryDisk, folder: &str) -> Vec<String> {
    disk.list(&Path::new(ROOT).join(folder)).unwrap()
}

/// Every file but the locks, with its contents.
pub fn files(disk: &MemoryDisk) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = ["", "log", "segments", "stages"].into_iter().flat_map(|folder| {
        names(disk, folder).into_iter().map(move |name| Path::new(ROOT).join(folder).join(name))
    });
    paths.filter_map(|path| disk.read(&path).ok().map(|bytes| (path, bytes))).collect()
}

pub fn read(files: &Files, file: &SegmentFile) -> Result<String> {
    Ok(String::from_utf8(files.map(&files.resolve(file)?)?.1.to_vec()).unwrap())
}

/// Rewrites each segment of `t` for whose text `replace` gives another.
pub fn erase_with(log: &Log, wait: Duration, replace: fn(&str) -> Option<&str>) -> Result<()> {
    let erasure = log.begin_erasure("t", wait)?;
    let (files, mut visited, mut replacements) = (erasure.files(), HashSet::new(), Vec::new());
    erasure.visit(&mut |table| {
        for file in table.segments().filter(|file| visited.insert(file.id)) {
            if let Some(text) = replace(&read(&files, file)?) {
                let new = segment(&files, text)?;
                replacements.push(Replacement { old: file.id, new, label: Vec::new() });
            }
        }
        Ok(())
    })?;
    erasure.finish(&replacements, &visited, Note::default(), drop)
}
