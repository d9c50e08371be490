//! Reading a load's rows into the sorter: their times, operations and sequences.

use std::ops::Range;

use zstore_storage::{Cell, Layout, Vector};

use super::columns::{Extra, InputColumns, Wanted};
use super::condition::{Condition, LogEntries};
use super::load::{Load, OnDuplicate};
use super::operation::Operation;
use super::pipeline::SortedWrite;
use super::plan::Statement;
use super::scoping::Scoping;
use super::sequencer::{Sequencer, Sequences};
use super::steps::Step;
use crate::history::History;
use crate::history::scopes::ScopeValues;
use crate::history::sequences::{SequenceKind, SequenceSpan};
use crate::input::{Fitted, Header};
use crate::{Column, ColumnType, Result};

/// How the rows of a load are read.
pub(super) struct FactReader<'a> {
    pub load: &'a Load,
    pub header: &'a Header,
    /// The named sequence columns or, where timestamps fall into a date table, the time column.
    pub sequencer: Sequencer,
    /// Whether a before image keeps a named sequence: where timestamps fall into a date table, and
    /// it may be hours later than a row of its day.
    pub orders_before_images: bool,
    pub scoping: Option<Scoping>,
    pub condition: Option<Condition>,
}

/// The rows of one step of a load.
pub(super) struct StepRows {
    pub sorted: SortedWrite,
    /// The latest of the rows' own times.
    pub last_time: i64,
    /// Of the sequences that the table is to keep.
    pub span: Option<SequenceSpan>,
    /// Where a change log has a condition that an update could cease to meet.
    pub entries: Option<LogEntries>,
    /// Of an incremental load, the latest time that can be its watermark.
    pub latest: Option<i64>,
}

