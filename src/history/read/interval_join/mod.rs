//! Joining two history tables on their intervals.
//!
//! The left table is read in order, and each of its versions looks up the right table's versions of
//! one key. `pieces` cuts it wherever those start or end, and `clocks` brings the times of both
//! tables to one unit. Few rows may meet very many, so the work is cut by size twice: before the
//! intervals are read, and before the values are.

mod clocks;
mod pieces;

use std::ops::Range;
use std::sync::Arc;

use clocks::Clocks;
use pieces::{LeftRows, Piece};
use zstore_storage::{Batch, Cell, Field, Vector, message};

use super::versions::VersionReader;
use crate::history::History;
use crate::history::stored::{Fetch, cut_runs};
use crate::remedies::{ALTER_TYPE, ON};
use crate::scan::{Reader, Task, Tasks};
use crate::table::Intervals;
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Error, Reason, Result, Scan, Time, Zone};

/// How [`HistoryTable::join_history`](crate::HistoryTable::join_history) joins two tables.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct HistoryJoin {
    on: Option<Vec<String>>,
    is_inner: bool,
    from: Option<Time>,
    to: Option<Time>,
}

impl HistoryJoin {
    /// A join at all times, by the columns that are named as the other table's key.
    pub fn new() -> Self {
        Self::default()
    }

    /// The columns that hold the other table's key.
    pub fn on(self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { on: Some(columns.into_iter().map(Into::into).collect()), ..self }
    }

    /// Leaves out the times at which the other table has no version.
    pub fn inner(self) -> Self {
        Self { is_inner: true, ..self }
    }

    /// Only the rows that are valid at some time from `from` up to, but without, `to`.
    pub fn overlapping(self, from: Option<Time>, to: Option<Time>) -> Self {
        Self { from, to, ..self }
    }
}

#[derive(Clone)]
struct Join {
    left: Arc<History>,
    right: Arc<History>,
    /// The places of the left columns that hold the right key.
    on: Vec<usize>,
    clocks: Clocks,
    is_inner: bool,
    /// On the joint clock.
    times: Range<i64>,
}

/// Where a column of the result comes from.
#[derive(Clone, Copy)]
enum Origin {
    /// A column of [`LeftRows::shown`].
    Left(usize),
    Right(Field),
    Start,
    End,
}

pub(super) fn scan(left: Arc<History>, right: Arc<History>, options: HistoryJoin) -> Result<Scan> {
    let names = options.on.unwrap_or_else(|| right.schema.names(&right.options.key));
    let (on, clocks) = (key_holders(&left, &right, &names)?, Clocks::new(&left, &right)?);
    let times = clocks.period([&left, &right], options.from, options.to)?;
    let (spelling, context) = (left.options.spelling.clone(), left.stored.context.clone());
    let intervals = Intervals { clock: clocks.joint, spelling, shown: true, end_as_text: false };
    let join = Join { left, right, on, clocks, is_inner: options.is_inner, times };
    Ok(Scan::new(join, &context, Some(intervals)))
}

fn key_holders(left: &History, right: &History, names: &[String]) -> Result<Vec<usize>> {
    let (table, key) = (&right.stored.name, right.schema.names(&right.options.key).join(", "));
    let hint = || message!(ON, " names the columns that hold the key of `{table}` ({key})");
    if names.len() != right.shape.key.len() {
        return Err(Error::usage(message!(hint(), "; give one for each part")));
    }
    let is_exact_number = |own| matches!(own, ColumnType::Int | ColumnType::Decimal { .. });
    let holders = names.iter().zip(&right.shape.key).map(|(name, part)| {
        let explain = |error: Error| error.reworded(|said| message!(said, "; ", hint()));
        let at = left.place_of(name).map_err(explain)?;
        let (own, wanted) = (left.shape.columns[at].column_type(), part.column_type);
        let are_instants = own.zone().is_some() && wanted.zone().is_some();
        if own == wanted || are_instants || is_exact_number(own) && is_exact_number(wanted) {
            return Ok(at);
        }
        let problem = format!(
            "`{name}` has the type {own}, and the key `{}` of `{table}` has {wanted}; give them one \
             type with ",
            part.name
        );
        Err(Error::refused(message!(problem, ALTER_TYPE)).because(Reason::Misfit).in_column(name))
    });
    holders.collect()
}

