//! Files as sources of rows.
//!
//! `listing` turns paths into files, and `detect` tells the format of each. That format's `Decoder`
//! finds the columns when the file is opened, and decodes the rows anew on each pass, since a load
//! may read a file more than once. `source` wraps it as a [`Source`]. Text stays text here: the
//! `zstore` library infers its types.

mod arrow;
pub(crate) mod csv;
mod decoder;
mod detect;
mod file;
mod json;
mod listing;
mod logical;
mod logs;
mod notes;
mod nulls;
mod objects;
mod options;
mod parquet;
mod shape;
mod source;
mod text;
mod xlsx;

use std::path::Path;
use std::sync::Arc;

use zstore::{Result, Source, Time};

use listing::Entry;
pub use logs::open_messages;
use notes::Notes;
pub use options::ReadOptions;
pub use shape::totals::TotalsRow;
use source::FileSource;

/// Opens files, folders of files, and `-` for standard input: one source for each file, in order.
///
/// A folder gives its files in path order, and the `col=value` folders inside it become columns.
/// Other names that start with `_` are skipped, as are all that start with `.`, lock files
/// and unfinished downloads. A folder with no files gives one source with no columns, as a file of
/// zero bytes does. Pipes, and the objects at an `s3://` URL, are copied to a temporary file first.
pub fn open(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &ReadOptions,
) -> Result<Vec<Box<dyn Source>>> {
    let notes = Arc::new(Notes::new(options));
    open_entries(listing::list(paths, &notes)?, options, &notes)
}

/// Like [`open`], and dates each file by the last date in its path.
///
/// A `col=value` folder that dates a file is not one of its columns.
///
/// ```
/// use zstore::{Input, Load, Store, TableSpec};
/// use zstore_formats::ReadOptions;
///
/// # let folder = tempfile::tempdir()?;
/// # let (days, store) = (folder.path().join("days"), folder.path().join("store"));
/// # std::fs::create_dir(&days)?;
/// std::fs::write(days.join("2024-05-10.csv"), "id,age\n1,18\n")?;
/// std::fs::write(days.join("2024-05-11.csv"), "id,age\n1,19\n")?;
/// let input = Input::dated(zstore_formats::open_dated([&days], &ReadOptions::new())?);
/// let load = Load::dated_snapshots().table(TableSpec::new().key(["id"]));
///
/// let store = Store::open_or_create(&store)?;
/// let mut txn = store.begin();
/// assert_eq!(txn.load("customers", load, input)?.updated, 1);
/// txn.commit()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn open_dated(
    paths: impl IntoIterator<Item = impl AsRef<Path>>,
    options: &ReadOptions,
) -> Result<Vec<(Time, Box<dyn Source>)>> {
    let notes = Arc::new(Notes::new(options));
    let mut entries = listing::list(paths, &notes)?;
    let times = entries.iter_mut().map(Entry::take_time).collect::<Result<Vec<_>>>()?;
    Ok(times.into_iter().zip(open_entries(entries, options, &notes)?).collect())
}

fn open_entries(
    entries: Vec<Entry>,
    options: &ReadOptions,
    notes: &Arc<Notes>,
) -> Result<Vec<Box<dyn Source>>> {
    options.validate()?;
    options.refuse_change_log()?;
    listing::check_one_pipe(&entries)?;

    let sources = entries.into_iter().map(|entry| FileSource::open(entry, options, notes));
    let sources = sources.collect::<Result<Vec<_>>>()?;
    let formats: Vec<_> = sources.iter().filter_map(FileSource::format).collect();
    options.check_used(&formats, sources.iter().any(FileSource::has_folder_columns))?;
    Ok(sources.into_iter().map(|source| Box::new(source) as _).collect())
}
