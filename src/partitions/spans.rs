//! From partitions to the rows that they hold.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Part, Selection};

use super::{OpenPiece, Partition, PartitionKey, Partitioned, Piece};
use crate::Result;

/// A task's worth of a piece's rows.
pub(crate) struct Span {
    pub part: Part,
    pub range: Range<u64>,
    removed: Arc<[u64]>,
}

impl Span {
    /// Its rows, without the removed ones.
    pub fn select(&self) -> Selection {
        match self.removed() {
            [] => self.part.select_range(self.range.clone()),
            _ => self.part.select(&self.positions()),
        }
    }

    /// The position of each row that [`select`](Self::select) gives.
    pub fn positions(&self) -> Vec<u64> {
        let mut positions = Vec::with_capacity((self.range.end - self.range.start) as usize);
        let mut next = self.range.start;
        for &removed in self.removed().iter().chain([&self.range.end]) {
            positions.extend(next..removed);
            next = removed + 1;
        }
        positions
    }

    /// Those of some positions whose rows are not removed.
    pub fn live_among(&self, mut positions: Vec<u64>) -> Vec<u64> {
        positions.retain(|position| self.removed.binary_search(position).is_err());
        positions
    }

    fn removed(&self) -> &[u64] {
        let place = |bound| self.removed.partition_point(|&position| position < bound);
        &self.removed[place(self.range.start)..place(self.range.end)]
    }
}

impl OpenPiece {
    /// The rows of the blocks that are `wanted`, in order.
    pub fn spans(&self, task_bytes: usize, wanted: impl Fn(&Part, usize) -> bool) -> Vec<Span> {
        let Self { part, removed, .. } = self;
        let blocks = (0..part.blocks()).filter(|&block| wanted(part, block));
        let ranges = blocks.flat_map(|block| part.split_block(block, task_bytes as u64));
        ranges.map(|range| Span { part: part.clone(), range, removed: removed.clone() }).collect()
    }
}

impl Partitioned {
    pub(super) fn read_partitions(&self, keys: &[PartitionKey]) -> Result<Vec<Partition>> {
        keys.iter().map(|key| Ok(self.partition(key)?.unwrap_or_default())).collect()
    }

    /// The rows of `pieces` in order, a task's worth at a time.
    pub(super) fn spans(
        &self,
        pieces: Vec<Piece>,
    ) -> impl Iterator<Item = Result<Selection>> + Send + use<> {
        self.spans_of_blocks(pieces, |_, _| true).map(|span| Ok(span?.select()))
    }

    /// The same, in the blocks that are `wanted`. Each file is mapped only when its turn comes,
    /// since a process may hold fewer mappings than a table has files.
    pub(super) fn spans_of_blocks<Wanted: Fn(&Part, usize) -> bool + Send>(
        &self,
        pieces: Vec<Piece>,
        wanted: Wanted,
    ) -> impl Iterator<Item = Result<Span>> + Send + use<Wanted> {
        let stored = self.stored.clone();
        let task_bytes = stored.context.workers.task_bytes();
        pieces.into_iter().flat_map(move |piece| match piece.open(&stored) {
            Ok(piece) => piece.spans(task_bytes, &wanted).into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })
    }
}
