//! What the commit protocol asks of a disk or a bucket.
//!
//! It needs files that never change, one way to [add](Folder::add) a record unless its name is
//! taken, and one to [swap](crate::manifest::Manifest::write) `STORE`. A disk also has locks, which
//! keep writers apart beforehand, and pins. A bucket has neither, so there a writer finds out
//! afterwards that it was [overtaken](crate::overtaken), and files are [spared by age](crate::reclaim).

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use zstore_storage::bucket::{Condition, create_object, name_of};
use zstore_storage::fs::NewFile;
use zstore_storage::{Error, Result};

use crate::folder::{Folder, PENDING, optional, required};
use crate::remote::Remote;

/// How often a put is made while the server refuses it and shows no object of its name. S3 does so
/// while a rival's put is under way.
const UNSETTLED_PUTS: usize = 8;

/// The outcome of [`Folder::add`].
pub(crate) enum Added {
    Yes,
    /// Another writer's file has the name.
    Taken,
    /// It may be there, now or later.
    Unknown(io::Error),
}

impl Folder {
    /// A copy of a small file.
    pub fn read(&self, path: &Path) -> io::Result<Bytes> {
        match &self.remote {
            None => self.fs.read(path).map(Bytes::from),
            Some(remote) => remote.get(path),
        }
    }

    /// A finished file of the log, of which little may be needed.
    pub fn map(&self, path: &Path) -> io::Result<Bytes> {
        if self.is_bucket() { self.read(path) } else { self.fs.map(path) }
    }

    /// `None` if there is no such file. A bucket reads it, so it must be small.
    pub fn length(&self, path: &Path) -> Result<Option<u64>> {
        let length = match self.remote {
            None => self.fs.length(path),
            Some(_) => self.read(path).map(|bytes| bytes.len() as u64),
        };
        optional(length, "read", path)
    }

    /// The names in one of the store's folders.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let Some(remote) = &self.remote else {
            let path = self.join(name);
            return required(self.fs.list(&path), &path);
        };
        Ok(remote.list(name, None)?.iter().map(|object| name_of(&object.key).into()).collect())
    }

    /// Starts a file whose name no other has had. It lasts once it and its folder are synced.
    pub fn create(&self, path: &Path) -> Result<Box<dyn NewFile>> {
        let file = match &self.remote {
            None => self.fs.create(path),
            Some(remote) => create_object(&*remote.bucket, remote.cache.clone(), &remote.key(path)),
        };
        file.map_err(|error| Error::io("create", path, error))
    }

    /// Creates a file whole, unless its name is taken. The caller holds the store's lock, and syncs
    /// the folder. In a bucket, no other writer may have the same `contents`.
    pub fn add(&self, path: &Path, contents: &[u8]) -> Result<Added> {
        let Some(remote) = &self.remote else {
            let pending = self.write_pending(path, contents)?;
            return Ok(self
                .fs
                .rename_new(&pending, path)
                .map_or_else(Added::Unknown, |()| Added::Yes));
        };
        Ok(add_object(remote, path, contents))
    }

    /// Creates or replaces a file whole. The caller holds the store's lock, and syncs the folder
    /// if it must.
    pub fn place(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let placed = match &self.remote {
            None => self.fs.rename(&self.write_pending(path, contents)?, path),
            Some(remote) => remote.bucket.upload(&remote.key(path)).and_then(|mut upload| {
                upload.write_all(contents)?;
                upload.finish()
            }),
        };
        placed.map_err(|error| Error::io("write", path, error))
    }

    /// Writes a small file that may be lost or torn.
    pub fn overwrite(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        match &self.remote {
            None => self.fs.overwrite(path, contents),
            Some(remote) => remote.put(path, contents, &Condition::Always).map(drop),
        }
    }

    /// Removes a file if it is there.
    pub fn remove(&self, path: &Path) -> Result<()> {
        match &self.remote {
            None => optional(self.fs.remove(path), "remove", path).map(drop),
            Some(remote) => remote.delete(&[remote.key(path)]),
        }
    }

    /// Makes the names in a folder durable, as those in a bucket are from the start.
    #[track_caller]
    pub fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        if self.is_bucket() { Ok(()) } else { self.fs.sync_folder(folder) }
    }

    #[track_caller]
    pub fn sync(&self, folder: &Path) -> Result<()> {
        self.sync_folder(folder).map_err(|error| Error::io("sync", folder, error))
    }

    /// This machine's unchecked copy of a file in a bucket that goes with the record of `checksum`.
    pub fn recall(&self, path: &Path, checksum: u32) -> Option<Bytes> {
        let remote = self.remote.as_ref().filter(|_| self.trusts_cache)?;
        remote.cache.whole(&cached_name(remote, path, checksum))
    }

    /// Keeps a copy to [recall](Self::recall). A failure only means another request.
    pub fn keep(&self, path: &Path, checksum: u32, contents: &[u8]) {
        if let Some(remote) = &self.remote {
            let _ = remote.cache.put(&cached_name(remote, path, checksum), 0, contents);
        }
    }

    /// Writes and syncs a file that is ready to be renamed to `destination`.
    fn write_pending(&self, destination: &Path, contents: &[u8]) -> Result<PathBuf> {
        let path = destination.with_file_name(PENDING);
        // Never truncate: after a crash this may be a second name of a finished file.
        self.remove(&path)?;
        let written = self.fs.create(&path).and_then(|mut file| {
            file.write_all(contents)?;
            file.sync()
        });
        if let Err(error) = written {
            let _ = self.fs.remove(&path);
            return Err(Error::io("write", &path, error));
        }
        Ok(path)
    }
}

/// Neither a refusal nor a failure says whose object is there, so it is read back.
fn add_object(remote: &Remote, path: &Path, contents: &[u8]) -> Added {
    for _ in 0..UNSETTLED_PUTS {
        let put = remote.put(path, contents, &Condition::Absent);
        if let Ok(Some(_)) = put {
            return Added::Yes;
        }
        match (put, remote.get(path)) {
            (_, Ok(there)) if there == contents => return Added::Yes,
            (_, Ok(_)) => return Added::Taken,
            (Ok(_), Err(error)) if error.kind() == io::ErrorKind::NotFound => {}
            (Err(error), _) | (_, Err(error)) => return Added::Unknown(error),
        }
    }
    Added::Unknown(io::Error::other("the server neither takes it nor has it"))
}

/// A number may come again, as when a store is deleted and made anew, but hardly with its checksum.
fn cached_name(remote: &Remote, path: &Path, checksum: u32) -> String {
    format!("{}-{checksum:08x}", name_of(&remote.key(path)))
}
