//! Reading an inbox of format version 1: a sled database in the highest numbered folder.
//!
//! sled rewrites the files that it opens, and wipes whatever follows a damaged entry, so only a
//! copy is ever opened. The first change of such an inbox moves its entries to a journal.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "sled uses real files")]

use std::path::{Path, PathBuf};
use std::{fs, io};

use zstore_storage::fs::{FileSystem, Opening, OsFileSystem, private_scratch_folder};
use zstore_txn::{FileId, Journal, Table, damaged_inbox as damaged};

use super::lineage::APPLIED;
use crate::{Error, Result};

/// The folder in which the next generation was built.
const UNFINISHED: &str = "new";
const CACHE_BYTES: u64 = 16 << 20;

/// The entries of the inbox in `folder`, as a temporary journal. Those up to the counter
/// [`APPLIED`] of its `table` may be gone.
pub(crate) fn read(folder: &Path, table: &Table) -> Result<Option<Journal>> {
    let numbered = list(folder)?.into_iter().filter_map(|path| Some((number(&path)?, path)));
    let Some((_, generation)) = numbered.max() else { return Ok(None) };
    let no_room = |error| Error::io("write in", &std::env::temp_dir(), error);
    let scratch = private_scratch_folder().map_err(no_room)?;
    let copied = scratch.path().join("sled");
    copy(&generation, &copied)?;

    let failed = |error| failure(&generation, error);
    let config = sled::Config::new().path(&copied).cache_capacity(CACHE_BYTES);
    let database = config.flush_every_ms(None).open().map_err(failed)?;
    let number_of = |key: &[u8]| {
        key.try_into()
            .map(u64::from_be_bytes)
            .map_err(|_| damaged(&generation, "a key is no number"))
    };
    let applied = table.counter(APPLIED);
    let last = database.last().map_err(failed)?.map_or(Ok(0), |(key, _)| number_of(&key))?;
    let taken = last.max(applied);
    // sled takes a damaged log for a shorter one, so a gap or an early end is how damage shows.
    if taken < acknowledged(&copied) {
        return Err(damaged(&generation, "its last entries are lost"));
    }
    let waiting = database.range((applied + 1).to_be_bytes()..).zip(applied + 1..);
    let entries = waiting.map(|(stored, number)| {
        let (key, entry) = stored.map_err(failed)?;
        match number_of(&key)? == number {
            true => Ok((number, entry.to_vec())),
            false => Err(damaged(&generation, format_args!("entry {number} is lost"))),
        }
    });
    // An entry that was erased or discarded is empty.
    let entries = entries.filter(|entry| !entry.as_ref().is_ok_and(|(_, bytes)| bytes.is_empty()));
    let file = OsFileSystem.open(&scratch.path().join("journal"), Opening::New).map_err(no_room)?;
    Journal::write(file, &generation, FileId::default(), taken, entries).map(Some)
}

/// Removes the generations in `folder`, and leaves anything else.
pub(crate) fn remove(folder: &Path) -> Result<()> {
    let failed = |error| Error::io("remove", folder, error);
    let (own, others): (Vec<_>, Vec<_>) = list(folder)?.into_iter().partition(|path| is_own(path));
    own.iter().try_for_each(fs::remove_dir_all).map_err(failed)?;
    // What erase has removed must not come back.
    OsFileSystem.sync_folder(folder).map_err(failed)?;
    if others.is_empty() { fs::remove_dir(folder).map_err(failed) } else { Ok(()) }
}

/// A folder that somebody has put beside the generations, such as a damaged one set aside.
pub(crate) fn foreign_folder(folder: &Path) -> Result<Option<PathBuf>> {
    Ok(list(folder)?.into_iter().find(|path| !is_own(path) && path.is_dir()))
}

/// The number of the last entry that is known to have been synced, or 0.
fn acknowledged(generation: &Path) -> u64 {
    match *fs::read(generation.join("acknowledged")).unwrap_or_default().as_chunks::<8>().0 {
        [number, complement, ..] if number == complement.map(|byte| !byte) => {
            u64::from_le_bytes(number)
        }
        _ => 0,
    }
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let failed = |error| Error::io("copy", from, error);
    if !from.is_dir() {
        // Not `fs::copy`, which would leave the copy of a read-only file read-only.
        let mut source = fs::File::open(from).map_err(failed)?;
        let copied = fs::File::create(to).and_then(|mut file| io::copy(&mut source, &mut file));
        return copied.map(drop).map_err(failed);
    }
    fs::create_dir(to).map_err(failed)?;
    let mut inside = list(from)?;
    // sled would take a snapshot that it had not finished writing for its newest.
    inside.retain(|path| path.extension().is_none_or(|end| end != "generating"));
    inside.iter().try_for_each(|path| copy(path, &to.join(path.file_name().unwrap_or_default())))
}

fn failure(generation: &Path, error: sled::Error) -> Error {
    match error {
        sled::Error::Io(error) => match error.kind() {
            io::ErrorKind::NotFound => damaged(generation, "one of its files is missing"),
            io::ErrorKind::UnexpectedEof => damaged(generation, "one of its files is cut short"),
            _ => Error::io("read a copy of", generation, error),
        },
        other => damaged(generation, other),
    }
}

fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|names| names.map(|name| Ok(name?.path())).collect());
    paths.map_err(|error| Error::io("read", folder, error))
}

fn number(generation: &Path) -> Option<u64> {
    let name = generation.file_name()?.to_str()?;
    name.parse().ok().filter(|number: &u64| number.to_string() == name)
}

fn is_own(path: &Path) -> bool {
    path.ends_with(UNFINISHED) || number(path).is_some()
}
