//! Running a load: one write for each of its times, each behind the guards.

use std::collections::BTreeMap;
use std::ops::Range;

use zstore_storage::Vector;

use super::change_log::FactReader;
use super::load::Timing;
use super::target::Target;
use super::window::Tally;
use super::{ChangeSink, Load, LoadSummary, OnEmpty};
use crate::history::History;
use crate::input::{Guess, Header};
use crate::scan::{Rows, to_record_batch};
use crate::table::{StoredTable, same_name};
use crate::{Column, ColumnType, Error, Input, Result, Time, TimeType, Zone};

/// The default guard: a snapshot may not delete more than half of over this many keys.
pub(crate) const GUARDED_KEYS: u64 = 100;
pub(crate) const GUARDED_PERCENT: f64 = 50.0;

/// The sources for one time.
struct Step {
    /// `None` where the rows have their own times.
    time: Option<(i64, Time)>,
    sources: Vec<usize>,
}

impl Load {
    /// Returns the table as the load leaves it, unless the load had nothing to say.
    pub(crate) fn run(
        &self,
        stored: StoredTable,
        input: &Input,
        changes: ChangeSink,
    ) -> Result<(Option<History>, LoadSummary)> {
        // A second attempt must find nothing written, and nothing passed to the caller.
        if changes.is_some() || matches!(self.timing, Timing::Dated) {
            return self.attempt(stored, input, None, changes);
        }
        let guess = Guess::default();
        match self.attempt(stored.clone(), input, Some(guess.clone()), None) {
            Err(error) if guess.may_have_caused(&error) => self.attempt(stored, input, None, None),
            outcome => outcome,
        }
    }

    fn attempt(
        &self,
        stored: StoredTable,
        input: &Input,
        guess: Option<Guess>,
        mut changes: ChangeSink,
    ) -> Result<(Option<History>, LoadSummary)> {
        self.check(input)?;
        let mut summary = LoadSummary::default();
        let spec = self.spec_for(&stored, input);
        let mut target = Target::open(stored, &spec, input, |_| Vec::new())?;
        target.header.guess = guess;
        if target.existing.is_none() && target.header.names().next().is_none() {
            self.skips_empty(input, None)?;
            return Ok((None, summary));
        }
        // A part whose writer died would turn into deletes. Where all are so, there are no rows.
        let removes = self.is_snapshot || self.replaces;
        if removes && self.on_empty.is_none() && target.header.sources().next().is_some() {
            input.check_has_headers(
                "check that it was written whole, or go on without it with --on-empty keep",
            )?;
        }
        let (mut history, header, sequence) = self.prepare(target, input)?;
        if let Some(sink) = &mut changes {
            let columns = history.diff_columns(false);
            let empty = columns.iter().map(|c| Vector::null(c.column_type().layout(), 0)).collect();
            sink(to_record_batch(&columns, &Rows { count: 0, columns: empty })?)?;
        }

        let (reader, mut has_written) =
            (FactReader { load: self, header: &header, sequence }, false);
        let mut period =
            self.replaced_period.as_ref().map(|p| p.resolve(&history.clock)).transpose()?;
        let steps = self.steps(&history, &header, input)?;
        // With several times, each withdraws its share of the period, up to the next.
        let next_times: Vec<_> =
            steps.iter().skip(1).map(|s| s.time.as_ref().map(|t| t.0)).collect();
        for (at, step) in steps.iter().enumerate() {
            let withdrawn =
                self.withdrawn(&history, step, &mut period, next_times.get(at).copied().flatten())?;
            let time = step.time.as_ref().map_or(0, |(time, _)| *time);
            let (request, sequenced) = reader.read(&history, &step.sources, time, withdrawn)?;
            summary.rejected += header.rejected();
            let (earliest, source) = (request.earliest, step.sources.first().copied());
            let is_empty = request.row_count == 0;
            if is_empty && self.replaces {
                header.check_none_rejected()?;
            }
            if is_empty && self.skips_empty(input, source)? {
                continue;
            }
            if step.time.is_some() && request.withdrawn.is_empty() {
                summary.added_to_earlier_load |= history.has_facts(&(time..time + 1))?;
            }
            let before = history.clone();
            let tally = history.write(request, changes.as_deref_mut())?;
            if let Some(span) = sequenced {
                history.sequences.add(span, &history.clock, source_name(input, source))?;
            }
            self.check_deletes(&before, &tally, earliest, source_name(input, source))?;
            history.compact_if_due()?;
            summary.inserted += tally.inserted;
            summary.updated += tally.updated;
            summary.deleted += tally.deleted;
            summary.unchanged += tally.unchanged;
            let has_changed = tally.keys > 0 || before.snapshots != history.snapshots;
            summary.withdrew_without_rows |= is_empty && has_changed && !self.is_snapshot;
            has_written |= !is_empty || has_changed;
        }
        history.clock.zone = header.zone();
        self.warn_of_passing_cap(&history, input);
        Ok((has_written.then_some(history), summary))
    }

