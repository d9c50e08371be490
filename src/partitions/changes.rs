//! The partitions that differ between two states of a table.

use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::RecordBatch;
use zstore_storage::{Batch, Cell, Layout, Vector};

use super::{Partition, PartitionKey, Partitioned};
use crate::scan::{Reader, Task, Tasks};
use crate::table::{Counterparts, PartitionSpec, incomparable};
use crate::values::{RowSet, to_record_batch, unused_name};
use crate::{Column, ColumnType, Result, Scan, Zone};

/// The partitions that were written, made or dropped, in order.
#[derive(Clone)]
pub struct ChangedPartitions {
    table: Arc<Partitioned>,
    keys: Vec<PartitionKey>,
    changes: Vec<Change>,
}

#[derive(Clone, Copy)]
struct Change {
    name: &'static str,
    /// For a delete, those that it had.
    rows: u64,
}

const DELETE: &str = "delete";

impl ChangedPartitions {
    /// Without `old`, every partition is an insert.
    pub(crate) fn new(old: Option<(Partitioned, Counterparts)>, new: Partitioned) -> Result<Self> {
        let mut before = BTreeMap::new();
        if let Some((old, counterparts)) = &old {
            let ids = counterparts.ids(&new.schema, &new.options.partition_by);
            if ids.as_ref() != Some(&old.options.partition_by) {
                return Err(incomparable("other partition columns"));
            }
            let keys = old.selected(&PartitionSpec::new())?;
            let types = old.partition_columns().into_iter().zip(new.partition_columns());
            let values = old.values_of(&keys)?.into_columns().into_iter().zip(types);
            let values =
                values.map(|(values, (was, is))| was.recast_exactly(values, is.column_type));
            let values: Batch = values.collect::<Result<_>>()?;
            for (row, key) in keys.into_iter().enumerate() {
                let converted = PartitionKey::new(values.columns().iter().map(|c| c.cell(row)));
                before.insert(converted, (old, key));
            }
        }
        let rows = |table: &Partitioned, key: &PartitionKey| {
            table.partition(key).map(|partition| partition.as_ref().map_or(0, Partition::rows))
        };
        let mut changed = BTreeMap::new();
        for key in new.selected(&PartitionSpec::new())? {
            let name = match before.remove(&key) {
                None => "insert",
                Some((old, old_key)) if is_same(old, &old_key, &new, &key) => continue,
                Some(_) => "update",
            };
            let change = Change { name, rows: rows(&new, &key)? };
            changed.insert(key, change);
        }
        for (key, (old, old_key)) in before {
            changed.insert(key, Change { name: DELETE, rows: rows(old, &old_key)? });
        }
        let (keys, changes) = changed.into_iter().unzip();
        Ok(Self { table: Arc::new(new), keys, changes })
    }

    /// A row for each: `change`, its values and `rows`.
    pub(crate) fn listing(self) -> Scan {
        let context = self.table.stored.context.clone();
        Scan::new(self, &context, None)
    }

    /// The partition columns, with a row for each.
    pub fn values(&self) -> Result<RecordBatch> {
        let columns: Vec<_> = self.table.partition_columns().iter().map(|c| c.column()).collect();
        let values = self.table.values_of(&self.keys)?.into_columns();
        to_record_batch(&columns, &RowSet { count: self.keys.len(), columns: values })
    }

    /// The rows that they have now.
    pub fn rows(&self) -> Scan {
        self.rows_of(0..self.keys.len())
    }

    /// For each, bytes that stand for its values, and the rows that it has now.
    pub fn each(&self) -> impl Iterator<Item = (&[u8], Scan)> {
        self.keys.iter().enumerate().map(|(at, key)| (key.bytes(), self.rows_of(at..at + 1)))
    }

    fn rows_of(&self, places: std::ops::Range<usize>) -> Scan {
        let present = places.filter(|&at| self.changes[at].name != DELETE);
        let keys = present.map(|at| self.keys[at].clone()).collect();
        Scan::new(RowsOf { table: self.table.clone(), keys }, &self.table.stored.context, None)
    }
}

/// Compaction gives a partition other files, and leaves the commit that wrote it.
fn is_same(
    old: &Partitioned,
    old_key: &PartitionKey,
    new: &Partitioned,
    key: &PartitionKey,
) -> bool {
    let (old, new) = (&old.stored.entries, &new.stored.entries);
    let written_in = new.written_in(key.bytes());
    old.get(old_key.bytes()) == new.get(key.bytes())
        || written_in.is_some() && written_in == old.written_in(old_key.bytes())
}

impl Reader for ChangedPartitions {
    fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<_> =
            self.table.partition_columns().iter().map(|c| c.column()).collect();
        columns.insert(0, Column::new(unused_name("change", "_", &columns), ColumnType::String));
        columns.push(Column::new(unused_name("rows", "_", &columns), ColumnType::Int));
        columns
    }

    fn zone(&self) -> Option<Zone> {
        self.table.reading.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let names = self.changes.iter().map(|change| Cell::Bytes(change.name.as_bytes()));
        let mut all = vec![Vector::from_cells(Layout::Bytes, names)];
        all.extend(self.table.values_of(&self.keys)?.into_columns());
        all.push(Vec::from_iter(self.changes.iter().map(|change| change.rows as i64)).into());
        let columns = wanted.iter().map(|&at| all[at].clone()).collect();
        let rows = RowSet { count: self.keys.len(), columns };
        Ok(Box::new(std::iter::once(Ok(Box::new(move || Ok(rows)) as Task))))
    }
}

impl std::fmt::Debug for ChangedPartitions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ChangedPartitions").field("count", &self.keys.len()).finish_non_exhaustive()
    }
}

struct RowsOf {
    table: Arc<Partitioned>,
    keys: Vec<PartitionKey>,
}

impl Reader for RowsOf {
    fn columns(&self) -> Vec<Column> {
        self.table.columns()
    }

    fn zone(&self) -> Option<Zone> {
        self.table.reading.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        super::read::row_tasks(&self.table, &self.keys, wanted)
    }
}
