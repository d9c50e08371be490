//! One part of versions, seen through the closures that newer segments hold for it.

use std::ops::Range;
use std::sync::OnceLock;

use zstore_storage::kernels::Kernels;
use zstore_storage::{Batch, Cell, Field, Part, Selection, Vector};

use super::closed_ends::ClosedEnds;
use super::{END, IS_EARLIEST, POSITION, START};
use crate::Result;

#[derive(Debug)]
pub(in crate::history) struct Versions {
    /// What closures call this part: twice its segment's number, plus 1 for the closed part.
    pub target: u64,
    pub part: Part,
    pub closures: Vec<Part>,
    /// The [address](super::Stack::locate) of its first row.
    pub base: u64,
    /// From the earliest real start to the latest stored end.
    pub times: Range<i64>,
    /// For each block that lookups have reached, what the closures say of it.
    closed_ends: Vec<OnceLock<ClosedEnds>>,
}

/// Some live versions of one part, with their shown starts and their ends.
pub(in crate::history) struct Picked {
    pub positions: Vec<u64>,
    pub starts: Vec<i64>,
    pub ends: Vec<i64>,
}

/// Whether a column of words may have a value in `range` in this block.
pub(in crate::history) fn block_may_hold(
    part: &Part,
    block: usize,
    field: Field,
    range: &Range<i64>,
) -> bool {
    let (min, max) = bounds(part, block, field);
    min < range.end && max >= range.start
}

fn bounds(part: &Part, block: usize, field: Field) -> (i64, i64) {
    match part.statistics(block, field).bounds {
        Some((Cell::Word(min), Cell::Word(max))) => (min, max),
        _ => (i64::MIN, i64::MAX),
    }
}

impl Versions {
    pub fn new(target: u64, part: Part, closures: Vec<Part>, base: u64) -> Self {
        let blocks = 0..part.blocks();
        let start = blocks.clone().map(|block| bounds(&part, block, START).0).min();
        let end = blocks.clone().map(|block| bounds(&part, block, END).1).max();
        let times = start.unwrap_or(i64::MIN)..end.unwrap_or(i64::MAX);
        Self {
            target,
            part,
            closures,
            base,
            times,
            closed_ends: blocks.map(|_| OnceLock::new()).collect(),
        }
    }

    /// The shown start and the end of the version at `position` of `block`, unless it is removed.
    pub fn interval(
        &self,
        block: usize,
        position: u64,
        first_start: Option<i64>,
    ) -> Result<Option<Range<i64>>> {
        let word = |field| self.part.word_in(block, position, field).map(|word| word.unwrap_or(0));
        let closed = self.closed_end(block, position)?;
        let (start, end) = (word(START)?, word(END)?.min(closed));
        let shown = match first_start {
            Some(first_start) if word(IS_EARLIEST)? != 0 => start.min(first_start),
            _ => start,
        };
        Ok((start < end).then_some(shown..end))
    }

    /// The earliest end that a closure gives the version at `position` of `block`, or `i64::MAX`.
    fn closed_end(&self, block: usize, position: u64) -> Result<i64> {
        let span = self.part.block_span(block);
        let known = match self.closed_ends[block].get() {
            Some(known) => known,
            None => {
                let mut ends = vec![i64::MAX; (span.end - span.start) as usize];
                self.close_span(span.clone(), &mut ends)?;
                self.closed_ends[block].get_or_init(|| ClosedEnds::new(&ends))
            }
        };
        if let Some(end) = known.get((position - span.start) as usize) {
            return Ok(end);
        }
        let mut end = i64::MAX;
        for closures in &self.closures {
            for at in closures.span_of_word(POSITION, position as i64)? {
                end = end.min(closures.word_in(closures.block_of(at), at, END)?.unwrap_or(end));
            }
        }
        Ok(end)
    }

    /// Whether a version in this block may be shown as valid at some time in `times`.
    pub fn may_overlap(&self, block: usize, times: &Range<i64>, first_start: Option<i64>) -> bool {
        let start = bounds(&self.part, block, START).0.min(first_start.unwrap_or(i64::MAX));
        start < times.end && bounds(&self.part, block, END).1 > times.start
    }

    /// Whether a version in this block may start or end in `times`.
    pub fn may_touch(&self, block: usize, times: &Range<i64>) -> bool {
        let span = self.part.block_span(block);
        let positions = span.start as i64..span.end as i64;
        let closes = |part: &Part, block| {
            block_may_hold(part, block, END, times)
                && block_may_hold(part, block, POSITION, &positions)
        };
        [START, END].into_iter().any(|field| block_may_hold(&self.part, block, field, times))
            || self.closures.iter().any(|part| (0..part.blocks()).any(|block| closes(part, block)))
    }

