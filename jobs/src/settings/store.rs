//! Which store to work on, and with what means.

use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs};

use zstore_bucket::S3;

use crate::request::{Memory, Threads, request};

request! {
    /// The settings of a [`Session`](crate::Session), which hold for every request.
    pub struct StoreSettings {
        /// The store: a folder, or s3://BUCKET/PREFIX
        #[arg(long, global = true, value_name = "DIR", display_order = 997)]
        #[arg(env = "ZSTORE_DIR", hide_env_values = true)]
        pub store: PathBuf = "zstore-data",
        /// Write to this stage, or read it
        #[arg(long, global = true, value_name = "NAME")]
        pub stage: Option<String>,
        /// How long to wait for another writer
        #[arg(long, global = true, value_name = "DURATION")]
        #[arg(value_parser = zstore::parse_duration)]
        pub wait: Duration = "60s",
        /// The memory to keep within [default: 1GB, or half of a container's limit]
        #[arg(long, global = true, value_name = "SIZE")]
        pub memory: Option<Memory>,
        /// Worker threads [default: one for each core]
        #[arg(long, global = true, value_name = "N")]
        pub threads: Option<Threads>,
        /// Where to keep what is read from a bucket [default: ~/.cache/zstore]
        #[arg(long, global = true, value_name = "DIR")]
        pub cache: Option<PathBuf>,
        /// The most to keep there
        #[arg(long, global = true, value_name = "SIZE")]
        pub cache_size: Memory = "10GB",
        /// In a bucket, how long vacuum and erase spare running work
        #[arg(long, global = true, value_name = "DURATION")]
        #[arg(value_parser = zstore::parse_duration)]
        pub grace: Duration = "1h",
    }
}

impl StoreSettings {
    /// Whether the store is in a bucket, where a write that loses a race is run again.
    pub fn is_in_bucket(&self) -> bool {
        S3::is_url(&self.store)
    }

    /// `None` is a temporary one, for a user who has no home to write to.
    pub(crate) fn cache_folder(&self) -> Option<PathBuf> {
        if self.cache.is_some() || !self.is_in_bucket() {
            return self.cache.clone();
        }
        let named =
            env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|own| own.is_absolute());
        let folder = named.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("zstore");
        fs::create_dir_all(&folder).ok().map(|()| folder)
    }
}
