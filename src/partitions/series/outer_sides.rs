//! Gathering the values beyond a window that a linear fill interpolates from.
//!
//! A column's *side* is its nearest value before or after a gap. For the gaps at a window's edges
//! it may be any distance away, so it is looked for only where the other side exists, and only in
//! blocks that hold a value of the column.

use std::ops::Range;

use zstore_storage::{Batch, Part};

use super::DAY;
use super::gather::{Depth, Gatherer, gathered};
use super::measured::has_value;
use crate::Result;

const BEFORE: usize = 0;
const AFTER: usize = 1;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Unknown,
    Absent,
    /// The time and the place of the row.
    At(i64, i64),
}

impl Side {
    fn time(self) -> Option<i64> {
        if let Self::At(time, _) = self { Some(time) } else { None }
    }
}

/// One series' sides.
struct Own {
    /// The times at which to look for them, before and after.
    times: [Range<i64>; 2],
    /// For each column.
    sides: Vec<[Side; 2]>,
}

/// By the number of the series.
pub(super) struct OuterSides(Vec<Option<Own>>);

impl OuterSides {
    /// Gathers the sides of `series` outside `window`. `gatherer` has all the rows in that, and each
    /// series' last before it and its newest.
    pub fn gather(
        gatherer: &mut Gatherer,
        series: &[usize],
        window: &Range<i64>,
        earliest: i64,
    ) -> Result<Self> {
        let mut all = Self(gatherer.seen.iter().map(|_| None).collect());
        for &at in series {
            let seen = gatherer.seen[at];
            let before = earliest..seen.before.map_or(earliest, |time| time + 1);
            let after = window.end..seen.newest.map_or(window.end, |(time, _)| time + 1);
            let sides = vec![[Side::Unknown; 2]; gatherer.measured.fields.len()];
            all.0[at] = Some(Own { times: [before, after], sides });
        }
        // A column with no value in the window is looked for in the shorter direction first. In a
        // fill of the newest readings that is forward, where there is nothing to read.
        let runs = gatherer.pieces.extents().flat_map(|extent| &extent.real);
        let (before, after) = runs.fold((0i64, 0i64), |(before, after), &(first, last)| {
            let parts = (last.min(window.start) - first, last - first.max(window.end));
            (before.saturating_add(parts.0.max(0)), after.saturating_add(parts.1.max(0)))
        });
        let shorter = if before < after { BEFORE } else { AFTER };
        all.search(gatherer, shorter, true)?;
        all.search(gatherer, 1 - shorter, false)?;
        Ok(all)
    }

    /// Extends a series over the gaps that may have been waiting for its values in the window, and
    /// gives the times of the readings that it now runs from and to, where those are new.
    pub fn extend(&mut self, gatherer: &Gatherer, series: usize) -> [Option<i64>; 2] {
        let Some(own) = &mut self.0[series] else { return [None; 2] };
        let arrived = || {
            let sides = own.sides.iter().enumerate();
            sides.filter(|&(column, _)| gatherer.measured.is_noted(series, column)).map(|own| own.1)
        };
        let first = arrived().filter_map(|sides| sides[BEFORE].time()).min();
        // Later gaps lacked their earlier side only if the column had no value before.
        let firsts = arrived().filter(|sides| sides[BEFORE] == Side::Absent);
        let last = firsts.filter_map(|sides| sides[AFTER].time()).max();
        own.times[BEFORE].end = first.map_or(own.times[BEFORE].end, |time| time + 1);
        own.times[AFTER].start = last.unwrap_or(own.times[AFTER].start);
        for sides in &mut own.sides {
            for (side, times) in sides.iter_mut().zip(&own.times) {
                if side.time().is_some_and(|time| !times.contains(&time)) {
                    *side = Side::Unknown;
                }
            }
        }
        [first, last]
    }

    /// Gathers the sides beyond what was extended, once `gatherer` has all the rows in that.
    pub fn gather_again(&mut self, gatherer: &mut Gatherer) -> Result<()> {
        [BEFORE, AFTER].into_iter().try_for_each(|way| self.search(gatherer, way, false))
    }

    /// Looks in ever longer strides for the unknown sides in one direction: for all, or for those
    /// of the columns that are known to have a value.
    fn search(&mut self, gatherer: &mut Gatherer, way: usize, is_for_all: bool) -> Result<()> {
        let mut wanted = vec![Vec::new(); self.0.len()];
        for (series, own) in self.0.iter_mut().enumerate() {
            for (column, sides) in own.iter_mut().flat_map(|own| &mut own.sides).enumerate() {
                let has_value =
                    gatherer.measured.is_noted(series, column) || sides[1 - way].time().is_some();
                if sides[way] == Side::Unknown && (is_for_all || has_value) {
                    sides[way] = Side::Absent;
                    wanted[series].push(column);
                }
            }
        }
        let (mut unread, mut stride) = (i64::MIN..i64::MAX, DAY / 24);
        loop {
            let (mut fields, mut left) = (vec![None; gatherer.measured.fields.len()], None);
            for (own, columns) in self.0.iter().zip(&mut wanted) {
                let Some(Own { times, sides }) = own else { continue };
                let times = times[way].start.max(unread.start)..times[way].end.min(unread.end);
                columns.retain(|&column| sides[column][way] == Side::Absent && !times.is_empty());
                for &column in &*columns {
                    fields[column] = Some(gatherer.measured.fields[column]);
                    let (start, end) = left.unwrap_or((times.start, times.end));
                    left = Some((start.min(times.start), end.max(times.end)));
                }
            }
            let Some((start, end)) = left else { return Ok(()) };
            let times;
            (times, unread) = match way {
                BEFORE => (start.max(end - stride)..end, start..end - stride),
                _ => (start..end.min(start + stride), start + stride..end),
            };
            let has_any = |part: &Part, block| {
                fields.iter().flatten().any(|&field| part.statistics(block, field).has_values)
            };
            let nearer = |rows: Batch| self.nearer(&rows, way, &wanted);
            gatherer.read_some(times, |_, _| Some(Depth::All), has_any, nearer)?;
            stride *= 2;
        }
    }

    /// Those of `rows` that are a nearer side than any so far, of a column that their series wants.
    fn nearer(&mut self, rows: &Batch, way: usize, wanted: &[Vec<usize>]) -> Batch {
        let [series, times, places, lengths] = [0, 1, 2, 3].map(|at| rows[at].words());
        let mut kept = Vec::new();
        for step in 0..rows.len() {
            // Rows are mostly in the order of time, so this meets the nearest first.
            let row = if way == BEFORE { rows.len() - 1 - step } else { step };
            let (series, found) = (series[row] as usize, (times[row], places[row]));
            let Some(Some(own)) = self.0.get_mut(series) else { continue };
            if lengths[row] > 0 || !own.times[way].contains(&found.0) {
                continue;
            }
            for &column in &wanted[series] {
                let side = &mut own.sides[column][way];
                let is_nearer = match *side {
                    Side::At(time, place) => (found > (time, place)) == (way == BEFORE),
                    _ => true,
                };
                if is_nearer && has_value(|word| rows[gathered::BITS + word].words()[row], column) {
                    *side = Side::At(found.0, found.1);
                    kept.push(row as u32);
                }
            }
        }
        kept.dedup();
        rows.take(&kept)
    }
}
