//! The `BACKUPS` file: the commits that were backed up, so that a repeat can tell that a backup is
//! an earlier state of this store even after vacuum has forgotten its commit.

use std::collections::BTreeSet;
use std::ops::Range;
use std::time::Duration;

use zstore_storage::{ErrorKind, Result};

use crate::folder::{BACKUPS, Folder, optional};
use crate::frame::{Frame, Kind, seal};
use crate::manifest::Manifest;
use crate::record::Record;
use crate::state::State;

const KIND: &Kind = &Kind { magic: b"ZSTORE\0B", version: 1 };

/// Each with the checksum of its record.
type Commits = BTreeSet<(u64, u32)>;

/// A damaged file proves nothing, which only makes a repeat refuse.
fn read(folder: &Folder) -> Result<Commits> {
    let path = folder.join(BACKUPS);
    let bytes = optional(folder.read(&path), "read", &path)?.unwrap_or_default();
    match Frame::<Commits>::open(KIND, &path, bytes) {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(Commits::new()),
        outcome => Ok(outcome?.header),
    }
}

fn write(folder: &Folder, commits: &Commits) -> Result<()> {
    folder.place(&folder.join(BACKUPS), &seal(KIND, commits, &[]))?;
    folder.sync(&folder.root)
}

/// Notes a commit that is about to be backed up, and that a pin keeps from vacuum.
pub(crate) fn remember(folder: &Folder, state: &State, wait: Duration) -> Result<()> {
    let _lock = folder.lock_store(wait)?;
    let mut commits = read(folder)?;
    commits.insert((state.commit, state.checksum));
    write(folder, &commits)
}

/// Drops the notes that are untrue of the commits about to be `forgotten`, as they are once the
/// log has been cut back by hand. The caller holds the store's lock.
pub(crate) fn confirm(folder: &Folder, forgotten: Range<u64>) -> Result<()> {
    let noted = read(folder)?;
    let mut confirmed = noted.clone();
    for &(commit, checksum) in noted.iter().filter(|(commit, _)| forgotten.contains(commit)) {
        match Record::read(folder, commit) {
            Ok(record) if record.checksum == checksum => {}
            Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
            _ => _ = confirmed.remove(&(commit, checksum)),
        }
    }
    if confirmed == noted { Ok(()) } else { write(folder, &confirmed) }
}

/// Whether the store is known to descend from a commit, which is not above its newest.
pub(crate) fn descends_from(
    folder: &Folder,
    manifest: &Manifest,
    commit: u64,
    checksum: u32,
) -> Result<bool> {
    Ok(match commit {
        0 => true,
        _ if commit >= manifest.oldest() => Record::read(folder, commit)?.checksum == checksum,
        _ if commit + 1 == manifest.oldest() => {
            Record::read(folder, commit + 1)?.header.previous == checksum
        }
        _ => read(folder)?.contains(&(commit, checksum)),
    })
}
