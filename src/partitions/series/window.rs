//! The slots that a question is about.

use std::ops::Range;

use super::DAY;
use super::grid::Grid;

/// The slots that start in `[from, to)`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Window {
    pub from: i64,
    pub to: i64,
    /// Also the slot that holds `from`.
    pub widens: bool,
    /// Where a run with no later row ends: at `to`, unless this is part of a longer window.
    pub runs_to: i64,
}

impl Window {
    /// An end that is not given is that of the readings, whose first and last times are `bounds`.
    pub fn between(from: Option<i64>, to: Option<i64>, bounds: (i64, i64)) -> Self {
        let to = to.unwrap_or(bounds.1 + 1);
        Self { from: from.unwrap_or(bounds.0), to, widens: from.is_none(), runs_to: to }
    }

    pub fn times(&self) -> Range<i64> {
        self.from..self.to
    }

    /// `times` are among its own.
    pub fn part(&self, times: Range<i64>) -> Self {
        let widens = self.widens && times.start == self.from;
        Self { from: times.start, to: times.end, widens, ..*self }
    }

    /// Those of a series whose oldest known reading is at `oldest`.
    pub fn slots(&self, grid: &Grid, oldest: i64) -> Range<i64> {
        // Slots of several days differ between series, and each has none before its own first.
        let widens =
            self.widens && (grid.step() <= DAY || grid.slot(oldest) <= grid.slot(self.from));
        let first = if widens { grid.slot(self.from) } else { grid.slot_from(self.from) };
        first..grid.slot_from(self.to)
    }
}
