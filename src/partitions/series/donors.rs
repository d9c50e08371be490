//! The rule for donors: which row each gap is filled from.

use std::collections::VecDeque;
use std::ops::Range;

use super::gather::Row;
use super::reading_pairs::ReadingPair;
use super::sides::NO_SIDE;
use super::words::WordRows;
use crate::Result;

/// The columns of a planned row. They sort by time, so that a fill reads its donors and writes its
/// rows day after day.
pub(super) mod planned {
    pub const TIME: usize = 0;
    pub const SLOT_LENGTH: usize = 1;
    pub const DONOR_TIME: usize = 2;
    pub const DONOR: usize = 3;
    /// From here on, the places of the two sides of each column to interpolate.
    pub const SIDES: usize = 4;
}

/// Goes through the pairs of each series in order, and plans a row for each gap with a donor.
pub(super) struct Planner {
    pub plan: WordRows,
    pub filled: u64,
    pub unfilled: u64,
    /// Gaps at these times stay missing.
    pub barred: Vec<Range<i64>>,
    max_gap: u64,
    donors: Donors,
}

/// The rows of one series so far that may be copied.
struct Donors {
    lags: Vec<i64>,
    longest_lag: i64,
    chains: bool,
    last: Option<Row>,
    /// The first row of each slot that a lag can still reach, after that slot.
    firsts: VecDeque<(i64, Row)>,
}

impl Planner {
    pub fn new(plan: WordRows, lags: Vec<i64>, chains: bool, max_gap: u64) -> Self {
        let longest_lag = lags.iter().copied().max().unwrap_or(0);
        let donors = Donors { lags, longest_lag, chains, last: None, firsts: VecDeque::new() };
        Self { plan, filled: 0, unfilled: 0, barred: Vec::new(), max_gap, donors }
    }

    /// `sides` are those of each measured column, and none unless the fill is linear.
    #[inline]
    pub fn visit(&mut self, pair: &ReadingPair, sides: &[[i64; 2]]) -> Result<()> {
        let (grid, donors) = (&pair.lens.grid, &mut self.donors);
        let counted = |slots: Range<i64>| {
            let own = &pair.lens.counted;
            (slots.end.min(own.end) - slots.start.max(own.start)).max(0) as u64
        };
        donors.last = pair.previous;
        if pair.previous.is_none() {
            donors.firsts.clear();
        }
        let mut stored = if donors.chains { pair.filled } else { &[] }.iter().peekable();
        pair.gaps(|mut slots| {
            let is_open = !sides.is_empty() && sides.iter().all(|own| own.contains(&NO_SIDE));
            while let Some(&row) = stored.next_if(|row| grid.slot(row.time) < slots.start) {
                donors.offer(pair, grid.slot(row.time), row);
            }
            let is_too_long = (pair.run.end - pair.run.start) as u64 > self.max_gap;
            if is_open || is_too_long || donors.last.is_none() {
                self.unfilled += counted(slots);
                return Ok(());
            }
            while let Some(slot) = slots.next() {
                let time = grid.start(slot);
                if let Some(barred) = self.barred.iter().find(|times| times.contains(&time)) {
                    slots.start = grid.slot_from(barred.end).min(slots.end);
                    self.unfilled += counted(slot..slots.start);
                    continue;
                }
                let Some(donor) = donors.find(pair, time) else {
                    self.unfilled += counted(slot..slot + 1);
                    continue;
                };
                let slot_length = grid.start(slot + 1) - time;
                let row = [time, slot_length, donor.time, donor.place];
                self.plan.push(row.into_iter().chain(sides.iter().flatten().copied()))?;
                self.filled += 1;
                if donors.chains {
                    // The new row is not stored yet, but has the values at its donor's place.
                    donors.offer(pair, slot, Row { time, place: donor.place, slot_length });
                }
            }
            Ok(())
        })?;
        stored.for_each(|&row| donors.offer(pair, grid.slot(row.time), row));
        if let Some(next) = pair.next {
            donors.offer(pair, pair.run.end, next);
        }
        Ok(())
    }
}

impl Donors {
    #[inline]
    fn offer(&mut self, pair: &ReadingPair, slot: i64, row: Row) {
        self.last = Some(row);
        if !self.lags.is_empty() && self.firsts.back().is_none_or(|&(last, _)| last < slot) {
            let reachable = row.time - self.longest_lag - pair.lens.grid.margin;
            while self.firsts.pop_front_if(|(_, first)| first.time < reachable).is_some() {}
            self.firsts.push_back((slot, row));
        }
    }

    fn find(&self, pair: &ReadingPair, time: i64) -> Option<Row> {
        if self.lags.is_empty() {
            return self.last;
        }
        self.lags.iter().find_map(|lag| {
            let slot = pair.lens.grid.slot_before(time, *lag)?;
            let at = self.firsts.binary_search_by_key(&slot, |&(slot, _)| slot).ok()?;
            Some(self.firsts[at].1)
        })
    }
}
