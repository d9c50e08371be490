//! The list of a table's partitions, as rows.

use std::sync::Arc;

use zstore_storage::{Cell, Layout, Vector};

use super::{Partition, Partitioned};
use crate::scan::{Reader, Task, Tasks};
use crate::table::PartitionSpec;
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Result, Zone};

pub(super) struct PartitionReader(pub Arc<Partitioned>);

impl Reader for PartitionReader {
    fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<_> = self.0.partition_columns().iter().map(|c| c.column()).collect();
        for name in ["rows", "bytes", "commit"] {
            columns.push(Column::new(unused_name(name, "_", &columns), ColumnType::Int));
        }
        columns
    }

    fn zone(&self) -> Option<Zone> {
        self.0.reading.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let table = self.0.clone();
        let task = move || {
            let keys = table.selected(&PartitionSpec::new())?;
            let partitions = table.read_partitions(&keys)?;
            let mut columns = table.values_of(&keys)?.into_columns();
            for measure in [Partition::rows, Partition::size_bytes] {
                columns
                    .push(partitions.iter().map(|p| measure(p) as i64).collect::<Vec<_>>().into());
            }
            let commits = keys.iter().map(|key| table.stored.entries.written_in(key.bytes()));
            let commits = commits.map(|commit| commit.map_or(Cell::Null, |n| Cell::Word(n as i64)));
            columns.push(Vector::from_cells(Layout::Word, commits));
            Ok(RowSet {
                count: keys.len(),
                columns: wanted.iter().map(|&at| columns[at].clone()).collect(),
            })
        };
        Ok(Box::new(std::iter::once(Ok(Box::new(task) as Task))))
    }
}
