//! The requests that write in a transaction: their own, or one that the caller owns.
//!
//! Each file holds one request: a struct of its options, and what runs it. One that takes rows
//! checks its options and opens its sources before it touches the store (`prepared`).

mod alter;
mod append;
mod compact;
mod create;
mod drop;
mod expire;
mod fill;
mod import;
mod load;
mod overwrite;
mod prepared;
mod restore;
mod split;
mod truncate;
mod unload;

pub use alter::AlterRequest;
pub use append::AppendRequest;
pub use compact::CompactRequest;
pub use create::CreateRequest;
pub use drop::DropRequest;
pub use expire::ExpireRequest;
pub use fill::FillRequest;
pub use import::ImportRequest;
pub use load::LoadRequest;
pub use overwrite::OverwriteRequest;
#[cfg(feature = "sql")]
pub(crate) use overwrite::overwritten;
pub(crate) use prepared::refuse_rows;
pub use prepared::{Prepared, WriteRequest};
pub use restore::RestoreRequest;
pub use split::SplitRequest;
pub use truncate::TruncateRequest;
pub use unload::UnloadRequest;