impl Reader for Join {
    fn columns(&self) -> Vec<Column> {
        let (spelling, own) = (&self.left.options.spelling, &self.left.shape.columns);
        let intervals = [&spelling.start_column, &spelling.end_column];
        let mut taken = intervals.map(|name| Column::new(name, ColumnType::Date)).to_vec();
        taken.extend_from_slice(own);
        let prefix = format!("{}_", self.right.stored.name);
        for column in self.right.non_key_columns() {
            taken.push(Column::new(unused_name(&column.name, &prefix, &taken), column.column_type));
        }
        taken.split_off(intervals.len())
    }

    fn zone(&self) -> Option<Zone> {
        self.clocks.joint.zone
    }

    fn tasks(&self, wanted: Vec<usize>, ordered: bool) -> Result<Tasks> {
        let own = self.left.shape.columns.len();
        let fields: Vec<_> = self.right.non_key_columns().map(|column| column.field()).collect();
        let (mut read, hidden) = ([&[own, own + 1], &self.on[..]].concat(), 2 + self.on.len());
        let origin = |at: usize| match at.checked_sub(own) {
            None => {
                read.push(at);
                Origin::Left(read.len() - 1 - hidden)
            }
            Some(at) if at < fields.len() => Origin::Right(fields[at]),
            Some(at) if at == fields.len() => Origin::Start,
            Some(_) => Origin::End,
        };
        let origins: Arc<[Origin]> = wanted.into_iter().map(origin).collect();
        let times = self.clocks.around(&self.left.clock, self.times.clone());
        let times = times.start.max(self.left.kept_from())..times.end;
        let left = VersionReader::new(self.left.clone(), move |_| Ok(times.clone()));

        let (workers, join) = (self.left.workers(), Arc::new(self.clone()));
        let runs = workers.map(left.tasks(read, ordered)?, {
            let join = join.clone();
            move |task: Task| join.left_runs(&Batch::new(task()?.columns))
        });
        let tasks = workers.map(flattened(runs), move |rows| join.value_tasks(&rows, &origins));
        Ok(Box::new(flattened(tasks)))
    }
}

fn flattened<T>(lists: impl Iterator<Item = Result<Vec<T>>>) -> impl Iterator<Item = Result<T>> {
    lists.flat_map(|list| match list {
        Ok(list) => list.into_iter().map(Ok).collect(),
        Err(error) => vec![Err(error)],
    })
}

impl Join {
    fn value_tasks(&self, rows: &LeftRows, origins: &Arc<[Origin]>) -> Result<Vec<Task>> {
        let (pieces, limit_bytes) = (self.pieces(rows)?, self.left.workers().scan_bytes());
        let fields = Vec::from_iter(origins.iter().filter_map(|origin| match origin {
            Origin::Right(field) => Some(*field),
            _ => None,
        }));
        let left_bytes = pieces.iter().map(|piece| {
            let cells = rows.shown.columns().iter().map(|column| column.cell(piece.row as usize));
            cells.map(|cell| if let Cell::Bytes(text) = cell { text.len() + 8 } else { 8 }).sum()
        });
        let mut tasks = Vec::new();
        for pieces in cut_runs(left_bytes, limit_bytes).into_iter().map(|run| &pieces[run]) {
            let addresses = pieces.iter().map(|piece| piece.address);
            for run in self.right.stack.cut_by_size(addresses, &fields, limit_bytes)? {
                let (right, left) = (self.right.clone(), rows.shown.clone());
                let (pieces, origins) = (pieces[run].to_vec(), origins.clone());
                tasks.push(Box::new(move || values(&left, &right, &pieces, &origins)) as Task);
            }
        }
        Ok(tasks)
    }
}

fn values(left: &Batch, right: &History, pieces: &[Piece], origins: &[Origin]) -> Result<RowSet> {
    let addresses = pieces.iter().filter_map(|piece| piece.address);
    let fetch = Fetch::new(&right.stack, addresses.map(|address| address as i64).collect());
    let mut decoded = fetch.rows().into_iter();
    let right_rows: Vec<_> =
        pieces.iter().map(|piece| piece.address.and_then(|_| decoded.next())).collect();
    let left_rows: Vec<_> = pieces.iter().map(|piece| piece.row).collect();
    let times = |time: fn(&Piece) -> i64| Vector::from(Vec::from_iter(pieces.iter().map(time)));
    let columns = origins.iter().map(|&origin| match origin {
        Origin::Left(at) => Ok(left[at].take(&left_rows)),
        Origin::Right(field) => Ok(fetch.decode(field)?.take_or_null(right_rows.iter().copied())),
        Origin::Start => Ok(times(|piece| piece.valid.start)),
        Origin::End => Ok(times(|piece| piece.valid.end)),
    });
    Ok(RowSet { count: pieces.len(), columns: columns.collect::<Result<_>>()? })
}
