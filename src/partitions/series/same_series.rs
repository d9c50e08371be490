//! Finding the pieces that hold the very same series, so that a look back need open only one of them.

use foldhash::{HashMap, HashSet};
use zstore_txn::FileId;

use super::SeriesColumns;
use super::day_bounds::DayBounds;
use super::numbering::SeriesNumbering;
use crate::partitions::{Partitioned, Piece};
use crate::table::StoredTable;
use crate::{ErrorKind, Result};

impl Piece {
    /// Pieces with the same one have real rows of the same series.
    pub(super) fn series_set(&self) -> FileId {
        self.extent.same_series_as.unwrap_or(self.file.id)
    }
}

impl Partitioned {
    /// Links each new piece to an earlier one with the same series, if any. A digest only says which
    /// piece to compare it with, and none of more days is read, so this costs less than the write.
    pub fn find_same_series(&mut self) -> Result<()> {
        let Some(columns) = self.series() else { return Ok(()) };
        let new: HashSet<FileId> = self.new_pieces().map(|piece| piece.file.id).collect();
        if new.is_empty() {
            return Ok(());
        }
        let looks = |piece: &Piece| (piece.extent.series, piece.extent.series_digest);
        let mut shortest: HashMap<_, Piece> = HashMap::default();
        for piece in self.all_pieces()?.into_iter().filter(|piece| !new.contains(&piece.file.id)) {
            let known = shortest.get(&looks(&piece));
            if known.is_none_or(|known| {
                piece.extent.days(columns.days) <= known.extent.days(columns.days)
            }) {
                shortest.insert(looks(&piece), piece);
            }
        }
        let stored = self.stored.clone();
        for piece in self.new_pieces().filter(|piece| piece.extent.series > 0) {
            let known = shortest.get(&looks(piece));
            match known
                .filter(|known| known.extent.days(columns.days) <= piece.extent.days(columns.days))
            {
                Some(known) if have_same_series(&stored, &columns, [known, piece])? => {
                    piece.extent.same_series_as = Some(known.series_set());
                }
                _ => drop(shortest.insert(looks(piece), piece.clone())),
            }
        }
        Ok(())
    }
}

/// Both pieces have equally many series. Damage to one is left for reads and `verify` to report,
/// since it must not stop the overwrite that mends another partition.
fn have_same_series(
    table: &StoredTable,
    columns: &SeriesColumns,
    pieces: [&Piece; 2],
) -> Result<bool> {
    let (mut numbering, always) = (SeriesNumbering::default(), i64::MIN..i64::MAX);
    let enrol = |piece: &&Piece| -> Result<()> {
        for day_bounds in DayBounds::of(&piece.open(table)?, &always) {
            numbering
                .numbers_at(columns, &day_bounds.rows.select(&day_bounds.positions(&always)?))?;
        }
        Ok(())
    };
    match pieces.iter().try_for_each(enrol) {
        Err(error) if error.kind() == ErrorKind::Damaged => Ok(false),
        enrolled => enrolled.map(|()| numbering.len() as u64 == pieces[0].extent.series),
    }
}
