//! The days of a series table: those of its zone where it holds instants.

use std::ops::Range;

use jiff::Timestamp;
use jiff::tz::Offset;

use crate::values::Clock;

/// Days are numbered from 1970. One has other than 24 hours where clocks change in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Days {
    /// It counts microseconds, also where the time column holds dates.
    pub(super) clock: Clock,
}

impl Days {
    /// The last day to have begun by `time`. Clocks that are set back across midnight do not
    /// bring the day before back.
    #[inline]
    pub(super) fn of(self, time: i64) -> i64 {
        let shown = self.clock.day_of(time);
        shown + i64::from(self.start(shown + 1) <= time)
    }

    /// The first instant of a day.
    #[inline]
    pub(super) fn start(self, day: i64) -> i64 {
        self.clock.midnight(day)
    }

    /// The start of the day of `time`.
    #[inline]
    pub(super) fn midnight(self, time: i64) -> i64 {
        self.start(self.of(time))
    }

    /// The end of the day of `time`.
    #[inline]
    pub(super) fn next_midnight(self, time: i64) -> i64 {
        self.start(self.of(time) + 1)
    }

    /// The whole days from that of `first` to that of `last`.
    pub(super) fn covering(self, first: i64, last: i64) -> Range<i64> {
        self.midnight(first)..self.next_midnight(last)
    }

    /// Whether no day lies between that of `last` and that of `first`.
    pub(super) fn adjoin(self, last: i64, first: i64) -> bool {
        first <= last || self.of(first) <= self.of(last) + 1
    }

    /// Each offset in microseconds that holds among `times`, with the instant from which it does;
    /// the first from the earliest there is. Empty unless the table holds instants.
    pub(super) fn offsets(self, times: Range<i64>) -> Vec<(i64, i64)> {
        let Some(zone) = self.clock.column_type().zone() else { return Vec::new() };
        let micros = |offset: Offset| i64::from(offset.seconds()) * 1_000_000;
        let edge = if times.start < 0 { Timestamp::MIN } else { Timestamp::MAX };
        let start = Timestamp::from_second(times.start.div_euclid(1_000_000)).unwrap_or(edge);
        let changes = zone.rules().following(start);
        let changes =
            changes.map(|own| (own.timestamp().as_second() * 1_000_000, micros(own.offset())));
        let mut offsets = vec![(i64::MIN, micros(zone.rules().to_offset(start)))];
        offsets.extend(changes.take_while(|&(at, _)| at < times.end));
        offsets.dedup_by_key(|&mut (_, offset)| offset);
        offsets
    }
}
