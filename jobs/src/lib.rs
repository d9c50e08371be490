//! The operations of zstore as plain data, and what runs them.
//!
//! Each operation is a [`Request`]: a struct whose fields are its options. It is read through
//! serde, or with the feature `clap` from a command line, and runs in a [`Session`]. It returns a
//! [`Summary`] or rows, and prints nothing.
//!
//! ```
//! use serde_json::{from_value, json};
//! use zstore_jobs::{LoadRequest, Session, WriteRequest};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (file, store) = (folder.path().join("customers.csv"), folder.path().join("store"));
//! std::fs::write(&file, "id,name\n1,Ann\n")?;
//! let session = Session::new(from_value(json!({ "store": store }))?);
//! let load: LoadRequest = from_value(json!({
//!     "table": "customers", "sources": file, "key": "id", "date": "2024-05-10"
//! }))?;
//! assert_eq!(load.run(&session)?.count("inserted"), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! For rows that the caller has, or for many writes in one commit, see [`WriteRequest::prepare`].

pub mod passwords;
mod read;
#[doc(hidden)]
pub mod remedies;
mod report;
mod request;
mod session;
pub mod settings;
mod sql;
mod sync;
pub mod text;
mod upkeep;
mod write;

pub use read::*;
pub use report::*;
use request::parse;
pub use request::{Columns, Field, Memory, Part, Percent, Request, Sections, Threads};
pub use session::Session;
pub use sql::{SqlPlan, SqlRequest};
pub use sync::{MirrorSection, SyncConfig, SyncReport, SyncRequest, SyncSettings, SyncedTable};
pub use upkeep::*;
pub use write::*;
