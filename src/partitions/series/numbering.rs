//! Numbering series as they are met.

use indexmap::IndexSet;
use zstore_storage::{Batch, Selection, Vector};

use super::SeriesColumns;
use crate::Result;
use crate::partitions::PartitionKey;
use crate::values::to_value;

/// Each series is kept as the key that a partition with its values would have, which sorts as
/// the values do.
#[derive(Default)]
pub(super) struct SeriesNumbering(IndexSet<Box<[u8]>, foldhash::fast::RandomState>);

impl SeriesNumbering {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn key(&self, number: usize) -> &[u8] {
        &self.0[number]
    }

    /// The number of each row's series. With no columns, all `rows` are of one.
    pub fn numbers(&mut self, columns: &[Vector], rows: usize) -> Vec<u32> {
        let mut key = Vec::new();
        let number = |row| {
            PartitionKey::write(columns.iter().map(|column| column.cell(row)), &mut key);
            self.number(&key)
        };
        (0..rows).map(number).collect()
    }

    /// The same for stored rows.
    pub fn numbers_at(&mut self, columns: &SeriesColumns, rows: &Selection) -> Result<Vec<u32>> {
        let series = columns.series_columns().map(|column| rows.vector(column.field()));
        Ok(self.numbers(&series.collect::<Result<Vec<_>>>()?, rows.len()))
    }

    /// The number here of each series of `other`.
    pub fn adopt(&mut self, other: &Self) -> Vec<u32> {
        other.0.iter().map(|key| self.number(key)).collect()
    }

    #[inline]
    fn number(&mut self, key: &[u8]) -> u32 {
        self.0.get_index_of(key).unwrap_or_else(|| self.0.insert_full(key.into()).0) as u32
    }

    /// The numbers, in the order of the series' values.
    pub fn in_order(&self) -> Vec<u32> {
        let mut numbers: Vec<u32> = (0..self.len() as u32).collect();
        numbers.sort_unstable_by_key(|&number| self.key(number as usize));
        numbers
    }

    /// The series columns, with a row for each of `numbers`.
    pub fn values(&self, columns: &SeriesColumns, numbers: &[u32]) -> Batch {
        let layouts = columns.series_columns().map(|column| column.field().layout);
        let keys = numbers.iter().map(|&number| self.key(number as usize));
        PartitionKey::decode_all(keys, layouts).expect("the keys were made of these columns")
    }

    /// Such as `series device=a, lane=1`.
    pub fn name(&self, columns: &SeriesColumns, number: u32) -> String {
        let values = self.values(columns, &[number]);
        let parts = columns.series_columns().zip(values.columns()).map(|(column, value)| {
            format!("{}={}", column.name, to_value(value.cell(0), column.column_type))
        });
        match parts.collect::<Vec<_>>().join(", ") {
            parts if parts.is_empty() => "the series".into(),
            parts => format!("series {parts}"),
        }
    }
}
