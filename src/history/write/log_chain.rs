//! Fitting a key's changes that have no positions among those that the table has.
//!
//! Their traces tell which are redelivered. A new one whose clock is behind the table's may come
//! from a late file, or be the next in the log. The rows tell which: each change starts from the row
//! that the one before it left. Where they leave a doubt, what arrives later is later, unless it is
//! plainly older.

use std::collections::HashMap;

use crate::input::Trace;

/// In microseconds, how far a clock may be behind with nothing to show it but the order of arrival.
const NEAR: u64 = 60_000_000;
/// The same where the rows show it.
const FAR: u64 = 10 * NEAR;
/// How many stored changes a late one may go back over, where its clock was ahead of theirs.
const MOST_OVERTAKEN: usize = 64;

/// One change.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub trace: Trace,
    /// The time of its fact.
    pub time: i64,
}

/// Where a new change goes.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub link: Link,
    /// Its number among the new ones.
    pub number: usize,
    /// The number of stored changes that come before it.
    pub after: usize,
}

/// The changes that the table has for one key, from some time on.
pub(super) struct Chain<'a> {
    links: &'a [Link],
    /// For each, the latest clock up to it.
    clocks: Vec<i64>,
    /// The digest of the key's row before the first.
    start: u32,
}

/// Whether two digests may be of one row.
fn agree(a: u32, b: u32) -> bool {
    a == b || a.min(b) == Trace::SOME_ROW
}

/// Whether they surely are.
fn are_one_row(a: u32, b: u32) -> bool {
    a == b && a > Trace::SOME_ROW
}

impl<'a> Chain<'a> {
    pub fn new(links: &'a [Link], starts_with_row: bool) -> Self {
        let clocks = links.iter().scan(i64::MIN, |latest, link| {
            *latest = link.trace.micros.max(*latest);
            Some(*latest)
        });
        let start = if starts_with_row { Trace::SOME_ROW } else { Trace::ABSENT };
        Self { links, clocks: clocks.collect(), start }
    }

    /// Those of `new`, which are in the order of the input, that are not redelivered. Neither their
    /// times nor their places fall, and they come after a truncate at `floor`.
    pub fn fit(&self, new: &[Link], floor: i64) -> Vec<Fit> {
        let new = self.recognize(new);
        // The earliest clock at which a new change leaves each row.
        let mut left = HashMap::new();
        for (_, link, _) in new.iter().filter(|own| own.2.is_none() && !self.links.is_empty()) {
            let earliest = left.entry(link.trace.after).or_insert(i64::MAX);
            *earliest = link.trace.micros.min(*earliest);
        }
        let last_known = new.iter().filter_map(|&(number, _, known)| Some((number, known?)));
        let last_known = last_known.max_by_key(|&(_, at)| at);
        let (mut fits, mut clock) = (Vec::<Fit>::new(), i64::MIN);
        let mut first = self.links.partition_point(|own| own.time < floor);
        for (number, Link { trace, time }, known) in new {
            if let Some(at) = known {
                (first, clock) = (first.max(at + 1), clock.max(self.clocks[at]));
                continue;
            }
            clock = clock.max(trace.micros);
            let previous = fits.last().filter(|own| own.after == first);
            let next = self.clocks.partition_point(|&own| own < clock).max(first);
            let is_before_known = last_known.is_some_and(|own| own.0 > number && own.1 >= next);
            let leads_to_next = self.links.get(next).is_some_and(|link| {
                left.get(&link.trace.before).is_some_and(|&own| own <= self.clocks[next])
            });
            let goes_on = previous
                .is_some_and(|own| own.after == next && agree(own.link.trace.after, trace.before));
            let after = match self.overtaken(trace, clock, first, next) {
                Some(at) => at,
                None if goes_on || next == self.links.len() => next,
                None => self.place(trace, clock, next, leads_to_next, is_before_known),
            };
            let earliest = self.links[..after].last().map_or(i64::MIN, |own| own.time);
            let latest = self.links.get(after).map_or(i64::MAX, |own| own.time);
            let time = time.max(earliest).max(fits.last().map_or(floor, |own| own.link.time));
            fits.push(Fit { link: Link { trace, time: time.min(latest) }, number, after });
            first = after;
        }
        fits
    }

