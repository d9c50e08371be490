//! The table's folder, under a lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use zstore::{Error, Result};

use crate::export::sync_folder;
use crate::mirror::busy;
use crate::write::Access;

/// An empty file that marks the folder as a mirror's before its first commit, and is its lock.
const MARKER: &str = "_zstore_mirror";
pub(super) const LOG: &str = "_delta_log";
/// How the name of a file that is not whole yet starts.
pub(super) const UNFINISHED: &str = ".zstore-";

pub(super) struct Folder {
    pub path: PathBuf,
    /// The store's folder, which no file here is more readable than.
    pub store: PathBuf,
    access: Access,
    _lock: File,
}

impl Folder {
    pub fn lock(path: &Path, store: &Path, wait: Duration) -> Result<Self> {
        let failed = |error| Error::io("create", path, error);
        let path = std::path::absolute(path).map_err(failed)?;
        let (marker, parent) = (path.join(MARKER), path.parent().unwrap_or(&path));
        let is_free =
            fs::read_dir(&path).map_or(!path.exists(), |mut names| names.next().is_none());
        if !is_free && !marker.is_file() {
            let problem = "it is not an empty folder, and no mirror made it; name a new one";
            return Err(Error::refused(problem).at_path(&path));
        }
        fs::create_dir_all(parent).map_err(failed)?;
        let access = Access::of_store(store, if path.exists() { &path } else { parent });
        let access = access.map_err(failed)?;
        let unless_there = |created: io::Result<()>| match created {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(failed(error)),
            _ => Ok(()),
        };
        unless_there(access.create_folder(&path))?;
        unless_there(access.create_file(&marker).map(drop))?;
        let (lock, start) =
            (File::options().write(true).open(&marker).map_err(failed)?, Instant::now());
        loop {
            match lock.try_lock() {
                Ok(()) => break,
                Err(TryLockError::Error(error)) => return Err(Error::io("lock", &marker, error)),
                Err(TryLockError::WouldBlock) if start.elapsed() >= wait => return Err(busy()),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(20)),
            }
        }
        unless_there(access.create_folder(&path.join(LOG)))?;
        sync_folder(parent).map_err(failed)?;
        Ok(Self { path, store: store.into(), access, _lock: lock })
    }

    /// The names in the folder `inner`, in order.
    pub fn list(&self, inner: &str) -> Result<Vec<String>> {
        let path = self.path.join(inner);
        let name =
            |entry: io::Result<fs::DirEntry>| Ok(entry?.file_name().to_string_lossy().into_owned());
        let names: io::Result<Vec<String>> =
            fs::read_dir(&path).and_then(|all| all.map(name).collect());
        let mut names = names.map_err(|error| Error::io("read", &path, error))?;
        names.sort_unstable();
        Ok(names)
    }

    pub fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        fs::read(&path).map_err(|error| Error::io("read", &path, error))
    }

    /// Gives a whole, synced file its name. It fails if that is taken, unless it `may_replace`.
    pub fn place(&self, name: &str, bytes: &[u8], may_replace: bool) -> Result<()> {
        let path = self.path.join(name);
        let place = || {
            let mut builder = tempfile::Builder::new();
            let create = |name: &Path| self.access.create_file(name);
            let mut file = builder.prefix(UNFINISHED).make_in(&self.path, create)?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            // The files that this one names must not be lost while it survives.
            sync_folder(&self.path)?;
            let named =
                if may_replace { file.persist(&path) } else { file.persist_noclobber(&path) };
            named?;
            sync_folder(path.parent().unwrap_or(&path))
        };
        place().map_err(|error| Error::io("create", &path, error))
    }

    /// Deletes these files of the folder `inner`, in order.
    pub fn delete(&self, inner: &str, names: &[String]) -> Result<()> {
        let folder = self.path.join(inner);
        for path in names.iter().map(|name| folder.join(name)) {
            fs::remove_file(&path).map_err(|error| Error::io("delete", &path, error))?;
        }
        match names {
            [] => Ok(()),
            _ => sync_folder(&folder).map_err(|error| Error::io("sync", &folder, error)),
        }
    }

    pub fn unreadable(&self, name: &str, problem: impl std::fmt::Display) -> Error {
        let message = format!("cannot read {name}: {problem}; delete the folder, and mirror again");
        Error::refused(message).at_path(&self.path.join(name))
    }
}
