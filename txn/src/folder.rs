//! The store's folder: the name of each file, and file access that reports in zstore's errors.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use zstore_storage::fs::FileSystem;
use zstore_storage::{Error, Result, damaged_file};

use crate::{FileId, SegmentFile};

pub(crate) const STORE: &str = "STORE";
pub(crate) const HEAD: &str = "HEAD";
pub(crate) const BACKUPS: &str = "BACKUPS";
pub(crate) const LOG: &str = "log";
pub(crate) const SEGMENTS: &str = "segments";
pub(crate) const STAGES: &str = "stages";
pub(crate) const INBOXES: &str = "inbox";
pub(crate) const LOCKS: &str = "locks";
/// One name per folder is enough, because only the holder of the store's lock writes to it.
pub(crate) const PENDING: &str = "pending.tmp";

pub(crate) const RECORD_SUFFIX: &str = ".commit";
pub(crate) const SEGMENT_SUFFIX: &str = ".segment";
const CHECKPOINT_SUFFIX: &str = ".checkpoint";
const STAGE_SUFFIX: &str = ".stage";
const INBOX_SUFFIX: &str = ".inbox";
const ERASING_SUFFIX: &str = ".erasing";

/// Stands for a table in file names, which its own name must never reach.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableTag(pub u128);

impl TableTag {
    /// The 128-bit FNV-1a hash of the name.
    pub fn of(table: &str) -> Self {
        const OFFSET: u128 = 0x6c62272e_07bb0142_62b82175_6295c58d;
        const PRIME: u128 = (1 << 88) + 0x13b;
        Self(table.bytes().fold(OFFSET, |hash, byte| (hash ^ u128::from(byte)).wrapping_mul(PRIME)))
    }
}

/// The numbers in the log's folder, each list rising.
pub(crate) struct LogListing {
    pub records: Vec<u64>,
    pub checkpoints: Vec<u64>,
}

/// What the segments' folder holds.
pub(crate) struct SegmentListing {
    pub segments: Vec<(TableTag, FileId)>,
    /// The tables whose erased files are still to be purged.
    pub erasing: Vec<TableTag>,
}

pub(crate) struct Folder {
    pub fs: Arc<dyn FileSystem>,
    pub root: PathBuf,
}

impl Folder {
    /// The folder for a copy of this store, in which nothing is made more readable than it.
    pub fn for_copy(&self, root: &Path) -> Result<Self> {
        let fs = self.fs.for_copy(&self.root, root);
        let fs = fs.map_err(|error| Error::io("read the permissions of", &self.root, error))?;
        Ok(Self { fs, root: root.to_owned() })
    }

