//! A read as Hive-style folders of Parquet files, such as `dt=2024-05-11/part-00000.parquet`.
//!
//! `partitions` sorts the rows into a folder for each value of the partition columns, and `names`
//! spells those folders. The whole is written beside its target and then takes its place
//! (`folder`), so a failed export leaves the earlier one as it was.

mod bucket;
mod folder;
mod names;
mod partitions;

use std::path::Path;

use arrow_schema::{Schema, SchemaRef};
use zstore::plumbing::{default_memory_bytes, same_name};
use zstore::{Error, Reason, Result, Scan};
use zstore_storage::message;

use self::folder::NewFolder;
pub(crate) use self::folder::sync_folder;
use self::partitions::Partitions;
use crate::remedies::PARTITION_BY;
use crate::write::ParquetTypes;

/// How to write a read as `col=value/part-00000.parquet`, for Spark, Hive, Trino or DuckDB.
///
/// ```
/// # use zstore::{Load, Store, TableSpec, jiff::civil::date};
/// # let folder = tempfile::tempdir()?;
/// # let (file, out) = (folder.path().join("in.csv"), folder.path().join("out"));
/// # std::fs::write(&file, "id,country\n1,NO\n2,PE\n")?;
/// # let store = Store::open_or_create(folder.path().join("store"))?;
/// # let load = Load::snapshot(date(2024, 5, 11)).table(TableSpec::new().key(["id"]));
/// # let mut txn = store.begin();
/// # txn.load("customers", load, zstore_formats::open([file], &Default::default())?)?;
/// # txn.commit()?;
/// let versions = store.view()?.history("customers")?.versions();
/// let summary = zstore_formats::Export::new().partition_by(["country"]).write(versions, &out)?;
/// assert_eq!(summary.files, 2);
/// assert!(out.join("country=NO/part-00000.parquet").is_file());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Export {
    partition_by: Vec<String>,
    memory_bytes: usize,
    types: ParquetTypes,
    commit: Option<u64>,
}

/// What an export wrote.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportSummary {
    /// The rows.
    pub rows: u64,
    /// The Parquet files.
    pub files: u64,
}

impl Default for Export {
    fn default() -> Self {
        Self {
            partition_by: Vec::new(),
            memory_bytes: default_memory_bytes(),
            types: ParquetTypes::Portable,
            commit: None,
        }
    }
}

impl Export {
    /// An export into one file, with no partition folders.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a level of folders for each of these columns, which the files then lack.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.partition_by = columns.into_iter().map(Into::into).collect();
        self
    }

    /// The memory to use, by default as much as a store does. With less, a partition may get more files.
    pub fn memory(mut self, bytes: usize) -> Self {
        self.memory_bytes = bytes;
        self
    }

    /// Writes timestamps as INT96, the only kind that Hive 2.3 reads, and refuses the days before
    /// 1582-10-15, which Hive would shift. Other programs may misread such a file.
    pub fn for_hive(mut self) -> Self {
        self.types = ParquetTypes::Hive;
        self
    }

    /// Records the commit that the rows are of, as JSON in the file `_zstore_export`.
    pub fn at_commit(mut self, commit: u64) -> Self {
        self.commit = Some(commit);
        self
    }

    /// Writes the rows of `scan` beside `folder`, and puts them in its place when they are whole.
    ///
    /// `folder` must be missing, empty or an earlier export. A partition value that other programs
    /// would read as NULL is refused. The export is no more readable than the store.
    ///
    /// At an `s3://` URL the files are replaced one by one, so readers must wait for the end.
    pub fn write(&self, scan: Scan, folder: impl AsRef<Path>) -> Result<ExportSummary> {
        let store = scan.store_folder().to_owned();
        let mut batches = scan.batches()?;
        let schema = batches.schema();
        let partition_columns = self.partition_columns(&schema)?;
        let folder = NewFolder::beside(folder.as_ref(), &store, self.types, self.commit)?;
        let summary = if partition_columns.is_empty() {
            ExportSummary { rows: folder.write_file(Path::new(""), 0, schema, batches)?, files: 1 }
        } else {
            let mut partitions =
                Partitions::new(&folder, &schema, partition_columns, self.memory_bytes / 4);
            batches.try_for_each(|batch| partitions.push(&batch?))?;
            with_a_file(partitions.finish()?, &folder, schema)?
        };
        folder.replace_target()?;
        Ok(summary)
    }

    fn partition_columns(&self, schema: &Schema) -> Result<Vec<usize>> {
        let names = || schema.fields().iter().map(|field| field.name().as_str());
        let mut columns = Vec::new();
        for name in &self.partition_by {
            match names().position(|own| same_name(own, name)) {
                Some(column) if !columns.contains(&column) => columns.push(column),
                Some(_) => {
                    let error = Error::usage(message!(PARTITION_BY, " names `{name}` twice"));
                    return Err(error.because(Reason::Duplicate).in_column(name));
                }
                None => {
                    let names = names().collect::<Vec<_>>().join(", ");
                    let message = message!(
                        PARTITION_BY,
                        " names `{name}`, but the exported columns are {names}"
                    );
                    return Err(Error::refused(message).because(Reason::NotFound).in_column(name));
                }
            }
        }
        if columns.len() == schema.fields().len() {
            return Err(Error::refused(message!(
                "every column is a partition column, which leaves none for the files; name fewer \
                 with ",
                PARTITION_BY,
                ", or none with ",
                PARTITION_BY.to("")
            )));
        }
        Ok(columns)
    }
}

/// Readers fail on a folder with no file, so an export of no rows has one, with every column.
fn with_a_file(
    summary: ExportSummary,
    folder: &NewFolder,
    schema: SchemaRef,
) -> Result<ExportSummary> {
    if summary.files > 0 {
        return Ok(summary);
    }
    Ok(ExportSummary { rows: folder.write_file(Path::new(""), 0, schema, [])?, files: 1 })
}
