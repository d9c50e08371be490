//! One partition's segments, as its entry lists them.

use zstore_txn::{Entry, SegmentFile};

use crate::Result;
use crate::partitions::series::Extent;
use crate::table::{StoredTable, encode_entry};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Partition {
    /// In the order they were written. An empty partition has none.
    pub pieces: Vec<Piece>,
}

/// One segment of a partition.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Piece {
    pub file: SegmentFile,
    /// With the removed ones.
    pub stored_rows: u64,
    pub closures: Option<Closures>,
    /// Empty unless the table has series.
    pub extent: Extent,
}

/// The file that lists the positions of a piece's removed rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Closures {
    pub file: SegmentFile,
    pub count: u64,
}

impl Partition {
    pub fn decode(table: &StoredTable, entry: &Entry) -> Result<Self> {
        let mut files = entry.segments.iter().copied();
        let piece = |(stored_rows, count, extent): (u64, u64, Extent)| {
            let file = files.next()?;
            let closures =
                if count > 0 { Some(Closures { file: files.next()?, count }) } else { None };
            (count <= stored_rows).then_some(Piece { file, stored_rows, closures, extent })
        };
        let pieces: Option<_> = table.decode::<Vec<_>>(entry)?.into_iter().map(piece).collect();
        let pieces = pieces.filter(|_| files.next().is_none());
        Ok(Self { pieces: pieces.ok_or_else(|| table.damaged())? })
    }

    pub fn entry(&self) -> Entry {
        let pieces = self.pieces.iter().map(|p| (p.stored_rows, p.removed_rows(), &p.extent));
        encode_entry(pieces.collect::<Vec<_>>(), self.files().collect())
    }

    pub fn rows(&self) -> u64 {
        self.pieces.iter().map(Piece::rows).sum()
    }

    pub fn size_bytes(&self) -> u64 {
        self.files().map(|file| file.length).sum()
    }

    fn files(&self) -> impl Iterator<Item = SegmentFile> {
        let files = |piece: &Piece| [Some(piece.file), piece.closures.map(|c| c.file)];
        self.pieces.iter().flat_map(files).flatten()
    }
}

impl Piece {
    pub fn rows(&self) -> u64 {
        self.stored_rows - self.removed_rows()
    }

    pub fn removed_rows(&self) -> u64 {
        self.closures.map_or(0, |closures| closures.count)
    }
}
