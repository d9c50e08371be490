//! What a mirror asks of the table's folder, on a disk or in a bucket.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uuid::Uuid;
use zstore::{Error, Result};

use crate::WriteOptions;

/// A file that marks the folder as a mirror's before its first commit. On a disk it is the lock.
pub(super) const MARKER: &str = "_zstore_mirror";
pub(super) const LOG: &str = "_delta_log";
/// How the name of a file that is not whole yet starts.
pub(super) const UNFINISHED: &str = ".zstore-";

pub(super) trait Folder: Sync {
    /// Its path or URL.
    fn location(&self) -> &Path;

    /// Whether other runs are kept out.
    fn is_locked(&self) -> bool;

    /// The names in the folder `inner`, each with its age.
    fn list(&self, inner: &str) -> Result<BTreeMap<String, Duration>>;

    fn read(&self, name: &str) -> Result<Vec<u8>>;

    /// Opens a data file, which may be one that is not yet [kept](Self::keep).
    fn open(&self, name: &str) -> Result<File>;

    /// Where and how to write a new data file on this machine.
    fn new_file(&self, name: &str) -> (PathBuf, WriteOptions);

    /// Makes that file the folder's.
    fn keep(&self, name: &str) -> Result<()>;

    /// Stores a small file whole. It fails if the name is taken, unless it `may_replace`.
    fn place(&self, name: &str, bytes: &[u8], may_replace: bool) -> Result<()>;

    /// Deletes these files of the folder `inner`, in order.
    fn delete(&self, inner: &str, names: &[String]) -> Result<()>;
}

impl dyn Folder + '_ {
    pub fn unreadable(&self, name: &str, problem: impl Display) -> Error {
        let message = format!("cannot read {name}: {problem}; delete the folder, and mirror again");
        Error::refused(message).at_path(&self.location().join(name))
    }
}

pub(super) fn not_a_mirror(location: &Path) -> Error {
    Error::refused("it is not an empty folder, and no mirror made it; name a new one")
        .at_path(location)
}

/// The id of a new file. It starts with the version of the table that is to add the file, which
/// tells one that a run has left behind from one that a run may still commit.
pub(super) fn file_id(version: u64) -> Uuid {
    Uuid::from_u128(u128::from(version as u32) << 96 | Uuid::new_v4().as_u128() << 32 >> 32)
}

/// That version, from the text of an id.
pub(super) fn version_in(id: &str) -> Option<u64> {
    u64::from_str_radix(id.get(..8)?, 16).ok()
}
