//! The table's folder on a disk, under a lock.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use zstore::{Error, Result};

use super::folder::{Folder, LOG, MARKER, UNFINISHED, not_a_mirror};
use crate::WriteOptions;
use crate::export::sync_folder;
use crate::mirror::busy;
use crate::write::Access;

pub(super) struct OnDisk {
    path: PathBuf,
    /// The store's folder, which no file here is more readable than.
    store: PathBuf,
    access: Access,
    _lock: File,
}

impl OnDisk {
    pub fn lock(path: &Path, store: &Path, wait: Duration) -> Result<Self> {
        let failed = |error| Error::io("create", path, error);
        let path = std::path::absolute(path).map_err(failed)?;
        let (marker, parent) = (path.join(MARKER), path.parent().unwrap_or(&path));
        let is_free =
            fs::read_dir(&path).map_or(!path.exists(), |mut names| names.next().is_none());
        if !is_free && !marker.is_file() {
            return Err(not_a_mirror(&path));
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
}

impl Folder for OnDisk {
    fn location(&self) -> &Path {
        &self.path
    }

    fn is_locked(&self) -> bool {
        true
    }

    fn list(&self, inner: &str) -> Result<BTreeMap<String, Duration>> {
        let path = self.path.join(inner);
        let named = |entry: fs::DirEntry| {
            let written = entry.metadata().and_then(|own| own.modified());
            let age = written.ok().and_then(|time| time.elapsed().ok()).unwrap_or_default();
            (entry.file_name().to_string_lossy().into_owned(), age)
        };
        let names = fs::read_dir(&path).and_then(|all| all.map(|entry| entry.map(named)).collect());
        names.map_err(|error| Error::io("read", &path, error))
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        let path = self.path.join(name);
        fs::read(&path).map_err(|error| Error::io("read", &path, error))
    }

    fn open(&self, name: &str) -> Result<File> {
        let opened = File::open(self.path.join(name));
        opened.map_err(|error| (self as &dyn Folder).unreadable(name, error))
    }

    fn new_file(&self, name: &str) -> (PathBuf, WriteOptions) {
        (self.path.join(name), WriteOptions::new().private_as(&self.store))
    }

    fn keep(&self, _: &str) -> Result<()> {
        Ok(())
    }

    fn place(&self, name: &str, bytes: &[u8], may_replace: bool) -> Result<()> {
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

    fn delete(&self, inner: &str, names: &[String]) -> Result<()> {
        let folder = self.path.join(inner);
        for path in names.iter().map(|name| folder.join(name)) {
            fs::remove_file(&path).map_err(|error| Error::io("delete", &path, error))?;
        }
        match names {
            [] => Ok(()),
            _ => sync_folder(&folder).map_err(|error| Error::io("sync", &folder, error)),
        }
    }
}
