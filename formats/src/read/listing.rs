//! From the paths that a caller gives to files, and what their folders say about them.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use zstore::{Error, Result, Time};
use zstore_storage::message;

use super::file::open_error;
use super::notes::Notes;
use crate::HIVE_NULL;
use crate::remedies::{DATE, DATE_FROM_NAME};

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
        let is_folder = path != Path::new("-") && path.is_dir();
        let count_before = entries.len();
        if is_folder {
            walk(path, &[], &mut entries, notes)?;
        }
        if entries.len() == count_before {
            let path = path.to_owned();
            entries.push(Entry { path, folder_columns: Vec::new(), is_empty_folder: is_folder });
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
    folder: &Path,
    columns: &[FolderColumn],
    entries: &mut Vec<Entry>,
    notes: &Notes,
) -> Result<()> {
    let names = fs::read_dir(folder)
        .and_then(|list| list.map(|item| Ok(item?.file_name())).collect::<Result<Vec<_>, _>>());
    let mut names = names.map_err(|error| open_error(folder, error))?;
    let format = TABLE_LOGS.iter().find(|(log, _)| names.iter().any(|name| name == *log));
    if let Some((_, format)) = format {
        return Err(Error::refused(format!(
            "{} is a {format} table, whose files also hold rows that were deleted or replaced; \
             export its current rows as plain Parquet, and load that",
            folder.display()
        ))
        .at_path(folder));
    }
    names.retain(|name| match name.as_encoded_bytes() {
        // `~$` starts the lock file of an open workbook.
        [b'.', ..] | [b'~', b'$', ..] => false,
        // `_dt=2024-05-11` is a partition, as it is to Spark.
        [b'_', rest @ ..] => rest.contains(&b'=') && folder.join(name).is_dir(),
        _ => true,
    });
    names.sort();
    for name in names {
        let path = folder.join(&name);
        let is_unfinished =
            |own: &OsStr| UNFINISHED.iter().any(|end| own.eq_ignore_ascii_case(end));
        let is_partition = || name.as_encoded_bytes().contains(&b'=') && path.is_dir();
        if path.extension().is_some_and(is_unfinished) && !is_partition() {
            notes.say(format!(
                "{} is skipped, since its name marks it as unfinished",
                path.display()
            ));
            continue;
        }
        let mut folder_columns = columns.to_vec();
        if fs::metadata(&path).map_err(|error| open_error(&path, error))?.is_dir() {
            folder_columns.extend(folder_column(&path)?);
            walk(&path, &folder_columns, entries, notes)?;
        } else {
            entries.push(Entry { path, folder_columns, is_empty_folder: false });
        }
    }
    Ok(())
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
