//! What default fills have dealt with, and what has happened to those times since.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::extent::{hull, merged};
use super::times::Times;
use super::window::Window;
use super::{DAY, SeriesColumns};
use crate::partitions::Piece;

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Cursor {
    /// The slots that start at these times have been dealt with.
    pub(super) done: Times,
    /// Covers the readings that have come since with times before the stop.
    pub(super) late: Times,
}

impl Cursor {
    /// The key of its entry in the log.
    pub const KEY: &[u8] = b"f";

    pub(super) fn after(windows: &[Window]) -> Self {
        Self { done: windows.iter().map(Window::times).collect(), late: Times::default() }
    }

    /// Where the last default fill stopped.
    pub(super) fn stop(&self) -> i64 {
        self.done.end().unwrap_or(i64::MIN)
    }

    pub fn note_arrivals(&mut self, pieces: &[Piece]) {
        let late = self.runs_before_stop(pieces);
        let late = late.chain(self.late.ranges().map(|own| (own.start, own.end)));
        // Joining what is near keeps the entry small however many appends there are.
        let late = merged(late.collect(), |end, start| start - end < DAY);
        self.late = late.into_iter().map(|(start, end)| start..end).collect();
    }

    /// Makes the next default fill look again at the days that `pieces` span.
    pub fn reopen(&mut self, columns: &SeriesColumns, pieces: &[Piece]) {
        let bounds = pieces.iter().flat_map(|piece| piece.extent.bounds());
        if let Some((first, last)) = bounds.reduce(hull) {
            self.done = self.done.without(columns.days.covering(first, last));
        }
    }

    /// Follows a table whose wall-clock times have become the instants of `columns`. The days on
    /// which clocks changed have other slots now, so the next default fill looks at them again.
    pub fn use_instants(&mut self, columns: &SeriesColumns) {
        let days = columns.days;
        for times in [&mut self.done, &mut self.late] {
            let instant = |shown| days.clock.from_wall(shown);
            *times = times.ranges().map(|own| instant(own.start)..instant(own.end)).collect();
        }
        for times in self.done.clone().ranges() {
            for &(change, _) in days.offsets(times).iter().skip(1) {
                self.done = self.done.without(days.covering(change - 1, change));
            }
        }
    }

    /// Moves the stop back to the newest reading before it, of those that a drop has `left`.
    pub fn retreat(&mut self, left: &[Piece]) {
        let stop = self.runs_before_stop(left).map(|(_, end)| end).max();
        self.done = self.done.within(i64::MIN..stop.unwrap_or(i64::MIN));
    }

    /// Whether readings among `times` may be new to the next default fill.
    pub(super) fn is_news(&self, times: Range<i64>) -> bool {
        times.end > self.stop() || self.late.meets(times)
    }

    /// The start and the end of each.
    fn runs_before_stop(&self, pieces: &[Piece]) -> impl Iterator<Item = (i64, i64)> {
        let (runs, stop) = (pieces.iter().flat_map(|piece| &piece.extent.real), self.stop());
        runs.filter(move |run| run.0 < stop).map(move |run| (run.0, stop.min(run.1 + 1)))
    }
}
