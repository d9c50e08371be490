//! Which store to work on, and with what means.

use std::path::PathBuf;
use std::time::Duration;

use crate::request::{Memory, Threads, request};

request! {
    /// The settings of a [`Session`](crate::Session), which hold for every request.
    pub struct StoreSettings {
        /// The store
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
        /// In a bucket, how long vacuum and erase spare running reads and writes
        #[arg(long, global = true, hide = true, value_name = "DURATION")]
        #[arg(value_parser = zstore::parse_duration)]
        pub grace: Duration = "1h",
        /// The memory to keep within [default: 1GB, or half of a container's limit]
        #[arg(long, global = true, value_name = "SIZE")]
        pub memory: Option<Memory>,
        /// Worker threads [default: one for each core]
        #[arg(long, global = true, value_name = "N")]
        pub threads: Option<Threads>,
    }
}
