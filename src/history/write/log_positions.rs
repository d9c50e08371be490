//! Ordering one key's changes by their positions, among those that the table has.

use std::collections::BTreeMap;

use zstore_storage::{Cell, message};

use super::log_marks::{Anchor, Binlog};
use super::log_window::{KeyLog, Orderer, Restated};
use crate::history::History;
use crate::history::rule::{Delays, Fact};
use crate::remedies::NO_POSITIONS;
use crate::{Error, Reason, Result};

/// A change that arrives out of its order is believed if its clock is this many seconds ahead.
const LATE_LEAD_SECONDS: i64 = 30;

pub(super) struct Positions<'a> {
    window: &'a Orderer<'a>,
    log: &'a KeyLog<'a>,
    /// The stored facts that are later in the log than a new change, and earlier by the clock.
    delays: Delays,
}

impl Positions<'_> {
    /// Adds the facts of the key's changes that have positions. `floors` has the places in the input
    /// and the times of its others.
    pub fn restate(
        window: &Orderer,
        log: &mut KeyLog,
        floors: &[(i64, i64)],
        out: &mut Restated,
    ) -> Result<()> {
        if log.positioned.is_empty() {
            return Ok(());
        }
        log.positioned.sort_by_key(|&(position, _)| position);
        let mut own = Positions { window, log, delays: Delays::new() };
        let (first, mut floor, mut passed) = (out.facts.len(), i64::MIN, Passed::default());
        // The first row whose own time is the latest so far.
        let mut latest: Option<(&[u8], u32)> = None;
        for (at, &(position, row)) in own.log.positioned.iter().enumerate() {
            let (clock, place) = (own.clock(row), window.extras.place(row));
            if let Some(ahead) = latest.filter(|other| own.clock(other.1) > clock) {
                if passed.has_repeat(&own, at) {
                    continue;
                }
                if window.extras.place(ahead.1) > place {
                    own.check_order(ahead, Anchor::at(clock, position))?;
                }
            }
            latest = latest.filter(|other| own.clock(other.1) >= clock).or(Some((position, row)));
            let traced = floors[..floors.partition_point(|other| other.0 < place)].last();
            let time = traced.map_or(clock, |other| other.1.max(clock));
            let Some(time) = own.time_in_table((position, row), time)? else { continue };
            floor = floor.max(time);
            out.facts.push(Fact { time: floor, ..window.stated.facts[row as usize] });
        }
        own.note_lowest(first, out);
        if !own.delays.is_empty() {
            out.amendments.entry(out.key).or_default().delays = own.delays;
        }
        Ok(())
    }

    /// Has each fact that several changes make up keep the lowest of their positions too. A change
    /// between the two is then known to have that time, whatever its own clock says.
    fn note_lowest(&self, mut first: usize, out: &mut Restated) {
        let (anchors, position) = (&self.log.anchors, |fact: &Fact| self.window.rest(fact));
        let mut stored: BTreeMap<i64, Anchor> = BTreeMap::new();
        for anchor in anchors {
            // What has moved up has left its lowest position behind.
            let (time, lowest) = match self.delays.get(&anchor.time) {
                Some(&time) => (time, anchor.highest),
                None => (anchor.time, anchor.lowest),
            };
            stored.insert(time, Anchor { lowest, ..*anchor });
        }
        for facts in out.facts[first..].chunk_by(|a, b| a.time == b.time) {
            let (time, end) = (facts[0].time, first + facts.len());
            let (old, last) = (stored.get(&time), position(&facts[facts.len() - 1]));
            first = end;
            if old.is_none() && facts.len() == 1 {
                continue;
            }
            let lowest = old.map_or(last, |own| own.lowest).min(position(&facts[0]));
            let rest = |highest| Anchor { time, lowest, highest }.rest();
            out.stored_rests.extend(old.map(|own| (out.key, time, rest(own.highest))));
            // Only the last is kept, and only one that ties with the stored fact could be misjudged.
            let mut start = end - facts.len();
            for ties in facts.chunk_by(|a, b| position(a) == position(b)) {
                let (own, numbers) = (position(&ties[0]), start..start + ties.len());
                start = numbers.end;
                if own == last || old.is_some_and(|old| old.highest == own) {
                    out.rests.push((numbers, rest(own)));
                }
            }
        }
    }

    fn clock(&self, row: u32) -> i64 {
        self.window.stated.facts[row as usize].time
    }

    /// A change's time among the truncates and the key's stored facts, from `time` on, or `None` if
    /// a truncate takes it at once.
    #[inline]
    fn time_in_table(&mut self, change: (&[u8], u32), time: i64) -> Result<Option<i64>> {
        let (window, log, position) = (self.window, self.log, change.0);
        if window.truncates.is_empty() && log.anchors.is_empty() && log.links.is_empty() {
            return Ok(Some(time));
        }
        let (time, truncates) = self.among(&window.truncates, time, position);
        if let Some(&truncate) = truncates.first().filter(|own| own.time <= time) {
            return self.check_order(change, truncate).map(|()| None);
        }
        let (time, later) = self.among(&log.anchors, time, position);
        // A snapshot's row with no position comes before it, unless the log had gone past it by then.
        let passed = log.anchors.get(log.anchors.partition_point(|own| own.highest < position));
        let until = time.saturating_add(window.plan.history.log_lookback());
        let until = passed.map_or(until, |own| own.time.min(until));
        let traced = log.links[..log.links.partition_point(|own| own.time <= until)].last();
        let time = traced.map_or(time, |own| own.time.max(time));

        let Some(&first) = later.first().filter(|own| own.time <= time) else {
            return Ok(Some(time));
        };
        self.check_order(change, first)?;
        // No fact can move past a snapshot, so there the row goes back instead.
        let snapshots = &window.plan.rule.before;
        let next = snapshots.whole.get(snapshots.whole.partition_point(|&own| own <= first.time));
        if next.is_some_and(|&own| own <= time) || !snapshots.scoped.is_empty() {
            return Ok(Some(first.time));
        }
        for own in later.iter().take_while(|own| own.time < time) {
            self.delays.entry(own.time).and_modify(|to| *to = time.max(*to)).or_insert(time);
        }
        Ok(Some(time))
    }

    /// `time`, raised to that of the last anchor up to `position`, and the anchors that go past that.
    fn among<'b>(
        &self,
        anchors: &'b [Anchor<'b>],
        time: i64,
        position: &[u8],
    ) -> (i64, &'b [Anchor<'b>]) {
        let since = time - self.window.plan.history.log_lookback();
        let near = &anchors[anchors.partition_point(|own| own.time < since)..];
        let before = &near[..near.partition_point(|own| own.lowest <= position)];
        // Where positions tie, a redelivered row is known by its time too.
        let is_held = before
            .binary_search_by_key(&time, |own| own.time)
            .is_ok_and(|at| before[at].highest >= position);
        let time = before.last().filter(|_| !is_held).map_or(time, |own| own.time.max(time));
        (time, &near[near.partition_point(|own| own.highest <= position)..])
    }

    /// Refuses a change that arrives after one with a higher position and no later time, if its log
    /// has more likely begun anew. It would then lose in silence.
    fn check_order(&self, (position, row): (&[u8], u32), higher: Anchor) -> Result<()> {
        let Orderer { plan, order, stated, extras, .. } = self.window;
        let History { clock, shape, .. } = &plan.history;
        let (own, place) = (self.clock(row), extras.place(row));
        let lead = own - higher.time;
        let is_elsewhere = |(ours, theirs): (Binlog, Binlog)| {
            ours.is_of_other_server(&theirs) && (lead > 0 || position < higher.lowest)
                || lead > 0 && theirs.file.saturating_sub(ours.file) > 1
        };
        let is_doubtful = lead > clock.units_per_day() * LATE_LEAD_SECONDS / 86_400
            || lead >= 0
                && Binlog::of(position).zip(Binlog::of(higher.highest)).is_some_and(is_elsewhere);
        // An input that has both, in the order of their positions, settles it.
        let rows = &self.log.positioned;
        let again = rows.get(rows.partition_point(|other| other.0 < higher.highest));
        let is_settled =
            again.is_some_and(|other| other.0 == higher.highest && extras.place(other.1) > place);
        if !is_doubtful || is_settled {
            return Ok(());
        }
        let problem = message!(
            format!(
                "{}: the change to key {} at {} has a lower position than one at {}; if it only \
                 came late, load both in the order of the log; if the log has begun anew, go by \
                 the times and the order of the input with ",
                order.places.name(place),
                shape.name_key(&stated.input, row as usize),
                clock.time(own),
                clock.time(higher.time)
            ),
            NO_POSITIONS
        );
        Err(order.places.locate(place, Error::refused(problem).because(Reason::Guard)))
    }

    /// Whether two rows for one key and time say the same.
    fn say_the_same(&self, a: u32, b: u32) -> bool {
        let Orderer { plan, stated, extras, .. } = self.window;
        let values = &stated.input.columns()[plan.columns.values.clone()];
        let cells =
            |row: u32| values.iter().map(move |column| -> Cell { column.cell(row as usize) });
        extras.sequence(a) == extras.sequence(b)
            && extras.is_absent(a) == extras.is_absent(b)
            && extras.stated(a) == extras.stated(b)
            && cells(a).eq(cells(b))
    }
}

/// The rows of one key so far. One that is behind its time and repeats one of them is redelivered.
#[derive(Default)]
struct Passed {
    /// How many of the key's changes have been looked at. Most keys never need `by_clock`.
    count: usize,
    by_clock: BTreeMap<i64, Vec<u32>>,
}

impl Passed {
    /// For the key's change number `at`. One that is a repeat is left out from then on.
    fn has_repeat(&mut self, positions: &Positions, at: usize) -> bool {
        let changes = &positions.log.positioned;
        for &(_, own) in &changes[self.count..at] {
            self.by_clock.entry(positions.clock(own)).or_default().push(own);
        }
        let row = changes[at].1;
        let alike = self.by_clock.get(&positions.clock(row)).map_or(&[][..], Vec::as_slice);
        let is_repeat = alike.iter().any(|&own| positions.say_the_same(own, row));
        self.count = at + usize::from(is_repeat);
        is_repeat
    }
}
