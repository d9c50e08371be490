//! What the tests and the fuzz targets share.
//!
//! - The root has scratch stores, rows written as text, and the usual assertions.
//! - [`history`] is a plain model of history tables, and what plays a script into it and a store.
//! - [`specimen`] is a small store to do harm to.
//! - [`split`] runs a write in two steps.

mod assertions;
pub mod history;
mod scratch;
#[cfg(feature = "servers")]
mod servers;
pub mod specimen;
pub mod split;
mod text;

pub use assertions::{assert_fails, assert_refused, assert_sound};
pub use scratch::{commit, files, may, scratch_store, try_commit};
#[cfg(feature = "servers")]
pub use servers::{Database, server};
pub use text::{Row, cells, lines, text_batch, text_table};
