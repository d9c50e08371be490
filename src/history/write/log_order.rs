//! Giving each key's changes times that rise as its log does.
//!
//! A database stamps a change with the time at which its statement began, or by a clock that may be
//! set back. So a change that comes later in the log is moved up to the time of the one before it.
//! Changes with positions are ordered here, and the others by `log_chain`.

use std::collections::HashMap;

use super::columns::Extras;
use super::log_chain::{Chain, Link};
use super::log_marks::{Anchor, NO_POSITION, is_trace, rest_of_traces, trace_in};
use super::log_positions::Positions;
use super::log_window::{KeyLog, Orderer, Restated};
use super::plan::{LogOrder, WritePlan};
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::rule::{Amendments, Detail, Fact, Timeline};
use crate::history::stored::{Details, HeldTimelines};

impl WritePlan {
    /// `stated` has a fact for each row of its input, in the same order. Gives what must change
    /// about the stored facts, by their keys.
    pub fn follow_log(
        &self,
        order: &LogOrder,
        stated: &mut Stated,
        held: &HeldTimelines,
        details: &mut Details,
        tally: &mut Tally,
    ) -> Result<HashMap<usize, Amendments>> {
        let truncates = self.history.truncates.iter().map(|(&time, own)| Anchor::at(time, own));
        let truncates = truncates.filter(|own| !self.rule.withdrawn.contains(&own.time)).collect();
        let extras = Extras::new(&self.columns, &stated.input);
        let orderer = Orderer { plan: self, order, stated, extras, details, truncates };
        let (mut log, mut restated, mut starts) = (KeyLog::default(), Restated::default(), vec![0]);
        restated.facts.reserve(stated.facts.len());
        let (mut mixed, mut rows, mut scratch) = (Vec::new(), Vec::new(), Vec::new());
        for (key, bounds) in stated.starts.windows(2).enumerate() {
            let timeline = held.timeline(key);
            let is_unseen = timeline.versions.is_empty() && timeline.marks.is_empty();
            if is_unseen && stated.of(key).iter().all(|own| own.row.is_none()) {
                orderer.list_by_place(bounds, &mut rows);
                rows.iter().try_for_each(|&row| self.check_unseen_key(order, stated, row))?;
            }
            if order.pads_old_rows {
                self.check_blank_key(order, stated, held, key)?;
            }
            if timeline.marks.is_empty() && orderer.is_in_order(stated.of(key)) {
                restated.facts.extend_from_slice(stated.of(key));
                starts.push(restated.facts.len() as u32);
                continue;
            }
            orderer.list_by_place(bounds, &mut rows);
            orderer.gather(&rows, timeline, &mut log, &mut scratch);
            restated.key = key;
            let floors = orderer.restate_traced(&log, timeline, &mut restated);
            Positions::restate(&orderer, &mut log, &floors, &mut restated)?;
            let facts = starts[key] as usize..restated.facts.len();
            mixed.extend((!floors.is_empty() && !log.positioned.is_empty()).then_some(facts));
            starts.push(restated.facts.len() as u32);
        }

        let Restated { mut facts, rests, stored_rests, mut amendments, .. } = restated;
        for (numbers, rest) in rests {
            let sequence = Some(details.text_sequence(&rest));
            facts[numbers].iter_mut().for_each(|fact| fact.sequence = sequence);
        }
        for (key, time, rest) in stored_rests {
            amendments.entry(key).or_default().sequences.insert(time, details.text_sequence(&rest));
        }
        // The sort is stable, so of the changes for one time, those with positions apply last.
        mixed.into_iter().for_each(|numbers| facts[numbers].sort_by_key(|fact| fact.time));
        tally.unchanged += (stated.facts.len() - facts.len()) as u64;
        (stated.facts, stated.starts) = (facts, starts);
        Ok(amendments)
    }

    /// Whether the write is a truncate, and a key has a fact for its time that is later in the log.
    #[inline]
    pub fn outlasts_truncate(&self, held: Timeline, details: &Details) -> bool {
        let Some((position, time)) = self.truncate.as_deref().zip(self.rule.snapshot) else {
            return false;
        };
        let mark = held.marks.binary_search_by_key(&time, |mark| mark.time).ok();
        let rest = mark.and_then(|at| held.marks[at].sequence).map(|own| details.bytes(own.rest));
        let anchor = rest.and_then(|rest| self.history.anchor(time, rest));
        anchor.is_some_and(|own| own.highest > position)
    }
}

