//! What the engine asks of a disk.
//!
//! Every file operation goes through the trait [`FileSystem`]. `os` implements it for the real
//! disk, and `memory` for one that tests can make fail, or lose power, at any operation.

mod growing;
#[cfg(feature = "simulation")]
mod memory;
mod os;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;

use std::fmt::Debug;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
#[cfg(feature = "simulation")]
pub use memory::{Fault, MemoryDisk, Operation, Site};
pub use os::{OsFileSystem, private_scratch_folder};
pub(crate) use os::{create_private_folder, map as map_file};

/// Everything that the engine asks of the outside world: a disk, a clock and chance.
///
/// A change is visible to every process at once, but only two things survive a power loss for
/// certain: a file's contents as of [`NewFile::sync`], and a folder's names as of
/// [`sync_folder`](Self::sync_folder). Any part of the rest may survive, in any order, except
/// that a rename happens whole or not at all. Locks end with their process.
///
/// Syncs and locks track their callers, so that a test can take out each one in turn.
pub trait FileSystem: Debug + Send + Sync {
    /// Creates a file that must not exist yet.
    fn create(&self, path: &Path) -> io::Result<Box<dyn NewFile>>;

    /// Opens a file that is read and written in place.
    fn open(&self, path: &Path, opening: Opening) -> io::Result<Arc<dyn OpenFile>>;

    /// The whole of a finished file, read on demand. It holds no file descriptor.
    fn map(&self, path: &Path) -> io::Result<Bytes>;

    /// A nameless file on the device of `folder`, which vanishes with the process.
    fn scratch(&self, folder: &Path) -> io::Result<Box<dyn ScratchFile>>;

    /// A copy of a small file.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// Creates a small file or rewrites it in place. A reader may see a mix of old and new bytes,
    /// or no file. A hard link to the file keeps the old bytes.
    fn overwrite(&self, path: &Path, contents: &[u8]) -> io::Result<()>;

    /// The size of a file in bytes.
    fn length(&self, path: &Path) -> io::Result<u64>;

    /// Renames a file within its folder, replacing any file at `to`.
    fn rename(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Renames a file within its folder, and fails if `to` exists.
    fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()>;

    /// Removes a file's name. Its mappings stay whole.
    fn remove(&self, path: &Path) -> io::Result<()>;

    /// Creates a folder that must not exist yet, in one that does.
    fn create_folder(&self, folder: &Path) -> io::Result<()>;

    /// The names in a folder, in any order.
    fn list(&self, folder: &Path) -> io::Result<Vec<String>>;

    /// Makes the names in a folder survive a power loss.
    #[track_caller]
    fn sync_folder(&self, folder: &Path) -> io::Result<()>;

    /// This disk, for writing a `copy` of `store`: what it creates can be read by nobody who
    /// cannot read all of the store.
    fn for_copy(&self, store: &Path, copy: &Path) -> io::Result<Arc<dyn FileSystem>>;

    /// Makes a folder that exists as private as one that this would create.
    fn restrict(&self, folder: &Path) -> io::Result<()>;

    /// Takes the exclusive lock on a file, which it creates if need be.
    /// Returns `None` if another thread or process still holds it after `wait`.
    #[track_caller]
    fn lock(&self, path: &Path, wait: Duration) -> io::Result<Option<Box<dyn Lock>>>;

    /// Takes a shared lock on an existing file. It needs no write permission.
    #[track_caller]
    fn pin(&self, path: &Path) -> io::Result<Box<dyn Lock>>;

    /// Whether any thread or process still holds a [`pin`](Self::pin) on a file after `wait`.
    #[track_caller]
    fn is_pinned(&self, path: &Path, wait: Duration) -> io::Result<bool>;

    /// Microseconds since 1970 in UTC. The clock may step back.
    fn now_micros(&self) -> i64;

    /// A number that no other call, in any process, returns.
    fn random(&self) -> io::Result<u128>;
}

/// What [`FileSystem::open`] is asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// To read a file that exists.
    Read,
    /// To read and write one.
    Write,
    /// To read and write one that must not exist yet.
    New,
}

/// A file that any thread reads and writes at any place. It stays whole if its name is taken away.
pub trait OpenFile: Send + Sync {
    /// Reads some bytes and returns their number, which is 0 only at the end.
    fn read_at(&self, at: u64, buffer: &mut [u8]) -> io::Result<usize>;

    /// Writes all of `bytes`.
    fn write_at(&self, at: u64, bytes: &[u8]) -> io::Result<()>;

    /// Its size in bytes.
    fn length(&self) -> io::Result<u64>;

    /// Makes the contents, but not the name, survive a power loss.
    #[track_caller]
    fn sync(&self) -> io::Result<()>;

    /// Whether it has a second name, as in a copy of the store that is made of hard links.
    fn is_shared(&self) -> bool;
}

/// A lock on a file, held until it is dropped.
pub trait Lock: Send + Sync {
    /// Whether somebody has deleted the file, so that the lock no longer keeps anyone out.
    fn is_deleted(&self) -> bool {
        false
    }
}

/// A file that is being written from start to end.
pub trait NewFile: Write + Send {
    /// Makes the contents, but not the name, survive a power loss.
    #[track_caller]
    fn sync(&mut self) -> io::Result<()>;
}

/// Temporary space that is written once and then read.
pub trait ScratchFile: Write + Send {
    /// Everything that was written, read on demand.
    fn into_map(self: Box<Self>) -> io::Result<Bytes>;
}
