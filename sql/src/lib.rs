//! SQL over a [`zstore`] store, with [DataFusion](datafusion).
//!
//! A [`Query`] reads one view, or is the input of any write, and an [`Insert`] writes a partitioned
//! table. Both block, as the rest of zstore does, so async code calls them in `spawn_blocking`.
//! A program with a DataFusion session of its own registers a [`table_provider`] instead.
//!
//! ```
//! use zstore::{Load, Store, TableSpec, jiff::civil::date};
//! use zstore_sql::Query;
//!
//! # let folder = tempfile::tempdir()?;
//! let store = Store::open_or_create(&folder)?;
//! let load = Load::increment(date(2024, 5, 10)).table(TableSpec::new().key(["id"]));
//! let mut txn = store.begin();
//! txn.load("customers", load, "SELECT 1 AS id, 18 AS age".parse::<Query>()?)?;
//! txn.commit()?;
//!
//! let query: Query = "SELECT age FROM customers FOR SYSTEM_TIME AS OF '2024-05-11'".parse()?;
//! for batch in query.run(&store.view()?)? {
//!     assert_eq!(batch?.num_rows(), 1);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_debug_implementations, unnameable_types)]

mod error;
mod insert;
mod parse;
mod plan;
mod provider;
mod query;
#[doc(hidden)]
pub mod remedies;
mod rows;
mod source;
mod statement;

/// The version that the table providers are for.
pub use datafusion;
pub use insert::{Insert, InsertSummary};
pub use provider::{as_of_provider, table_provider};
pub use query::Query;
pub use rows::Rows;
pub use statement::Statement;
