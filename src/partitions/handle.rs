//! A partitioned table, open for reading.

use std::sync::Arc;

use super::listing::PartitionReader;
use super::read::RowReader;
use super::{Partition, Partitioned};
use crate::table::PartitionSpec;
use crate::{Coverage, Description, Result, Scan, Slots, TableKind, TableOptions};

/// A partitioned table at one commit.
#[derive(Clone)]
pub struct PartitionedTable(Arc<Partitioned>);

impl PartitionedTable {
    pub(crate) fn new(table: Partitioned) -> Self {
        Self(Arc::new(table))
    }

    /// The rows of the partitions that match, in partition order and then as they were written.
    /// No other partition's files are opened.
    pub fn scan(&self, partitions: PartitionSpec) -> Scan {
        Scan::new(RowReader { table: self.0.clone(), partitions }, &self.0.stored.context, None)
    }

    /// The names of the partition columns, in order.
    pub fn partition_by(&self) -> Vec<String> {
        self.0.schema.names(&self.0.options.partition_by)
    }

    /// A row for each partition, empty ones too: its values, then `rows`, `bytes`, and the
    /// `commit` that last wrote it.
    pub fn partitions(&self) -> Scan {
        Scan::new(PartitionReader(self.0.clone()), &self.0.stored.context, None)
    }

    /// Of a series table: a row for each run of missing slots, with the series columns, `from`,
    /// `to` and `slots`. Each series counts from the day of its first reading, idle days too.
    pub fn gaps(&self, slots: Slots) -> Result<Scan> {
        self.0.gaps(slots)
    }

    /// The same slots, counted as real, filled or missing in up to `bins` equal spans of time.
    /// The answer holds 24 bytes for each series and bin.
    pub fn coverage(&self, slots: Slots, bins: usize) -> Result<Coverage> {
        self.0.coverage(&slots, bins)
    }

    /// The rows of the partitions that match, without the columns that chose them. Where no
    /// partition matches, that is more likely a mistake than an empty day, so it is refused.
    pub(crate) fn as_input(&self, partitions: &PartitionSpec) -> Result<Scan> {
        if !partitions.is_empty() && self.0.selected(partitions)?.is_empty() {
            return Err(self.0.no_such_partition(partitions));
        }
        let chosen: Vec<String> = partitions.static_names().map(Into::into).collect();
        let chosen = self.0.schema.ids(&self.0.stored.name, &chosen)?;
        let others = self.0.schema.columns.iter().filter(|column| !chosen.contains(&column.id));
        Ok(self.scan(partitions.clone()).columns(others.map(|column| column.name.clone())))
    }

    pub(crate) fn describe(&self) -> Result<Description> {
        let table = &self.0;
        let partitions = table.read_partitions(&table.selected(&PartitionSpec::new())?)?;
        let (schema, series) = (&table.schema, table.options.series.as_ref());
        let name = |id| schema.by_id(id).name.clone();
        Ok(Description {
            kind: TableKind::Partitioned,
            columns: table.columns(),
            key: Vec::new(),
            options: TableOptions {
                time_zone: table.reading.zone,
                partition_by: schema.names(&table.options.partition_by),
                series_time: series.map(|series| name(series.time)),
                series: series.map_or_else(Vec::new, |series| schema.names(&series.series)),
                day_column: series.and_then(|series| series.day).map(name),
                ..Default::default()
            },
            rows: partitions.iter().map(Partition::rows).sum(),
            segments: table.stored.entries.segments().count() as u64,
            bytes: table.stored.size_bytes(),
        })
    }
}

impl std::fmt::Debug for PartitionedTable {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PartitionedTable")
            .field("name", &self.0.stored.name)
            .finish_non_exhaustive()
    }
}
