//! Where a store, or a copy of one, is kept.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::bucket::{Bucket, Cache};
use zstore_txn::Home;

use super::refuse_url;
use crate::Result;

/// A folder, which any path converts into, or a prefix of a [bucket](Self::bucket).
#[derive(Clone, Debug)]
pub struct Location {
    path: PathBuf,
    bucket: Option<Arc<dyn Bucket>>,
}

/// The options that only a bucket has.
#[derive(Clone, Debug)]
pub(super) struct BucketOptions {
    pub cache: Option<PathBuf>,
    pub cache_bytes: u64,
    pub grace: Duration,
}

impl Default for BucketOptions {
    fn default() -> Self {
        Self { cache: None, cache_bytes: 10_000_000_000, grace: Duration::from_secs(3600) }
    }
}

impl Location {
    /// The objects of `bucket`. The crate `zstore-bucket` has one for S3 and its kin.
    pub fn bucket(bucket: Arc<dyn Bucket>) -> Self {
        Self { path: bucket.url().into(), bucket: Some(bucket) }
    }

    /// The folder, or the bucket's URL.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is in a bucket.
    pub fn is_bucket(&self) -> bool {
        self.bucket.is_some()
    }

    pub(super) fn home(&self, options: &BucketOptions) -> Result<Home> {
        let Some(bucket) = &self.bucket else {
            return refuse_url(&self.path).map(|()| Home::Folder(self.path.clone()));
        };
        let cache = Cache::open(options.cache.as_deref(), options.cache_bytes, bucket.url())?;
        Ok(Home::bucket(bucket.clone(), cache, options.grace))
    }
}

impl<P: AsRef<Path>> From<P> for Location {
    fn from(folder: P) -> Self {
        Self { path: folder.as_ref().into(), bucket: None }
    }
}
