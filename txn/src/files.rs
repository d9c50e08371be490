//! A table's segment files.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::bucket::Object;
use zstore_storage::fs::{Lock, NewFile, ScratchFile};
use zstore_storage::{Error, ErrorKind, Result, Segment};

use crate::Replacement;
use crate::folder::{Folder, SEGMENTS, TableTag};
use crate::state::LazyTable;

/// The random name of the file of a segment, a stage or an inbox, or a store's identity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Encode, Decode)]
pub struct FileId(pub(crate) [u8; 16]);

impl FileId {
    pub(crate) fn from_number(number: u128) -> Self {
        Self(number.to_be_bytes())
    }
}

impl fmt::Display for FileId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

/// A finished segment, as a commit refers to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Encode, Decode)]
pub struct SegmentFile {
    /// Names the file.
    pub id: FileId,
    /// The size of the file in bytes.
    pub length: u64,
    /// The checksum of the segment's footer.
    pub checksum: u32,
}

/// Checks a whole segment, given its path, its bytes and its footer's checksum.
pub type CheckSegment<'a> = &'a mut dyn FnMut(PathBuf, Bytes, u32) -> Result<()>;

/// For each table that a writer has locked, the files that it must delete when it ends.
#[derive(Default)]
pub(crate) struct Created(Mutex<BTreeMap<TableTag, BTreeSet<FileId>>>);

impl Created {
    pub fn tables(&self) -> MutexGuard<'_, BTreeMap<TableTag, BTreeSet<FileId>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Clone)]
pub(crate) enum Owner {
    View {
        _pins: Vec<Arc<dyn Lock>>,
    },
    /// A view that may add files, which nobody deletes but vacuum.
    Preparer {
        _pins: Vec<Arc<dyn Lock>>,
    },
    Writer(Arc<Created>),
}

/// One table's segment files. Those from a [`View`](crate::View) keep its commit pinned.
#[derive(Clone)]
pub struct Files {
    pub(crate) folder: Arc<Folder>,
    pub(crate) table: TableTag,
    pub(crate) owner: Owner,
    /// The table in the newest commit, which knows what erase has replaced.
    pub(crate) newest: Option<Arc<LazyTable>>,
    /// What keeps commits after that one from being read.
    pub(crate) damage: Option<Arc<str>>,
    /// The commit that is read, and the one that was the newest at the time.
    pub(crate) commit: u64,
    pub(crate) since: u64,
}

impl Files {
    /// Where a segment is, for messages.
    pub fn path(&self, id: FileId) -> PathBuf {
        self.folder.segment(self.table, id)
    }

    /// The file that holds a segment's rows: itself, or what erase has put in its place.
    pub fn resolve(&self, file: &SegmentFile) -> Result<SegmentFile> {
        self.newest.as_ref().map_or(Ok(*file), |newest| newest.decoded()?.resolve(*file))
    }

    /// What erase has put in a segment's place, if anything.
    pub fn replacement(&self, id: FileId) -> Result<Option<Replacement>> {
        self.newest.as_ref().map_or(Ok(None), |newest| newest.decoded()?.replacement(id))
    }

    /// The path and contents of a [resolved](Self::resolve) segment. A missing file or a wrong
    /// length is damage.
    pub fn map(&self, file: &SegmentFile) -> Result<(PathBuf, Bytes)> {
        let path = self.path(file.id);
        if let Some(object) = self.object(file) {
            return Ok((path, object.download()?));
        }
        if let Some(damage) = &self.damage
            && self.folder.length(&path)?.is_none()
        {
            return Err(perhaps_erased(damage, &path));
        }
        self.folder.map_segment(self.table, file)
    }

    /// Opens a [resolved](Self::resolve) segment. From a bucket, only what is read is fetched.
    pub fn open(&self, file: &SegmentFile) -> Result<Segment> {
        let Some(object) = self.object(file) else {
            let (path, bytes) = self.map(file)?;
            return Segment::open(path, bytes, file.checksum);
        };
        let object = if self.folder.trusts_cache { object.with_cached() } else { object };
        Segment::open_object(object, file.checksum)
    }

    fn object(&self, file: &SegmentFile) -> Option<Object> {
        let remote = self.folder.remote.as_ref()?;
        let (Self { folder, damage, commit, since, .. }, id) = (self.clone(), file.id);
        let path = self.path(id);
        let missing = move || match &damage {
            Some(damage) => perhaps_erased(damage, &path),
            None => folder.explain_missing(&path, id, commit, since),
        };
        Some(remote.object(&self.path(id), file.length, Box::new(missing)))
    }

    /// Starts a segment, for a writer that holds the table's lock. The caller writes and syncs the
    /// contents. The writer deletes the file unless its commit refers to it.
    pub fn create(&self) -> Result<(FileId, PathBuf, Box<dyn NewFile>)> {
        if let Owner::Preparer { .. } = self.owner {
            return self.create_file();
        }
        let unlocked = || Error::usage("only a writer that holds a table's lock can add files");
        let Owner::Writer(created) = &self.owner else { return Err(unlocked()) };
        // Held until the file exists, so that a writer that is ending cannot miss it.
        let mut tables = created.tables();
        let ids = tables.get_mut(&self.table).ok_or_else(unlocked)?;
        self.create_file().inspect(|(id, ..)| ids.extend([*id]))
    }

    fn create_file(&self) -> Result<(FileId, PathBuf, Box<dyn NewFile>)> {
        let id = self.folder.new_id()?;
        let path = self.path(id);
        let file = self.folder.create(&path)?;
        Ok((id, path, file))
    }

    /// Temporary space: in the store for a writer, and in the system's temporary folder for a
    /// view, which may have no write permission. With a bucket it is beside the cache.
    pub fn scratch(&self) -> Result<Box<dyn ScratchFile>> {
        let place = match (&self.folder.remote, &self.owner) {
            (Some(remote), _) => remote.cache.folder().to_owned(),
            (None, Owner::View { .. } | Owner::Preparer { .. }) => std::env::temp_dir(),
            (None, Owner::Writer(_)) => self.folder.join(SEGMENTS),
        };
        let file = self.folder.fs.scratch(&place);
        file.map_err(|error| Error::io("create a temporary file in", &place, error))
    }
}

/// Copying the segment back could bring an erased key with it.
fn perhaps_erased(damage: &str, path: &Path) -> Error {
    let message = format!(
        "{damage}; until then it is unknown whether erase replaced {}, which is gone",
        path.display()
    );
    Error::new(ErrorKind::Damaged, message)
}

impl fmt::Debug for Files {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Files").field("store", &self.folder.root).finish_non_exhaustive()
    }
}
