//! The `STORE` file, which marks a folder as a store, says where its log begins and lists its stages
//! and inboxes.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};
use zstore_storage::{Error, Result, damaged_file, format, message, with_remedy};

use crate::FileId;
use crate::folder::{Folder, STORE, required};
use crate::frame::{Frame, Kind, seal};
use crate::inboxes::Inboxes;
use crate::remedies::SALVAGE;
use crate::state::State;

const KIND: &Kind = &Kind { magic: b"ZSTORE\0S", version: 2 };

#[derive(Clone, PartialEq, Eq, Encode, Decode)]
pub(crate) struct Manifest {
    /// Random, and shared only with the store's backups.
    pub identity: FileId,
    pub role: Role,
    /// No new view may read a commit below this one.
    pub floor: u64,
    /// This commit has a checkpoint, and files that only earlier ones need may be gone.
    /// It trails the floor while a view that got in just before the floor rose is open.
    pub base: u64,
    /// The file of each stage.
    pub stages: BTreeMap<String, FileId>,
    /// Since version 2.
    pub inboxes: Inboxes,
}

#[derive(Clone, Copy, PartialEq, Eq, Encode, Decode)]
pub(crate) enum Role {
    Original,
    /// A first backup that has not finished, and cannot be opened.
    UnfinishedBackup,
    /// Records above `newest` are those of a repeat that has not finished, and count for nothing.
    Backup {
        newest: u64,
        /// Of that commit's record, which a repeat may have to copy again.
        checksum: u32,
    },
}

impl Role {
    /// A backup's newest commit, and the checksum of its record.
    pub fn backed_up(self) -> Option<(u64, u32)> {
        match self {
            Self::Original => None,
            Self::UnfinishedBackup => Some((0, 0)),
            Self::Backup { newest, checksum } => Some((newest, checksum)),
        }
    }
}

/// Replaces the usual remedy for damage, since a backup's `STORE` would hide the later commits.
pub(crate) fn damaged_manifest(error: Error) -> Error {
    with_remedy(
        error,
        message!(
            "a backup's STORE cannot replace it: copy the tables to a new store with ",
            SALVAGE.on("NEW")
        ),
    )
}

impl Manifest {
    /// That of a store with no commit.
    pub fn new(identity: FileId, role: Role) -> Self {
        Self { identity, role, floor: 0, base: 0, stages: BTreeMap::new(), inboxes: Inboxes::new() }
    }

    pub fn read(folder: &Folder) -> Result<Self> {
        Self::parse(folder).map_err(damaged_manifest)
    }

    fn parse(folder: &Folder) -> Result<Self> {
        let path = folder.join(STORE);
        let bytes = required(folder.fs.read(&path), &path)?;
        let manifest = Frame::open_with(KIND, &path, bytes.into(), Self::take)?.header;
        if manifest.base > manifest.floor {
            return Err(damaged_file(&path, "its base is above its floor"));
        }
        if matches!(manifest.role, Role::Backup { newest, .. } if newest < manifest.floor) {
            return Err(damaged_file(&path, "its floor is above its newest commit"));
        }
        Ok(manifest)
    }

    fn take(version: u32, bytes: &mut &[u8]) -> Option<Self> {
        let (identity, role, floor, base, stages) = format::take(bytes)?;
        let inboxes = if version == 1 { Inboxes::new() } else { format::take(bytes)? };
        Some(Self { identity, role, floor, base, stages, inboxes })
    }

    /// The caller holds the store's lock, and has read the file under it.
    pub fn write(&self, folder: &Folder) -> Result<()> {
        folder.place(&folder.join(STORE), &seal(KIND, self, &[]))
    }

    /// The oldest commit that can be read, once there is one.
    pub fn oldest(&self) -> u64 {
        self.floor.max(1)
    }

    /// The file of a stage. One that the log has published is gone, though a crash left it listed.
    pub fn stage(&self, name: &str, newest: &State) -> Option<FileId> {
        self.stages.get(name).copied().filter(|&id| newest.published(id).is_none())
    }

    /// Whether any stage has this file.
    pub fn lists(&self, stage: FileId) -> bool {
        self.stages.values().any(|&listed| listed == stage)
    }

    /// This manifest without a stage that the log has published.
    pub fn without_published(&self, newest: &State) -> Self {
        let mut cleared = self.clone();
        cleared.stages.retain(|_, &mut id| newest.published(id).is_none());
        cleared
    }

    /// Repeats `read` until this file has stayed the same throughout. It changes before a record
    /// or a stage is deleted, so a file that `read` then misses is truly lost, and a pin holds.
    pub fn steady<T>(folder: &Folder, mut read: impl FnMut(&Self) -> Result<T>) -> Result<T> {
        let mut before = Self::read(folder)?;
        loop {
            let outcome = read(&before);
            let after = Self::read(folder)?;
            if after == before {
                return outcome;
            }
            before = after;
        }
    }
}
