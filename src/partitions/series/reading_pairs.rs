//! The rule for gaps: which slots are missing between two neighbouring real rows of a series.

use std::ops::Range;

use super::gather::Row;
use super::grid::Grid;

/// How one series is looked at.
#[derive(Clone, Debug)]
pub(super) struct Lens {
    pub grid: Grid,
    /// The slots of the window, and any that a default fill goes back for.
    pub window: Range<i64>,
    /// The slots of the window alone. Others that stay missing were counted by an earlier fill.
    pub counted: Range<i64>,
    /// The slot at which a run with no later row ends.
    pub runs_to: i64,
    pub includes_idle: bool,
}

/// A series from one real row to the next. Its first pair has no `previous`, and its last no
/// `next`.
pub(super) struct ReadingPair<'a> {
    pub series: u32,
    pub lens: &'a Lens,
    pub previous: Option<Row>,
    pub next: Option<Row>,
    /// Which measured columns have a value in `next`.
    pub next_bits: &'a [i64],
    /// The filled rows between them, in order.
    pub filled: &'a [Row],
    /// The slots that lie wholly between them, or from the first day's midnight, or to the
    /// window's end. It may be empty, or inverted.
    pub run: Range<i64>,
}

impl ReadingPair<'_> {
    /// Passes on each run of missing slots in the window, in order.
    #[inline]
    pub fn gaps<E>(&self, mut found: impl FnMut(Range<i64>) -> Result<(), E>) -> Result<(), E> {
        let Lens { grid, window, includes_idle, .. } = self.lens;
        let Range { start, end } = self.run.start.max(window.start)..self.run.end.min(window.end);
        if start >= end {
            return Ok(());
        }
        // No day between those of the two rows has a real row.
        let idle_from =
            self.previous.map_or(start, |row| grid.slot_from(grid.days.next_midnight(row.time)));
        let idle_to = self.next.map_or(end, |row| grid.slot_from(grid.days.midnight(row.time)));
        let counted = match *includes_idle || idle_from >= idle_to {
            true => [start..end, end..end],
            false => [start..idle_from.min(end), idle_to.max(start)..end],
        };
        for Range { mut start, end } in counted {
            let present = self.filled.iter().map(|row| grid.slot(row.time));
            for slot in present.take_while(|&slot| slot < end).chain([end]) {
                if start < slot {
                    found(start..slot)?;
                }
                start = start.max(slot + 1);
            }
        }
        Ok(())
    }
}

/// Cuts rows, which come by series and time, into pairs.
pub(super) struct ReadingPairs<'a, Visit> {
    /// One for each series; those with none are passed over.
    lenses: &'a [Option<Lens>],
    visit: Visit,
    series: u32,
    /// With its slot.
    previous: Option<(Row, i64)>,
    filled: Vec<Row>,
}

impl<'a, E, Visit: FnMut(&ReadingPair) -> Result<(), E>> ReadingPairs<'a, Visit> {
    pub fn new(lenses: &'a [Option<Lens>], visit: Visit) -> Self {
        Self { lenses, visit, series: 0, previous: None, filled: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, series: u32, row: Row, bits: &[i64]) -> Result<(), E> {
        if series != self.series {
            self.end_series()?;
            self.series = series;
        }
        if row.slot_length > 0 {
            self.filled.push(row);
            return Ok(());
        }
        self.end_pair(Some(row), bits)
    }

    /// Also to be called after the last row.
    pub fn end_series(&mut self) -> Result<(), E> {
        if self.previous.is_some() {
            self.end_pair(None, &[])?;
        }
        self.filled.clear();
        Ok(())
    }

    #[inline]
    fn end_pair(&mut self, next: Option<Row>, next_bits: &[i64]) -> Result<(), E> {
        if let Some(lens) = &self.lenses[self.series as usize] {
            let end = next.map_or(lens.runs_to, |row| lens.grid.slot(row.time));
            let previous = std::mem::replace(&mut self.previous, next.map(|row| (row, end)));
            let first_slot =
                || next.map_or(end, |row| lens.grid.slot_from(lens.grid.days.midnight(row.time)));
            let run = previous.map_or_else(first_slot, |(_, slot)| slot + 1)..end;
            let (series, previous) = (self.series, previous.map(|(row, _)| row));
            (self.visit)(&ReadingPair {
                series,
                lens,
                previous,
                next,
                next_bits,
                filled: &self.filled,
                run,
            })?;
        }
        self.filled.clear();
        Ok(())
    }
}
