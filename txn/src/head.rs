//! Finding the newest commit, with the `HEAD` file as a hint.

use zstore_storage::bucket::name_of;
use zstore_storage::{Result, damaged_file};

use crate::folder::{Folder, HEAD, LOG, RECORD_SUFFIX, STORE, parse_commit};
use crate::frame::{Frame, Kind, seal};
use crate::manifest::{Manifest, Role, damaged_manifest};

const KIND: &Kind = &Kind { magic: b"ZSTORE\0H", version: 1 };

/// A commit that is known to be durable. The file is never synced, so losing it is no damage.
pub(crate) fn read(folder: &Folder) -> Option<u64> {
    let path = folder.join(HEAD);
    let bytes = folder.read(&path).ok()?;
    let frame = Frame::<[u8; 8]>::open(KIND, &path, bytes).ok()?;
    Some(u64::from_le_bytes(frame.header))
}

/// Notes a durable commit. A failure only makes the next reader look further.
pub(crate) fn write(folder: &Folder, commit: u64) {
    let _ = folder.overwrite(&folder.join(HEAD), &seal(KIND, &commit.to_le_bytes(), &[]));
}

/// The highest commit that there is any sign of, or 0. Its record may prove to be missing.
pub(crate) fn newest(folder: &Folder, manifest: &Manifest) -> Result<u64> {
    newest_after(folder, manifest, 0)
}

/// The same, for one who has `seen` a commit.
pub(crate) fn newest_after(folder: &Folder, manifest: &Manifest, seen: u64) -> Result<u64> {
    if let Some((newest, _)) = manifest.role.backed_up() {
        // Only a store that has been written to has this file.
        if folder.length(&folder.join(HEAD))?.is_none() {
            return Ok(newest);
        }
        // Otherwise a writer has claimed the backup since `manifest` was read.
        if Manifest::read(folder)?.role != Role::Original {
            let problem =
                format!("it is that of a backup of commit {newest}, and this folder is none");
            return Err(damaged_manifest(damaged_file(&folder.join(STORE), problem)));
        }
    }
    if let Some(remote) = &folder.remote {
        let hint = if seen > 0 { seen } else { read(folder).unwrap_or(0) }.max(manifest.floor);
        let later = remote.list(LOG, Some(&folder.record(hint)))?;
        let later = later.iter().filter_map(|file| parse_commit(name_of(&file.key), RECORD_SUFFIX));
        return Ok(later.fold(hint, u64::max));
    }
    let hint = match read(folder) {
        Some(commit) => commit,
        None => folder.list_log()?.records.last().copied().unwrap_or(0),
    };
    let mut newest = hint.max(manifest.floor);
    let mut next = newest;
    // Looking past one missing record keeps its loss from passing for the end of the log.
    while next - newest < 2 && next < u64::MAX {
        next += 1;
        if folder.length(&folder.record(next))?.is_some() {
            newest = next;
        }
    }
    Ok(newest)
}

/// Makes a visible commit durable, in case its writer died before syncing the folder.
#[track_caller]
pub(crate) fn settle(folder: &Folder, commit: u64) -> Result<()> {
    let is_durable = folder.is_bucket() || read(folder).unwrap_or(0) >= commit;
    if is_durable { Ok(()) } else { folder.sync(&folder.join(LOG)) }
}
