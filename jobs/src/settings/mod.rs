//! The groups of options that several requests share, each defined once.
//!
//! A group names its own help heading, which also covers any field after it, so requests flatten
//! groups last.

mod commit;
mod database;
mod dry_run;
mod from_table;
mod guard;
mod key;
mod null;
mod output;
mod partition;
mod period;
mod read;
mod rejects;
mod slots;
mod source;
mod spelling;
mod store;
mod table;
mod write;
mod write_source;
mod written_file;

pub use commit::CommitSettings;
pub(crate) use database::DATABASE_OPTIONS;
pub use database::DatabaseSettings;
pub use dry_run::DryRunSettings;
pub use from_table::FromTableSettings;
pub use guard::GuardSettings;
pub use key::KeyParts;
pub use null::NullSettings;
pub use output::{OutputSettings, RowSettings};
pub use partition::{
    PartitionSettings, PartitionWriteSettings, PartitionedTableSettings, RemovalSettings,
};
pub use period::RangeSettings;
pub use read::{ReadSettings, ScanSettings};
pub use rejects::RejectsSettings;
pub use slots::SlotSettings;
pub use source::SourceSettings;
pub(crate) use source::{FILE_OPTIONS, ROW_FILE_OPTIONS, check_one_origin};
pub use spelling::SpellingSettings;
pub use store::StoreSettings;
pub use table::{ColumnSettings, TableSettings};
pub use write::WriteSettings;
pub(crate) use write::Written;
pub use write_source::WriteSourceSettings;
pub(crate) use written_file::WrittenFile;

/// Calls a builder's method if its option was given.
pub(crate) fn set<B, T>(builder: B, value: Option<T>, method: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => method(builder, value),
        None => builder,
    }
}

/// Calls a builder's method if its switch is on.
pub(crate) fn switch<B>(builder: B, is_on: bool, method: impl FnOnce(B) -> B) -> B {
    if is_on { method(builder) } else { builder }
}
