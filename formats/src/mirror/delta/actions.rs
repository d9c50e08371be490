//! The lines of the log, under the protocol's names.

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::vectors::Descriptor;

pub(super) type Texts = BTreeMap<String, String>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Protocol(Value),
    MetaData(Value),
    #[serde(rename_all = "camelCase")]
    Txn {
        app_id: String,
        version: i64,
    },
    Add(Add),
    Remove(Remove),
    CommitInfo(Value),
}

/// Those that make up a table's state. The protocol asks readers to pass over all others.
pub(super) const STATE_ACTIONS: [&str; 5] = ["protocol", "metaData", "txn", "add", "remove"];

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Add {
    pub path: String,
    #[serde(default)]
    pub partition_values: BTreeMap<String, Value>,
    pub size: u64,
    pub modification_time: i64,
    pub data_change: bool,
    pub stats: Option<String>,
    pub tags: Option<Texts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_vector: Option<Descriptor>,
}

/// It has no statistics or tags, which could hold an erased key.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Remove {
    pub path: String,
    pub deletion_timestamp: Option<i64>,
    pub data_change: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_vector: Option<Descriptor>,
}

impl Action {
    /// A file is known by its path and its deletion vector together.
    pub fn removing(Add { path, deletion_vector, .. }: Add) -> Self {
        let deletion_timestamp = Some(now_millis());
        Self::Remove(Remove { path, deletion_timestamp, data_change: true, deletion_vector })
    }
}

impl Add {
    /// Empty if it has no such tag.
    pub fn tag(&self, name: &str) -> &str {
        self.tags.as_ref().and_then(|tags| tags.get(name)).map_or("", String::as_str)
    }

    /// With the deleted ones.
    pub fn stored_rows(&self) -> u64 {
        let stats = self.stats.as_deref().and_then(|text| serde_json::from_str::<Value>(text).ok());
        stats.and_then(|stats| stats["numRecords"].as_u64()).unwrap_or(0)
    }

    pub fn live_rows(&self) -> u64 {
        let deleted = self.deletion_vector.as_ref().map_or(0, |vector| vector.cardinality);
        self.stored_rows().saturating_sub(deleted)
    }
}

pub(super) fn now_millis() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as i64)
}
