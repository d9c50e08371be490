//! Cutting time into the slots that happened.
//!
//! Where a table holds instants, a slot starts whenever the zone's clocks show the start of one,
//! and at each day's first instant. So an hour that clocks skip has no slots, and one that they
//! repeat has them twice. A slot of whole days is never repeated.

use std::ops::Range;
use std::rc::Rc;

use super::DAY;
use super::days::Days;
use super::wall_grid::WallGrid;

/// Slots of one step, numbered in order. Numbers mean nothing to another grid.
#[derive(Clone, Debug)]
pub(super) struct Grid {
    wall: WallGrid,
    pub days: Days,
    /// In order. `None` where times are those of the wall clock.
    periods: Option<Rc<[OffsetSpan]>>,
    /// A donor is at most this much more than one lag before its gap.
    pub margin: i64,
}

/// A time in which the zone's offset stays the same.
#[derive(Clone, Copy, Debug)]
struct OffsetSpan {
    start: i64,
    offset: i64,
    /// What turns the number of a slot of the wall clock into ours.
    correction: i64,
    /// The slot that holds the instant before `start`.
    slot_before: i64,
}

impl Grid {
    /// `offsets` are those of `days`, over all the times that the grid will be asked about.
    pub fn new(wall: WallGrid, days: Days, offsets: &[(i64, i64)]) -> Self {
        let Some((&(start, offset), changes)) = offsets.split_first() else {
            return Self { wall, days, periods: None, margin: wall.step };
        };
        let mut last = OffsetSpan { start, offset, correction: 0, slot_before: i64::MIN };
        let mut periods = vec![last];
        for &(start, offset) in changes {
            let (slot_before, shown) = (last.slot(&wall, start - 1), start + offset);
            let correction = if wall.step >= DAY {
                // A day that clocks skipped altogether gets no number.
                last.correction.min(slot_before + 1 - wall.slot(shown))
            } else {
                let is_new_day = shown.div_euclid(DAY) > (start - 1 + last.offset).div_euclid(DAY);
                let starts_slot = is_new_day || wall.start(wall.slot(shown)) == shown;
                slot_before + i64::from(starts_slot) - wall.slot(shown)
            };
            last = OffsetSpan { start, offset, correction, slot_before };
            periods.push(last);
        }
        let margin = 2 * (wall.step + spread(&periods));
        Self { wall, days, periods: Some(periods.into()), margin }
    }

    pub fn step(&self) -> i64 {
        self.wall.step
    }

    /// Whether going back by `lag` leads from the start of a slot to the start of another.
    pub fn divides(&self, lag: i64) -> bool {
        self.wall.divides(lag)
    }

    /// The slot that holds `time`.
    #[inline]
    pub fn slot(&self, time: i64) -> i64 {
        let Some(periods) = &self.periods else { return self.wall.slot(time) };
        periods[period_at(periods, time)].slot(&self.wall, time)
    }

    /// The first slot that starts at `time` or later.
    pub fn slot_from(&self, time: i64) -> i64 {
        self.slot(time - 1) + 1
    }

    #[inline]
    pub fn start(&self, slot: i64) -> i64 {
        let Some(periods) = &self.periods else { return self.wall.start(slot) };
        let own = periods[periods.partition_point(|own| own.slot_before < slot) - 1];
        own.start.max(self.wall.start(slot - own.correction) - own.offset)
    }

    /// The slot one `lag` before the slot that starts at `time`. A lag of whole days keeps the
    /// time that clocks show: the first time they did, and none if they skipped a whole step.
    #[inline]
    pub fn slot_before(&self, time: i64, lag: i64) -> Option<i64> {
        if self.periods.is_none() || lag % DAY != 0 {
            return Some(self.slot(time - lag));
        }
        let (clock, step) = (self.days.clock, self.step());
        let shown = clock.wall(time) - lag;
        let earlier = clock.from_wall(shown);
        (clock.wall(earlier) < shown + step).then(|| self.slot(earlier))
    }

    /// Times that cover the slots one `lag` before `slots`, which are not empty.
    pub fn times_before(&self, slots: &Range<i64>, lag: i64) -> (i64, i64) {
        let (first, last) = (self.start(slots.start), self.start(slots.end - 1));
        let drift = self.periods.as_ref().filter(|_| lag > 0 && lag % DAY == 0).map_or(0, |own| {
            spread(&own[period_at(own, first - lag - DAY)..=period_at(own, last)])
        });
        (self.start(self.slot(first - lag - drift)), self.start(self.slot(last - lag + drift) + 1))
    }
}

impl OffsetSpan {
    #[inline]
    fn slot(&self, wall: &WallGrid, time: i64) -> i64 {
        self.slot_before.max(wall.slot(time + self.offset) + self.correction)
    }
}

#[inline]
fn period_at(periods: &[OffsetSpan], time: i64) -> usize {
    periods.partition_point(|own| own.start <= time) - 1
}

/// The greatest difference between their offsets.
fn spread(periods: &[OffsetSpan]) -> i64 {
    let offsets = || periods.iter().map(|own| own.offset);
    offsets().max().unwrap_or(0) - offsets().min().unwrap_or(0)
}
