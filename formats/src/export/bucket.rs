//! Putting a whole export into a bucket.
//!
//! A bucket cannot exchange folders. So an object marks the export as unfinished while its files
//! are replaced, and zstore refuses to load it meanwhile.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use bytes::Bytes;
use rayon::prelude::*;
use zstore::{Error, Result};
use zstore_bucket::S3;
use zstore_storage::bucket::{Bucket, Condition};

use super::folder::{MARKER, holds_foreign, is_own_file};
use crate::UNFINISHED_EXPORT;

/// The keys of the earlier export, if nothing else is there.
pub(super) fn replaceable(bucket: &S3) -> Result<Vec<String>> {
    let url = Path::new(bucket.url());
    let listed = bucket.list("", None).map_err(|error| Error::io("read", url, error))?;
    let keys = Vec::from_iter(listed.into_iter().map(|object| object.key));
    let is_marked = keys.iter().any(|key| [MARKER, UNFINISHED_EXPORT].contains(&key.as_str()));
    let is_own = |key: &str| {
        let mut names = key.rsplit('/');
        names.next().is_some_and(is_own_file) && names.all(|folder| folder.contains('='))
    };
    match keys.iter().find(|key| !is_marked || !is_own(key)) {
        Some(key) => Err(holds_foreign(url, &url.join(key), is_marked)),
        None => Ok(keys),
    }
}

/// Makes the bucket hold the files of `folder`, and no others.
pub(super) fn replace(bucket: &S3, folder: &Path) -> Result<()> {
    let mut old = replaceable(bucket)?;
    let mut replace = || {
        let mut new = BTreeSet::new();
        list_files(folder, "", &mut new)?;
        let upload = |key: &str| bucket.upload_from(key, &mut File::open(folder.join(key))?);
        bucket.put(UNFINISHED_EXPORT, Bytes::from_static(b"\n"), &Condition::Always)?;
        old.retain(|key| key == MARKER || !new.contains(key) && key != UNFINISHED_EXPORT);
        bucket.delete(&old)?;
        new.par_iter().filter(|key| *key != MARKER).try_for_each(|key| upload(key))?;
        upload(MARKER)?;
        bucket.delete(&[UNFINISHED_EXPORT.into()])
    };
    replace().map_err(|error| Error::io("replace", bucket.url().as_ref(), error))
}

fn list_files(folder: &Path, prefix: &str, keys: &mut BTreeSet<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let key = format!("{prefix}{}", entry.file_name().to_string_lossy());
        match entry.file_type()?.is_dir() {
            true => list_files(&entry.path(), &format!("{key}/"), keys)?,
            false => _ = keys.insert(key),
        }
    }
    Ok(())
}
