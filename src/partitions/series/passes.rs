//! The passes of a default fill: over what is new, and back over what new readings have changed.

use std::cmp::Reverse;
use std::ops::Range;
use std::rc::Rc;

use super::SeriesColumns;
use super::cursor::Cursor;
use super::gather::{Depth, Gatherer};
use super::pieces::Pieces;
use super::survey::{Needs, SeriesKeys, look_back};
use super::times::Times;
use super::window::Window;
use crate::Result;

pub(super) struct Pass {
    pub window: Window,
    /// Whether an earlier fill has been over these slots, and counted those that it left.
    pub is_repeat: bool,
    /// `None` is every series.
    pub only: Option<Rc<SeriesKeys>>,
}

impl Pass {
    pub fn new(window: Window) -> Self {
        Self { window, is_repeat: false, only: None }
    }
}

/// What is left to do of the window `whole`, in the order that chained donors need.
pub(super) fn remaining(
    cursor: &Cursor,
    whole: &Window,
    columns: &SeriesColumns,
    pieces: &Pieces,
    needs: &Needs,
) -> Result<Vec<Pass>> {
    let (done, late) = (cursor.done.within(whole.times()), cursor.late.within(whole.times()));
    let new = done.holes(whole.times());
    let mut passes: Vec<Pass> = new.ranges().map(|times| Pass::new(whole.part(times))).collect();
    let mut repeat = |times: Range<i64>, only: Option<Rc<SeriesKeys>>| {
        let pass = |times| Pass { window: whole.part(times), is_repeat: true, only: only.clone() };
        passes.extend(done.within(times).ranges().map(pass));
    };

    // A series' first reading of a day turns the day's other slots into gaps. Where idle days
    // count they were gaps already, so readings after the stop change nothing before it.
    let new = new.ranges().filter(|times| !needs.idle || times.start < cursor.stop());
    let arrived: Times = new.chain(late.ranges()).collect();
    for Range { start, end } in arrived.ranges() {
        let next_day = columns.days.next_midnight(start);
        for times in [start..end.min(next_day), next_day..end] {
            let days = columns.days.covering(times.start, times.end - 1);
            if times.is_empty()
                || !done.meets(days.start..if needs.idle { whole.to } else { days.end })
            {
                continue;
            }
            let mut gatherer = Gatherer::new(columns.clone(), pieces.unopened(), days.start);
            gatherer.read(days.start..times.end, |_, _| Some(Depth::DayBounds))?;
            let starts: Vec<_> =
                gatherer.seen.iter().map(|own| own.first >= Some(times.start)).collect();
            if !starts.contains(&true) {
                continue;
            }
            if needs.idle {
                let needs = Needs { bearing: whole.times(), ..Needs::default() };
                look_back(&mut gatherer, days.start, &starts, &needs)?;
            }
            let [newcomers, others] = [true, false].map(|is_new| {
                let started = (0..starts.len()).filter(|&at| starts[at]);
                started
                    .filter(|&at| (needs.idle && gatherer.seen[at].before.is_none()) == is_new)
                    .map(|at| gatherer.numbering.key(at).into())
                    .collect::<SeriesKeys>()
            });
            if !newcomers.is_empty() {
                // Its first reading of all does the same to the later days, up to one that was known.
                let later = done.within(days.start..whole.to);
                let known: Times =
                    later.ranges().flat_map(|own| late.holes(own).into_ranges()).collect();
                let gatherer = Gatherer::new(columns.clone(), pieces.unopened(), days.start);
                let end = all_reported_by(gatherer, &newcomers, &known)?.unwrap_or(whole.to);
                repeat(days.start..end.max(days.end), Some(Rc::new(newcomers)));
            }
            if !others.is_empty() {
                repeat(days, Some(Rc::new(others)));
            }
        }
    }
    if needs.reaches_back {
        // A late row may be the side that a gap was waiting for.
        late.ranges().for_each(|times| repeat(times, None));
    }
    match needs.reaches_back {
        // A reading fills the whole run before it, in order. No other pass may take a slot of that first.
        true => passes.sort_by_key(|pass| (pass.only.is_some(), Reverse(pass.window.from))),
        false => passes.sort_by_key(|pass| pass.window.from),
    }
    Ok(passes)
}

/// The time by which each of `series` has had a reading among `times`, unless one has none.
fn all_reported_by(
    mut gatherer: Gatherer,
    series: &SeriesKeys,
    times: &Times,
) -> Result<Option<i64>> {
    for Range { mut start, end } in times.ranges() {
        let (days, mut stride) = (gatherer.columns.days, 1);
        while start < end {
            let next = end.min(days.start(days.of(start) + stride));
            gatherer.read(start..next, |_, _| Some(Depth::DayBounds))?;
            let seen = gatherer.seen.iter().enumerate();
            let own = seen.filter(|&(at, _)| series.contains(gatherer.numbering.key(at)));
            let firsts: Vec<i64> = own.filter_map(|(_, seen)| seen.first).collect();
            if firsts.len() == series.len() {
                return Ok(firsts.into_iter().max());
            }
            (start, stride) = (next, stride * 2);
        }
    }
    Ok(None)
}