    /// The live versions in `span` for which `keep(start, end)`, from the blocks that `may_keep`.
    /// With `first_start`, starts are the shown ones.
    pub fn pick(
        &self,
        span: Range<u64>,
        first_start: Option<i64>,
        may_keep: impl Fn(usize) -> bool,
        keep: impl Fn(i64, i64) -> bool,
    ) -> Result<Picked> {
        let mut picked = Picked { positions: Vec::new(), starts: Vec::new(), ends: Vec::new() };
        for (_, span) in self.part.blocks_in(span).filter(|(block, _)| may_keep(*block)) {
            let rows = self.part.select_range(span.clone());
            let mut ends = rows.vector(END)?.words().to_vec();
            self.close_span(span.clone(), &mut ends)?;
            picked.extend(&rows, span, ends, first_start, &keep)?;
        }
        Ok(picked)
    }

    /// The live versions among those at `positions`, which rise, that `keep(start, end)`.
    pub fn pick_at(
        &self,
        positions: &[u64],
        first_start: Option<i64>,
        keep: impl Fn(i64, i64) -> bool,
    ) -> Result<Picked> {
        let rows = self.part.select(positions);
        let mut ends = rows.vector(END)?.words().to_vec();
        if !self.closures.is_empty() && !positions.is_empty() {
            let sought = as_keys(positions.iter().copied());
            for closures in &self.closures {
                let found = closures.find(&[POSITION], &sought)?;
                let closed = closures.select(&found.positions).vector(END)?;
                for (&at, &end) in found.keys.iter().zip(closed.words()) {
                    ends[at as usize] = end.min(ends[at as usize]);
                }
            }
        }
        let mut picked = Picked { positions: Vec::new(), starts: Vec::new(), ends: Vec::new() };
        picked.extend(&rows, positions.iter().copied(), ends, first_start, &keep)?;
        Ok(picked)
    }

    /// Applies the closures to the stored `ends` of `span`. The earliest end wins.
    fn close_span(&self, span: Range<u64>, ends: &mut [i64]) -> Result<()> {
        let limits = as_keys([span.start, span.end].into_iter());
        for closures in &self.closures {
            let first = closures.lower_bound(&[POSITION], &limits, 0)?;
            let found =
                closures.select_range(first..closures.lower_bound(&[POSITION], &limits, 1)?);
            let (positions, closed) = (found.vector(POSITION)?, found.vector(END)?);
            for (&position, &closed) in positions.words().iter().zip(closed.words()) {
                let end = ends.get_mut((position as u64).wrapping_sub(span.start) as usize);
                let end = end.ok_or_else(|| closures.damaged("its closures are out of order"))?;
                *end = closed.min(*end);
            }
        }
        Ok(())
    }
}

fn as_keys(positions: impl Iterator<Item = u64>) -> Batch {
    Batch::new(vec![Vector::from(positions.map(|position| position as i64).collect::<Vec<_>>())])
}

impl Picked {
    /// Keeps the versions whose flag is set.
    pub fn retain(&mut self, flags: &[bool]) {
        let mut kept = 0;
        for (at, _) in flags.iter().enumerate().filter(|(_, stays)| **stays) {
            self.positions[kept] = self.positions[at];
            (self.starts[kept], self.ends[kept]) = (self.starts[at], self.ends[at]);
            kept += 1;
        }
        self.positions.truncate(kept);
        self.starts.truncate(kept);
        self.ends.truncate(kept);
    }

    fn extend(
        &mut self,
        rows: &Selection,
        positions: impl Iterator<Item = u64>,
        ends: Vec<i64>,
        first_start: Option<i64>,
        keep: &impl Fn(i64, i64) -> bool,
    ) -> Result<()> {
        let (kernels, mut starts) = (Kernels::best(), rows.vector(START)?.words().to_vec());
        if let Some(first_start) = first_start {
            let flags = rows.vector(IS_EARLIEST)?;
            for ((start, &end), &flag) in starts.iter_mut().zip(&ends).zip(flags.words()) {
                // A removed version stays empty.
                if flag != 0 && *start < end {
                    *start = first_start.min(*start);
                }
            }
        }
        let mask =
            kernels.test_pairs(&starts, &ends, |start, end| (start < end) & keep(start, end));
        let positions = positions.map(|position| position as i64).collect();
        let [positions, starts, ends] = [positions, starts, ends].map(|mut all| {
            let kept = kernels.retain(&mut all, &mask);
            all.truncate(kept);
            all
        });
        let positions = positions.into_iter().map(|position| position as u64).collect();
        if self.positions.is_empty() {
            *self = Self { positions, starts, ends };
        } else {
            self.positions.extend(positions);
            self.starts.extend(starts);
            self.ends.extend(ends);
        }
        Ok(())
    }
}
