//! Reading a load's rows into the sorter: their times, operations and sequences.

use std::ops::Range;

use zstore_storage::{Cell, Vector};

use super::stated::{Extra, InputColumns, Statement};
use super::{Load, OnDuplicate, Request};
use crate::history::History;
use crate::history::sequences::SequenceSpan;
use crate::input::{Fillers, Fitted, Header};
use crate::{Column, ColumnType, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    State,
    Delete,
    Ignore,
}

const OPERATIONS: [(Operation, &[&str]); 3] = [
    (Operation::State, &["c", "r", "u", "i", "insert", "update", "upsert", "+I", "+U"]),
    (Operation::Delete, &["d", "delete", "-D"]),
    (Operation::Ignore, &["-U"]),
];

impl Operation {
    /// What a cell of the operation column means, if anything.
    fn of(cell: Cell, delete_values: &[String]) -> Option<Self> {
        let is = |name: &str| name.trim().as_bytes().eq_ignore_ascii_case(text_of(cell));
        if !delete_values.is_empty() {
            let is_delete = delete_values.iter().any(|value| is(value));
            return Some(if is_delete { Self::Delete } else { Self::State });
        }
        let known = OPERATIONS.iter().find(|(_, names)| names.iter().any(|name| is(name)));
        known.map(|&(operation, _)| operation)
    }
}

fn text_of(cell: Cell<'_>) -> &[u8] {
    if let Cell::Bytes(bytes) = cell { bytes.trim_ascii() } else { b"" }
}

impl Load {
    /// The rows of a change log whose cells, but for the `key`, are not stored.
    pub(super) fn fillers(&self, key: &[String]) -> Option<Fillers> {
        let delete_values = self.delete_values.clone();
        let has_values =
            move |cell: Cell| Operation::of(cell, &delete_values) == Some(Operation::State);
        Some(Fillers::new(self.op_column.as_ref()?, key, has_values))
    }
}

/// How the rows of a load are read.
pub(super) struct FactReader<'a> {
    pub load: &'a Load,
    pub header: &'a Header,
    /// The named sequence column or, where timestamps fall into a date table, the time column.
    pub sequence: Option<Column>,
}

