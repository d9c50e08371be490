//! What changes for filled rows when a table's wall-clock times become instants.

use zstore_storage::{Cell, Field, Layout, Selection, Vector};

use super::days::Days;
use super::grid::Grid;
use super::wall_grid::WallGrid;
use super::{DAY, SLOT_LENGTH, SeriesColumns};
use crate::Result;

/// Stored rows with wall-clock times, made ready to hold instants. A row that was filled into a
/// time that clocks skipped is left out, and the other filled rows get the slots that happened.
pub(crate) struct MendedRows<'a> {
    rows: &'a Selection,
    kept: Vec<u32>,
    /// The columns that differ, with the kept rows alone.
    mended: [(Field, Vector); 3],
}

impl<'a> MendedRows<'a> {
    /// `columns` are those with instants.
    pub fn new(rows: &'a Selection, columns: &SeriesColumns) -> Result<Self> {
        let (time, donor) = (columns.time_field(), columns.all[columns.filled_from].field());
        let (stored, clock) = (rows.batch(&[time, donor, SLOT_LENGTH])?, columns.days.clock);
        let is_real = |row: u32| stored[2].words()[row as usize] == 0;
        let length = |row: u32| match [0, 2].map(|at| stored[at].words()[row as usize]) {
            [_, 0] => Some((row, 0)),
            [shown, length] => Some((row, true_length(columns.days, shown, length)?)),
        };
        let (kept, lengths): (Vec<u32>, Vec<i64>) =
            (0..rows.len() as u32).filter_map(length).unzip();
        let [times, donors] = [0, 1].map(|at| {
            let cell = |&row: &u32| match stored[at].cell(row as usize) {
                Cell::Word(shown) if !is_real(row) => {
                    Cell::Word(clock.wall(clock.from_wall(shown)))
                }
                cell => cell,
            };
            Vector::from_cells(Layout::Word, kept.iter().map(cell))
        });
        let mended = [(time, times), (donor, donors), (SLOT_LENGTH, lengths.into())];
        Ok(Self { rows, kept, mended })
    }

    pub fn count(&self) -> usize {
        self.kept.len()
    }

    pub fn vector(&self, field: Field) -> Result<Vector> {
        match self.mended.iter().find(|(own, _)| own.id == field.id) {
            Some((_, values)) => Ok(values.clone()),
            None => Ok(self.rows.vector(field)?.take(&self.kept)),
        }
    }
}

/// The length of the slot that clocks showed from `shown` for `length`, if it started at all.
fn true_length(days: Days, shown: i64, length: i64) -> Option<i64> {
    let [start, end] = [shown, shown + length].map(|shown| days.clock.from_wall(shown));
    let is_skipped = days.clock.wall(start) != shown && shown % DAY != 0;
    if is_skipped || start == end {
        return None;
    } else if length >= DAY || end - start == length {
        return Some(end - start);
    }
    // Clocks changed in it, and may have started another slot before they showed its end.
    let wall = WallGrid::new(length.into(), 1).ok()?;
    let grid = Grid::new(wall, days, &days.offsets(start - DAY..end + DAY));
    Some(grid.start(grid.slot(start) + 1).min(end) - start)
}
