//! What all kinds of table share, and what is stored about each.
//!
//! A caller describes a table with a `TableSpec`, and changes it with an `Alter`. What is kept of
//! those is its `Definition`: a `Schema` of numbered columns, and the options of its kind. A
//! `StoredTable` is the table as one commit holds it, which is entries and the segment files that
//! they name. What those rows mean is for `history` and `partitions` to say.

mod alter;
mod conversion;
mod counterparts;
mod defaults;
mod definition;
mod description;
mod digest;
mod history_options;
mod horizon;
pub(crate) mod load_ids;
mod names;
mod partition_spec;
mod schema;
mod series_options;
mod spec;
mod spelling;
mod stored;
mod tiers;
mod typing;
mod write_options;

pub use alter::Alter;
pub(crate) use counterparts::{Counterparts, incomparable};
pub(crate) use defaults::Defaults;
pub(crate) use definition::{Definition, Kind, PartitionOptions};
pub use description::{Description, TableKind, TableOptions};
pub(crate) use digest::digest;
pub(crate) use history_options::{HistoryOptions, Units, check_cap, check_percent, check_shards};
pub(crate) use horizon::Horizon;
pub(crate) use names::{check_table_name, no_such_table};
pub use partition_spec::PartitionSpec;
pub(crate) use partition_spec::{fit_static, relative_time, static_type};
pub(crate) use schema::{Schema, TableColumn};
pub(crate) use series_options::{FILLED_FROM, SeriesOptions};
pub use spec::TableSpec;
pub(crate) use spec::option_differs;
pub use spelling::Spelling;
pub(crate) use spelling::{Intervals, LAST_DAY, OPEN, SpelledEnd};
pub(crate) use stored::{NewSegment, StoredTable, encode_entry};
pub(crate) use tiers::{LEAST_RUN, tier_start};
pub(crate) use typing::Typing;
pub use write_options::OnEmpty;
pub(crate) use write_options::{WriteOptions, write_option_methods};
