//! An embedded, versioned table store for zipper tables (SCD type 2).
//!
//! A load states facts: at this time, this key holds this row, or is absent. History is a function
//! of those facts and not of the order in which they arrived, so a late day slots in, a repeated
//! load changes nothing, and any past day can be replaced or withdrawn.
//!
//! ```
//! use serde::{Deserialize, Serialize};
//! use zstore::{Load, Store, TableSpec, jiff::civil::date};
//!
//! #[derive(Serialize, Deserialize)]
//! struct Customer { id: i64, age: i64 }
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open_or_create(&folder)?;
//! let mut txn = store.begin();
//! txn.create_table("customers", TableSpec::history::<Customer>(["id"])?)?;
//! txn.load_rows("customers", Load::increment(date(2024, 5, 11)), &[Customer { id: 1, age: 19 }])?;
//! txn.load_rows("customers", Load::increment(date(2024, 5, 10)), &[Customer { id: 1, age: 18 }])?;
//! txn.commit()?;
//!
//! let customers = store.view()?.history("customers")?;
//! let then = customers.get::<Customer>(1, date(2024, 5, 10))?.expect("it was loaded");
//! assert_eq!(then.row.age, 18);
//! assert_eq!(then.valid_to, Some(date(2024, 5, 11).into()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | start at |
//! |---|---|
//! | open, stage, vacuum or back up | [`Store`] |
//! | write | [`Transaction`], with a [`Load`], [`Overwrite`], [`Append`] or [`Fill`] and an [`Input`] |
//! | read, change and write single keys | [`Transaction::history`], [`Transaction::put`] and [`Store::ensure_table`] |
//! | write from many processes, as one commit | [`SplitPlan`] |
//! | collect single changes | [`Inbox`] |
//! | read | [`View`], then [`HistoryTable`] or [`PartitionedTable`], then [`Scan`] |
//! | read and write files, or read databases | the crate `zstore-formats` |
//! | query with SQL | the crate `zstore-sql` |

#![warn(missing_debug_implementations, unnameable_types)]

mod context;
mod filter;
mod history;
mod inbox;
mod input;
mod partitions;
#[doc(hidden)]
pub mod remedies;
mod scan;
mod script;
mod store;
mod structs;
mod table;
mod values;

pub use context::{Phase, Progress};
pub use filter::{Filter, Term};
pub use history::{
    ExpireSummary, HistoryJoin, HistoryTable, Import, ImportSummary, Load, LoadSummary, LoadedDay,
    LoadedScope, OnDuplicate, Period, UnloadSummary, Version,
};
pub use input::{Input, Source, SourceBatch, SourceBatches, SourceBound, SourcePass};
pub use partitions::{
    Append, AppendSummary, Coverage, Fill, FillMethod, FillSummary, Overwrite, OverwriteSummary,
    PartitionedTable, RemovalSummary, SeriesCoverage, SlotCounts, Slots,
};
pub use scan::{Batches, Scan};
pub use script::{Dialect, Script};
pub use store::{
    ApplySummary, BackupSummary, Commit, EraseSummary, Inbox, Location, SalvageSummary, SplitPart,
    SplitPlan, SplitSummary, SplitWrite, Stage, StageConflict, Store, StoreOptions, TableActivity,
    TableChange, Transaction, VacuumSummary, View,
};
pub use table::{
    Alter, Description, OnEmpty, PartitionSpec, Spelling, TableKind, TableOptions, TableSpec,
};
pub use values::{Column, ColumnType, Key, Time, TimeType, Value, Zone, parse_duration};
pub use zstore_storage::bucket::Bucket;
pub use zstore_storage::{Error, ErrorKind, Message, Place, Reason, Remedy, Result};
pub use {arrow_array, arrow_schema, jiff};

/// What the other zstore crates share with this one. It may change in any release.
#[doc(hidden)]
pub mod plumbing {
    pub use crate::context::default_memory_bytes;
    pub use zstore_storage::{message, remedies};

    pub use crate::history::Presence;
    pub use crate::input::{ChangeLog, LogPart, LogTarget, OpenLog, Trace, Truncate, log_fields};
    pub use crate::partitions::ChangedPartitions;
    pub use crate::store::{Course, Difference, Feed, Outline, Position, refuse_url};
    pub use crate::values::{
        Canonical, Clock, TextColumn, common_type, fold_name, means_missing, nearest,
        normalize_batch, same_name,
    };
}

/// The README's program, run in a scratch folder.
///
/// ```
/// fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let folder = tempfile::tempdir()?;
///     std::env::set_current_dir(&folder)?;
///     {
#[doc = include_str!("../examples/first.rs")]
///         main()?;
///     }
///     assert!(folder.path().join("zstore-data").exists());
///     Ok(())
/// }
/// ```
#[cfg(doctest)]
struct FirstProgram;
