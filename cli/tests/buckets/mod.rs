//! Stores and files in a bucket: on the MinIO of `.ci/servers`, and on a mock that misbehaves.
//!
//! Every client has made-up keys and a server on loopback, and none of the developer's variables.

mod failures;
mod files;
mod mirrors;
mod mock;
mod objects;
mod races;
mod stores;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, process};

use zstore_bucket::S3;

use crate::harness::Scratch;

/// A prefix that no other test uses.
struct Place {
    url: String,
    variables: [(&'static str, String); 3],
}

impl Place {
    fn new(endpoint: &str, key: &str, secret: &str) -> Self {
        static MADE: AtomicUsize = AtomicUsize::new(0);
        assert!(endpoint.starts_with("http://127.0.0.1:"));
        let url = format!("s3://tests/{}-{}", process::id(), MADE.fetch_add(1, Ordering::Relaxed));
        let variables = [
            ("AWS_ENDPOINT_URL", endpoint.into()),
            ("AWS_ACCESS_KEY_ID", key.into()),
            ("AWS_SECRET_ACCESS_KEY", secret.into()),
        ];
        Self { url, variables }
    }

    fn on_minio() -> Option<Self> {
        let server = zstore_testkit::server("ZSTORE_TEST_S3")?;
        let (keys, address) = server.strip_prefix("http://").unwrap().split_once('@').unwrap();
        let (key, secret) = keys.split_once(':').unwrap();
        Some(Self::new(&format!("http://{address}"), key, secret))
    }

    fn bucket(&self, folder: &str) -> S3 {
        S3::with_variables(&format!("{}/{folder}", self.url), self.variables.clone()).unwrap()
    }

    /// A machine that can reach the bucket, with a cache of its own and its store on its disk.
    fn machine(&self) -> Scratch {
        let mut z = Scratch::new();
        let names = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let is_foreign =
            |name: &String| name.starts_with("AWS_") || name.to_uppercase().ends_with("_PROXY");
        z.variables.extend(names.filter(is_foreign).map(|name| (name, None)));
        z.variables.extend(self.variables.clone().map(|(name, value)| (name.into(), Some(value))));
        z.variables.push(("XDG_CACHE_HOME".into(), Some(z.path("cache").display().to_string())));
        z
    }

    /// A machine whose store is in the bucket.
    fn client(&self) -> Scratch {
        let mut z = self.machine();
        z.variables.push(("ZSTORE_DIR".into(), Some(format!("{}/store", self.url))));
        z
    }
}
