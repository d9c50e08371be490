//! Listing the slots that are missing.

use std::sync::Arc;

use zstore_storage::Batch;

use super::words::WordRows;
use super::{SeriesColumns, Slots};
use crate::partitions::Partitioned;
use crate::scan::{Reader, Task, Tasks};
use crate::table::TableColumn;
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Result, Scan, Zone};

impl Partitioned {
    pub fn gaps(self: &Arc<Self>, slots: Slots) -> Result<Scan> {
        let reader = GapReader { columns: self.needed_series()?, table: self.clone(), slots };
        Ok(Scan::new(reader, &self.stored.context, None))
    }
}

struct GapReader {
    table: Arc<Partitioned>,
    columns: SeriesColumns,
    slots: Slots,
}

impl Reader for GapReader {
    fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<_> = self.columns.series_columns().map(TableColumn::column).collect();
        let time = self.columns.all[self.columns.time].column_type;
        for (name, column_type) in [("from", time), ("to", time), ("slots", ColumnType::Int)] {
            columns.push(Column::new(unused_name(name, "_", &columns), column_type));
        }
        columns
    }

    fn zone(&self) -> Option<Zone> {
        self.table.reading.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let mut survey = self.slots.survey(&self.table)?;
        let order = survey.gatherer.numbering.in_order();
        let mut ranks = vec![0; order.len()];
        (0..).zip(&order).for_each(|(rank, &series)| ranks[series as usize] = rank);
        let mut gaps = WordRows::new(&self.table.stored, 4, 2);
        survey.sweep(|pair| {
            pair.gaps(|slots| {
                let [from, to] = [slots.start, slots.end].map(|slot| pair.lens.grid.start(slot));
                gaps.push([ranks[pair.series as usize], from, to, slots.end - slots.start])
            })
        })?;
        let series = survey.gatherer.numbering.values(&self.columns, &order);
        let shared = Arc::new((series, survey.gatherer.columns, wanted));
        Ok(Box::new(gaps.sorted()?.map(move |gaps| {
            let (gaps, shared): (Batch, _) = (gaps?, shared.clone());
            let task = move || {
                let (series, columns, wanted) = &*shared;
                let ranks: Vec<u32> = gaps[0].words().iter().map(|&rank| rank as u32).collect();
                let mut all = series.take(&ranks).into_columns();
                all.extend([1, 2].map(|at| columns.to_units(gaps[at].words())));
                all.push(gaps[3].clone());
                Ok(RowSet {
                    count: gaps.len(),
                    columns: wanted.iter().map(|&at| all[at].clone()).collect(),
                })
            };
            Ok(Box::new(task) as Task)
        })))
    }
}
