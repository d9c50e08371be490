//! Splitting rows into one new segment for each partition.

use std::collections::{BTreeMap, VecDeque};

use zstore_storage::{Batch, Field, Layout, Sorter, Vector};

use super::piece_files::{ClosedPiece, NewPiece};
use super::{PartitionKey, Partitioned, Piece};
use crate::Result;
use crate::context::Phase;

/// Each row's number in the input. Sorting by it too lets a large partition span many windows.
const ORDINAL: Field = Field { id: 0, layout: Layout::Word };

/// The pieces that may wait to be finished, each with a few blocks in memory.
const MOST_CLOSED: usize = 2;

/// Takes rows in any order, with the table's [stored fields](Partitioned::stored_fields).
pub(crate) struct Splitter<'a> {
    /// Where the partition columns stand among the table's.
    pub(super) partition_columns: Vec<usize>,
    /// `None` where the rows are known to come partition by partition.
    sorter: Option<Sorter>,
    rows: u64,
    writer: PieceWriter<'a>,
}

/// Takes rows partition by partition. Only a few files are open at a time.
struct PieceWriter<'a> {
    table: &'a Partitioned,
    current: Option<(PartitionKey, NewPiece)>,
    /// The pool encodes these while this thread syncs an earlier one. They are finished here too,
    /// since finishing waits for the pool.
    closed: VecDeque<(PartitionKey, ClosedPiece)>,
    pieces: BTreeMap<PartitionKey, Piece>,
}

impl<'a> Splitter<'a> {
    pub fn new(table: &'a Partitioned, is_one_partition: bool) -> Self {
        let fields = table.stored_fields();
        let place = |id: &u32| fields.iter().take_while(|field| field.id != *id).count();
        let partition_columns: Vec<usize> = table.options.partition_by.iter().map(place).collect();
        let sorter = (!is_one_partition).then(|| {
            let others = (0..fields.len()).filter(|at| !partition_columns.contains(at));
            let leading = partition_columns.iter().map(|&at| fields[at]).chain([ORDINAL]);
            let sorted: Vec<Field> = leading.chain(others.map(|at| fields[at])).collect();
            table.stored.sorter(&sorted, partition_columns.len() + 1)
        });
        let writer =
            PieceWriter { table, current: None, closed: VecDeque::new(), pieces: BTreeMap::new() };
        Self { partition_columns, sorter, rows: 0, writer }
    }

    pub fn push(&mut self, rows: Batch) -> Result<()> {
        let ordinals = self.rows as i64..(self.rows + rows.len() as u64) as i64;
        self.rows += rows.len() as u64;
        let values = rows.project(self.partition_columns.iter().copied());
        let Some(sorter) = &mut self.sorter else { return self.writer.push(&values, 0, rows) };
        let others = rows.into_columns().into_iter().enumerate();
        let others = others.filter(|(at, _)| !self.partition_columns.contains(at)).map(|(_, c)| c);
        let ordinals = Vector::from(ordinals.collect::<Vec<_>>());
        sorter.push(values.into_columns().into_iter().chain([ordinals]).chain(others).collect())
    }

    pub fn finish(self) -> Result<BTreeMap<PartitionKey, Piece>> {
        let Self { partition_columns, sorter, rows, mut writer } = self;
        if let Some(sorter) = sorter {
            let mut advance = writer.table.stored.context.phase(Phase::Writing, Some(rows));
            let mut others = partition_columns.len() + 1..;
            let sorted_place =
                |at| partition_columns.iter().position(|&p| p == at).or_else(|| others.next());
            let table_order: Vec<usize> =
                (0..writer.table.stored_fields().len()).filter_map(sorted_place).collect();
            for sorted in sorter.finish()?.batches()? {
                let sorted = sorted?;
                let values = sorted.project(0..partition_columns.len());
                let rows = sorted.project(table_order.iter().copied());
                for run in values.group_starts().windows(2) {
                    let run = run[0] as usize..run[1] as usize;
                    writer.push(&values, run.start, rows.slice(run))?;
                }
                advance(rows.len() as u64)?;
            }
        }
        writer.close_current(0)?;
        Ok(writer.pieces)
    }
}

impl PieceWriter<'_> {
    /// Appends `rows` to the partition whose values are `row` of `values`.
    fn push(&mut self, values: &Batch, row: usize, rows: Batch) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let key = PartitionKey::new(values.columns().iter().map(|column| column.cell(row)));
        if self.current.as_ref().is_some_and(|(current, ..)| *current != key) {
            self.close_current(MOST_CLOSED)?;
        }
        self.current.get_or_insert_with(|| (key, NewPiece::new(self.table))).1.push(rows)
    }

    /// Then finishes all but the last `left` of the closed pieces.
    fn close_current(&mut self, left: usize) -> Result<()> {
        if let Some((key, piece)) = self.current.take() {
            self.closed.push_back((key, piece.close()?));
        }
        for (key, piece) in self.closed.drain(..self.closed.len().saturating_sub(left)) {
            self.pieces.extend(piece.finish()?.map(|piece| (key, piece)));
        }
        Ok(())
    }
}
