//! A database's table or query as a source of rows, or the `whole` of its tables at one moment.
//!
//! A `worker` thread holds one connection, inside one read-only transaction, so that every pass
//! sees the same rows. Each dialect's folder provides a `Session`, which turns its driver's values
//! into `DriverValue`s. The rest is shared: `address` and `settings` read the URL, and `batcher`
//! gathers the values into Arrow batches. `mirror` goes the other way, and keeps a copy of a table.

mod address;
mod batcher;
mod catalogue;
mod cell;
mod column;
mod mirror;
mod mysql;
mod options;
mod postgres;
mod session;
mod settings;
mod source;
mod sqlite;
mod table_name;
mod whole;
mod worker;

pub(crate) use mirror::mirror;
pub use options::DatabaseOptions;
pub use source::DatabaseSource;
pub use whole::{Database, DatabaseTable};
