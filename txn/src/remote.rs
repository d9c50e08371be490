//! A store's bucket, with this machine's cache of it.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use zstore_storage::bucket::{Bucket, Cache, Condition, Listed, Object, ObjectTag, name_of};
use zstore_storage::{Error, Result};

use crate::folder::{LOCKS, STORE, missing};

/// An object of no meaning, which is written to ask the server about itself.
pub(crate) const PROBE: &str = "locks/probe";

/// Where a store is.
pub enum Home {
    /// A folder of the file system.
    Folder(PathBuf),
    /// A prefix of a bucket.
    Bucket(Arc<Remote>),
}

impl<P: AsRef<Path>> From<P> for Home {
    fn from(path: P) -> Self {
        Self::Folder(path.as_ref().into())
    }
}

/// A bucket that holds a store, or is to.
#[derive(Debug)]
pub struct Remote {
    pub(crate) bucket: Arc<dyn Bucket>,
    pub(crate) cache: Arc<Cache>,
    pub(crate) grace: Duration,
    has_conditions: AtomicBool,
    gets: AtomicU64,
}

impl Home {
    /// Vacuum and erase spare, for `grace`, what a reader or a writer may still be using.
    pub fn bucket(bucket: Arc<dyn Bucket>, cache: Cache, grace: Duration) -> Self {
        let (cache, has_conditions, gets) = (Arc::new(cache), false.into(), 0.into());
        Self::Bucket(Arc::new(Remote { bucket, cache, grace, has_conditions, gets }))
    }
}

impl Remote {
    /// The URL, which stands for the store's folder in the paths of its files.
    pub(crate) fn root(&self) -> &Path {
        Path::new(self.bucket.url())
    }

    pub(crate) fn key(&self, path: &Path) -> String {
        let parts = path.strip_prefix(self.root()).unwrap_or(path).iter();
        Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/")
    }

    pub(crate) fn get(&self, path: &Path) -> io::Result<Bytes> {
        self.gets.fetch_add(1, Relaxed);
        Ok(self.bucket.get(&self.key(path))?.0)
    }

    pub(crate) fn get_store(&self) -> io::Result<(Bytes, ObjectTag)> {
        self.bucket.get(STORE)
    }

    /// How often [`get`](Self::get) has been called.
    pub(crate) fn gets(&self) -> u64 {
        self.gets.load(Relaxed)
    }

    pub(crate) fn put(
        &self,
        path: &Path,
        contents: &[u8],
        condition: &Condition,
    ) -> io::Result<Option<ObjectTag>> {
        self.bucket.put(&self.key(path), Bytes::copy_from_slice(contents), condition)
    }

    pub(crate) fn object(
        &self,
        path: &Path,
        length: u64,
        missing: Box<dyn Fn() -> Error + Send + Sync>,
    ) -> Object {
        Object::new(self.bucket.clone(), self.cache.clone(), self.key(path), length, missing)
    }

    pub(crate) fn list(&self, folder: &str, after: Option<&Path>) -> Result<Vec<Listed>> {
        let listed = self.bucket.list(folder, after.map(|path| self.key(path)).as_deref());
        listed.map_err(|error| Error::io("list", &self.root().join(folder), error))
    }

    /// Deletes objects, and what this machine has cached of them.
    pub(crate) fn delete(&self, keys: &[String]) -> Result<()> {
        let Some(first) = keys.first() else { return Ok(()) };
        let names = HashSet::<_>::from_iter(keys.iter().map(|key| name_of(key)));
        self.cache.forget(|name| names.contains(name))?;
        self.bucket.delete(keys).map_err(|e| Error::io("remove", &self.root().join(first), e))
    }

    /// The server's time, in microseconds since 1970.
    pub(crate) fn now_micros(&self) -> Result<i64> {
        self.probe(&Condition::Always)?;
        let probe = self.list(LOCKS, None)?.into_iter().find(|object| object.key == PROBE);
        probe.map(|probe| probe.written_micros).ok_or_else(|| missing(&self.root().join(PROBE)))
    }

    /// Refuses a server that takes a write whose condition does not hold. It is asked only once.
    pub(crate) fn check_conditions(&self) -> Result<()> {
        if self.has_conditions.load(Relaxed) {
            return Ok(());
        }
        let stale = Condition::Unchanged(ObjectTag(format!("\"{:032}\"", 0)));
        // The first put may find no object there.
        if self.probe(&Condition::Absent)? && self.probe(&Condition::Absent)?
            || self.probe(&stale)?
        {
            return Err(Error::refused(format!(
                "the server of {} ignores the conditions of a write, so two writers could undo \
                 each other's commits; use a server that honours If-None-Match and If-Match",
                self.root().display()
            ))
            .at_path(self.root()));
        }
        self.has_conditions.store(true, Relaxed);
        Ok(())
    }

    fn probe(&self, condition: &Condition) -> Result<bool> {
        let put = self.bucket.put(PROBE, Bytes::from_static(b"zstore"), condition);
        put.map(|tag| tag.is_some()).map_err(|error| Error::io("write to", self.root(), error))
    }
}
