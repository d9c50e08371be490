//! What can still be read when the newest commit cannot.

use std::sync::Arc;

use zstore_storage::{Error, ErrorKind, Result, message};

use crate::Log;
use crate::manifest::Manifest;
use crate::remedies::{AT_COMMIT, SALVAGE};
use crate::state::State;

/// The newest state that can be read, for its replacements.
#[derive(Clone)]
pub(crate) struct Readable {
    pub state: Arc<State>,
    /// What is wrong with the commits after it, any of which may be an erasure.
    pub damage: Option<Arc<str>>,
}

impl Log {
    /// Call it after pinning: an erasure that is not in the state then sees the pin.
    pub(crate) fn newest_readable(&self, manifest: &Manifest) -> Result<Readable> {
        self.readable_from(manifest, self.newest_commit(manifest)?)
    }

    /// The last state up to `commit` that can be read.
    pub(crate) fn readable_from(&self, manifest: &Manifest, mut commit: u64) -> Result<Readable> {
        let (mut damage, mut listed) = (None, None);
        while commit >= manifest.oldest() {
            match self.state(manifest, commit) {
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    damage = Some(error.to_string().into());
                }
                outcome => return Ok(Readable { state: outcome?, damage }),
            }
            // A run of missing records may be of any length, so only its first one is tried.
            let records = match &mut listed {
                Some(records) => records,
                None => listed.insert(self.folder.list_log()?.records),
            };
            let below = records[..records.partition_point(|&own| own < commit)].last();
            commit = below.map_or(manifest.oldest(), |below| below + 1).min(commit - 1);
        }
        Ok(Readable { state: Arc::default(), damage })
    }

    /// Adds the last good commit to an error from reading the newest.
    pub(crate) fn name_last_readable(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Damaged {
            return error;
        }
        match Manifest::read(&self.folder).and_then(|manifest| self.newest_readable(&manifest)) {
            Ok(Readable { state, damage: Some(_) }) if state.commit > 0 => {
                let commit = state.commit;
                error.reworded(|said| {
                    message!(
                        said,
                        ", or copy what can be saved to a new store with ",
                        SALVAGE.on("NEW"),
                        "; ",
                        AT_COMMIT.to(commit),
                        " can still be read"
                    )
                })
            }
            _ => error,
        }
    }
}
