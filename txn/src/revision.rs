//! Changing `STORE` in a bucket, where a put on condition takes the place of the store's lock.

use std::path::Path;

use bincode::{Decode, Encode};
use zstore_storage::bucket::{Condition, ObjectTag};
use zstore_storage::{Error, Result};

use crate::FileId;
use crate::folder::Folder;
use crate::manifest::Manifest;
use crate::overtaken::outrun;
use crate::remote::Remote;

/// A writer that reads back later than this many writes cannot tell whether its own took effect.
const KEPT_WRITES: usize = 64;

/// What `STORE` has only in a bucket.
#[derive(Clone, Default, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Revision {
    /// A random id for each of the last writes, oldest first. So no two states have the same tag.
    pub writes: Vec<FileId>,
    /// The commit that may publish a stage. No stage changes until there is one of that number.
    pub promised: u64,
    /// A repeat of this backup has begun and not finished, so it must not be written to.
    pub is_copying: bool,
}

/// Writes `STORE` if it is still what `manifest` was read from, and is otherwise [`outrun`].
pub(crate) fn swap(
    folder: &Folder,
    remote: &Remote,
    path: &Path,
    mut manifest: Manifest,
) -> Result<Manifest> {
    let writes = &mut manifest.revision.writes;
    let (previous, own) = (writes.last().copied(), folder.new_id()?);
    writes.push(own);
    writes.drain(..writes.len().saturating_sub(KEPT_WRITES));
    let condition = manifest.tag.clone().map_or(Condition::Absent, Condition::Unchanged);
    let failure = match remote.put(path, &manifest.encode(folder), &condition) {
        Ok(Some(tag)) => return Ok(Manifest { tag: Some(tag), ..manifest }),
        Ok(None) => None,
        Err(error) => Some(Error::io("write", path, error)),
    };
    let now = match (Manifest::in_bucket(folder), failure) {
        (Ok(Some(now)), Some(failure)) if now.tag == manifest.tag => return Err(failure),
        (Ok(Some(now)), _) => now,
        (Ok(None), None) => return Err(outrun()),
        (_, Some(error)) | (Err(error), None) => return Err(error),
    };
    let writes = &now.revision.writes;
    if writes.last() == Some(&own) {
        Ok(now)
    } else if writes.contains(&own) {
        // With its old tag, a further write is refused, as it must be.
        Ok(Manifest { tag: manifest.tag.clone().or(Some(ObjectTag("\"0\"".into()))), ..manifest })
    } else if writes.len() < KEPT_WRITES || previous.is_some_and(|id| writes.contains(&id)) {
        Err(outrun())
    } else {
        let cause = std::io::Error::other("too many writes have followed to tell");
        Err(Error::io("confirm the write of", path, cause))
    }
}
