//! Reading a load's rows into the sorter: their times, operations and sequences.

use std::ops::Range;

use zstore_storage::{Cell, Layout, Vector};

use super::columns::{Extra, InputColumns, Wanted, repeated};
use super::condition::{Condition, LogEntries};
use super::load::{Load, OnDuplicate};
use super::operation::Operation;
use super::pipeline::SortedWrite;
use super::plan::Statement;
use super::steps::Step;
use crate::history::History;
use crate::history::sequences::SequenceSpan;
use crate::input::{Fitted, Header};
use crate::{Column, ColumnType, Result};

/// How the rows of a load are read.
pub(super) struct FactReader<'a> {
    pub load: &'a Load,
    pub header: &'a Header,
    /// The named sequence column or, where timestamps fall into a date table, the time column.
    pub sequence: Option<Column>,
    pub condition: Option<Condition>,
}

/// The rows of one step of a load.
pub(super) struct StepRows {
    pub sorted: SortedWrite,
    /// Of the sequences that the table is to keep.
    pub span: Option<SequenceSpan>,
    /// Where a change log has a condition that an update could cease to meet.
    pub entries: Option<LogEntries>,
}

impl FactReader<'_> {
    /// Reads and sorts the sources of `step`. Rows that have their own times must lie in
    /// `withdrawn`, if that is not empty.
    pub fn read(&self, history: &History, step: &Step, withdrawn: Range<i64>) -> Result<StepRows> {
        let (load, wanted, time) = (self.load, self.wanted(history), step.units());
        // A snapshot's time of day is kept once, with the table.
        let is_timed = wanted.sequence.is_none() && !load.is_snapshot && step.instant().is_some();
        let (columns, mut sorter) = InputColumns::new(history, &wanted.extras(is_timed), time);
        let (sources, row) = (step.sources(), &wanted.columns[..wanted.row]);
        if wanted.operation.is_none() {
            sources.iter().try_for_each(|&at| self.header.check_missing(at, row))?;
        }

        let mut entries =
            self.condition.as_ref().and_then(|condition| LogEntries::new(history, load, condition));
        let (mut row_count, mut earliest) = (0, wanted.time.map_or(time, |_| i64::MAX));
        let mut sequenced: Option<Range<i64>> = None;
        let header = self
            .header
            .with_sequence_at(wanted.sequence)
            .with_time_at(wanted.time, history.has_dates());
        header.read(&sources, &wanted.columns, |mut fitted| {
            let instant = step.instant_of(fitted.source()).filter(|_| is_timed);
            if let Some((entries, all)) = entries.as_mut().zip(fitted.unfiltered.take()) {
                entries.push(history, load, &wanted, all, (time, instant))?;
            }
            let operations = self.check_rows(history, &wanted, &mut fitted)?;
            let times = self.times(history, &wanted, &fitted, &withdrawn)?;
            earliest = times.iter().flat_map(Vector::words).fold(earliest, |a, &b| a.min(b));
            let rows = fitted.places.len();
            let sequences = match wanted.sequence {
                Some(at) => Some(self.sequences(&fitted.columns[at], &operations)),
                None if is_timed => Some(repeated(instant, rows)),
                None => None,
            };
            if let Some(sequences) = sequences.as_ref().filter(|_| !load.is_snapshot) {
                for row in (0..rows).filter(|&row| !sequences.is_null(row)) {
                    let time = times.as_ref().map_or(time, |times| times.words()[row]);
                    let span = sequenced.get_or_insert(time..time);
                    *span = span.start.min(time)..span.end.max(time + 1);
                }
            }
            row_count += rows as u64;
            sorter.push(columns.arrange(fitted.columns[..wanted.row].to_vec(), |extra| {
                match (extra, &times, &sequences) {
                    (Extra::Time, Some(times), _) => times.clone(),
                    (Extra::Sequence, _, Some(sequences)) => sequences.clone(),
                    (Extra::Operation, ..) => {
                        operations.iter().map(|&op| op as i64).collect::<Vec<_>>().into()
                    }
                    _ => fitted.places.clone().into(),
                }
            }))
        })?;

        let is_time = self.sequence.as_ref().is_none_or(|c| c.column_type() != ColumnType::Int);
        let sorted = SortedWrite {
            earliest,
            withdrawn,
            snapshot: load.is_snapshot.then_some(time),
            has_time_sequences: is_time && sequenced.is_some(),
            ..SortedWrite::whole(sorter.finish()?, row_count, columns, self.statement())
        };
        Ok(StepRows {
            sorted,
            span: sequenced.map(|times| SequenceSpan { times, is_time }),
            entries,
        })
    }

    fn statement(&self) -> Statement {
        let load = self.load;
        // Times alone do not say that the rows are in the order in which they happened.
        let is_ordered = load.op_column.is_some()
            || load.time_column().is_some() && load.sequence_column.is_some();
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
        let sequence = want(self.sequence.clone());
        Wanted { columns, key, row, time, operation, sequence }
    }

    /// Refuses or rejects the rows that can state no fact, and gives the operations of the others.
    /// There are none where the load has no such column.
    fn check_rows(
        &self,
        history: &History,
        wanted: &Wanted,
        fitted: &mut Fitted,
    ) -> Result<Vec<Operation>> {
        let read = |fitted: &Fitted| {
            wanted.operation.map_or(Ok(Vec::new()), |at| self.load.operations(fitted, at))
        };
        let mut operations = read(fitted)?;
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
        let is_outside = |time: &i64| !withdrawn.is_empty() && !withdrawn.contains(time);
        match times.words().iter().position(is_outside) {
            Some(row) => {
                Err(fitted.refuse(row, history.outside_range(times.words()[row], withdrawn)))
            }
            None => Ok(Some(times)),
        }
    }

    /// A before image never beats a row of its own time, so it has no use for a named sequence.
    /// It keeps its time of day, by which it may be the later of the two.
    fn sequences(&self, given: &Vector, operations: &[Operation]) -> Vector {
        if self.load.sequence_column.is_none() || !operations.contains(&Operation::BeforeImage) {
            return given.clone();
        }
        let cells = given.cells().zip(operations).map(|(cell, operation)| match operation {
            Operation::BeforeImage => Cell::Null,
            _ => cell,
        });
        Vector::from_cells(Layout::Word, cells)
    }
}
