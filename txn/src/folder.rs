//! The store's folder, on a disk or in a bucket: the name of each file, and listings of them.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use zstore_storage::fs::FileSystem;
use zstore_storage::{Error, Result, damaged_file};

use crate::remote::{Home, Remote};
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
pub(crate) const CHECKPOINT_SUFFIX: &str = ".checkpoint";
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

#[derive(Clone)]
pub(crate) struct Folder {
    /// In a bucket it serves only as a clock, a source of chance and temporary space.
    pub fs: Arc<dyn FileSystem>,
    pub root: PathBuf,
    pub remote: Option<Arc<Remote>>,
    pub trusts_cache: bool,
}

impl Folder {
    pub fn new(fs: Arc<dyn FileSystem>, home: Home) -> Self {
        let (root, remote) = match home {
            Home::Folder(root) => (root, None),
            Home::Bucket(remote) => (remote.root().to_owned(), Some(remote)),
        };
        Self { fs, root, remote, trusts_cache: true }
    }

    pub fn is_bucket(&self) -> bool {
        self.remote.is_some()
    }

    /// The same, for one who must know what the bucket holds, whatever this machine has cached.
    pub fn afresh(&self) -> Self {
        Self { trusts_cache: false, ..self.clone() }
    }

    /// The folder for a copy of this store, in which nothing is made more readable than it.
    pub fn for_copy(&self, home: Home) -> Result<Self> {
        let Home::Folder(root) = &home else { return Ok(Self::new(self.fs.clone(), home)) };
        // Nothing tells who may read a bucket, so its copy is as private as its cache.
        let model = self.remote.as_ref().map_or(&*self.root, |remote| remote.cache.folder());
        let fs = self.fs.for_copy(model, root);
        let fs = fs.map_err(|error| Error::io("read the permissions of", model, error))?;
        Ok(Self::new(fs, home))
    }

    /// Makes the folders of a [copy](Self::for_copy) as private as new ones.
    pub fn restrict(&self) -> Result<()> {
        if self.is_bucket() {
            return Ok(());
        }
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
        if self.is_bucket() {
            return Ok(BTreeSet::new());
        }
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

    /// The whole of a segment. From a bucket it is fetched, whatever is cached.
    pub fn map_segment(&self, table: TableTag, file: &SegmentFile) -> Result<(PathBuf, Bytes)> {
        let path = self.segment(table, file.id);
        let bytes = match &self.remote {
            None => required(self.fs.map(&path), &path)?,
            Some(remote) => {
                let own = path.clone();
                remote.object(&path, file.length, Box::new(move || missing(&own))).download()?
            }
        };
        if bytes.len() as u64 != file.length {
            let problem = format!("it has {} bytes instead of {}", bytes.len(), file.length);
            return Err(damaged_file(&path, problem));
        }
        Ok((path, bytes))
    }

    pub fn list_stages(&self) -> Result<Vec<FileId>> {
        Ok(self.list(STAGES)?.iter().filter_map(|name| parse_stage(name)).collect())
    }

    pub fn list_log(&self) -> Result<LogListing> {
        let names = self.list(LOG)?;
        let numbers = |suffix| {
            let mut numbers =
                Vec::from_iter(names.iter().filter_map(|name| parse_commit(name, suffix)));
            numbers.sort_unstable();
            numbers
        };
        Ok(LogListing { records: numbers(RECORD_SUFFIX), checkpoints: numbers(CHECKPOINT_SUFFIX) })
    }

    pub fn list_segments(&self) -> Result<SegmentListing> {
        let names = self.list(SEGMENTS)?;
        let erasing = names.iter().filter_map(|name| parse_hex(name.strip_suffix(ERASING_SUFFIX)?));
        let segments = names.iter().filter_map(|name| parse_segment(name)).collect();
        Ok(SegmentListing { segments, erasing: erasing.map(TableTag).collect() })
    }
}

pub(crate) fn parse_commit(name: &str, suffix: &str) -> Option<u64> {
    name.strip_suffix(suffix).filter(|digits| digits.len() == 20)?.parse().ok()
}

pub(crate) fn parse_segment(name: &str) -> Option<(TableTag, FileId)> {
    let (table, id) = name.strip_suffix(SEGMENT_SUFFIX)?.split_once('-')?;
    Some((TableTag(parse_hex(table)?), FileId::from_number(parse_hex(id)?)))
}

pub(crate) fn parse_stage(name: &str) -> Option<FileId> {
    parse_hex(name.strip_suffix(STAGE_SUFFIX)?).map(FileId::from_number)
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
