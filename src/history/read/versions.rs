//! Reading the versions that overlap a range of times.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Field, KeyRanges, Vector};

use super::coalesce::CoalescedReader;
use super::key_spans::KeySpans;
use crate::filter::UNKNOWN;
use crate::history::History;
use crate::history::stored::{END, Merged, Picked, START, Versions};
use crate::scan::{KeyLimit, Reader, RowFilter, Side, Task, Tasks};
use crate::table::OPEN;
use crate::values::RowSet;
use crate::{Column, Key, Result, Zone};

#[derive(Clone)]
pub(super) struct VersionReader {
    pub history: Arc<History>,
    /// Resolved when the read starts, which is where errors are reported.
    pub times: Arc<ResolveTimes>,
    /// `None` reads every key.
    pub key: Option<Key>,
    pub limits: Vec<KeyLimit>,
}

type ResolveTimes = dyn Fn(&History) -> Result<Range<i64>> + Send + Sync;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Any,
    ByKey,
    /// Also, all the versions of a key are in one task.
    WholeKeys,
}

impl Order {
    fn of(ordered: bool) -> Self {
        if ordered { Self::ByKey } else { Self::Any }
    }
}

/// What all the tasks of a read share.
struct Read {
    history: Arc<History>,
    times: Range<i64>,
    /// The reader's columns, and those that are wanted.
    available: Vec<Field>,
    fields: Vec<Field>,
    row_filter: Option<Arc<RowFilter>>,
}

impl Reader for VersionReader {
    fn columns(&self) -> Vec<Column> {
        self.history.shape.columns.clone()
    }

    fn zone(&self) -> Option<Zone> {
        self.history.clock.zone
    }

    fn within(&self, limits: &[KeyLimit]) -> Result<Arc<dyn Reader>> {
        let only = self.key.iter().flat_map(|key| {
            [(Side::Before, true), (Side::After, false)].map(|(side, is_lower)| KeyLimit {
                start: key.clone(),
                side,
                is_lower,
            })
        });
        Ok(Arc::new(Self {
            key: None,
            limits: only.chain(limits.iter().cloned()).collect(),
            ..self.clone()
        }))
    }

    fn coalesced(&self, compared: &[usize]) -> Result<Arc<dyn Reader>> {
        Ok(Arc::new(CoalescedReader::new(self.clone(), compared)))
    }

    fn tasks(&self, wanted: Vec<usize>, ordered: bool) -> Result<Tasks> {
        self.plan(wanted, Order::of(ordered), None)
    }

    fn filtered_tasks(
        &self,
        wanted: Vec<usize>,
        ordered: bool,
        row_filter: Arc<RowFilter>,
    ) -> Result<Tasks> {
        self.plan(wanted, Order::of(ordered), Some(row_filter))
    }
}

impl VersionReader {
    /// A read of every key.
    pub fn new(
        history: Arc<History>,
        times: impl Fn(&History) -> Result<Range<i64>> + Send + Sync + 'static,
    ) -> Self {
        Self { history, times: Arc::new(times), key: None, limits: Vec::new() }
    }

    /// The same keys, at other times.
    pub fn during(&self, times: Range<i64>) -> Self {
        Self { times: Arc::new(move |_: &History| Ok(times.clone())), ..self.clone() }
    }

    pub fn at_any_time(&self) -> Self {
        self.during(self.history.kept_from()..OPEN)
    }

    /// Tasks in key order, of which no two share a key.
    pub fn whole_keys(&self, wanted: Vec<usize>) -> Result<Tasks> {
        self.plan(wanted, Order::WholeKeys, None)
    }

