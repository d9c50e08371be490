//! Giving each row of an input the version that was valid at its time.

use std::ops::Range;
use std::sync::{Arc, mpsc};

use arrow_array::ArrayRef;
use arrow_schema::FieldRef;
use zstore_storage::{Batch, Cell, Field, Vector, message};

use super::probe::{Found, PROBE_BYTES};
use crate::history::History;
use crate::history::stored::{END, Fetch, START};
use crate::input::Header;
use crate::remedies::ON;
use crate::scan::{GivenTask, GivenTasks, JoinSides, Reader, Task, Tasks};
use crate::table::Schema;
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Error, ErrorKind, Input, Result, TableSpec, Zone};

pub(super) struct JoinReader {
    history: Arc<History>,
    header: Header,
    input_columns: Vec<Column>,
    /// The input's key, in the types of the table's, and then its time.
    probe_columns: Vec<Column>,
}

/// Where a column of the result comes from.
#[derive(Clone, Copy)]
enum Origin {
    /// A column of the rows that were read.
    Input(usize),
    Table(Field),
}

impl JoinReader {
    pub fn new(
        history: Arc<History>,
        input: &Input,
        time_column: &str,
        key: &[String],
    ) -> Result<Self> {
        if key.len() != history.shape.key.len() {
            return Err(Error::usage(message!(
                ON,
                format!(
                    " needs one column for each part of the key ({})",
                    history.schema.names(&history.options.key).join(", ")
                )
            )));
        }
        let mut header = Header::new(input, &[], history.clock.zone, &history.stored.context)?;
        for name in key {
            let name_it = |error: Error| {
                error.reworded(|said| message!(said, " (", ON, " names the key's columns)"))
            };
            header.require(name).map_err(name_it)?;
        }
        header.require(time_column)?;
        let names: Vec<String> = header.names().map(Into::into).collect();
        let input_columns =
            header.resolve(&names, &TableSpec::new(), &Schema::default(), &[])?.added;
        header.sources().try_for_each(|source| header.check_missing(source, &input_columns))?;
        let parts = key.iter().zip(&history.shape.key);
        let mut probe_columns: Vec<_> =
            parts.map(|(name, part)| Column::new(name, part.column_type)).collect();
        probe_columns.push(Column::new(time_column, history.clock.timestamp_type()));
        let header = header.with_time_at(Some(probe_columns.len() - 1), true);
        Ok(Self { history, header, input_columns, probe_columns })
    }

    /// The table's columns in the result, which follow the input's.
    fn fields(&self) -> Vec<Field> {
        self.history.non_key_columns().map(|column| column.field()).chain([START, END]).collect()
    }
}

impl Reader for JoinReader {
    fn columns(&self) -> Vec<Column> {
        let (mut columns, prefix) =
            (self.input_columns.clone(), format!("{}_", self.history.stored.name));
        for column in self.history.non_key_columns() {
            columns.push(Column::new(
                unused_name(&column.name, &prefix, &columns),
                column.column_type,
            ));
        }
        columns
    }

    fn zone(&self) -> Option<Zone> {
        self.history.clock.zone
    }

    fn as_written(&self, column: usize) -> Option<usize> {
        let is_untyped = self.header.is_untyped(self.input_columns.get(column)?.name());
        is_untyped.then(|| self.input_columns.len() + self.fields().len() + column)
    }

    fn given_field(&self, column: usize) -> Option<FieldRef> {
        self.header.given_field(self.input_columns.get(column)?.name())
    }

    /// The key's parts are numbered after the input's columns as they were written.
    fn sides(&self) -> Option<JoinSides> {
        let (inputs, key) = (self.input_columns.len(), &self.history.shape.key);
        let key = (2 * inputs + self.fields().len()..).zip(key);
        let table = key.chain((inputs..).zip(self.history.non_key_columns()));
        Some(JoinSides { inputs, table: table.map(|(at, column)| (at, column.column())).collect() })
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let tasks = self.tasks_with_given(wanted, Vec::new())?;
        Ok(Box::new(tasks.map(|task| task.map(|task| Box::new(move || Ok(task()?.0)) as Task))))
    }

