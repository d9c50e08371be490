//! A folder that is written beside its target, and then takes its place.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use tempfile::TempDir;
use zstore::{Error, Reason, Result};
use zstore_bucket::S3;
use zstore_storage::message;

use super::bucket;
use super::names::{file_name, is_file_name};
use crate::remedies::PARTITION_BY;
use crate::write::{Access, ParquetTypes, scratch_folder};
use crate::{Format, RowWriter, UNFINISHED_EXPORT, WriteOptions, bucket_or_path};

/// Marks a folder as one that the next export may replace, and holds its commit.
pub(super) const MARKER: &str = "_zstore_export";

/// It is removed if it is dropped before it has replaced its target.
pub(super) struct NewFolder {
    folder: TempDir,
    target: PathBuf,
    /// If the target is in one.
    bucket: Option<S3>,
    access: Access,
    options: WriteOptions,
}

impl NewFolder {
    pub fn beside(
        target: &Path,
        store: &Path,
        types: ParquetTypes,
        commit: Option<u64>,
    ) -> Result<Self> {
        let failed = |error| Error::io("create", target, error);
        let bucket = bucket_or_path(target)?;
        let (folder, target, access) = match &bucket {
            Some(bucket) => {
                bucket::replaceable(bucket)?;
                (scratch_folder()?, target.into(), Access::ANYONE)
            }
            None => {
                // A link stays, and what it points to is replaced.
                let target = target
                    .canonicalize()
                    .or_else(|_| std::path::absolute(target))
                    .map_err(failed)?;
                check_replaceable(&target)?;
                let parent = target.parent().unwrap_or(&target);
                fs::create_dir_all(parent).map_err(failed)?;
                let access = Access::of_store(store, parent).map_err(failed)?;
                let outermost = access.replacing(fs::metadata(&target).ok().as_ref());
                (
                    outermost.create_temporary_folder(".zstore-", parent).map_err(failed)?,
                    target,
                    access,
                )
            }
        };
        let mut marker = access.create_file(&folder.path().join(MARKER)).map_err(failed)?;
        let record = serde_json::json!({ "commit": commit });
        writeln!(marker, "{record}").and_then(|()| marker.sync_all()).map_err(failed)?;
        let options = WriteOptions::new().private_as(store).parquet_types(types);
        Ok(Self { folder, target, bucket, access, options })
    }

    pub fn create_folder(&self, inner: &Path) -> Result<()> {
        self.access.create_folder(&self.folder.path().join(inner)).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => {
                let name = inner.display();
                let message = message!(
                    "this file system takes {name} for another partition's folder, as some do with \
                     names that differ in letter case; name other columns with ", PARTITION_BY);
                Error::refused(message).because(Reason::Duplicate).at_path(&self.target.join(inner))
            }
            _ => Error::io("create", &self.target.join(inner), error),
        })
    }

    /// Writes the file of this `number` in the folder `inner`. Returns its number of rows.
    pub fn write_file(
        &self,
        inner: &Path,
        number: u64,
        schema: SchemaRef,
        batches: impl IntoIterator<Item = Result<RecordBatch>>,
    ) -> Result<u64> {
        let path = self.folder.path().join(inner).join(file_name(number));
        let mut writer = RowWriter::create(path, Format::Parquet, schema, &self.options)?;
        let mut rows = 0;
        for batch in batches {
            let batch = batch?;
            writer.write(&batch)?;
            rows += batch.num_rows() as u64;
        }
        writer.finish().map(|()| rows)
    }

    pub fn replace_target(self) -> Result<()> {
        let (new, target) = (self.folder.path(), &self.target);
        if let Some(bucket) = &self.bucket {
            return bucket::replace(bucket, new);
        }
        let failed = |error| Error::io("replace", target, error);
        sync_folders(new).map_err(failed)?;
        // Somebody may have put a file there while the export ran.
        check_replaceable(target)?;
        match fs::metadata(target) {
            Ok(old) => fs::set_permissions(new, self.access.permissions(&old))
                .and_then(|()| exchange(new, target)),
            Err(_) => fs::rename(new, target),
        }
        .and_then(|()| sync_folder(target.parent().unwrap_or(target)))
        .map_err(failed)
    }
}

/// Refuses a `target` whose replacement would delete anything that no export wrote.
fn check_replaceable(target: &Path) -> Result<()> {
    let name = target.display();
    let is_marked = target.join(MARKER).is_file();
    match foreign_entry(target, is_marked) {
        Ok(None) => Ok(()),
        Ok(Some(entry)) => Err(holds_foreign(target, &entry, is_marked)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => {
            Err(Error::refused(format!("{name} is not a folder; export to a new or empty one"))
                .at_path(target))
        }
        Err(error) => Err(Error::io("read", target, error)),
    }
}

pub(super) fn holds_foreign(target: &Path, entry: &Path, is_marked: bool) -> Error {
    let (name, entry) = (target.display(), entry.display());
    let problem = match is_marked {
        true => format!(
            "the earlier export in {name} holds {entry}, which replacing it would delete; move that, \
             or export to another folder"
        ),
        false => {
            format!("{name} is not empty and is no earlier export; export to a new or empty folder")
        }
    };
    Error::refused(problem).at_path(target)
}

pub(super) fn is_own_file(name: &str) -> bool {
    // The last two are left by programs that only look at a folder, or copy it.
    is_file_name(name) || [MARKER, UNFINISHED_EXPORT, ".DS_Store", "_SUCCESS"].contains(&name)
}

fn foreign_entry(folder: &Path, is_export: bool) -> io::Result<Option<PathBuf>> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let found = match entry.file_type()?.is_dir() {
            true if is_export && name.contains('=') => foreign_entry(&entry.path(), true)?,
            false if is_export && is_own_file(&name) => None,
            _ => Some(entry.path()),
        };
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// Without this, a power loss could leave the target's name on a folder that lacks files.
fn sync_folders(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            sync_folders(&entry.path())?;
        }
    }
    sync_folder(folder)
}

pub(crate) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

/// Puts `new` at `target`, in one step where the file system can. The old folder is removed, or
/// left at `new`.
fn exchange(new: &Path, target: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, new, CWD, target, RenameFlags::EXCHANGE) {
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            outcome => return Ok(outcome?),
        }
    }
    let old = new.with_extension("old");
    fs::rename(target, &old)?;
    fs::rename(new, target).inspect_err(|_| _ = fs::rename(&old, target))?;
    fs::remove_dir_all(old)
}
