//! All of a table's pieces as one list, in which one word names any row.

use foldhash::HashMap;
use zstore_storage::{Batch, Field};

use super::Extent;
use crate::Result;
use crate::partitions::{OpenPiece, Piece};
use crate::table::StoredTable;

const POSITION_BITS: u32 = 40;
/// Far fewer than the mappings that a process may hold.
const MOST_OPEN: usize = 1024;

/// The place of a row. Places rise in the order of the table's rows.
pub(super) fn place(piece: usize, position: u64) -> i64 {
    (piece as i64) << POSITION_BITS | position as i64
}

pub(super) fn piece_of(place: i64) -> usize {
    (place >> POSITION_BITS) as usize
}

pub(super) fn position_of(place: i64) -> u64 {
    place as u64 & ((1 << POSITION_BITS) - 1)
}

pub(super) struct Pieces {
    pub stored: StoredTable,
    pub list: Vec<Piece>,
    /// An open piece remembers which of its pages passed their checksums.
    open: HashMap<usize, OpenPiece>,
}

impl Pieces {
    pub fn new(stored: &StoredTable, list: Vec<Piece>) -> Self {
        Self { stored: stored.clone(), list, open: HashMap::default() }
    }

    /// The same pieces, for another reader.
    pub fn unopened(&self) -> Self {
        Self::new(&self.stored, self.list.clone())
    }

    pub fn extents(&self) -> impl Iterator<Item = &Extent> {
        self.list.iter().map(|piece| &piece.extent)
    }

    pub fn open(&mut self, piece: usize) -> Result<&OpenPiece> {
        if !self.open.contains_key(&piece) {
            if self.open.len() == MOST_OPEN {
                self.open.clear();
            }
            self.open.insert(piece, self.list[piece].open(&self.stored)?);
        }
        Ok(&self.open[&piece])
    }

    /// Some columns of the rows at `places`, which may repeat and be in any order.
    pub fn fetch(&mut self, places: &[i64], fields: &[Field]) -> Result<Batch> {
        let mut distinct = places.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let mut found = vec![Batch::empty(fields.iter().map(|field| field.layout))];
        for places in distinct.chunk_by(|&a, &b| piece_of(a) == piece_of(b)) {
            let positions: Vec<u64> = places.iter().copied().map(position_of).collect();
            let rows = self.open(piece_of(places[0]))?.part.select(&positions);
            found.push(rows.batch(fields)?);
        }
        let rows =
            places.iter().map(|place| distinct.partition_point(|other| other < place) as u32);
        Ok(Batch::concat(&found).take(&rows.collect::<Vec<_>>()))
    }
}
