//! A scan's filter, in the terms of its reader.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Field, Layout, Part, Statistics, Vector};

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

    /// The columns that it reads.
    pub(super) fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// False only if no row is kept, given the `statistics` of each column that is asked about.
    /// Those of the end column must say nothing.
    pub fn may_keep<'a>(&self, statistics: impl Fn(usize) -> Statistics<'a>) -> bool {
        self.predicate.may_keep(&self.columns.iter().map(|&at| statistics(at)).collect::<Vec<_>>())
    }

    /// A few positions of `span` among which are all the kept rows of the wanted blocks, if the
    /// filter requires a text that few rows have. `fields` are the reader's columns.
    pub fn candidates(
        &self,
        part: &Part,
        span: Range<u64>,
        fields: &[Field],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Result<Option<Vec<u64>>> {
        // With more than one row in so many, reading them all is quicker than picking them out.
        const RARITY: u64 = 8;
        let field = |column: usize| fields[self.columns[column]];
        let mut required = self.predicate.required_texts();
        required.retain(|&(column, _)| field(column).layout == Layout::Bytes);
        for (column, text) in required {
            let mut found = Vec::new();
            for (block, rows) in part.blocks_in(span.clone()) {
                if is_wanted(block) {
                    found.extend(part.find_text(rows, field(column), text)?);
                }
            }
            if found.len() as u64 * RARITY <= span.end - span.start {
                return Ok(Some(found));
            }
        }
        Ok(None)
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