impl<'a> Orderer<'a> {
    /// Whether no truncate can take any of a key's facts, and their positions rise with their times.
    /// They then stand as they are, unless the table has some of the key's log.
    #[inline]
    fn is_in_order(&self, facts: &[Fact]) -> bool {
        let mut last = (i64::MIN, NO_POSITION);
        self.truncates.is_empty()
            && facts.iter().all(|fact| {
                let (time, rest) = std::mem::replace(&mut last, (fact.time, self.rest(fact)));
                time < last.0 && rest < last.1 && !is_trace(last.1)
            })
    }

    #[inline]
    pub fn rest(&self, fact: &Fact) -> &'a [u8] {
        self.details.bytes(fact.sequence.map_or(Detail::EMPTY, |own| own.rest))
    }

    /// Sets `rows` to those between two `bounds`, in the order of the input.
    fn list_by_place(&self, bounds: &[u32], rows: &mut Vec<u32>) {
        rows.clear();
        rows.extend(bounds[0]..bounds[1]);
        rows.sort_by_key(|&row| self.extras.place(row));
    }

    fn gather(&self, rows: &[u32], held: Timeline, log: &mut KeyLog<'a>, scratch: &mut Vec<u8>) {
        let KeyLog { positioned, traced, anchors, links } = log;
        positioned.clear();
        traced.clear();
        anchors.clear();
        links.clear();
        for &row in rows {
            let fact = &self.stated.facts[row as usize];
            let (time, rest) = (fact.time, self.rest(fact));
            match trace_in(rest, scratch) {
                Some(trace) => traced.push((Link { trace, time }, row)),
                None => positioned.push((rest, row)),
            }
        }
        let history = &self.plan.history;
        for mark in held.marks.iter().filter(|own| !self.plan.rule.withdrawn.contains(&own.time)) {
            let Some(sequence) = mark.sequence else { continue };
            let (time, rest) = (mark.time, self.details.bytes(sequence.rest));
            anchors.extend(history.anchor(time, rest));
            links.extend(history.traces(time, rest).map(|trace| Link { trace, time }));
        }
    }

    /// Adds the facts of the changes that have no positions. Gives the place of each in the input,
    /// and its time.
    fn restate_traced(&self, log: &KeyLog, held: Timeline, out: &mut Restated) -> Vec<(i64, i64)> {
        if log.traced.is_empty() {
            return Vec::new();
        }
        let (links, row) = (&log.links, |number: usize| log.traced[number].1);
        let starts_with_row = links.first().is_some_and(|own| held.row_at(own.time - 1).is_some());
        let new: Vec<Link> = log.traced.iter().map(|&(link, _)| link).collect();
        let fits = Chain::new(links, starts_with_row).fit(&new, self.order.floor);
        for fits in fits.chunk_by(|a, b| a.link.time == b.link.time) {
            let (time, first) = (fits[0].link.time, out.facts.len());
            let facts = fits.iter().map(|own| self.stated.facts[row(own.number) as usize]);
            out.facts.extend(facts.map(|fact| Fact { time, sequence: None, ..fact }));
            // With no sequence, the later load wins.
            if self.order.ignores_positions
                && log.anchors.binary_search_by_key(&time, |own| own.time).is_ok()
            {
                continue;
            }
            let start = links.partition_point(|own| own.time < time);
            let end = links.partition_point(|own| own.time <= time);
            let (mut traces, mut next) = (Vec::new(), start);
            for fit in fits {
                let until = fit.after.clamp(next, end);
                traces.extend(links[next..until].iter().map(|own| own.trace));
                traces.push(fit.link.trace);
                next = until;
            }
            traces.extend(links[next..end].iter().map(|own| own.trace));
            let rest = rest_of_traces(&traces);
            let winners = first + fits.partition_point(|own| own.after < end);
            out.rests.extend((first < winners).then(|| (first..winners, NO_POSITION.into())));
            out.stored_rests.extend((start < end).then(|| (out.key, time, rest.clone())));
            out.rests.push((winners..out.facts.len(), rest));
        }
        fits.iter().map(|own| (self.extras.place(row(own.number)), own.link.time)).collect()
    }
}
