//! Giving each row of an input the version that was valid at its time.

use std::sync::{Arc, mpsc};

use zstore_storage::{Batch, Field, Vector, message, sorted_order};

use crate::history::History;
use crate::history::stored::{END, Fetch, HeldTimelines, START};
use crate::input::Header;
use crate::remedies::ON;
use crate::scan::{Reader, Task, Tasks};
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

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let (history, header) = (self.history.clone(), self.header.clone());
        let (fields, mut read) = (self.fields(), self.probe_columns.clone());
        let origin = |at: usize| {
            let column = match at.checked_sub(self.input_columns.len()) {
                None => self.input_columns[at].clone(),
                Some(at) if at < fields.len() => return Origin::Table(fields[at]),
                Some(at) => {
                    Column::new(self.input_columns[at - fields.len()].name(), ColumnType::String)
                }
            };
            read.push(column);
            Origin::Input(read.len() - 1)
        };
        let origins: Arc<[Origin]> = wanted.into_iter().map(origin).collect();
        // The versions found may be far wider than the rows that look for them.
        let task_rows =
            (history.workers().block_bytes() / (history.stack.lookup_bytes() as usize + 1)).max(1);

        // A source lends its batches, so a thread owns it and hands them over one at a time.
        let (sender, receiver) = mpsc::sync_channel::<Result<Task>>(1);
        let feed = move || {
            let fed = header.read(&header.sources().collect::<Vec<_>>(), &read, |mut fitted| {
                // A key that does not fit the table's is no key of the table. It reads as NULL,
                // which could match only where the key has other parts.
                fitted.check(|column, _| column > 0 || history.shape.key.len() > 1)?;
                let rows = Batch::new(fitted.columns);
                (0..rows.len()).step_by(task_rows).try_for_each(|start| {
                    let rows = rows.slice(start..rows.len().min(start + task_rows));
                    let (history, origins) = (history.clone(), origins.clone());
                    let sent =
                        sender.send(Ok(Box::new(move || history.join_rows(&rows, &origins))));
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
        Ok(Box::new(receiver.into_iter().chain(ending.map(stopped))))
    }
}

impl History {
    /// `rows` start with the key and the time.
    fn join_rows(&self, rows: &Batch, origins: &[Origin]) -> Result<RowSet> {
        let (keys, micros) = (rows.project(0..self.shape.key.len()), &rows[self.shape.key.len()]);
        let time =
            |row: usize| micros.cell(row).word().map(|micros| self.clock.from_micros(micros));
        let order = sorted_order(&keys);
        let keys = keys.take(&order);
        let groups = keys.group_starts();
        let keys = keys.take(&groups[..groups.len() - 1]);
        let since = (0..rows.len()).filter_map(time).min().unwrap_or(i64::MAX);
        let held = HeldTimelines::for_reading(
            &self.stack,
            &self.shape.key_fields,
            &keys,
            since,
            self.options.first_start,
        )?;

        let (mut found, mut versions) = (vec![None; rows.len()], Vec::new());
        for (key, group) in groups.windows(2).enumerate() {
            let timeline = held.timeline(key);
            for &row in &order[group[0] as usize..group[1] as usize] {
                if let Some(version) = time(row as usize).and_then(|time| timeline.version_at(time))
                {
                    found[row as usize] = Some(versions.len() as u32);
                    versions.push(*version);
                }
            }
        }
        let fetch =
            Fetch::new(&self.stack, versions.iter().map(|v| held.address(v.row) as i64).collect());
        let decoded_rows = fetch.rows();
        let times = |times: Vec<i64>| Vector::from(times).take_or_null(found.iter().copied());
        let columns = origins.iter().map(|&origin| match origin {
            Origin::Input(at) => Ok(rows[at].clone()),
            Origin::Table(START) => {
                Ok(times(versions.iter().map(|version| version.start).collect()))
            }
            Origin::Table(END) => Ok(times(versions.iter().map(|version| version.end).collect())),
            Origin::Table(field) => {
                let rows = found.iter().map(|found| found.map(|at| decoded_rows[at as usize]));
                Ok(fetch.decode(field)?.take_or_null(rows))
            }
        });
        Ok(RowSet { count: rows.len(), columns: columns.collect::<Result<_>>()? })
    }
}
