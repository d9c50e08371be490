//! A scan's filter, in the terms of its reader.

use std::sync::Arc;

use zstore_storage::{Statistics, Vector};

use super::{Task, Tasks};
use crate::filter::{FilterColumn, Predicate};
use crate::table::{Intervals, SpelledEnd};
use crate::values::{RowSet, same_name};
use crate::{Column, Filter, Result, Zone};

/// Chooses among a reader's rows. It knows columns by the reader's numbers for them.
pub(crate) struct RowFilter {
    predicate: Predicate,
    columns: Vec<usize>,
    /// The end column, and how the filter sees it.
    end: Option<(usize, SpelledEnd)>,
}

impl RowFilter {
    /// `available` are the reader's columns, which end with the `intervals` if there are any.
    pub(super) fn new(
        filter: &Filter,
        available: &[Column],
        intervals: Option<&Intervals>,
        zone: Option<Zone>,
    ) -> Result<Self> {
        let find = |name| {
            let found = available.iter().position(|column| same_name(column.name(), name));
            found.ok_or_else(|| {
                Filter::no_such_column("the result", name, available.iter().map(Column::name))
            })
        };
        let columns: Vec<usize> = filter.names().into_iter().map(find).collect::<Result<_>>()?;
        let end = intervals.map(|intervals| (available.len() - 1, intervals.compared_end()));
        let typed = columns.iter().map(|&at| match &end {
            Some((end, (column, _))) if *end == at => column.clone(),
            _ => FilterColumn::new(Some(available[at].column_type())),
        });
        let predicate = filter.bind(&typed.collect::<Vec<_>>(), zone)?;
        Ok(Self { predicate, columns, end: end.map(|(at, (_, spelled))| (at, spelled)) })
    }

    /// False only if no row is kept, given the `statistics` of each column that is asked about.
    /// Those of the end column must say nothing.
    pub fn may_keep<'a>(&self, statistics: impl Fn(usize) -> Statistics<'a>) -> bool {
        self.predicate.may_keep(&self.columns.iter().map(|&at| statistics(at)).collect::<Vec<_>>())
    }

    /// Which of `rows` are kept, given a way to `read` any column of them.
    pub fn kept(&self, rows: usize, read: impl Fn(usize) -> Result<Vector>) -> Result<Vec<u32>> {
        let shown = |&at: &usize| match &self.end {
            Some((end, spelled)) if *end == at => spelled.write(&read(at)?),
            _ => read(at),
        };
        Ok(self.predicate.kept(&self.columns.iter().map(shown).collect::<Result<Vec<_>>>()?, rows))
    }

    /// For a reader that cannot skip rows: reads the filter's columns too, and drops rows afterwards.
    pub(super) fn apply(
        self: Arc<Self>,
        mut wanted: Vec<usize>,
        tasks: impl FnOnce(Vec<usize>) -> Result<Tasks>,
    ) -> Result<Tasks> {
        let shown = wanted.len();
        let others = self.columns.iter().filter(|at| !wanted.contains(at)).collect::<Vec<_>>();
        wanted.extend(others);
        let (tasks, read) = (tasks(wanted.clone())?, Arc::<[usize]>::from(wanted));
        Ok(Box::new(tasks.map(move |task| {
            let (task, row_filter, read) = (task?, self.clone(), read.clone());
            Ok(Box::new(move || {
                let RowSet { count, columns } = task()?;
                let place = |at| read.iter().take_while(|&&other| other != at).count();
                let kept = row_filter.kept(count, |at| Ok(columns[place(at)].clone()))?;
                let columns = columns[..shown].iter().map(|column| column.take(&kept)).collect();
                Ok(RowSet { count: kept.len(), columns })
            }) as Task)
        })))
    }
}