impl FactReader<'_> {
    /// Reads and sorts `sources`. Their rows are at `time` unless they have their own, which must
    /// then lie in `withdrawn` if that is not empty. Also returns the span of the sequences that
    /// the table is to keep.
    pub fn read(
        &self,
        history: &History,
        sources: &[usize],
        time: i64,
        withdrawn: Range<i64>,
    ) -> Result<(Request, Option<SequenceSpan>)> {
        let load = self.load;
        let mut wanted = history.row_columns();
        let (key_columns, row_columns) = (history.shape.key.len(), wanted.len());
        let mut want = |column: Option<Column>| {
            wanted.push(column?);
            Some(wanted.len() - 1)
        };
        let time_at =
            want(load.time_column().map(|name| Column::new(name, history.clock.timestamp_type())));
        let op_at = want(load.op_column.as_ref().map(|name| Column::new(name, ColumnType::String)));
        let sequence_at = want(self.sequence.clone());
        let optional =
            [(time_at, Extra::Time), (op_at, Extra::IsAbsent), (sequence_at, Extra::Sequence)];
        let mut extras = vec![Extra::Place];
        extras.extend(optional.into_iter().filter_map(|(at, extra)| at.and(Some(extra))));
        let (columns, mut sorter) = InputColumns::new(history, &extras, time);
        if op_at.is_none() {
            sources
                .iter()
                .try_for_each(|&at| self.header.check_missing(at, &wanted[..row_columns]))?;
        }

        let (mut row_count, mut earliest) = (0, if time_at.is_some() { i64::MAX } else { time });
        let mut sequenced: Option<Range<i64>> = None;
        self.header
            .with_sequence_at(sequence_at)
            .with_approximate_at(time_at.filter(|_| history.has_dates()))
            .read(sources, &wanted, |mut fitted| {
                let mut operations = op_at.map(|at| self.operations(&fitted, at)).transpose()?;
                fitted.check(|column, row| match operations.as_ref().map(|all| all[row]) {
                    Some(Operation::Ignore) => false,
                    // A delete needs only its key.
                    Some(Operation::Delete) => !(key_columns..row_columns).contains(&column),
                    Some(Operation::State) | None => true,
                })?;
                if let Some((at, all)) = op_at.zip(operations.as_mut())
                    && all.len() != fitted.places.len()
                {
                    *all = self.operations(&fitted, at)?;
                }
                let operation =
                    |row: usize| operations.as_ref().map_or(Operation::State, |all| all[row]);
                let matters = |row| operation(row) != Operation::Ignore;
                if operations.as_ref().is_some_and(|all| all.contains(&Operation::State)) {
                    self.header.check_missing(fitted.source(), &wanted[..row_columns])?;
                }
                history.check_keys(&fitted, matters)?;
                let times =
                    time_at.map(|at| history.row_times(&fitted, (at, wanted[at].name()), matters));
                let times = times.transpose()?;
                for (row, &time) in
                    times.iter().flat_map(Vector::words).enumerate().filter(|(r, _)| matters(*r))
                {
                    if !withdrawn.is_empty() && !withdrawn.contains(&time) {
                        return Err(fitted.refuse(row, history.outside_range(time, &withdrawn)));
                    }
                    earliest = time.min(earliest);
                }

                let rows = 0..fitted.places.len();
                if let Some(at) = sequence_at.filter(|_| !load.is_snapshot) {
                    for row in
                        rows.clone().filter(|&r| matters(r) && !fitted.columns[at].is_null(r))
                    {
                        let time = times.as_ref().map_or(time, |times| times.words()[row]);
                        let span = sequenced.get_or_insert(time..time);
                        *span = span.start.min(time)..span.end.max(time + 1);
                    }
                }
                let mut batch = columns.arrange(fitted.columns[..row_columns].to_vec(), |extra| {
                    let absences =
                        || rows.clone().map(|row| (operation(row) == Operation::Delete).into());
                    match (extra, &times, sequence_at) {
                        (Extra::Time, Some(times), _) => times.clone(),
                        (Extra::Sequence, _, Some(at)) => fitted.columns[at].clone(),
                        (Extra::IsAbsent, ..) => absences().collect::<Vec<i64>>().into(),
                        _ => fitted.places.clone().into(),
                    }
                });
                if operations.as_ref().is_some_and(|all| all.contains(&Operation::Ignore)) {
                    batch = batch
                        .take(&rows.filter(|&r| matters(r)).map(|r| r as u32).collect::<Vec<_>>());
                }
                row_count += batch.len() as u64;
                sorter.push(batch)
            })?;

        let is_change_log = time_at.is_some() || op_at.is_some();
        let default = if is_change_log { OnDuplicate::Last } else { OnDuplicate::Fail };
        let statement = Statement::Facts {
            on_duplicate: load.on_duplicate.unwrap_or(default),
            keeps_sequences: !load.is_snapshot,
            places: self.header.places.clone(),
        };
        let (rows, snapshot) = (sorter.finish()?, load.is_snapshot.then_some(time));
        let is_time = sequence_at.is_some_and(|at| wanted[at].column_type().is_timestamp());
        let request =
            Request { rows, row_count, columns, statement, earliest, withdrawn, snapshot };
        Ok((request, sequenced.map(|times| SequenceSpan { times, is_time })))
    }

    fn operations(&self, fitted: &Fitted, column: usize) -> Result<Vec<Operation>> {
        let operation = |(row, cell): (usize, Cell)| {
            Operation::of(cell, &self.load.delete_values).ok_or_else(|| {
                let name = self.load.op_column.as_deref().unwrap_or_default();
                let text: String =
                    String::from_utf8_lossy(text_of(cell)).chars().take(40).collect();
                let problem = format!(
                    "column `{name}`: `{text}` is not an operation such as insert, update or \
                     delete; name the values that are deletes with --delete-value"
                );
                fitted.refuse(row, problem)
            })
        };
        fitted.columns[column].cells().enumerate().map(operation).collect()
    }
}

impl History {
    pub(super) fn outside_range(&self, time: i64, range: &Range<i64>) -> String {
        let [time, from, to] = [time, range.start, range.end].map(|time| self.clock.time(time));
        format!("{time} is outside the replaced range [{from}, {to}); widen --from and --to")
    }
}
