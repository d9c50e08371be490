//! The invariants of a partitioned table.

use super::Partitioned;
use crate::Result;
use crate::table::PartitionSpec;

impl Partitioned {
    /// Checks that every row has the values of the partition that holds it.
    pub fn verify(self) -> Result<()> {
        let keys = self.selected(&PartitionSpec::new())?;
        let (columns, values) = (self.partition_columns(), self.values_of(&keys)?);
        for (row, partition) in self.read_partitions(&keys)?.into_iter().enumerate() {
            for piece in partition.pieces {
                let part = piece.open(&self.stored)?.part;
                for (column, value) in columns.iter().zip(values.columns()) {
                    for block in 0..part.blocks() {
                        let own =
                            part.select_range(part.block_span(block)).vector(column.field())?;
                        if own.cells().any(|cell| cell != value.cell(row)) {
                            return Err(part.damaged("it holds a row of another partition"));
                        }
                    }
                }
            }
        }
        Ok(())
    }
}
