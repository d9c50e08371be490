//! Giving each key's changes times that rise as its log does.
//!
//! A database stamps a change with the time at which its statement began, or by a clock that may be
//! set back. So a change that comes later in the log is moved up to the time of the one before it.

use std::collections::HashMap;

use zstore_storage::{Cell, message};

use super::columns::Extras;
use super::plan::{LogOrder, WritePlan};
use super::stated::Stated;
use super::tally::Tally;
use crate::history::History;
use crate::history::rule::{Delays, Fact, Sequence, Timeline};
use crate::history::sequences::{SequenceKind, SequencePart};
use crate::history::stored::{Details, HeldTimelines};
use crate::remedies::NO_POSITIONS;
use crate::{Error, Reason, Result};

/// A time, and the position of something that the table has for it.
type Anchor<'a> = (i64, &'a [u8]);

impl History {
    /// How far before a change the table is searched for one that is later in the log: an hour.
    pub(super) fn log_lookback(&self) -> i64 {
        self.clock.units_per_day() / 24
    }

    /// The position in a sequence that the table has at `time`, unless that is of another kind.
    pub(super) fn position<'a>(&self, time: i64, rest: &'a [u8]) -> Option<&'a [u8]> {
        let is_position = |kind: &SequenceKind| matches!(kind, SequenceKind::Parts(parts) if parts == &[SequencePart::Text]);
        (!rest.is_empty() && self.sequences.kind_at(time).is_none_or(is_position)).then_some(rest)
    }
}

/// What the keys of one window share.
struct Orderer<'a> {
    plan: &'a WritePlan,
    order: &'a LogOrder,
    stated: &'a Stated,
    extras: Extras<'a>,
    details: &'a Details,
    truncates: Vec<Anchor<'a>>,
}

impl WritePlan {
    /// `stated` has a fact for each row of its input, in the same order. Gives the stored facts
    /// that must move up, by their keys.
    pub fn follow_log(
        &self,
        order: &LogOrder,
        stated: &mut Stated,
        held: &HeldTimelines,
        details: &Details,
        tally: &mut Tally,
    ) -> Result<HashMap<usize, Delays>> {
        let truncates = self.history.truncates.iter().map(|(&time, own)| (time, &own[..]));
        let truncates = truncates.filter(|(time, _)| !self.rule.withdrawn.contains(time)).collect();
        let extras = Extras::new(&self.columns, &stated.input);
        let orderer = Orderer { plan: self, order, stated, extras, details, truncates };
        let (mut facts, mut starts) = (Vec::with_capacity(stated.facts.len()), vec![0]);
        let (mut rows, mut marks, mut delayed) = (Vec::new(), Vec::new(), HashMap::new());
        for (key, bounds) in stated.starts.windows(2).enumerate() {
            rows.clear();
            rows.extend((bounds[0]..bounds[1]).map(|row| (None, row)));
            orderer.sort(&mut rows);
            let kept = held
                .timeline(key)
                .marks
                .iter()
                .filter(|own| !self.rule.withdrawn.contains(&own.time));
            marks.clear();
            marks.extend(kept.filter_map(|mark| {
                Some((
                    mark.time,
                    self.history.position(mark.time, details.bytes(mark.sequence?.rest))?,
                ))
            }));
            let delays = orderer.restate(rows.iter().map(|&(_, row)| row), &marks, &mut facts)?;
            delayed.extend((!delays.is_empty()).then_some((key, delays)));
            starts.push(facts.len() as u32);
        }
        tally.unchanged += (stated.facts.len() - facts.len()) as u64;
        (stated.facts, stated.starts) = (facts, starts);
        Ok(delayed)
    }

    /// Whether the write is a truncate, and a key has a fact for its time that is later in the log.
    #[inline]
    pub fn outlasts_truncate(&self, held: Timeline, details: &Details) -> bool {
        let Some((position, time)) = self.truncate.as_deref().zip(self.rule.snapshot) else {
            return false;
        };
        let mark = held.marks.binary_search_by_key(&time, |mark| mark.time).ok();
        let rest = mark.and_then(|at| held.marks[at].sequence).map(|own| details.bytes(own.rest));
        rest.and_then(|rest| self.history.position(time, rest)).is_some_and(|own| own > position)
    }
}

