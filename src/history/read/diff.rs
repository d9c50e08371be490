//! The net change between two times.

use std::sync::Arc;

use zstore_storage::{Cell, KeyRange, KeyRanges, Layout, Vector};

use crate::history::History;
use crate::history::stored::Merged;
use crate::scan::{Reader, Task, Tasks};
use crate::table::TableColumn;
use crate::values::{RowSet, unused_name};
use crate::{Column, ColumnType, Result, Time, Zone};

pub(super) struct DiffReader {
    pub history: Arc<History>,
    pub from: Time,
    pub to: Time,
    pub with_old: bool,
}

/// The `change` column, from whether each key is present before and after.
pub(in crate::history) fn change_names(sides: impl Iterator<Item = (bool, bool)>) -> Vector {
    let names = sides.map(|sides| match sides {
        (false, _) => Cell::Bytes(b"insert"),
        (true, true) => Cell::Bytes(b"update"),
        (true, false) => Cell::Bytes(b"delete"),
    });
    Vector::from_cells(Layout::Bytes, names)
}

impl History {
    pub(in crate::history) fn diff_columns(&self, with_old: bool) -> Vec<Column> {
        let mut columns = self.shape.columns.clone();
        columns.insert(0, Column::new(unused_name("change", "_", &columns), ColumnType::String));
        for column in self.non_key_columns().filter(|_| with_old) {
            let name = unused_name(&format!("old_{}", column.name), "_", &columns);
            columns.push(Column::new(name, column.column_type));
        }
        columns
    }

    pub(super) fn non_key_columns(&self) -> impl Iterator<Item = &TableColumn> {
        self.schema.columns.iter().filter(|column| !self.options.key.contains(&column.id))
    }

    fn diff_range(
        &self,
        range: &KeyRange,
        [from, to]: [i64; 2],
        wanted: &[usize],
    ) -> Result<RowSet> {
        let first_start = self.options.first_start;
        let holds = |time: i64, start: i64, end: i64| (start <= time) & (time < end);
        let Merged { fetch, keys, starts, ends } =
            self.stack.merge(&self.shape.key_fields, |versions| {
                let may_keep = |block| {
                    [from, to]
                        .iter()
                        .any(|&time| versions.may_overlap(block, &(time..time + 1), first_start))
                };
                let keep = |start, end| holds(from, start, end) != holds(to, start, end);
                versions.pick(range.span(&versions.part)?, first_start, may_keep, keep)
            })?;

        // For each key, its version at `from` and its version at `to`.
        let is_old =
            |&row: &u32| holds(from, starts.words()[row as usize], ends.words()[row as usize]);
        let sides = |rows: &[u32]| {
            ((rows[0]..rows[1]).find(is_old), (rows[0]..rows[1]).find(|row| !is_old(row)))
        };
        let mut pairs: Vec<(Option<u32>, Option<u32>)> =
            keys.group_starts().windows(2).map(sides).collect();
        let values = fetch.batch(&self.shape.value_fields)?;
        pairs.retain(|&(old, new)| {
            old.zip(new).is_none_or(|(old, new)| {
                values.compare(old as usize, &values, new as usize).is_ne()
            })
        });

        let stored =
            |column: &TableColumn| match self.shape.values.iter().position(|v| v.id == column.id) {
                Some(at) => Ok(values[at].clone()),
                None => fetch.vector(column.field()),
            };
        let (own, old_columns) = (&self.schema.columns, self.non_key_columns().collect::<Vec<_>>());
        let columns = wanted.iter().map(|&at| match at {
            0 => Ok(change_names(pairs.iter().map(|(old, new)| (old.is_some(), new.is_some())))),
            _ if at <= own.len() => {
                Ok(stored(&own[at - 1])?.take_or_null(pairs.iter().map(|p| p.1.or(p.0))))
            }
            _ => {
                Ok(stored(old_columns[at - 1 - own.len()])?.take_or_null(pairs.iter().map(|p| p.0)))
            }
        });
        Ok(RowSet { count: pairs.len(), columns: columns.collect::<Result<_>>()? })
    }
}

impl Reader for DiffReader {
    fn columns(&self) -> Vec<Column> {
        self.history.diff_columns(self.with_old)
    }

    fn zone(&self) -> Option<Zone> {
        self.history.clock.zone
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let history = self.history.clone();
        let times = [history.read_time(&self.from)?, history.read_time(&self.to)?];
        let (parts, task_bytes) = (history.stack.version_parts(), history.workers().task_bytes());
        let ranges = KeyRanges::new(&parts, &history.shape.key_fields, task_bytes)?;
        Ok(Box::new(ranges.map(move |range| {
            let (history, wanted, range) = (history.clone(), wanted.clone(), range?);
            Ok(Box::new(move || history.diff_range(&range, times, &wanted)) as Task)
        })))
    }
}
