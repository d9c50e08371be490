//! Emptying and dropping partitions.

use zstore_storage::message;

use super::{Partition, PartitionKey, Partitioned};
use crate::remedies::PARTITIONS;
use crate::table::PartitionSpec;
use crate::{Error, Reason, Result};

/// What a truncate or a drop removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemovalSummary {
    /// Rows, or a history table's versions.
    pub rows: u64,
    /// The partitions emptied or dropped.
    pub partitions: u64,
}

impl RemovalSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("rows", self.rows), ("partitions", self.partitions)]
    }
}

impl Partitioned {
    pub fn truncate(&mut self, spec: &PartitionSpec) -> Result<RemovalSummary> {
        let (keys, summary) = self.to_remove(spec)?;
        keys.into_iter().try_for_each(|key| self.replace(key, Partition::default()))?;
        if spec.is_empty() {
            self.cursor = None;
        }
        Ok(summary)
    }

    pub fn drop_partitions(&mut self, spec: &PartitionSpec) -> Result<RemovalSummary> {
        let (keys, summary) = self.to_remove(spec)?;
        if !keys.is_empty() {
            self.discard(keys)?;
        }
        Ok(summary)
    }

    fn to_remove(&self, spec: &PartitionSpec) -> Result<(Vec<PartitionKey>, RemovalSummary)> {
        let keys = self.selected(spec)?;
        if keys.is_empty() && !spec.is_empty() && spec.filter.is_none() {
            return Err(self.no_such_partition(spec));
        }
        let mut summary = RemovalSummary { rows: 0, partitions: keys.len() as u64 };
        for key in &keys {
            summary.rows += self.partition(key)?.unwrap_or_default().rows();
        }
        Ok((keys, summary))
    }

    pub(super) fn no_such_partition(&self, spec: &PartitionSpec) -> Error {
        let values = spec
            .columns
            .iter()
            .filter_map(|(name, value)| Some(format!("{name}={}", value.as_ref()?)));
        let values =
            values.chain(spec.filter.as_ref().map(|_| "values that meet the filter".into()));
        let (name, values) = (&self.stored.name, values.collect::<Vec<_>>().join(", "));
        Error::refused(message!(
            "table `{name}` has no partition with {values}; ",
            PARTITIONS.on(name),
            " lists them"
        ))
        .because(Reason::NotFound)
    }
}