    /// The table, the input's columns, and the column to read as the sequence.
    fn prepare(
        &self,
        mut target: Target,
        input: &Input,
    ) -> Result<(History, Header, Option<Column>)> {
        let (time_column, sequence_column) = (self.time_column(), self.sequence_column.as_deref());
        let mut consumed: Vec<&str> = [time_column, self.op_column.as_deref(), sequence_column]
            .into_iter()
            .flatten()
            .collect();
        consumed.iter().try_for_each(|name| target.header.require(name))?;
        let key = target.spec.key.as_deref().unwrap_or_default();
        target.header.fillers = self.fillers(key);
        let is_key = |name| key.iter().any(|part| same_name(part, name));
        consumed.retain(|name| self.spec.column(name).is_none() && !is_key(name));

        let time_type = target.existing.as_ref().map(|h| h.clock.time_type).or(self.spec.time_type);
        let probed = Vec::from_iter(sequence_column);
        let has_timestamps = |header: &Header| match &self.timing {
            Timing::At(time) => Ok(!time.is_date()),
            Timing::Dated => Ok(!input.times.iter().all(Time::is_date)),
            Timing::Column(name) => header.has_timestamps(name),
        };
        let (history, header, types) =
            target.finish(input.add_columns, &consumed, &probed, has_timestamps)?;

        let surrogate = history.options.surrogate.map(|id| &history.schema.by_id(id).name);
        if let Some(name) = surrogate.filter(|name| header.has(name)) {
            return Err(Error::refused(format!(
                "column `{name}` is the table's surrogate key, which is generated; leave it out \
                 with --exclude {name}"
            )));
        }
        // Clocks repeat an hour each autumn, and a sequence must not go back with them.
        let instants = ColumnType::Instant(history.clock.zone.unwrap_or(Zone::UTC));
        let sequence = match (sequence_column, time_column) {
            (Some(name), _) => {
                let is_time = match types[0] {
                    Some(ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant(_)) => true,
                    // One bad cell among times makes text, and it is the one to blame.
                    Some(ColumnType::String) => header.has_timestamps(name)?,
                    _ => false,
                };
                Some(Column::new(name, if is_time { instants } else { ColumnType::Int }))
            }
            (None, Some(name))
                if time_type == Some(TimeType::Date) && header.has_timestamps(name)? =>
            {
                Some(Column::new(name, instants))
            }
            _ => None,
        };
        Ok((history, header, sequence))
    }

    fn steps(&self, history: &History, header: &Header, input: &Input) -> Result<Vec<Step>> {
        let resolve = |time: &Time| history.fact_time(time).map(|units| (units, *time));
        let sources: Vec<usize> = header.sources().collect();
        match &self.timing {
            Timing::At(time) => Ok(vec![Step { time: Some(resolve(time)?), sources }]),
            Timing::Column(_) => Ok(vec![Step { time: None, sources }]),
            Timing::Dated => {
                let mut steps = BTreeMap::new();
                for (source, time) in input.times.iter().enumerate() {
                    let time = resolve(time)?;
                    let step =
                        steps.entry(time.0).or_insert(Step { time: Some(time), sources: vec![] });
                    step.sources.extend(sources.binary_search(&source).map(|_| source));
                }
                Ok(steps.into_values().collect())
            }
        }
    }

    /// The times that a step withdraws. It takes the part of `period` that lies before `next`.
    fn withdrawn(
        &self,
        history: &History,
        step: &Step,
        period: &mut Option<Range<i64>>,
        next: Option<i64>,
    ) -> Result<Range<i64>> {
        match (period, &step.time) {
            (Some(period), Some((time, _))) if !period.contains(time) => {
                Err(Error::refused(history.outside_range(*time, period)))
            }
            (Some(period), _) => {
                let end = next.filter(|next| period.contains(next)).unwrap_or(period.end);
                Ok(std::mem::replace(&mut period.start, end)..end)
            }
            (None, Some((units, time))) if self.replaces && time.is_date() => {
                Ok(history.clock.day_around(*units))
            }
            (None, Some((time, _))) if self.replaces || self.is_snapshot => Ok(*time..time + 1),
            _ => Ok(0..0),
        }
    }

    /// Whether a step with no rows is left out. Fails where it is refused. It has no `source`
    /// where none has even a header.
    fn skips_empty(&self, input: &Input, source: Option<usize>) -> Result<bool> {
        let would = match (self.on_empty, self.is_snapshot) {
            (Some(OnEmpty::Keep), _) => return Ok(true),
            (Some(OnEmpty::Clear), _) => return Ok(false),
            (_, true) => "delete every key",
            (None, false) if !self.replaces => return Ok(true),
            (None, false) if source.is_some() || input.sources.is_empty() => return Ok(false),
            (_, false) => "only withdraw what it replaces",
        };
        Err(Error::refused(format!(
            "{} has no rows, so the load would {would}; if that is meant use --on-empty clear, or \
             change nothing with --on-empty keep",
            source_name(input, source),
        )))
    }

    /// `time` is that of the load's earliest fact.
    fn check_deletes(
        &self,
        before: &History,
        tally: &Tally,
        time: i64,
        source: &str,
    ) -> Result<()> {
        let cap = self.max_deletes.or(before.options.max_deletes_percent);
        let is_guarded = self.is_snapshot && self.on_empty != Some(OnEmpty::Clear);
        let deleted = tally.held_keys_deleted;
        if deleted == 0 || cap.is_none() && !is_guarded {
            return Ok(());
        }
        // A change log may also delete keys that the table gains only after its earliest fact.
        let (keys, percent) = (before.keys_at(time)?.max(deleted), cap.unwrap_or(GUARDED_PERCENT));
        if deleted as f64 * 100.0 <= percent * keys as f64 || cap.is_none() && keys <= GUARDED_KEYS
        {
            return Ok(());
        }
        Err(Error::refused(format!(
            "{source} would delete {deleted} of {keys} keys at {}, which is more than {percent}%; \
             check that the input is whole, or allow it with --max-deletes {}%",
            before.clock.time(time),
            (deleted * 100).div_ceil(keys),
        )))
    }
}

fn source_name(input: &Input, source: Option<usize>) -> &str {
    input.sources.get(source.unwrap_or(0)).map_or("the input", |source| source.name())
}
