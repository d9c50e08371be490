//! One partition's segments, as its entry lists them.

use zstore_storage::format;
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
        let mut pieces = Vec::new();
        for (stored_rows, count, extent) in table.decode::<Vec<(u64, u64, Extent)>>(entry)? {
            let file = files.next().ok_or_else(|| table.damaged())?;
            let (stored_rows, extent) = table.erased_label(&file)?.unwrap_or((stored_rows, extent));
            let mut closures = None;
            if count > 0 {
                let file = files.next().ok_or_else(|| table.damaged())?;
                let count = table.erased_label(&file)?.unwrap_or(count);
                closures = (count > 0).then_some(Closures { file, count });
            }
            let piece = Piece { file, stored_rows, closures, extent };
            if piece.removed_rows() > stored_rows {
                return Err(table.damaged());
            }
            pieces.extend((stored_rows > 0).then_some(piece));
        }
        files.next().map_or(Ok(Self { pieces }), |_| Err(table.damaged()))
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

impl Closures {
    /// What the log says of the closure file that erase has written, if any.
    pub(super) fn label(new: Option<Self>) -> Vec<u8> {
        format::encode(new.map_or(0, |new| new.count))
    }
}

impl Piece {
    /// What the log says of the piece that erase has written, if any.
    pub(super) fn label(new: Option<&Self>) -> Vec<u8> {
        format::encode(new.map_or_else(Default::default, |new| {
            // Other pieces may name the old file as having their series, which this one may lack.
            let same_series_as = (new.extent.series > 0).then_some(new.file.id);
            (new.stored_rows, Extent { same_series_as, ..new.extent.clone() })
        }))
    }

    pub fn rows(&self) -> u64 {
        self.stored_rows - self.removed_rows()
    }

    pub fn removed_rows(&self) -> u64 {
        self.closures.map_or(0, |closures| closures.count)
    }
}
