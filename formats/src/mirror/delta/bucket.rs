//! The table's folder in a bucket. There is no lock: of two runs, one fails to create the log's
//! next entry. Data files pass through a temporary folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;
use tempfile::{NamedTempFile, TempDir};
use zstore::{Error, Result};
use zstore_bucket::S3;
use zstore_storage::bucket::{Bucket, Condition};

use super::actions::now_millis;
use super::folder::{Folder, MARKER, not_a_mirror};
use crate::WriteOptions;
use crate::mirror::busy;
use crate::write::scratch_folder;

pub(super) struct InBucket {
    bucket: S3,
    copies: TempDir,
}

impl InBucket {
    pub fn claim(bucket: S3) -> Result<Self> {
        let folder = Self { bucket, copies: scratch_folder()? };
        let names = folder.list("")?;
        if !names.is_empty() && !names.contains_key(MARKER) {
            return Err(not_a_mirror(folder.location()));
        }
        let mark = || {
            let put = folder.bucket.put(MARKER, Bytes::from_static(b"\n"), &Condition::Absent);
            put.map(|tag| tag.is_some()).map_err(folder.failed("create", MARKER))
        };
        if mark()? && mark()? {
            return Err(Error::refused(
                "its server ignores the condition of a write, so two runs could undo each other; \
                 use one that honours If-None-Match",
            ));
        }
        Ok(folder)
    }

    fn failed(&self, action: &'static str, name: &str) -> impl Fn(io::Error) -> Error + use<> {
        let place = self.location().join(name);
        move |error| Error::io(action, &place, error)
    }
}

impl Folder for InBucket {
    fn location(&self) -> &Path {
        self.bucket.url().as_ref()
    }

    fn is_locked(&self) -> bool {
        false
    }

    fn list(&self, inner: &str) -> Result<BTreeMap<String, Duration>> {
        let listed = self.bucket.list(inner, None).map_err(self.failed("read", inner))?;
        let named = listed.into_iter().map(|object| {
            let age = (now_millis() - object.written_micros / 1000).try_into().unwrap_or(0);
            (object.key[inner.len()..].trim_start_matches('/').into(), Duration::from_millis(age))
        });
        Ok(named.collect())
    }

    fn read(&self, name: &str) -> Result<Vec<u8>> {
        Ok(self.bucket.get(name).map_err(self.failed("read", name))?.0.into())
    }

    fn open(&self, name: &str) -> Result<File> {
        // The name comes from the log, so it must not lead out of the temporary folder.
        let copy = self.copies.path().join(name.replace(['/', '\\', ':'], "_"));
        let failed = self.failed("fetch", name);
        if !copy.exists() {
            let missing = || (self as &dyn Folder).unreadable(name, "it is missing");
            let length = self.bucket.length(name).map_err(&failed)?.ok_or_else(missing)?;
            let mut file = NamedTempFile::new_in(&self.copies).map_err(&failed)?;
            self.bucket.download(name, length, &mut file).map_err(&failed)?;
            file.persist(&copy).map_err(|error| failed(error.into()))?;
        }
        File::open(copy).map_err(failed)
    }

    fn new_file(&self, name: &str) -> (PathBuf, WriteOptions) {
        (self.copies.path().join(name), WriteOptions::new())
    }

    fn keep(&self, name: &str) -> Result<()> {
        let path = self.copies.path().join(name);
        File::open(&path)
            .and_then(|mut file| self.bucket.upload_from(name, &mut file))
            .and_then(|()| fs::remove_file(&path))
            .map_err(self.failed("create", name))
    }

    fn place(&self, name: &str, bytes: &[u8], may_replace: bool) -> Result<()> {
        let condition = if may_replace { Condition::Always } else { Condition::Absent };
        let put = self.bucket.put(name, Bytes::copy_from_slice(bytes), &condition);
        // A try whose reply was lost may have taken the name.
        match put.map_err(self.failed("create", name))?.is_some() || self.read(name)? == bytes {
            true => Ok(()),
            false => Err(busy()),
        }
    }

    fn delete(&self, inner: &str, names: &[String]) -> Result<()> {
        let keys = Vec::from_iter(
            names.iter().map(|name| format!("{inner}/{name}").trim_start_matches('/').into()),
        );
        self.bucket.delete(&keys).map_err(self.failed("delete from", inner))
    }
}