impl<'a> Orderer<'a> {
    fn position(&self, row: u32) -> Option<&'a [u8]> {
        let sequence =
            self.stated.facts[row as usize].sequence.filter(|_| self.order.has_positions);
        Some(self.details.bytes(sequence?.rest))
    }

    /// By position, and then as in the input. A row with no position stays after the one before it.
    fn sort(&self, rows: &mut [(Option<&'a [u8]>, u32)]) {
        rows.sort_by_key(|&(_, row)| self.extras.place(row));
        let mut last = None;
        for (position, row) in &mut *rows {
            last = self.position(*row).or(last);
            *position = last;
        }
        rows.sort_by_key(|&(position, _)| position);
    }

    /// Adds the facts of one key's `rows`, which are in the order of the log.
    fn restate(
        &self,
        rows: impl Iterator<Item = u32>,
        marks: &[Anchor],
        facts: &mut Vec<Fact>,
    ) -> Result<Delays> {
        let (mut floor, mut passed, mut delays) = (i64::MIN, Passed::default(), Delays::new());
        // The row whose own time is the latest so far.
        let mut latest: Option<u32> = None;
        for row in rows {
            let mut fact = self.stated.facts[row as usize];
            let ahead = latest.filter(|&other| self.clock(other) > self.clock(row));
            if let Some(other) = ahead {
                if passed.has_repeat(self, row) {
                    continue;
                }
                if self.extras.place(other) > self.extras.place(row) {
                    self.check_gap(other, fact.time)?;
                }
            }
            passed.rows.push(row);
            latest = ahead.or(Some(row));
            match self.position(row) {
                Some(position) => {
                    let Some(time) = self.time_in_table(row, position, marks, &mut delays)? else {
                        continue;
                    };
                    fact.time = time.max(floor);
                }
                None => {
                    fact.time = fact.time.max(floor).max(self.order.floor);
                    // A time of day rises with its day.
                    let other = ahead.filter(|_| !self.order.has_positions);
                    fact.sequence =
                        other.map_or(fact.sequence, |own| self.stated.facts[own as usize].sequence);
                }
            }
            floor = fact.time;
            facts.push(fact);
        }
        Ok(delays)
    }

    /// A row's own time, with its time of day in a table of dates.
    fn clock(&self, row: u32) -> (i64, i64) {
        let fact = &self.stated.facts[row as usize];
        (fact.time, fact.sequence.map_or(0, |Sequence { word, .. }| word))
    }

    /// A row's time among the truncates and the key's `marks`, or `None` if a truncate takes it at
    /// once. The marks that are later in the log and earlier by the clock join `delays`.
    fn time_in_table(
        &self,
        row: u32,
        position: &[u8],
        marks: &[Anchor],
        delays: &mut Delays,
    ) -> Result<Option<i64>> {
        let (time, truncates) =
            self.among(&self.truncates, self.stated.facts[row as usize].time, position);
        if let Some(&(truncated, _)) = truncates.first().filter(|own| own.0 <= time) {
            return self.check_gap(row, truncated).map(|()| None);
        }
        let (time, later) = self.among(marks, time, position);
        let Some(&(first, _)) = later.first().filter(|own| own.0 < time) else {
            return Ok(Some(time));
        };
        self.check_gap(row, first)?;
        // No fact can move past a snapshot, so there the row goes back instead.
        let snapshots = &self.plan.rule.before;
        let next = snapshots.whole.get(snapshots.whole.partition_point(|&own| own <= first));
        if next.is_some_and(|&own| own <= time) || !snapshots.scoped.is_empty() {
            return Ok(Some(first));
        }
        for &(own, _) in later.iter().take_while(|own| own.0 < time) {
            delays.entry(own).and_modify(|to| *to = time.max(*to)).or_insert(time);
        }
        Ok(Some(time))
    }

    /// `time`, raised to that of the last anchor up to `position`, and the anchors after that.
    fn among<'b>(
        &self,
        anchors: &'b [Anchor<'b>],
        time: i64,
        position: &[u8],
    ) -> (i64, &'b [Anchor<'b>]) {
        let since = time - self.plan.history.log_lookback();
        let near = &anchors[anchors.partition_point(|own| own.0 < since)..];
        let (before, after) = near.split_at(near.partition_point(|own| own.1 <= position));
        // Where positions tie, a redelivered row is known by its time too.
        let is_held = before
            .binary_search_by_key(&time, |own| own.0)
            .is_ok_and(|at| before[at].1 == position);
        (before.last().filter(|_| !is_held).map_or(time, |own| own.0.max(time)), after)
    }

    /// Refuses a row that arrives after a change with a higher position, if that is from `time` and
    /// much older. Its log has more likely begun anew, and then it would lose in silence.
    fn check_gap(&self, row: u32, time: i64) -> Result<()> {
        let History { clock, shape, .. } = &self.plan.history;
        let own = self.stated.facts[row as usize].time;
        if own - time <= self.plan.history.log_lookback() / 6 {
            return Ok(());
        }
        let (place, places) = (self.extras.place(row), &self.order.places);
        let problem = message!(
            format!(
                "{}: the change to key {} at {} has a lower position than one at {}, as if the log \
                 had begun anew on another server; go by the times and the order of the input with ",
                places.name(place),
                shape.name_key(&self.stated.input, row as usize),
                clock.time(own),
                clock.time(time)
            ),
            NO_POSITIONS
        );
        Err(places.locate(place, Error::refused(problem).because(Reason::Guard)))
    }

    /// Whether two rows for one key and time say the same.
    fn say_the_same(&self, a: u32, b: u32) -> bool {
        let values = &self.stated.input.columns()[self.plan.columns.values.clone()];
        let cells =
            |row: u32| values.iter().map(move |column| -> Cell { column.cell(row as usize) });
        self.position(a) == self.position(b)
            && self.extras.is_absent(a) == self.extras.is_absent(b)
            && self.extras.stated(a) == self.extras.stated(b)
            && cells(a).eq(cells(b))
    }
}

/// The rows of one key so far. One that is behind its time and repeats one of them is redelivered.
#[derive(Default)]
struct Passed {
    /// Those that are not yet in `by_clock`, which is seldom needed.
    rows: Vec<u32>,
    by_clock: HashMap<(i64, i64), Vec<u32>>,
}

impl Passed {
    fn has_repeat(&mut self, orderer: &Orderer, row: u32) -> bool {
        for own in self.rows.drain(..) {
            self.by_clock.entry(orderer.clock(own)).or_default().push(own);
        }
        let alike = self.by_clock.get(&orderer.clock(row));
        alike.is_some_and(|alike| alike.iter().any(|&own| orderer.say_the_same(own, row)))
    }
}
