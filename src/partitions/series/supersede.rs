//! Removing the filled rows whose slots real rows have come for.

use super::DAY;
use super::extent::{hull, merged};
use super::gather::{Depth, Gatherer, Row};
use super::pieces::{Pieces, piece_of, position_of};
use super::words::WordRows;
use crate::Result;
use crate::partitions::{Partitioned, Piece};

impl Partitioned {
    /// Takes note of the real rows in `arrived`, which are about to join the table. A filled row
    /// may be in any partition, since it has its donor's values in all but the day column.
    pub fn supersede<'a>(&mut self, arrived: impl Iterator<Item = &'a Piece>) -> Result<()> {
        let Some(columns) = self.series() else { return Ok(()) };
        let arrived: Vec<Piece> = arrived.cloned().collect();
        if let Some(cursor) = &mut self.cursor {
            cursor.note_arrivals(&arrived);
        }
        let runs = arrived.iter().flat_map(|piece| piece.extent.real.iter().copied());
        let runs = merged(runs.collect(), |last, first| first - last < DAY);
        let slots_of =
            |piece: &Piece| piece.extent.filled.map(|f| (f.first, f.last + f.longest_slot));
        let is_hit = |piece: &Piece| {
            slots_of(piece)
                .is_some_and(|(start, end)| runs.iter().any(|run| run.0 < end && run.1 >= start))
        };
        let mut partitions = self.partitions()?;
        let (mut owners, mut list) = (Vec::new(), Vec::new());
        for (at, (_, partition)) in partitions.iter().enumerate() {
            for (within, piece) in partition.pieces.iter().enumerate().filter(|(_, p)| is_hit(p)) {
                owners.push((at, within));
                list.push(piece.clone());
            }
        }
        let Some((start, end)) = list.iter().filter_map(slots_of).reduce(hull) else {
            return Ok(());
        };
        let longest = list.iter().filter_map(|piece| Some(piece.extent.filled?.longest_slot)).max();

        // The new pieces come last, so a real row at a slot's very start follows its filled row.
        list.extend(arrived);
        let mut gatherer = Gatherer::new(columns, Pieces::new(&self.stored, list), 0);
        for (first, last) in runs {
            let slot_starts = first - longest.unwrap_or(0) + 1..last + 1;
            gatherer
                .read(slot_starts, |piece, _| (piece < owners.len()).then_some(Depth::Filled))?;
        }
        if gatherer.numbering.len() == 0 {
            return Ok(());
        }
        gatherer.read(start..end, |piece, _| (piece >= owners.len()).then_some(Depth::All))?;
        let (mut places, mut open) = (WordRows::new(&self.stored, 1, 1), Vec::<(u32, Row)>::new());
        gatherer.sweep(|series, row, _| {
            open.retain(|(own, filled)| {
                *own == series && row.time < filled.time + filled.slot_length
            });
            if row.slot_length > 0 {
                open.push((series, row));
                return Ok(());
            }
            open.drain(..).try_for_each(|(_, filled)| places.push([filled.place]))
        })?;

        let (mut touched, mut pending) = (vec![false; partitions.len()], Vec::new());
        let mut remove = |places: &[i64]| {
            let Some(&first) = places.first() else { return Ok(()) };
            let (at, within) = owners[piece_of(first)];
            touched[at] = true;
            let positions = places.iter().map(|&place| position_of(place) as i64).collect();
            partitions[at].1.pieces[within].remove(&self.stored, positions)
        };
        for batch in places.sorted()? {
            for &place in batch?[0].words() {
                if pending.last().is_some_and(|&last| piece_of(last) != piece_of(place)) {
                    remove(&std::mem::take(&mut pending))?;
                }
                pending.push(place);
            }
        }
        remove(&pending)?;
        let touched = partitions.into_iter().zip(touched).filter(|(_, is_touched)| *is_touched);
        self.compact_if_due(touched.map(|(partition, _)| partition).collect())
    }
}
