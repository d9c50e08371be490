//! The objects under an `s3://` URL, as the folders and files that their keys spell.
//!
//! A load may read a file several times, so each object is copied to this machine once. They all
//! share one file with no name, so that they need one descriptor and no crash leaves them behind.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, panic, thread};

use zstore::{Error, Result};
use zstore_bucket::S3;
use zstore_storage::bucket::Bucket;

use super::file::{Spool, open_error};
use super::listing::Entry;

const DOWNLOADS_AT_ONCE: usize = 4;

pub(super) struct Objects {
    bucket: S3,
    /// The names in each.
    pub folders: HashMap<PathBuf, BTreeSet<OsString>>,
    /// The key and the length of each.
    files: HashMap<PathBuf, (String, u64)>,
}

impl Objects {
    /// The object at `url`, or else those below it.
    pub fn list(bucket: S3, url: &Path) -> Result<Self> {
        let failed = |error| open_error(url, error);
        let names_folder = url.as_os_str().as_encoded_bytes().ends_with(b"/");
        let own = if names_folder { None } else { bucket.length("").map_err(failed)? };
        let below = match own {
            Some(1..) => Vec::new(),
            _ => bucket.list("", None).map_err(failed)?,
        };
        let mut all = Self { bucket, folders: HashMap::new(), files: HashMap::new() };
        if below.is_empty() {
            let length = own.ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?;
            all.files.insert(url.into(), (String::new(), length));
        }
        for object in below {
            let mut path = url.to_owned();
            for name in object.key.split('/') {
                all.folders.entry(path.clone()).or_default().insert(name.into());
                path.push(name);
            }
            all.files.insert(path, (object.key, object.length));
        }
        all.find_markers().map(|()| all)
    }

    /// Consoles and Hadoop mark a folder with an empty object, `name/` or `name_$folder$`. The first
    /// is listed as `name`, although no object has that key.
    fn find_markers(&mut self) -> Result<()> {
        for (path, (key, length)) in &self.files {
            if self.folders.contains_key(path) && *length > 0 {
                let problem =
                    format!("{} is both an object and a folder; rename one", path.display());
                return Err(Error::refused(problem).at_path(path));
            }
            let is_absent = || self.bucket.length(key).map(|found| found.is_none());
            if *length == 0
                && !self.folders.contains_key(path)
                && !key.ends_with("_SUCCESS")
                && (key.ends_with("_$folder$") || is_absent().map_err(|e| open_error(path, e))?)
            {
                self.folders.insert(path.clone(), BTreeSet::new());
            }
        }
        Ok(())
    }

    /// Gives each entry its copy.
    pub fn fetch(&self, entries: &mut [Entry]) -> Result<()> {
        let created = tempfile::tempfile();
        let file =
            Arc::new(created.map_err(|e| Error::io("create a file in", &env::temp_dir(), e))?);
        let (mut wanted, mut end) = (Vec::new(), 0);
        for entry in entries.iter_mut().filter(|entry| !entry.is_empty_folder) {
            let (key, length) = &self.files[&entry.path];
            entry.copy = Some(Spool { file: Arc::clone(&file), start: end, length: *length });
            wanted.push((&entry.path, key, end, *length));
            end += length;
        }
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(&(path, key, position, length)) =
                wanted.get(next.fetch_add(1, Ordering::Relaxed))
            {
                let mut to = WriteAt { file: &file, position };
                if let Err(error) = self.bucket.download(key, length, &mut to) {
                    next.store(wanted.len(), Ordering::Relaxed);
                    return Err(Error::io("fetch", path, error));
                }
            }
            Ok(())
        };
        thread::scope(|scope| {
            let threads = [(); DOWNLOADS_AT_ONCE].map(|()| scope.spawn(work));
            threads
                .into_iter()
                .try_for_each(|own| own.join().unwrap_or_else(|e| panic::resume_unwind(e)))
        })
    }
}

struct WriteAt<'a> {
    file: &'a File,
    position: u64,
}

impl Write for WriteAt<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::write_at(self.file, bytes, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_write(self.file, bytes, self.position)?;
        self.position += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
