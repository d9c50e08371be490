//! Splitting a load into one write for each of its times.

use std::collections::BTreeMap;
use std::ops::Range;

use zstore_storage::message;

use super::load::{Load, Timing};
use crate::history::History;
use crate::input::{Header, Truncate};
use crate::remedies::{FROM, TO};
use crate::{Error, Input, Message, Result, Time};

/// The sources for one time.
pub(super) struct Step {
    /// `None` where the rows have their own times.
    pub time: Option<(i64, Time)>,
    /// Each with its instant, where it has a time of day and the table has dates.
    sources: BTreeMap<usize, Option<i64>>,
    /// The latest of those instants, counting sources of zero bytes too.
    instant: Option<i64>,
    /// In a log of messages, what comes before these sources.
    pub truncate: Option<Truncate>,
}

impl Step {
    /// The time of the rows, unless they have their own.
    pub fn units(&self) -> i64 {
        self.time.map_or(0, |(units, _)| units)
    }

    /// Takes the time that another process has found: `now` is later here.
    pub fn move_to(&mut self, units: i64, instant: Option<i64>) {
        self.time.iter_mut().for_each(|(own, _)| *own = units);
        self.sources.values_mut().for_each(|own| *own = instant);
        self.instant = instant;
    }

    pub fn sources(&self) -> Vec<usize> {
        self.sources.keys().copied().collect()
    }

    pub fn instant(&self) -> Option<i64> {
        self.instant
    }

    pub fn instant_of(&self, source: usize) -> Option<i64> {
        self.sources[&source]
    }
}

impl Load {
    /// In time order. One day's increments are one step, in which their times of day are
    /// sequences. Its snapshots are a step each, since each is the whole table.
    pub(super) fn steps(
        &self,
        history: &History,
        header: &Header,
        input: &Input,
    ) -> Result<Vec<Step>> {
        let sources: Vec<usize> = header.sources().collect();
        let whole = |time, instant| {
            let sources = sources.iter().map(|&source| (source, instant)).collect();
            Ok(vec![Step { time, sources, instant, truncate: None }])
        };
        match &self.timing {
            Timing::At(time) => {
                whole(Some((history.clock.fact_time(time)?, *time)), history.instant(time)?)
            }
            Timing::Column(_) => {
                let truncates = input.truncates.iter().map(|(_, own)| Some(own.clone()));
                let ends = input.truncates.iter().map(|&(at, _)| at).chain([usize::MAX]);
                let mut sources = sources.iter().copied().peekable();
                let step = |(truncate, end)| {
                    let own = std::iter::from_fn(|| Some((sources.next_if(|&at| at < end)?, None)));
                    Step { time: None, sources: own.collect(), instant: None, truncate }
                };
                Ok([None].into_iter().chain(truncates).zip(ends).map(step).collect())
            }
            Timing::Dated => {
                let mut steps = BTreeMap::new();
                for (source, time) in input.times.iter().enumerate() {
                    let (units, instant) = (history.clock.fact_time(time)?, history.instant(time)?);
                    let first = Step {
                        time: Some((units, *time)),
                        sources: BTreeMap::new(),
                        instant,
                        truncate: None,
                    };
                    let step =
                        steps.entry((units, instant.filter(|_| self.is_snapshot))).or_insert(first);
                    step.instant = step.instant.max(instant);
                    step.sources.extend(sources.binary_search(&source).map(|_| (source, instant)));
                }
                Ok(steps.into_values().collect())
            }
        }
    }

    /// The times that a step withdraws. It takes the part of `period` that lies before `next`.
    pub(super) fn withdrawn(
        &self,
        history: &History,
        step: &Step,
        period: &mut Option<Range<i64>>,
        next: Option<&Step>,
    ) -> Result<Range<i64>> {
        match (period, &step.time) {
            (Some(period), Some((time, _))) if !period.contains(time) => {
                Err(Error::refused(history.outside_range(*time, period)))
            }
            (Some(period), _) => {
                let next = next.map(Step::units).filter(|next| period.contains(next));
                // Two snapshots of one day both withdraw it.
                let end = next.map_or(period.end, |next| next.max(step.units() + 1));
                Ok(std::mem::replace(&mut period.start, next.unwrap_or(end))..end)
            }
            (None, Some((units, time))) if self.replaces && time.is_date() => {
                Ok(history.clock.day_around(*units))
            }
            (None, Some((time, _))) if self.replaces || self.is_snapshot => Ok(*time..time + 1),
            _ => Ok(0..0),
        }
    }
}

impl History {
    pub(super) fn outside_range(&self, time: i64, range: &Range<i64>) -> Message {
        let [time, from, to] = [time, range.start, range.end].map(|time| self.clock.time(time));
        message!("{time} is outside the replaced range [{from}, {to}); widen ", FROM, " and ", TO)
    }
}
