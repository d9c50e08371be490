//! Checkpoints: every table as of one commit, so that opening replays only a few records.

use std::sync::Arc;

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::{Error, Result, damaged_file};

use crate::FileId;
use crate::folder::{Folder, optional};
use crate::frame::{Frame, Kind, seal};
use crate::manifest::Manifest;
use crate::state::{LazyTable, State};

const KIND: &Kind = &Kind { magic: b"ZSTORE\0K", version: 1 };

/// A checkpoint is due after this many records, or this many bytes of them.
const DUE_RECORDS: u64 = 32;
const DUE_BYTES: u64 = 256 << 10;

/// Of the checkpoints in each run of this many commits, the last is kept for views of the past.
const KEPT_EVERY: u64 = 1024;

#[derive(Encode, Decode)]
struct Header {
    commit: u64,
    time_micros: i64,
    record_checksum: u32,
    last_published: Option<(FileId, u64)>,
    /// Each table's name, its change number, and whether it exists.
    tables: Vec<(String, u64, bool)>,
}

/// The records that a newly opened store must replay.
#[derive(Clone, Copy, Default)]
pub(crate) struct Backlog {
    records: u64,
    bytes: u64,
}

impl Backlog {
    pub fn add(&mut self, record_bytes: u64) {
        self.records += 1;
        self.bytes += record_bytes;
    }

    /// Whether one more record, of about this size, calls for a checkpoint.
    pub fn is_due_after(mut self, record_bytes: u64) -> bool {
        self.add(record_bytes);
        self.records >= DUE_RECORDS || self.bytes >= DUE_BYTES
    }
}

/// `None` if the commit has no checkpoint.
pub(crate) fn read(folder: &Folder, commit: u64) -> Result<Option<State>> {
    let path = folder.checkpoint(commit);
    let Some(bytes) = optional(folder.map(&path), "read", &path)? else { return Ok(None) };
    decode(folder, commit, bytes).map(Some)
}

/// The same through a bucket's cache, given the checksum of the commit's record.
pub(crate) fn recall(folder: &Folder, commit: u64, checksum: u32) -> Result<Option<State>> {
    let path = folder.checkpoint(commit);
    let cached =
        folder.recall(&path, checksum).and_then(|bytes| decode(folder, commit, bytes).ok());
    let is_sound = |state: &State| {
        state.checksum == checksum && state.tables.values().all(|table| table.encoded().is_ok())
    };
    if let Some(state) = cached.filter(is_sound) {
        return Ok(Some(state));
    }
    let Some(bytes) = optional(folder.map(&path), "read", &path)? else { return Ok(None) };
    folder.keep(&path, checksum, &bytes);
    decode(folder, commit, bytes).map(Some)
}

fn decode(folder: &Folder, commit: u64, bytes: Bytes) -> Result<State> {
    let path = folder.checkpoint(commit);
    let Frame { header, sections, .. } = Frame::<Header>::open(KIND, &path, bytes)?;
    if header.commit != commit || header.tables.len() != sections.len() {
        return Err(mismatch(folder, commit));
    }
    let tables =
        header.tables.into_iter().zip(sections).map(|((name, changed_in, exists), slots)| {
            (name, Arc::new(LazyTable::stored(changed_in, exists, slots)))
        });
    Ok(State {
        commit,
        time_micros: header.time_micros,
        checksum: header.record_checksum,
        last_published: header.last_published,
        tables: tables.collect(),
        backlog: Backlog::default(),
        swept_in: commit,
    })
}

pub(crate) fn mismatch(folder: &Folder, commit: u64) -> Error {
    let problem = format!("it does not agree with {}", folder.record(commit).display());
    damaged_file(&folder.checkpoint(commit), problem)
}

pub(crate) fn encode(state: &State) -> Result<Vec<u8>> {
    let tables = state.tables.iter();
    let header = Header {
        commit: state.commit,
        time_micros: state.time_micros,
        record_checksum: state.checksum,
        last_published: state.last_published,
        tables: tables
            .map(|(name, table)| (name.clone(), table.changed_in, table.exists))
            .collect(),
    };
    let sections: Result<Vec<_>> = state.tables.values().map(|table| table.encoded()).collect();
    Ok(seal(KIND, &header, &sections?))
}

/// The caller holds the store's lock.
pub(crate) fn write(folder: &Folder, state: &State) -> Result<()> {
    let (path, bytes) = (folder.checkpoint(state.commit), encode(state)?);
    folder.place(&path, &bytes).map(|()| folder.keep(&path, state.checksum, &bytes))
}

/// Writes a checkpoint of the newest commit, and drops the one before it if that saves little:
/// otherwise small commits to a large table would fill the disk with copies of it.
pub(crate) fn renew(folder: &Folder, manifest: &Manifest, state: &mut State) -> Result<()> {
    write(folder, state)?;
    let backlog = std::mem::take(&mut state.backlog);
    let previous = state.commit - backlog.records;
    let same_run = previous / KEPT_EVERY == state.commit / KEPT_EVERY;
    // With no lock, a vacuum may be making that one the base.
    if !folder.is_bucket() && same_run && previous > manifest.floor && backlog.bytes < DUE_BYTES {
        folder.remove(&folder.checkpoint(previous))?;
    }
    Ok(())
}