impl FactReader<'_> {
    /// Reads and sorts the sources of `step`. Rows that have their own times must lie in
    /// `withdrawn`, if that is not empty.
    pub fn read(&self, history: &History, step: &Step, withdrawn: Range<i64>) -> Result<StepRows> {
        let (load, wanted, time) = (self.load, self.wanted(history), step.units());
        // A snapshot's time of day is kept once, with the table.
        let is_timed = wanted.sequence.is_empty() && !load.is_snapshot && step.instant().is_some();
        let (columns, mut sorter) =
            InputColumns::new(history, &self.extras(&wanted, is_timed), time);
        if load.is_messages {
            sorter.share_memory();
        }
        let (sources, row) = (step.sources(), &wanted.columns[..wanted.row]);
        if wanted.operation.is_none() {
            sources.iter().try_for_each(|&at| self.header.check_missing(at, row))?;
        }

        let mut entries =
            self.condition.as_ref().and_then(|condition| LogEntries::new(history, load, condition));
        let (mut row_count, mut earliest) = (0, wanted.time.map_or(time, |_| i64::MAX));
        let mut latest = load.latest_time(history)?;
        let mut last_time = i64::MIN;
        let mut sequenced: Option<Range<i64>> = None;
        let mut scopes = self.scoping.as_ref().map(Scoping::given);
        let header = self
            .header
            .with_sequence_at(wanted.sequence.clone())
            .with_time_at(wanted.time, history.has_dates());
        header.read(&sources, &wanted.columns, |mut fitted| {
            let instant = step.instant_of(fitted.source()).filter(|_| is_timed);
            if let Some((entries, all)) = entries.as_mut().zip(fitted.unfiltered.take()) {
                let sequences = self.sequences(&wanted, &all.columns, instant);
                entries.push(history, load, &wanted, all, time, sequences)?;
            }
            let operations = self.check_rows(history, &wanted, &mut fitted, scopes.as_mut())?;
            let stated = self
                .may_leave_unstated()
                .then(|| self.stated_columns(history, &wanted, &fitted, &operations))
                .transpose()?;
            let times = self.times(history, &wanted, &fitted, &withdrawn)?;
            last_time = times.iter().flat_map(Vector::words).fold(last_time, |a, &b| a.max(b));
            earliest = times.iter().flat_map(Vector::words).fold(earliest, |a, &b| a.min(b));
            if let Some((latest, at)) = latest.as_mut().zip(wanted.time) {
                latest.observe(fitted.columns[at].words());
            }
            let rows = fitted.places.len();
            let sequences = (is_timed || !wanted.sequence.is_empty()).then(|| {
                self.without_before_images(
                    self.sequences(&wanted, &fitted.columns, instant),
                    &operations,
                )
            });
            if let Some(sequences) = sequences.as_ref().filter(|_| !load.is_snapshot) {
                for row in (0..rows).filter(|&row| !sequences.words.is_null(row)) {
                    let time = times.as_ref().map_or(time, |times| times.words()[row]);
                    let span = sequenced.get_or_insert(time..time);
                    *span = span.start.min(time)..span.end.max(time + 1);
                }
            }
            row_count += rows as u64;
            sorter.push(columns.arrange(fitted.columns[..wanted.row].to_vec(), |extra| {
                match (extra, &times, &sequences, &stated) {
                    (Extra::Time, Some(times), ..) => times.clone(),
                    (Extra::Sequence, _, Some(sequences), _) => sequences.words.clone(),
                    (Extra::SequenceRest, _, Some(sequences), _) => sequences.rests(),
                    (Extra::Stated, .., Some(stated)) => stated.clone(),
                    (Extra::Operation, ..) => {
                        operations.iter().map(|&op| op as i64).collect::<Vec<_>>().into()
                    }
                    _ => fitted.places.clone().into(),
                }
            }))
        })?;

        let (kind, rows) = (self.sequencer.kind(), sorter.finish()?);
        let sorted = SortedWrite {
            earliest,
            withdrawn,
            snapshot: load.is_snapshot.then_some(time),
            scopes,
            read_at: load.read_time(history)?,
            has_time_sequences: kind == SequenceKind::Time && sequenced.is_some(),
            ..SortedWrite::whole(rows, row_count, columns, self.statement())
        };
        Ok(StepRows {
            sorted,
            span: sequenced.map(|times| SequenceSpan { times, kind }),
            entries,
            latest: latest.and_then(|latest| latest.seen),
            last_time,
        })
    }

    fn statement(&self) -> Statement {
        let load = self.load;
        // Times alone do not say that the rows are in the order in which they happened.
        let is_ordered = load.op_column.is_some()
            || load.time_column().is_some() && !load.sequence_columns.is_empty();
        let default = if is_ordered { OnDuplicate::Last } else { OnDuplicate::Fail };
        Statement::Facts {
            on_duplicate: load.on_duplicate.unwrap_or(default),
            keeps_sequences: !load.is_snapshot,
            is_snapshot: load.is_snapshot,
            places: self.header.places.clone(),
        }
    }

    fn wanted(&self, history: &History) -> Wanted {
        let mut columns = history.row_columns();
        let (key, row) = (history.shape.key.len(), columns.len());
        let mut want = |column: Option<Column>| {
            columns.push(column?);
            Some(columns.len() - 1)
        };
        let load = self.load;
        let time =
            want(load.time_column().map(|name| Column::new(name, history.clock.timestamp_type())));
        let operation =
            want(load.op_column.as_ref().map(|name| Column::new(name, ColumnType::String)));
        let sequence = columns.len()..columns.len() + self.sequencer.columns.len();
        columns.extend_from_slice(&self.sequencer.columns);
        Wanted { columns, key, row, time, operation, sequence }
    }

    /// What the rows bring into the sorter. `is_timed` makes their load's time of day a sequence.
    fn extras(&self, wanted: &Wanted, is_timed: bool) -> Vec<Extra> {
        let all = [
            (true, Extra::Place),
            (wanted.time.is_some(), Extra::Time),
            (wanted.operation.is_some(), Extra::Operation),
            (!wanted.sequence.is_empty() || is_timed, Extra::Sequence),
            (self.sequencer.has_rests(), Extra::SequenceRest),
            (self.may_leave_unstated(), Extra::Stated),
        ];
        all.into_iter().filter_map(|(has, extra)| has.then_some(extra)).collect()
    }

    /// Refuses or rejects the rows that can state no fact, and gives the operations of the others.
    /// There are none where the load has no such column.
    fn check_rows(
        &self,
        history: &History,
        wanted: &Wanted,
        fitted: &mut Fitted,
        scopes: Option<&mut ScopeValues>,
    ) -> Result<Vec<Operation>> {
        let read = |fitted: &Fitted| {
            wanted.operation.map_or(Ok(Vec::new()), |at| self.load.operations(fitted, at))
        };
        let mut operations = read(fitted)?;
        self.sequencer.find_misfits(fitted, wanted.sequence.start);
        // An absence needs only its key.
        fitted.check(|column, row| {
            operations.get(row).is_none_or(|&operation| operation == Operation::State)
                || !(wanted.key..wanted.row).contains(&column)
        })?;
        if operations.len() > fitted.places.len() {
            operations = read(fitted)?;
        }
        if operations.contains(&Operation::State) {
            self.header.check_missing(fitted.source(), &wanted.columns[..wanted.row])?;
        }
        self.check_updates(wanted, fitted, &operations)?;
        if let Some((scoping, scopes)) = self.scoping.as_ref().zip(scopes) {
            scoping.admit(fitted, &operations, scopes)?;
        }
        if self.load.is_messages {
            history.check_deleted_keys(fitted, &operations)?;
        }
        history.check_keys(fitted)?;
        Ok(operations)
    }

    /// The rows' own times, if they have any.
    fn times(
        &self,
        history: &History,
        wanted: &Wanted,
        fitted: &Fitted,
        withdrawn: &Range<i64>,
    ) -> Result<Option<Vector>> {
        let Some(at) = wanted.time else { return Ok(None) };
        let times = history.row_times(fitted, (at, wanted.columns[at].name()))?;
        // A row that has not changed for long is read again, though its time may have expired.
        let times: Vector = match self.load.sync.is_incremental {
            true => Vec::from_iter(times.words().iter().map(|&time| time.max(history.kept_from())))
                .into(),
            false => times,
        };
        let is_outside = |time: &i64| !withdrawn.is_empty() && !withdrawn.contains(time);
        match times.words().iter().position(is_outside) {
            Some(row) => {
                Err(fitted.refuse(row, history.outside_range(times.words()[row], withdrawn)))
            }
            None => Ok(Some(times)),
        }
    }

    /// The sequences in the wanted `columns`, or else the `instant` of their source.
    fn sequences(&self, wanted: &Wanted, columns: &[Vector], instant: Option<i64>) -> Sequences {
        match &columns[wanted.sequence.clone()] {
            [] => Sequences::repeated(instant, columns[0].len()),
            own => self.sequencer.sequences(own),
        }
    }

    /// A before image never beats a row of its own time, so it has no use for a named sequence.
    /// It keeps its time of day, by which it may be the later of the two.
    fn without_before_images(&self, given: Sequences, operations: &[Operation]) -> Sequences {
        if self.load.sequence_columns.is_empty()
            || self.orders_before_images
            || !operations.contains(&Operation::BeforeImage)
        {
            return given;
        }
        let cells = given.words.cells().zip(operations).map(|(cell, operation)| match operation {
            Operation::BeforeImage => Cell::Null,
            _ => cell,
        });
        Sequences { words: Vector::from_cells(Layout::Word, cells), ..given }
    }
}
