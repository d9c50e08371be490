//! The `STORE` file, which marks a folder as a store, says where its log begins and lists its stages
//! and inboxes.

use std::collections::BTreeMap;
use std::time::Duration;

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::bucket::ObjectTag;
use zstore_storage::{Error, Result, damaged_file, format, message, with_remedy};

use crate::FileId;
use crate::folder::{Folder, STORE, missing, optional, required};
use crate::frame::{Frame, Kind, seal};
use crate::inboxes::Inboxes;
use crate::remedies::SALVAGE;
use crate::revision::{Revision, swap};
use crate::state::State;

const KIND: &Kind = &Kind { magic: b"ZSTORE\0S", version: 2 };

#[derive(Clone, PartialEq, Eq)]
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
    pub revision: Revision,
    /// Of the object that this was read from. It is not stored.
    pub tag: Option<ObjectTag>,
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
        let (stages, inboxes, revision) = Default::default();
        Self { identity, role, floor: 0, base: 0, stages, inboxes, revision, tag: None }
    }

    pub fn read(folder: &Folder) -> Result<Self> {
        let path = folder.join(STORE);
        let manifest = match folder.remote {
            None => {
                required(folder.read(&path), &path).and_then(|bytes| Self::parse(folder, bytes))
            }
            Some(_) => Self::in_bucket(folder)?.ok_or_else(|| missing(&path)),
        };
        manifest.map_err(damaged_manifest)
    }

    /// `None` unless `folder` is in a bucket and has the file.
    pub fn in_bucket(folder: &Folder) -> Result<Option<Self>> {
        let (Some(remote), path) = (&folder.remote, folder.join(STORE)) else { return Ok(None) };
        let Some((bytes, tag)) = optional(remote.get_store(), "read", &path)? else {
            return Ok(None);
        };
        Ok(Some(Self { tag: Some(tag), ..Self::parse(folder, bytes).map_err(damaged_manifest)? }))
    }

    fn parse(folder: &Folder, bytes: Bytes) -> Result<Self> {
        let path = folder.join(STORE);
        let Frame { header: mut manifest, sections, .. } =
            Frame::open_with(KIND, &path, bytes, Self::take)?;
        if let Some(section) = sections.first() {
            manifest.revision = section.values()?.pop().unwrap_or_default();
        }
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
        Some(Self { floor, base, stages, inboxes, ..Self::new(identity, role) })
    }

    pub fn encode(&self, folder: &Folder) -> Vec<u8> {
        let Self { identity, role, floor, base, stages, inboxes, revision, .. } = self;
        let section = folder.is_bucket().then(|| format::encode(revision).into());
        seal(KIND, &(identity, role, floor, base, stages, inboxes), section.as_slice())
    }

    /// Replaces the file that this was read from. On a disk the caller holds the store's lock, and
    /// has read the file under it. In a bucket it is [outrun](crate::overtaken::outrun) if the file
    /// has changed since.
    pub fn write(self, folder: &Folder) -> Result<Self> {
        let path = folder.join(STORE);
        match &folder.remote {
            None => folder.place(&path, &self.encode(folder)).map(|()| self),
            Some(remote) => swap(folder, remote, &path, self),
        }
    }

    /// Writes the file as it is, so that whoever has read it before must read it again to write it.
    pub fn renew(folder: &Folder, wait: Duration) -> Result<Self> {
        folder.contend(wait, || Self::read(folder)?.write(folder))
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
            let gets = || folder.remote.as_ref().map(|remote| remote.gets());
            let (earlier_gets, outcome) = (gets(), read(&before));
            // A bucket has no pin to confirm, so there only a file that was read can be in doubt.
            if outcome.is_ok() && earlier_gets.is_some() && earlier_gets == gets() {
                return outcome;
            }
            let after = Self::read(folder)?;
            if after == before {
                return outcome;
            }
            before = after;
        }
    }
}
