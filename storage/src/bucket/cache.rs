//! Pieces of a bucket's objects, kept on this machine.
//!
//! A piece is the file `STORE.bucket/NAME/START-END`. It gets its name whole and never changes, so
//! processes share a cache without locks. Nothing is synced, and whoever reads a piece checks it.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "no part of a store")]

use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use bytes::Bytes;
use tempfile::{NamedTempFile, TempDir};

use crate::fs::{create_private_folder, map_file, private_scratch_folder};
use crate::{Error, Result};

const STORE_SUFFIX: &str = ".bucket";
/// What the smallest file takes on a disk.
const LEAST_BYTES: u64 = 4096;

/// One store's share of a cache. The pieces of all stores count towards the limit, and those that
/// were used longest ago go first.
#[derive(Debug)]
pub struct Cache {
    root: PathBuf,
    own: PathBuf,
    limit_bytes: u64,
    /// What may be added before the cache is measured again.
    room_bytes: Mutex<u64>,
    _temporary: Option<TempDir>,
}

impl Cache {
    /// The cache in `folder` for the store at `url`. With no folder it lasts until it is dropped.
    pub fn open(folder: Option<&Path>, limit_bytes: u64, url: &str) -> Result<Self> {
        let failed = |place: &Path, error| Error::io("create a cache in", place, error);
        let (root, _temporary) = match folder {
            Some(folder) => (folder.to_owned(), None),
            None => {
                let made = private_scratch_folder();
                let made = made.map_err(|error| failed(&std::env::temp_dir(), error))?;
                (made.path().to_owned(), Some(made))
            }
        };
        let own = root.join(format!("{:08x}{STORE_SUFFIX}", crc32fast::hash(url.as_bytes())));
        create_private_folder(&own).map_err(|error| failed(&root, error))?;
        Ok(Self { root, own, limit_bytes, room_bytes: Mutex::new(0), _temporary })
    }

    /// This store's folder, which only this user can enter.
    pub fn folder(&self) -> &Path {
        &self.own
    }

    /// A small file that was [put](Self::put) whole.
    pub fn whole(&self, name: &str) -> Option<Bytes> {
        self.get(name, self.pieces(name).first()?)
    }

    /// Keeps the bytes of `name` from `start` on. What it returns takes no heap.
    pub fn put(&self, name: &str, start: u64, bytes: &[u8]) -> Result<Bytes> {
        let kept = self.start(name).and_then(|mut file| {
            file.write_all(bytes)?;
            self.finish(name, start, file)
        });
        kept.map_err(|error| Error::io("write to the cache in", &self.root, error))
    }

    /// Deletes every piece of the files that are `chosen` by name.
    pub fn forget(&self, chosen: impl Fn(&str) -> bool) -> Result<()> {
        for folder in
            entries(&self.own).filter(|own| name_of(own).is_some_and(&chosen) && own.is_dir())
        {
            match fs::remove_dir_all(&folder) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    return Err(Error::io("remove", &folder, error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn pieces(&self, name: &str) -> Vec<Range<u64>> {
        let parse = |path: PathBuf| {
            let (start, end) = name_of(&path)?.split_once('-')?;
            Some(start.parse().ok()?..end.parse().ok()?).filter(|piece| piece.start < piece.end)
        };
        entries(&self.own.join(name)).filter_map(parse).collect()
    }

    pub(super) fn get(&self, name: &str, piece: &Range<u64>) -> Option<Bytes> {
        let file = File::open(self.path(name, piece)).ok()?;
        let _ = file.set_modified(SystemTime::now());
        map_file(&file).ok().filter(|bytes| bytes.len() as u64 == piece.end - piece.start)
    }

    pub(super) fn discard(&self, name: &str, piece: &Range<u64>) {
        let _ = fs::remove_file(self.path(name, piece));
    }

    pub(super) fn start(&self, name: &str) -> io::Result<NamedTempFile> {
        let folder = self.own.join(name);
        let attempt = || {
            create_private_folder(&self.own)?;
            fs::create_dir_all(&folder)?;
            NamedTempFile::new_in(&folder)
        };
        // Another process may remove the folder while it is still empty.
        attempt().or_else(|_| attempt()).or_else(|_| attempt())
    }

    pub(super) fn finish(&self, name: &str, start: u64, file: NamedTempFile) -> io::Result<Bytes> {
        let bytes = map_file(file.as_file())?;
        // If another process has evicted it already, the mapping still serves this one.
        let _ = file.persist(self.path(name, &(start..start + bytes.len() as u64)));
        let mut room = self.room_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        *room = match room.checked_sub(LEAST_BYTES.max(bytes.len() as u64)) {
            Some(left) => left,
            None => self.trim(),
        };
        Ok(bytes)
    }

    fn path(&self, name: &str, piece: &Range<u64>) -> PathBuf {
        self.own.join(name).join(format!("{}-{}", piece.start, piece.end))
    }

    /// Brings the cache within its limit. Returns how much to add before the next call, which is
    /// little enough that what other processes add is soon noticed.
    fn trim(&self) -> u64 {
        let is_store = |path: &PathBuf| name_of(path).is_some_and(|n| n.ends_with(STORE_SUFFIX));
        let folders = entries(&self.root).filter(is_store).flat_map(|store| entries(&store));
        let measure = |path: PathBuf| {
            let facts = path.metadata().ok()?;
            Some((facts.modified().ok()?, facts.len().max(LEAST_BYTES), path))
        };
        let mut files = Vec::from_iter(folders.flat_map(|own| entries(&own)).filter_map(measure));
        let (mut total, slack) =
            (files.iter().map(|file| file.1).sum::<u64>(), self.limit_bytes / 8);
        if total > self.limit_bytes {
            // What could never fit goes first, and so costs no other file its place.
            files.sort_unstable_by_key(|&(used, bytes, _)| {
                (bytes <= self.limit_bytes - slack, used)
            });
            for (_, bytes, path) in files {
                if total <= self.limit_bytes - slack {
                    break;
                }
                let _ = fs::remove_file(&path);
                let _ = path.parent().map(fs::remove_dir);
                total -= bytes;
            }
        }
        slack.min(self.limit_bytes - total)
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
