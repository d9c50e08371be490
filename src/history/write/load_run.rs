//! Running a load: one write for each of its times, each behind the guards.

use arrow_array::RecordBatch;
use zstore_storage::{Vector, message};

use super::change_log::{FactReader, StepRows};
use super::condition::Condition;
use super::destination::Destination;
use super::guard::{Watch, Written};
use super::load::{Load, LoadSummary, Timing};
use super::messages::LogRun;
use super::pipeline::{ChangeSink, SortedWrite};
use super::scoping::Scoping;
use super::sequencer::Sequencer;
use super::steps::Step;
use super::tally::Tally;
use crate::history::History;
use crate::input::{Guess, Header};
use crate::remedies::{EXCLUDE, ON_EMPTY, REPLACE};
use crate::table::{OnEmpty, StoredTable};
use crate::values::{RowSet, same_name, to_record_batch};
use crate::{ColumnType, Error, Input, Message, Reason, Result, Time, TimeType};

impl Load {
    /// Writes the facts that the input's rows state.
    pub(super) fn run_rows(
        &self,
        stored: StoredTable,
        input: &Input,
        changes: ChangeSink,
    ) -> Result<(Option<History>, LoadSummary)> {
        // The changes of a first attempt could not be taken back from the caller, nor its truncates
        // from the table.
        match changes.is_some() || !input.truncates.is_empty() {
            true => self.attempt(stored, input, None, changes),
            false => Guess::attempt(|guess| self.attempt(stored.clone(), input, guess, None)),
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
        let mut destination =
            Destination::open(stored, self.constants(), &spec, input, |_| Vec::new())?;
        destination.header.guess = guess;
        if destination.existing.is_none() && destination.header.names().next().is_none() {
            self.skips_empty(source_name(input, None))?;
            return Ok((None, summary));
        }
        // A part whose writer died would turn into deletes. Where all are so, there are no rows.
        let removes = self.is_snapshot || self.replaces;
        if removes && self.on_empty.is_none() && destination.header.sources().next().is_some() {
            input.check_has_headers(message!(
                "check that it was written whole, or go on without it with ",
                ON_EMPTY.to("keep")
            ))?;
        }
        let (mut history, header, sequencer) = self.prepare(destination, input)?;
        if let Some(sink) = &mut changes {
            sink(no_changes(&history)?)?;
        }

        let reader = self.fact_reader(&mut history, &header, sequencer)?;
        let (mut has_written, mut latest) = (self.sync.is_on(), None);
        let mut period =
            self.replaced_period.as_ref().map(|p| p.resolve(&history.clock)).transpose()?;
        let steps = self.steps(&history, &header, input)?;
        let mut log = LogRun::new(self, &header, &history);
        for (at, step) in steps.iter().enumerate() {
            if let Some(tally) = log.truncate(&mut history, step, changes.as_deref_mut())? {
                summary.count(&tally);
                has_written = true;
            }
            let withdrawn = self.withdrawn(&history, step, &mut period, steps.get(at + 1))?;
            let rows = log.follow(reader.read(&history, step, withdrawn)?);
            if self.is_messages && !self.sync.is_on() {
                // The write can use the memory of the parsed messages. A guess is settled by now, and
                // only a sync reads them again.
                step.sources().into_iter().for_each(|at| input.sources[at].release());
            }
            summary.rejected += header.rejected();
            latest = latest.max(rows.latest);
            let (time, source) = (step.units(), step.sources().first().copied());
            let is_empty = rows.sorted.row_count == 0;
            if is_empty && self.replaces {
                header.check_none_rejected()?;
            }
            if is_empty && self.skips_empty(source_name(input, source))? {
                rows.entries.map(|entries| entries.check(&history, &header.places)).transpose()?;
                continue;
            }
            if self.is_superseded(&history, step) {
                header.warn(superseded(source_name(input, source), history.clock.time(time)));
                summary.unchanged += rows.sorted.row_count;
                continue;
            }
            if step.time.is_some() && rows.sorted.withdrawn.is_empty() {
                summary.added_to_earlier_load |= history.has_facts(&(time..time + 1))?;
            }
            let snapshots = (history.snapshots.clone(), history.scopes.times.clone());
            let tally =
                self.write(&mut history, &reader, input, step, rows, changes.as_deref_mut())?;
            summary.count(&tally);
            let has_changed = tally.keys > 0
                || snapshots != (history.snapshots.clone(), history.scopes.times.clone());
            summary.withdrew_without_rows |= is_empty && has_changed && !self.is_snapshot;
            has_written |= !is_empty || has_changed;
        }
        history.clock.zone = header.zone();
        header.record_typing(&mut history.schema);
        if let Some((column, latest)) = self.time_column().zip(latest) {
            history.raise_watermark(column, latest);
        }
        self.warn_of_passing_cap(&history, &header);
        Ok((has_written.then_some(history), summary))
    }

    pub(super) fn fact_reader<'a>(
        &'a self,
        history: &mut History,
        header: &'a Header,
        sequencer: Sequencer,
    ) -> Result<FactReader<'a>> {
        let condition = Condition::new(history, self, header);
        let scoping = Scoping::new(history, self, header)?;
        let may_order =
            history.has_dates() && self.op_column.is_some() && !self.sequence_columns.is_empty();
        let orders_before_images = match self.time_column().filter(|_| may_order) {
            Some(name) => header.has_timestamps(name)?,
            None => false,
        };
        Ok(FactReader { load: self, header, sequencer, orders_before_images, scoping, condition })
    }

    /// Tells `sorted` how it meets the day's other loads, and what to count for the guards. Returns
    /// the last time that it replaces.
    pub(super) fn complete(
        &self,
        sorted: &mut SortedWrite,
        reader: &FactReader,
        step: &Step,
    ) -> Option<i64> {
        sorted.instant = step.instant().filter(|_| self.is_snapshot);
        sorted.spares_later = !self.replaces;
        let replaced = self.replaces.then(|| sorted.withdrawn.end - 1);
        let is_doubted = self.is_snapshot && self.max_deletes.is_none();
        let condition = reader.condition.clone().filter(|_| is_doubted);
        sorted.watch = Watch { time: replaced, condition };
        replaced
    }

    /// Whether a step is a snapshot for a day that has a later one.
    pub(super) fn is_superseded(&self, history: &History, step: &Step) -> bool {
        let instants = step.instant().zip(history.snapshot_instants.get(&step.units()));
        self.is_snapshot && !self.replaces && instants.is_some_and(|(ours, &theirs)| ours < theirs)
    }

    /// Writes one step, unless a guard refuses it.
    fn write(
        &self,
        history: &mut History,
        reader: &FactReader,
        input: &Input,
        step: &Step,
        StepRows { mut sorted, span, entries, .. }: StepRows,
        changes: ChangeSink,
    ) -> Result<Tally> {
        let (before, earliest) = (history.clone(), sorted.earliest);
        let replaced = self.complete(&mut sorted, reader, step);
        let tally = history.write(sorted, changes)?;
        let sources = step.sources();
        let name = source_name(input, sources.first().copied());
        span.map(|span| history.sequences.add(span, &history.clock, name)).transpose()?;
        entries.map(|entries| entries.check(history, &reader.header.places)).transpose()?;
        let unended =
            sources.iter().map(|&at| &*input.sources[at]).find(|s| s.ends_within_a_line());
        self.check_guards(&Written {
            table: &before,
            keys_at: &|time| before.keys_at(time),
            name_scope: &|scope| history.name_scope(scope),
            tally: &tally,
            earliest,
            replaced,
            name,
            unended,
            unkept: reader.condition.as_ref().and_then(Condition::unkept),
        })?;
        history.compact_if_due()?;
        Ok(tally)
    }

    /// The table, the input's columns, and those to read as the sequence.
    pub(super) fn prepare(
        &self,
        mut destination: Destination,
        input: &Input,
    ) -> Result<(History, Header, Sequencer)> {
        let mut consumed: Vec<&str> = self.log_columns().collect();
        destination.header.adopt(&consumed);
        consumed.iter().try_for_each(|name| destination.header.require(name))?;
        let key = destination.spec.key.as_deref().unwrap_or_default();
        destination.header.fillers = self.fillers();
        let own_key = destination
            .existing
            .as_ref()
            .map_or_else(|| key.into(), |own| own.schema.names(&own.options.key));
        let gaps = &mut destination.header.gaps;
        (gaps.is_partial, gaps.marker) = (self.is_partial, self.unchanged.clone());
        gaps.literal = own_key.into_iter().chain(self.log_columns().map(Into::into)).collect();
        let is_key = |name| key.iter().any(|part| same_name(part, name));
        consumed.retain(|name| self.write.spec.column(name).is_none() && !is_key(name));
        consumed.retain(|&name| Some(name) != self.incremental_column());

        let time_type =
            destination.existing.as_ref().map(|h| h.clock.time_type).or(self.write.spec.time_type);
        let probed = Vec::from_iter(self.sequence_columns.iter().map(String::as_str));
        let has_timestamps = |header: &Header| match &self.timing {
            Timing::At(time) => Ok(!time.is_date()),
            Timing::Dated => Ok(!input.times.iter().all(Time::is_date)),
            Timing::Column(name) => header.has_timestamps(name),
        };
        let (history, mut header, types) =
            destination.finish(input.add_columns, &consumed, &probed, has_timestamps)?;
        if !input.allow_missing {
            header.keep_unknown(history.shape.values.iter().map(|column| &column.name));
        }

        let surrogate = history.options.surrogate.map(|id| &history.schema.by_id(id).name);
        if let Some(name) = surrogate.filter(|name| header.has(name)) {
            return Err(Error::refused(message!(
                "column `{name}` is the table's surrogate key, which is generated; leave it \
                 out with ",
                EXCLUDE.to(name)
            ))
            .because(Reason::SchemaMismatch)
            .in_column(name));
        }
        let instants = history.sequence_time_type();
        let mut sequencer = Sequencer::default();
        for (name, has) in probed.into_iter().zip(types) {
            sequencer.add(&header, name, has, instants)?;
        }
        if let Some(name) = self.time_column().filter(|_| self.sequence_columns.is_empty()) {
            if time_type == Some(TimeType::Date) && header.has_timestamps(name)? {
                sequencer.add(&header, name, Some(instants), instants)?;
            } else if header.has_nanoseconds(name) {
                // What a time loses to the microsecond orders the facts that then share one.
                sequencer.add(&header, name, Some(ColumnType::Int), instants)?;
            }
        }
        sequencer.keep_nanoseconds(&header);
        Ok((history, header, sequencer))
    }

    /// Whether a step with no rows is left out. Fails where it is refused.
    pub(super) fn skips_empty(&self, source: &str) -> Result<bool> {
        let would = match (self.on_empty, self.is_snapshot) {
            (Some(OnEmpty::Keep), _) => return Ok(true),
            (Some(OnEmpty::Clear), _) => return Ok(false),
            (_, true) if self.scope.is_empty() => "delete every key",
            (_, true) => "delete every key of its scope",
            (None, false) if !self.replaces => return Ok(true),
            (_, false) => "only withdraw what it replaces",
        };
        Err(Error::refused(message!(
            "{source} has no rows, so the load would {would}; if that is meant use ",
            ON_EMPTY.to("clear"),
            ", or change nothing with ",
            ON_EMPTY.to("keep")
        ))
        .because(Reason::Guard)
        .in_source(source))
    }
}

/// A batch with the columns of a load's changes, and no rows.
fn no_changes(history: &History) -> Result<RecordBatch> {
    let columns = history.diff_columns(false);
    let empty = columns.iter().map(|c| Vector::null(c.column_type().layout(), 0)).collect();
    to_record_batch(&columns, &RowSet { count: 0, columns: empty })
}

impl LoadSummary {
    pub(super) fn count(&mut self, tally: &Tally) {
        self.inserted += tally.inserted;
        self.updated += tally.updated;
        self.deleted += tally.deleted;
        self.unchanged += tally.unchanged;
    }
}

pub(super) fn superseded(source: &str, day: Time) -> Message {
    message!(
        "{source} changes nothing, since the table has a later snapshot for {day}; to take \
         its place, use ",
        REPLACE
    )
}

pub(super) fn source_name(input: &Input, source: Option<usize>) -> &str {
    input.sources.get(source.unwrap_or(0)).map_or("the input", |source| source.name())
}
