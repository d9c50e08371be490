//! A database's table or query as a source of rows.
//!
//! Each dialect's folder turns its driver's values into [`cell::Cell`]s, and all the rest is shared.

mod address;
mod batcher;
mod cell;
mod column;
mod mysql;
mod options;
mod postgres;
mod session;
mod settings;
mod source;
mod sqlite;
mod table_name;
mod worker;

pub use options::DatabaseOptions;
pub use source::DatabaseSource;
