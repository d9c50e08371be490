//! Deciding which rows a question about a window needs, and gathering no others.

use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use zstore_storage::Field;

use super::extent::merged;
use super::gather::{Depth, Gatherer};
use super::measured::Measured;
use super::outer_sides::OuterSides;
use super::pieces::Pieces;
use super::reading_pairs::{Lens, ReadingPair, ReadingPairs};
use super::steps::{Steps, grids};
use super::times::Times;
use super::window::Window;
use super::{Extent, SeriesColumns};
use crate::Result;
use crate::partitions::Piece;

/// Series, by their keys in a numbering.
pub(super) type SeriesKeys = BTreeSet<Box<[u8]>>;

/// What must be known, beyond the rows in the window's slots.
#[derive(Clone, Default)]
pub(super) struct Needs {
    /// Every series that ever reported, and not only those of the window's days.
    pub idle: bool,
    /// Each series' nearest real row on both sides.
    pub neighbours: bool,
    /// Its nearest filled row before the window, too.
    pub filled_before: bool,
    /// The rows in the slots this much earlier.
    pub lags: Vec<i64>,
    /// The nearest value of each of these columns on both sides.
    pub measured: Vec<Field>,
    /// A series is also looked at over the gaps for which its values in the window are a side.
    pub reaches_back: bool,
    /// Rows at other times are no neighbours, give no step, and make no series count.
    pub bearing: Range<i64>,
    /// A series' first reading at these times fixes the days on which its slots start.
    pub believed: Times,
    /// `None` is every series.
    pub only: Option<Rc<SeriesKeys>>,
}

pub(super) struct Survey {
    pub gatherer: Gatherer,
    /// One for each series, unless it can have no gap in the window.
    pub lenses: Vec<Option<Lens>>,
}

impl Survey {
    pub fn new(
        columns: SeriesColumns,
        pieces: Pieces,
        steps: &Steps,
        window: Window,
        needs: &Needs,
    ) -> Result<Self> {
        let times = window.times();
        let measured = Measured::new(&needs.measured, times.clone());
        let mut gatherer = Gatherer::measuring(columns, pieces, window.from, measured);
        if times.is_empty() {
            return Ok(Self { gatherer, lenses: Vec::new() });
        }
        let mut days = gatherer.columns.days.covering(times.start, times.end - 1);
        days.end = days.end.min(needs.bearing.end);
        gatherer.read(times.clone(), |_, _| Some(Depth::All))?;
        // Day bounds give a series' nearest row only in a piece that lies wholly on one side.
        for (edge, pivot) in
            [(days.start..times.start, times.start), (times.end..days.end, times.end)]
        {
            gatherer.read(edge.clone(), |_, extent| {
                let straddles = extent.real.iter().any(|run| run.0 < pivot && pivot <= run.1);
                Some(if needs.neighbours && straddles {
                    Depth::All
                } else {
                    needs.depth(extent, &edge)
                })
            })?;
        }
        let active: Vec<bool> = gatherer.seen.iter().map(|seen| seen.first.is_some()).collect();
        if needs.neighbours || matches!(steps, Steps::Column(_)) {
            gatherer.read(days.end..needs.bearing.end, |_, _| Some(Depth::DayBounds))?;
        }
        if needs.idle || needs.neighbours {
            look_back(&mut gatherer, days.start, &active, needs)?;
        }

        let counts = |at: usize| {
            (active.get(at) == Some(&true) || needs.idle && gatherer.seen[at].before.is_some())
                && needs.only.as_ref().is_none_or(|only| only.contains(gatherer.numbering.key(at)))
        };
        let counted: Vec<usize> = (0..gatherer.seen.len()).filter(|&at| counts(at)).collect();
        let mut lenses = vec![None; gatherer.seen.len()];
        let grids = grids(&mut gatherer, steps, &counted, needs)?;
        let mut sides = (!needs.measured.is_empty())
            .then(|| OuterSides::gather(&mut gatherer, &counted, &times, needs.bearing.start))
            .transpose()?;
        for (grid, &at) in grids.into_iter().zip(&counted) {
            let counted = window.slots(&grid, gatherer.seen[at].first.unwrap_or(window.from));
            let mut slots = counted.clone();
            if let Some(sides) = sides.as_mut().filter(|_| needs.reaches_back) {
                let [first, last] = sides.extend(&gatherer, at);
                slots.start = first.map_or(slots.start, |time| slots.start.min(grid.slot(time)));
                slots.end = last.map_or(slots.end, |time| slots.end.max(grid.slot(time) + 1));
            }
            let (runs_to, includes_idle) = (grid.slot_from(window.runs_to), needs.idle);
            lenses[at] = Some(Lens { grid, window: slots, counted, runs_to, includes_idle });
        }

        gatherer.measured.watched = i64::MIN..i64::MAX;
        let mut wanted = Vec::new();
        for Lens { grid, window, .. } in
            lenses.iter().flatten().filter(|lens| !lens.window.is_empty())
        {
            wanted.extend(needs.lags.iter().chain([&0]).map(|&lag| grid.times_before(window, lag)));
        }
        for (start, end) in merged(wanted, |end, start| start <= end) {
            for unread in [start..end.min(times.start), start.max(times.end)..end] {
                gatherer.read(unread, |_, _| Some(Depth::All))?;
            }
        }
        if let Some(sides) = sides.as_mut().filter(|_| needs.reaches_back) {
            sides.gather_again(&mut gatherer)?;
        }
        lenses.resize(gatherer.seen.len(), None);
        Ok(Self { gatherer, lenses })
    }