    fn plan(
        &self,
        wanted: Vec<usize>,
        order: Order,
        row_filter: Option<Arc<RowFilter>>,
    ) -> Result<Tasks> {
        let history = &self.history;
        let own = history.schema.columns.iter().map(|column| column.field());
        let available: Vec<Field> = own.chain([START, END]).collect();
        let fields = wanted.into_iter().map(|at| available[at]).collect();
        let times = (self.times)(history)?;
        let read =
            Arc::new(Read { history: history.clone(), times, available, fields, row_filter });

        if let Some(key) = &self.key {
            let key = history.fit_key(key)?;
            let task = move || {
                read.merged(|versions| versions.part.span_of(&read.history.shape.key_fields, &key))
            };
            return Ok(Box::new(std::iter::once(Ok(Box::new(task) as Task))));
        }

        if !self.limits.is_empty() {
            return Ok(Box::new(KeySpans::new(history.clone(), &self.limits)?.map(move |spans| {
                let (read, spans) = (read.clone(), spans?);
                let task = move || {
                    read.merged(|own| Ok(spans[read.history.stack.locate(own.base)].clone()))
                };
                Ok(Box::new(task) as Task)
            })));
        }

        let mut blocks = Vec::new();
        for (index, versions) in history.stack.versions.iter().enumerate() {
            let relevant =
                (0..versions.part.blocks()).filter(|&block| read.may_keep(versions, block));
            blocks.extend(relevant.map(|block| (index, block)));
        }
        let parts = blocks.chunk_by(|a, b| a.0 == b.0).map(|of_part| of_part[0].0);
        let parts: Vec<_> = parts.map(|index| history.stack.versions[index].part.clone()).collect();
        if order == Order::WholeKeys || order == Order::ByKey && parts.len() > 1 {
            let task_bytes = history.workers().scan_bytes();
            let ranges = KeyRanges::new(&parts, &history.shape.key_fields, task_bytes)?;
            return Ok(Box::new(ranges.map(move |range| {
                let (read, range) = (read.clone(), range?);
                Ok(Box::new(move || read.merged(|versions| range.span(&versions.part))) as Task)
            })));
        }
        let (history, task_bytes) = (history.clone(), history.workers().scan_bytes() as u64);
        let spans = blocks.into_iter().flat_map(move |(index, block)| {
            history.stack.versions[index]
                .part
                .split_block(block, task_bytes)
                .map(move |s| (index, s))
        });
        Ok(Box::new(spans.map(move |(index, span)| {
            let read = read.clone();
            Ok(Box::new(move || read.one_part(index, span)) as Task)
        })))
    }
}

impl Read {
    fn may_keep(&self, versions: &Versions, block: usize) -> bool {
        let first_start = self.history.options.first_start;
        let statistics = |column: usize| match self.available[column] {
            // Closures, and a first start, show other times than the block stores.
            END => UNKNOWN,
            START if first_start.is_some() => UNKNOWN,
            field => versions.part.statistics(block, field),
        };
        versions.may_overlap(block, &self.times, first_start)
            && self.row_filter.as_ref().is_none_or(|row_filter| row_filter.may_keep(statistics))
    }

    fn pick(&self, versions: &Versions, span: Range<u64>) -> Result<Picked> {
        let Range { start: from, end: to } = self.times;
        let (first_start, may_keep) =
            (self.history.options.first_start, |b| self.may_keep(versions, b));
        let keep = |start, end| (start < to) & (end > from);
        let candidates = match &self.row_filter {
            Some(filter) => {
                filter.candidates(&versions.part, span.clone(), &self.available, may_keep)?
            }
            None => None,
        };
        let picked = match candidates {
            Some(positions) => versions.pick_at(&positions, first_start, keep)?,
            None => versions.pick(span, first_start, may_keep, keep)?,
        };
        let Some(row_filter) = self.row_filter.as_ref().filter(|_| !picked.positions.is_empty())
        else {
            return Ok(picked);
        };
        let Picked { positions, starts, ends } = picked;
        let selection = versions.part.select(&positions);
        let kept = row_filter.kept(positions.len(), |column| match self.available[column] {
            START => Ok(starts.clone().into()),
            END => Ok(ends.clone().into()),
            field => selection.vector(field),
        })?;
        let rows = || kept.iter().map(|&row| row as usize);
        Ok(Picked {
            positions: rows().map(|row| positions[row]).collect(),
            starts: rows().map(|row| starts[row]).collect(),
            ends: rows().map(|row| ends[row]).collect(),
        })
    }

    fn one_part(&self, index: usize, span: Range<u64>) -> Result<RowSet> {
        let versions = &self.history.stack.versions[index];
        let Picked { positions, starts, ends } = self.pick(versions, span)?;
        let selection = versions.part.select(&positions);
        self.rows(starts.into(), ends.into(), |field| selection.vector(field))
    }

    fn merged(&self, span: impl Fn(&Versions) -> Result<Range<u64>>) -> Result<RowSet> {
        let key = &self.history.shape.key_fields;
        let Merged { fetch, keys, starts, ends } =
            self.history.stack.merge(key, |versions| self.pick(versions, span(versions)?))?;
        self.rows(starts, ends, |field| match key.iter().position(|&part| part == field) {
            Some(at) => Ok(keys[at].clone()),
            None => fetch.vector(field),
        })
    }

    fn rows(
        &self,
        starts: Vector,
        ends: Vector,
        read: impl Fn(Field) -> Result<Vector>,
    ) -> Result<RowSet> {
        let columns = self.fields.iter().map(|&field| match field {
            START => Ok(starts.clone()),
            END => Ok(ends.clone()),
            _ => read(field),
        });
        Ok(RowSet { count: starts.len(), columns: columns.collect::<Result<_>>()? })
    }
}
