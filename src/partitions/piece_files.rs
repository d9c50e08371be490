//! Writing and opening the files of one piece.

use std::sync::Arc;

use zstore_storage::{Batch, Field, Layout, Part, Segment, Tag};
use zstore_txn::SegmentFile;

use super::partition::Closures;
use super::{Partitioned, Piece};
use crate::Result;
use crate::partitions::series::{Extent, Indexer};
use crate::table::{NewSegment, StoredTable};

/// The part of a piece's segment that has every column of the table.
const ROWS_PART: Tag = Tag { kind: 4, number: 0 };
const CLOSURES_PART: Tag = Tag { kind: 5, number: 0 };
const NOTHING_PART: Tag = Tag { kind: 7, number: 0 };
const POSITION: Field = Field { id: 0, layout: Layout::Word };

#[derive(Clone)]
pub(crate) struct OpenPiece {
    pub segment: Segment,
    pub part: Part,
    /// The positions of the removed rows, rising.
    pub removed: Arc<[u64]>,
}

impl Piece {
    pub fn open(&self, table: &StoredTable) -> Result<OpenPiece> {
        let part_of = |segment: &Segment, tag, rows| {
            segment
                .part(tag)
                .filter(|part| part.rows() == rows)
                .cloned()
                .ok_or_else(|| table.damaged())
        };
        let segment = table.open_segment(&self.file)?;
        let (part, mut removed) = (part_of(&segment, ROWS_PART, self.stored_rows)?, Arc::default());
        if let Some(Closures { file, count }) = self.closures {
            let closures = part_of(&table.open_segment(&file)?, CLOSURES_PART, count)?;
            let positions = closures.select_range(0..count).vector(POSITION)?;
            removed = positions.words().iter().map(|&at| at as u64).collect::<Arc<[u64]>>();
            if !removed.is_sorted_by(|a, b| a < b) || removed.last() >= Some(&part.rows()) {
                return Err(closures.damaged("it removes rows that its segment does not have"));
            }
        }
        Ok(OpenPiece { segment, part, removed })
    }

    /// Removes the rows at `positions`, none of which is removed yet.
    pub fn remove(&mut self, table: &StoredTable, mut positions: Vec<i64>) -> Result<()> {
        positions.extend(self.open(table)?.removed.iter().map(|&at| at as i64));
        positions.sort_unstable();
        self.closures = Closures::write(table, positions)?;
        Ok(())
    }
}

impl Closures {
    /// `None` if there are no `positions`, which rise.
    pub(super) fn write(table: &StoredTable, positions: Vec<i64>) -> Result<Option<Self>> {
        let (mut segment, count) = (table.new_segment(), positions.len() as u64);
        segment.push(CLOSURES_PART, &[POSITION], Batch::new(vec![positions.into()]))?;
        Ok(segment.finish()?.map(|file| Self { file, count }))
    }
}

/// What takes the place of a file of which erase leaves nothing.
pub(super) fn empty_segment(table: &StoredTable) -> Result<SegmentFile> {
    let mut segment = table.new_segment();
    segment.push(NOTHING_PART, &[POSITION], Batch::new(vec![vec![0].into()]))?;
    segment.finish()?.ok_or_else(|| table.damaged())
}

/// Takes rows that have the table's [stored fields](Partitioned::stored_fields).
pub(super) struct NewPiece {
    segment: NewSegment,
    fields: Vec<Field>,
    rows: u64,
    indexer: Option<Indexer>,
}

impl NewPiece {
    pub fn new(table: &Partitioned) -> Self {
        let (segment, fields) = (table.stored.new_segment(), table.stored_fields());
        let held_bytes = table.stored.context.workers.task_bytes();
        let indexer = table.series().map(|columns| Indexer::new(columns, held_bytes));
        Self { segment, fields, rows: 0, indexer }
    }

    pub fn push(&mut self, rows: Batch) -> Result<()> {
        if let Some(indexer) = &mut self.indexer {
            indexer.push(&rows, self.rows, &mut self.segment)?;
        }
        self.rows += rows.len() as u64;
        self.segment.push(ROWS_PART, &self.fields, rows)
    }

    /// Ends the rows, whose last blocks are then encoded in the background.
    pub fn close(self) -> Result<ClosedPiece> {
        let Self { mut segment, rows, indexer, .. } = self;
        let extent = indexer.map(|indexer| indexer.finish(&mut segment)).transpose()?;
        segment.close_blocks()?;
        Ok(ClosedPiece { segment, rows, extent: extent.unwrap_or_default() })
    }
}

pub(super) struct ClosedPiece {
    segment: NewSegment,
    rows: u64,
    extent: Extent,
}

impl ClosedPiece {
    /// `None` if there were no rows.
    pub fn finish(self) -> Result<Option<Piece>> {
        let Self { segment, rows: stored_rows, extent } = self;
        Ok(segment.finish()?.map(|file| Piece { file, stored_rows, closures: None, extent }))
    }
}
