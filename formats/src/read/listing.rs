//! From the paths that a caller gives to files, and what their folders say about them.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use zstore::{Error, Result, Time};
use zstore_bucket::S3;
use zstore_storage::message;

use super::file::{Spool, open_error};
use super::notes::Notes;
use super::objects::Objects;
use crate::remedies::{DATE, DATE_FROM_NAME};
use crate::{HIVE_NULL, UNFINISHED_EXPORT};

/// The hidden folders that say which of a table's files count. Iceberg's is not hidden, and is
/// refused for its Avro files.
const TABLE_LOGS: [(&str, &str); 2] = [("_delta_log", "Delta Lake"), (".hoodie", "Hudi")];

/// The extensions of files that are still being written.
const UNFINISHED: [&str; 5] = ["crdownload", "download", "part", "partial", "tmp"];

/// One file to read, or a folder that has none.
pub(super) struct Entry {
    pub path: PathBuf,
    pub folder_columns: Vec<FolderColumn>,
    pub is_empty_folder: bool,
    /// Of an object in a bucket.
    pub copy: Option<Spool>,
}

/// Where folders are.
enum Tree {
    Disk,
    Bucket(Objects),
}

impl Tree {
    fn names(&self, folder: &Path) -> Result<Vec<OsString>> {
        match self {
            Self::Disk => fs::read_dir(folder)
                .and_then(|list| list.map(|item| Ok(item?.file_name())).collect())
                .map_err(|error| open_error(folder, error)),
            Self::Bucket(objects) => Ok(objects.folders[folder].iter().cloned().collect()),
        }
    }

    fn is_folder(&self, path: &Path) -> Result<bool> {
        match self {
            Self::Disk => Ok(fs::metadata(path).map_err(|error| open_error(path, error))?.is_dir()),
            Self::Bucket(objects) => Ok(objects.folders.contains_key(path)),
        }
    }
}

/// A `col=value` folder above a file.
#[derive(Clone)]
pub(super) struct FolderColumn {
    pub name: String,
    pub value: Option<String>,
    /// Which part of the file's path it is.
    depth: usize,
}

pub(super) fn list(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    notes: &Notes,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for path in paths {
        let path = path.as_ref();
        let objects = S3::at(path)?.map(|bucket| Objects::list(bucket, path)).transpose()?;
        let tree = objects.map_or(Tree::Disk, Tree::Bucket);
        let is_folder = path != Path::new("-") && tree.is_folder(path).unwrap_or(false);
        let count_before = entries.len();
        if is_folder {
            walk(&tree, path, &[], &mut entries, notes)?;
        }
        if entries.len() == count_before {
            let path = path.to_owned();
            entries.push(Entry {
                path,
                folder_columns: Vec::new(),
                is_empty_folder: is_folder,
                copy: None,
            });
        }
        if let Tree::Bucket(objects) = tree {
            objects.fetch(&mut entries[count_before..])?;
        }
    }
    Ok(entries)
}

pub(super) fn check_one_pipe(entries: &[Entry]) -> Result<()> {
    match entries.iter().filter(|entry| entry.path == Path::new("-")).count() {
        0 | 1 => Ok(()),
        _ => Err(Error::usage("standard input can be read only once; give - once")),
    }
}

/// A cycle of links ends when the system refuses to follow more of them.
fn walk(
    tree: &Tree,
    folder: &Path,
    columns: &[FolderColumn],
    entries: &mut Vec<Entry>,
    notes: &Notes,
) -> Result<()> {
    let mut names = tree.names(folder)?;
    check_is_plain(folder, &names)?;
    let is_folder = |path: &Path| tree.is_folder(path).unwrap_or(false);
    names.retain(|name| match name.as_encoded_bytes() {
        // `~$` starts the lock file of an open workbook.
        [b'.', ..] | [b'~', b'$', ..] => false,
        // `_dt=2024-05-11` is a partition, as it is to Spark.
        [b'_', rest @ ..] => rest.contains(&b'=') && is_folder(&folder.join(name)),
        _ => true,
    });
    names.sort();
    for name in names {
        let path = folder.join(&name);
        let is_unfinished =
            |own: &OsStr| UNFINISHED.iter().any(|end| own.eq_ignore_ascii_case(end));
        let is_partition = || name.as_encoded_bytes().contains(&b'=') && is_folder(&path);
        if path.extension().is_some_and(is_unfinished) && !is_partition() {
            notes.say(format!(
                "{} is skipped, since its name marks it as unfinished",
                path.display()
            ));
            continue;
        }
        let mut folder_columns = columns.to_vec();
        if tree.is_folder(&path)? {
            folder_columns.extend(folder_column(&path)?);
            walk(tree, &path, &folder_columns, entries, notes)?;
        } else {
            entries.push(Entry { path, folder_columns, is_empty_folder: false, copy: None });
        }
    }
    Ok(())
}

/// Refuses a folder whose files are not simply its rows.
fn check_is_plain(folder: &Path, names: &[OsString]) -> Result<()> {
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let problem = match TABLE_LOGS.iter().find(|(log, _)| has(log)) {
        Some((_, format)) => format!(
            "is a {format} table, whose files also hold rows that were deleted or replaced; export \
             its current rows as plain Parquet, and load that"
        ),
        None if has(UNFINISHED_EXPORT) => {
            "is an unfinished export; wait for it, or repeat it".into()
        }
        None => return Ok(()),
    };
    Err(Error::refused(format!("{} {problem}", folder.display())).at_path(folder))
}

fn folder_column(folder: &Path) -> Result<Option<FolderColumn>> {
    let name = folder.file_name().unwrap_or_default();
    if !name.as_encoded_bytes().contains(&b'=') {
        return Ok(None);
    }
    let unescape = |text| Some(percent_decode_str(text).decode_utf8().ok()?.into_owned());
    let parts = name.to_str().and_then(|name| name.split_once('='));
    let parts = parts.and_then(|(name, value)| unescape(name).zip(unescape(value)));
    let (name, value) = parts.ok_or_else(|| {
        Error::refused(format!("the name of {} is not UTF-8; rename it", folder.display()))
            .at_path(folder)
    })?;
    let value = (value != HIVE_NULL).then_some(value);
    Ok(Some(FolderColumn { name, value, depth: folder.iter().count() - 1 }))
}

impl Entry {
    /// The last date in the path. Folders that hold it stop being columns.
    pub fn take_time(&mut self) -> Result<Time> {
        let mut text = String::new();
        let mut part_ends = Vec::new();
        for part in &self.path {
            // Hive escapes the colons of a time.
            text.push_str(&percent_decode_str(&part.to_string_lossy()).decode_utf8_lossy());
            part_ends.push(text.len());
            text.push('/');
        }
        let (time, found) = Time::last_in(&text).ok_or_else(|| {
            let path = self.path.display();
            let message = message!(
                "the path {path} has no date for ",
                DATE_FROM_NAME,
                "; put one such as 2024-05-11 in it, or pass ",
                DATE
            );
            Error::refused(message).at_path(&self.path)
        })?;
        // A date such as `year=2024/month=5/day=11` takes several folders.
        let depth = |position| part_ends.partition_point(|&end| end <= position);
        let dating = depth(found.start)..=depth(found.end - 1);
        self.folder_columns.retain(|column| !dating.contains(&column.depth));
        Ok(time)
    }
}