    fn tasks_with_given(&self, wanted: Vec<usize>, given: Vec<usize>) -> Result<GivenTasks> {
        let (history, mut header) = (self.history.clone(), self.header.clone());
        header.given = given.iter().map(|&at| self.input_columns[at].name().into()).collect();
        let (fields, mut read) = (self.fields(), self.probe_columns.clone());
        let origin = |at: usize| {
            let column = match at.checked_sub(self.input_columns.len()) {
                None => self.input_columns[at].clone(),
                Some(at) if at < fields.len() => return Origin::Table(fields[at]),
                Some(at) => match self.input_columns.get(at - fields.len()) {
                    Some(column) => Column::new(column.name(), ColumnType::String),
                    None => return Origin::Input(at - fields.len() - self.input_columns.len()),
                },
            };
            read.push(column);
            Origin::Input(read.len() - 1)
        };
        let origins: Arc<[Origin]> = wanted.into_iter().map(origin).collect();
        let task_rows = (history.workers().block_bytes() / PROBE_BYTES).max(1);

        // A source lends its batches, so a thread owns it and hands them over one at a time.
        let (sender, receiver) = mpsc::sync_channel::<Result<(Batch, Vec<ArrayRef>)>>(1);
        let feed = move || {
            let fed = header.read(&header.sources().collect::<Vec<_>>(), &read, |mut fitted| {
                // A key that does not fit the table's is no key of the table. It reads as NULL,
                // which could match only where the key has other parts.
                fitted.check(|column, _| column > 0 || history.shape.key.len() > 1)?;
                let (given, rows) = (fitted.given()?, Batch::new(fitted.columns));
                (0..rows.len()).step_by(task_rows).try_for_each(|start| {
                    let rows = rows.slice(start..rows.len().min(start + task_rows));
                    let given = slices(&given, start..start + rows.len());
                    let sent = sender.send(Ok((rows, given)));
                    sent.map_err(|_| Error::new(ErrorKind::Cancelled, "the join was dropped"))
                })
            });
            // If nobody listens any longer, nobody needs the error.
            let _ = fed.map_err(|error| sender.send(Err(error)));
        };
        let mut thread = Some(std::thread::Builder::new().spawn(feed).map_err(|cause| {
            Error::new(ErrorKind::Io, "cannot start a thread").caused_by(cause)
        })?);
        // A source that panics must not look like one that ended.
        let ending = std::iter::from_fn(move || thread.take()?.join().err());
        let stopped =
            |_| Err(Error::new(ErrorKind::Io, "reading the input stopped; this is a bug"));
        let (history, rows) =
            (self.history.clone(), receiver.into_iter().chain(ending.map(stopped)));
        let tasks = self
            .history
            .workers()
            .map(rows, move |(rows, given)| history.join_tasks(&rows, &given, &origins));
        Ok(Box::new(tasks.flat_map(|tasks| match tasks {
            Ok(tasks) => tasks.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        })))
    }
}

fn slices(arrays: &[ArrayRef], rows: Range<usize>) -> Vec<ArrayRef> {
    arrays.iter().map(|array| array.slice(rows.start, rows.len())).collect()
}

impl History {
    /// Finds the versions of `rows`, which start with the key and the time. Those may be far larger
    /// than the rows that look for them, so they are read by as many tasks as their sizes need.
    fn join_tasks(
        self: &Arc<Self>,
        rows: &Batch,
        given: &[ArrayRef],
        origins: &Arc<[Origin]>,
    ) -> Result<Vec<GivenTask>> {
        let key = self.shape.key.len();
        let found = self.probe(&rows.project(0..key), &rows[key])?;
        let fields = origins.iter().filter_map(|origin| match origin {
            Origin::Input(_) => None,
            Origin::Table(field) => Some(*field),
        });
        let addresses = found.iter().map(|found| found.as_ref().map(|found| found.address));
        let limit_bytes = self.workers().block_bytes();
        let runs = self.stack.cut_by_size(addresses, &fields.collect::<Vec<_>>(), limit_bytes)?;
        let tasks = runs.into_iter().map(|run| {
            let (history, origins) = (self.clone(), origins.clone());
            let given = slices(given, run.clone());
            let (rows, found) = (rows.slice(run.clone()), found[run].to_vec());
            Box::new(move || Ok((history.join_rows(&rows, &found, &origins)?, given))) as GivenTask
        });
        Ok(tasks.collect())
    }

    fn join_rows(
        &self,
        rows: &Batch,
        found: &[Option<Found>],
        origins: &[Origin],
    ) -> Result<RowSet> {
        let addresses = found.iter().flatten().map(|found| found.address as i64);
        let fetch = Fetch::new(&self.stack, addresses.collect());
        let mut decoded = fetch.rows().into_iter();
        let decoded_rows: Vec<_> =
            found.iter().map(|found| found.as_ref().and_then(|_| decoded.next())).collect();
        let times = |time: fn(&Found) -> i64| {
            let times = found.iter().map(|found| found.as_ref().map(time));
            Vector::from_cells(START.layout, times.map(|time| time.map_or(Cell::Null, Cell::Word)))
        };
        let columns = origins.iter().map(|&origin| match origin {
            Origin::Input(at) => Ok(rows[at].clone()),
            Origin::Table(START) => Ok(times(|found| found.valid.start)),
            Origin::Table(END) => Ok(times(|found| found.valid.end)),
            Origin::Table(field) => {
                Ok(fetch.decode(field)?.take_or_null(decoded_rows.iter().copied()))
            }
        });
        Ok(RowSet { count: rows.len(), columns: columns.collect::<Result<_>>()? })
    }
}
