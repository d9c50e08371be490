//! S3 and its kin as a place for a store.
//!
//! ```no_run
//! use zstore::Store;
//!
//! let place = zstore_bucket::locate("s3://warehouse/customers")?;
//! let store = Store::options().cache("/var/cache/zstore").open_or_create(place)?;
//! # Ok::<(), zstore::Error>(())
//! ```
//!
//! [`S3`] makes each call of the engine's `Bucket` into requests of `object_store`. `settings` reads
//! the `AWS_*` variables, `connection` runs the requests, `failure` explains those that fail, and
//! `upload` sends a large object in parts.

mod connection;
mod failure;
mod s3;
mod settings;
mod upload;

use std::path::Path;
use std::sync::Arc;

pub use s3::S3;
use zstore::{Location, Result};

/// The place that an `s3://bucket/prefix` URL names, or else the folder at `path`.
pub fn locate(path: impl AsRef<Path>) -> Result<Location> {
    Ok(S3::at(&path)?.map_or_else(|| path.into(), Location::from))
}

impl From<S3> for Location {
    fn from(bucket: S3) -> Self {
        Self::bucket(Arc::new(bucket))
    }
}