    /// The numbers of `new` but for repeats among them, each with its place if the table has it.
    fn recognize(&self, new: &[Link]) -> Vec<(usize, Link, Option<usize>)> {
        let mut stored: HashMap<Trace, Vec<usize>> = HashMap::new();
        for (at, link) in self.links.iter().enumerate().rev() {
            stored.entry(link.trace).or_default().push(at);
        }
        let (mut seen, mut last) = (HashMap::<Trace, usize>::new(), None::<Trace>);
        // If the last one was a repeat that counts, the number of the one that it repeats.
        let mut repeated = None::<usize>;
        let recognized = new.iter().enumerate().filter_map(|(number, &link)| {
            let Trace { micros, before, .. } = link.trace;
            // A key may well go back and forth within one tick of the clock.
            let may_be_next = |last: Trace| last.micros == micros && agree(last.after, before);
            let first = if new.len() > 1 { *seen.entry(link.trace).or_insert(number) } else { 0 };
            // What followed it then counts again too, so a redelivery ends where the log did.
            let goes_on = repeated.take().is_some_and(|at| new[at + 1].trace == link.trace);
            if first < number && !goes_on && !last.is_some_and(may_be_next) {
                return None;
            }
            repeated = (first < number).then_some(first);
            let known = stored.get_mut(&link.trace).and_then(Vec::pop);
            // Where the input goes back to a stored change, the key's last row stays what it was.
            let goes_back = known.zip(last).is_some_and(|(at, last)| {
                let clock = self.clocks[at];
                clock < last.micros || clock == last.micros && !agree(last.after, before)
            });
            if !goes_back {
                let micros = last.map_or(micros, |own| own.micros.max(micros));
                last = Some(Trace { micros, ..link.trace });
            }
            Some((number, link, known))
        });
        recognized.collect()
    }

    /// The stored change, from `first` up to `next`, that follows a late one whose clock was ahead.
    fn overtaken(&self, trace: Trace, clock: i64, first: usize, next: usize) -> Option<usize> {
        if agree(self.row_before(next), trace.before) && next > 0 {
            return None;
        }
        let near = (first..next).rev().take(MOST_OVERTAKEN);
        near.take_while(|&at| clock.abs_diff(self.clocks[at]) <= NEAR).find(|&at| {
            let needs = self.links[at].trace.before;
            are_one_row(trace.after, needs) && !agree(self.row_before(at), needs)
        })
    }

    /// The place of a change whose `clock` is not past that of the stored one at `next`.
    fn place(
        &self,
        trace: Trace,
        clock: i64,
        next: usize,
        leads_to_next: bool,
        is_before_known: bool,
    ) -> usize {
        let (end, previous) = (self.links.len(), self.row_before(next));
        let (last, behind) = (self.row_before(end), self.clocks[end - 1].abs_diff(clock));
        let fills_gap =
            !agree(previous, self.links[next].trace.before) && agree(previous, trace.before);
        let is_shown = are_one_row(last, trace.before) && !leads_to_next && behind <= FAR;
        let follows = last == trace.before && last != Trace::SOME_ROW;
        let is_likely =
            (follows || agree(last, trace.before) && !is_before_known) && behind <= NEAR;
        if (is_shown || is_likely) && !fills_gap {
            end
        } else if leads_to_next || is_before_known || fills_gap && trace.before == Trace::ABSENT {
            next
        } else {
            self.clocks.partition_point(|&own| own <= clock).max(next)
        }
    }

    fn row_before(&self, at: usize) -> u32 {
        self.links[..at].last().map_or(self.start, |link| link.trace.after)
    }
}