    /// Gives `visit` each pair of each series that has a lens.
    pub fn sweep(&mut self, visit: impl FnMut(&ReadingPair) -> Result<()>) -> Result<()> {
        let mut pairs = ReadingPairs::new(&self.lenses, visit);
        self.gatherer.sweep(|series, row, bits| pairs.push(series, row, bits))?;
        pairs.end_series()
    }
}

impl Needs {
    /// How deep to look for the rows that are nearest to the window.
    fn depth(&self, extent: &Extent, times: &Range<i64>) -> Depth {
        if self.filled_before && extent.has_filled_in(times) {
            Depth::All
        } else {
            Depth::DayBounds
        }
    }
}

/// Goes back from `start` in ever longer strides, until each series that counts has an earlier row.
/// `gatherer` has read nothing before `start`.
pub(super) fn look_back(
    gatherer: &mut Gatherer,
    start: i64,
    active: &[bool],
    needs: &Needs,
) -> Result<()> {
    let (days, mut end, mut stride) = (gatherer.columns.days, start, 1);
    loop {
        let lacks_one =
            active.iter().zip(&gatherer.seen).any(|(&is, seen)| is && seen.before.is_none());
        let runs = gatherer.pieces.extents().flat_map(Extent::bounds).filter(|run| run.0 < end);
        let Some(last) = runs
            .map(|run| run.1.min(end - 1))
            .max()
            .filter(|&last| last >= needs.bearing.start && (needs.idle || lacks_one))
        else {
            return Ok(());
        };
        // A piece adds nothing once its very series have been met at later times. Sensors mostly
        // stay the same from day to day, so this reads few days however many there are.
        let sets = gatherer.pieces.list.iter().map(Piece::series_set);
        let is_met: Vec<bool> = sets.map(|set| gatherer.met_before.contains(&set)).collect();
        let times = needs.bearing.start.max(days.start(days.of(last) + 1 - stride))..end;
        gatherer.read(times.clone(), |piece, extent| {
            let depth = needs.depth(extent, &times);
            (depth == Depth::All || !is_met[piece]).then_some(depth)
        })?;
        (end, stride) = (times.start, stride * 2);
    }
}