    /// Makes the folders of a [copy](Self::for_copy) as private as new ones.
    pub fn restrict(&self) -> Result<()> {
        // It may be another user's, such as the root of a disk. All that is made in it is private.
        let _ = self.fs.restrict(&self.root);
        for path in [LOG, SEGMENTS, STAGES, INBOXES, LOCKS].map(|name| self.join(name)) {
            optional(self.fs.restrict(&path), "set the permissions of", &path)?;
        }
        Ok(())
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn record(&self, commit: u64) -> PathBuf {
        self.join(LOG).join(format!("{commit:020}{RECORD_SUFFIX}"))
    }

    pub fn checkpoint(&self, commit: u64) -> PathBuf {
        self.join(LOG).join(format!("{commit:020}{CHECKPOINT_SUFFIX}"))
    }

    pub fn segment(&self, table: TableTag, id: FileId) -> PathBuf {
        self.join(SEGMENTS).join(format!("{:032x}-{id}{SEGMENT_SUFFIX}", table.0))
    }

    /// The marker of a purge that is due.
    pub fn erasing(&self, table: TableTag) -> PathBuf {
        self.join(SEGMENTS).join(format!("{:032x}{ERASING_SUFFIX}", table.0))
    }

    pub fn stage(&self, id: FileId) -> PathBuf {
        self.join(STAGES).join(format!("{id}{STAGE_SUFFIX}"))
    }

    pub fn inbox(&self, table: TableTag, id: FileId) -> PathBuf {
        self.join(INBOXES).join(format!("{:032x}-{id}{INBOX_SUFFIX}", table.0))
    }

    /// Each inbox has its own, because it is written under the inbox's lock.
    pub fn pending_inbox(&self, table: TableTag) -> PathBuf {
        self.join(INBOXES).join(format!("{:032x}-{PENDING}", table.0))
    }

    /// The folder in which format version 1 kept an inbox.
    pub fn old_inbox(&self, table: TableTag) -> PathBuf {
        self.join(INBOXES).join(format!("{:032x}", table.0))
    }

    /// Everything in the inboxes' folder.
    pub fn list_inboxes(&self) -> Result<BTreeSet<PathBuf>> {
        let folder = self.join(INBOXES);
        let names = optional(self.fs.list(&folder), "read", &folder)?.unwrap_or_default();
        Ok(names.iter().map(|name| folder.join(name)).collect())
    }

    /// The files that have been written for a table's inbox, finished or not.
    pub fn inbox_files(&self, table: TableTag) -> Result<Vec<PathBuf>> {
        let paths = self.list_inboxes()?.into_iter();
        Ok(paths.filter(|path| parse_inbox(path).is_some_and(|(own, _)| own == table)).collect())
    }

    pub fn new_id(&self) -> Result<FileId> {
        let random = self.fs.random().map(FileId::from_number);
        random.map_err(|error| Error::io("name a file in", &self.root, error))
    }

    pub fn map_segment(&self, table: TableTag, file: &SegmentFile) -> Result<(PathBuf, Bytes)> {
        let path = self.segment(table, file.id);
        let bytes = required(self.fs.map(&path), &path)?;
        if bytes.len() as u64 != file.length {
            let problem = format!("it has {} bytes instead of {}", bytes.len(), file.length);
            return Err(damaged_file(&path, problem));
        }
        Ok((path, bytes))
    }

    pub fn list_stages(&self) -> Result<Vec<FileId>> {
        let parse = |name: &String| parse_hex(name.strip_suffix(STAGE_SUFFIX)?);
        Ok(self.list(STAGES)?.iter().filter_map(parse).map(FileId::from_number).collect())
    }

    pub fn list_log(&self) -> Result<LogListing> {
        let names = self.list(LOG)?;
        let numbers = |suffix| {
            let digits = names.iter().filter_map(|name| name.strip_suffix(suffix));
            let mut numbers: Vec<u64> = digits
                .filter(|text| text.len() == 20)
                .filter_map(|text| text.parse().ok())
                .collect();
            numbers.sort_unstable();
            numbers
        };
        Ok(LogListing { records: numbers(RECORD_SUFFIX), checkpoints: numbers(CHECKPOINT_SUFFIX) })
    }

    pub fn list_segments(&self) -> Result<SegmentListing> {
        let parse = |name: &String| {
            let (table, id) = name.strip_suffix(SEGMENT_SUFFIX)?.split_once('-')?;
            Some((TableTag(parse_hex(table)?), FileId::from_number(parse_hex(id)?)))
        };
        let names = self.list(SEGMENTS)?;
        let erasing = names.iter().filter_map(|name| parse_hex(name.strip_suffix(ERASING_SUFFIX)?));
        let segments = names.iter().filter_map(parse).collect();
        Ok(SegmentListing { segments, erasing: erasing.map(TableTag).collect() })
    }

    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let path = self.join(name);
        required(self.fs.list(&path), &path)
    }

    /// `None` if there is no such file.
    pub fn length(&self, path: &Path) -> Result<Option<u64>> {
        optional(self.fs.length(path), "read", path)
    }

    /// Removes a file if it is there.
    pub fn remove(&self, path: &Path) -> Result<()> {
        optional(self.fs.remove(path), "remove", path).map(drop)
    }

    #[track_caller]
    pub fn sync(&self, folder: &Path) -> Result<()> {
        self.fs.sync_folder(folder).map_err(|error| Error::io("sync", folder, error))
    }

    /// Writes and syncs a file that is ready to be renamed to `destination`.
    pub fn write_pending(&self, destination: &Path, contents: &[u8]) -> Result<PathBuf> {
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

    /// Creates or replaces a file whole. The caller holds the store's lock, and syncs the folder
    /// if it must.
    pub fn place(&self, path: &Path, contents: &[u8]) -> Result<()> {
        let pending = self.write_pending(path, contents)?;
        self.fs.rename(&pending, path).map_err(|error| Error::io("write", path, error))
    }
}

/// The table of an inbox's file, and its id if it is finished. `None` for any other file.
pub(crate) fn parse_inbox(path: &Path) -> Option<(TableTag, Option<FileId>)> {
    let (table, rest) = path.file_name()?.to_str()?.split_once('-')?;
    let id = match rest {
        PENDING => None,
        _ => Some(FileId::from_number(parse_hex(rest.strip_suffix(INBOX_SUFFIX)?)?)),
    };
    Some((TableTag(parse_hex(table)?), id))
}

pub(crate) fn parse_hex(text: &str) -> Option<u128> {
    u128::from_str_radix(text, 16).ok().filter(|_| text.len() == 32)
}

/// The outcome of access to a file that need not exist.
pub(crate) fn optional<T>(outcome: io::Result<T>, action: &str, path: &Path) -> Result<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::io(action, path, error)),
    }
}

/// The outcome of reading a file whose absence is damage.
pub(crate) fn required<T>(outcome: io::Result<T>, path: &Path) -> Result<T> {
    optional(outcome, "read", path)?.ok_or_else(|| missing(path))
}

pub(crate) fn missing(path: &Path) -> Error {
    damaged_file(path, "it is missing")
}
