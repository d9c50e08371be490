//! Files and databases to and from Arrow batches, for zstore.
//!
//! | to | start at |
//! |---|---|
//! | load CSV, TSV, JSON, Parquet, Arrow or xlsx | [`open`], or [`open_dated`] for a file a day |
//! | load the messages of Debezium, Canal or Maxwell | [`open_messages`] |
//! | load from MySQL, PostgreSQL or SQLite | `DatabaseSource`, with the feature `databases` |
//! | write a read to a file or a stream | [`RowWriter`] |
//! | write a read as Hive-style folders | [`Export`] |
//! | keep a copy of a table in a database or in Delta Lake | [`Mirror`] |
//!
//! ```
//! use zstore::{Load, Store, TableSpec, jiff::civil::date};
//! use zstore_formats::{Format, ReadOptions, RowWriter, WriteOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (path, store) = (folder.path().join("customers.csv"), folder.path().join("store"));
//! std::fs::write(&path, "id;name\n1;Ann\n")?;
//! let (store, day) = (Store::open_or_create(&store)?, date(2024, 5, 11));
//! let load = Load::snapshot(day).table(TableSpec::new().key(["id"]));
//! let mut txn = store.begin();
//! txn.load("customers", load, zstore_formats::open([&path], &ReadOptions::new())?)?;
//! txn.commit()?;
//!
//! let batches = store.view()?.history("customers")?.as_of(day).batches()?;
//! let (mut json, options) = (Vec::new(), WriteOptions::new());
//! let mut writer = RowWriter::new(&mut json, Format::JsonLines, batches.schema(), &options)?;
//! for batch in batches {
//!     writer.write(&batch?)?;
//! }
//! writer.finish()?;
//! assert_eq!(json, b"{\"id\":1,\"name\":\"Ann\"}\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_debug_implementations, unnameable_types)]

mod backslashes;
#[cfg(feature = "databases")]
mod database;
mod export;
mod format;
mod mirror;
mod names;
mod read;
#[doc(hidden)]
pub mod remedies;
mod warnings;
mod write;

pub use backslashes::Backslashes;
#[cfg(feature = "databases")]
pub use database::{Database, DatabaseOptions, DatabaseSource, DatabaseTable};
pub use export::{Export, ExportSummary};
pub use format::Format;
pub use mirror::{Mirror, MirrorSummary};
/// The tokenizer of delimited text, for its fuzz target.
#[doc(hidden)]
pub use read::csv::records as csv_records;
pub use read::{ReadOptions, TotalsRow, open, open_dated, open_messages};
pub use write::{RowWriter, WriteOptions};

/// NULL, in the name of a partition's folder.
const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";
/// 1582-10-15, in days from 1970. Before it, Hive and older Spark count days as the Julian
/// calendar does.
const FIRST_GREGORIAN_DAY: i32 = -141_427;
/// An export in a bucket has this object while its files are being replaced.
const UNFINISHED_EXPORT: &str = "_zstore_unfinished";

/// The place to write to if `path` is an `s3://` URL. Any other URL is refused.
#[doc(hidden)]
pub fn bucket_or_path(path: &std::path::Path) -> zstore::Result<Option<zstore_bucket::S3>> {
    match zstore_bucket::S3::at(path)? {
        None => zstore::plumbing::refuse_url(path).map(|()| None),
        bucket => Ok(bucket),
    }
}
