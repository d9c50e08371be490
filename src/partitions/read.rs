//! Reading a partitioned table.

use std::sync::Arc;

use zstore_storage::{Field, Part};

use super::{PartitionKey, Partitioned};
use crate::filter::{UNKNOWN, statistics_of};
use crate::scan::{Reader, RowFilter, Task, Tasks};
use crate::table::PartitionSpec;
use crate::values::RowSet;
use crate::{Column, Result, Zone};

pub(super) struct RowReader {
    pub table: Arc<Partitioned>,
    pub partitions: PartitionSpec,
}

impl Reader for RowReader {
    fn columns(&self) -> Vec<Column> {
        self.table.columns()
    }

    fn zone(&self) -> Option<Zone> {
        self.table.reading.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        row_tasks(&self.table, &self.table.selected(&self.partitions)?, wanted)
    }

    fn filtered_tasks(
        &self,
        wanted: Vec<usize>,
        _ordered: bool,
        row_filter: Arc<RowFilter>,
    ) -> Result<Tasks> {
        let (table, all): (_, Arc<[Field]>) = (&self.table, self.table.fields().into());
        let fields: Arc<[_]> = wanted.into_iter().map(|at| all[at]).collect();
        let partitions = table.read_partitions(&self.relevant(&row_filter)?)?;
        let pieces = partitions.into_iter().flat_map(|partition| partition.pieces).collect();
        let may_keep = {
            let (row_filter, all) = (row_filter.clone(), all.clone());
            move |part: &Part, block| {
                row_filter.may_keep(|column| part.statistics(block, all[column]))
            }
        };
        Ok(Box::new(table.spans_of_blocks(pieces, may_keep).map(move |span| {
            let (span, row_filter, all, fields) =
                (span?, row_filter.clone(), all.clone(), fields.clone());
            let task = move || {
                let live =
                    match row_filter.candidates(&span.part, span.range.clone(), &all, |_| true)? {
                        Some(candidates) => span.live_among(candidates),
                        None => span.positions(),
                    };
                let rows = span.part.select(&live);
                let kept = row_filter.kept(rows.len(), |column| rows.vector(all[column]))?;
                let positions: Vec<_> = kept.iter().map(|&row| live[row as usize]).collect();
                let columns = span.part.select(&positions).batch(&fields)?.into_columns();
                Ok(RowSet { count: kept.len(), columns })
            };
            Ok(Box::new(task) as Task)
        })))
    }
}

impl RowReader {
    /// The partitions whose values do not rule out every row.
    fn relevant(&self, row_filter: &RowFilter) -> Result<Vec<PartitionKey>> {
        let table = &self.table;
        let keys = table.selected(&self.partitions)?;
        let (values, ids) = (table.values_of(&keys)?, &table.options.partition_by);
        let may_keep = |&(row, _): &(usize, PartitionKey)| {
            row_filter.may_keep(|column| {
                let at = ids.iter().position(|&id| id == table.schema.columns[column].id);
                at.map_or(UNKNOWN, |at| statistics_of(values[at].cell(row)))
            })
        };
        Ok(keys.into_iter().enumerate().filter(may_keep).map(|(_, key)| key).collect())
    }
}

/// The work of reading every row of these partitions.
pub(super) fn row_tasks(
    table: &Arc<Partitioned>,
    keys: &[PartitionKey],
    wanted: Vec<usize>,
) -> Result<Tasks> {
    let fields: Arc<[_]> = wanted.into_iter().map(|at| table.schema.columns[at].field()).collect();
    let partitions = table.read_partitions(keys)?;
    let pieces = partitions.into_iter().flat_map(|partition| partition.pieces);
    Ok(Box::new(table.spans(pieces.collect()).map(move |span| {
        let (span, fields) = (span?, fields.clone());
        let task =
            move || Ok(RowSet { count: span.len(), columns: span.batch(&fields)?.into_columns() });
        Ok(Box::new(task) as Task)
    })))
}
