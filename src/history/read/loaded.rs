//! Which times have facts. Nothing lists them: they are the starts, ends, marks and snapshots.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use jiff::civil::Date;
use rayon::prelude::*;
use zstore_storage::{Cell, KeyRanges, sorted_order};

use crate::history::History;
use crate::history::stored::{START, Versions, block_may_hold, is_live_mark, merge_marks};
use crate::table::OPEN;
use crate::values::to_value;
use crate::{ColumnType, Result, Value};

/// A day for which a table has facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedDay {
    /// The day.
    pub date: Date,
    /// Whether a snapshot of the whole table was loaded for it.
    pub has_snapshot: bool,
}

/// A scope, and the days for which it has a snapshot.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoadedScope {
    /// One for each of the table's [scope columns](crate::TableOptions::scope).
    pub values: Vec<Value>,
    /// In order.
    pub days: Vec<Date>,
}

impl History {
    pub(in crate::history) fn has_facts(&self, times: &Range<i64>) -> Result<bool> {
        Ok(self.visit_fact_times(times, |_| ControlFlow::Break(()))?.is_break())
    }

    pub(super) fn loaded_days(&self) -> Result<Vec<LoadedDay>> {
        let mut days: BTreeMap<i64, bool> =
            self.snapshots.iter().map(|&time| (self.clock.day_of(time), true)).collect();
        let mut last = None;
        let _ = self.visit_fact_times(&(self.kept_from()..OPEN), |time| {
            if last.replace(time) != Some(time) {
                days.entry(self.clock.day_of(time)).or_default();
            }
            ControlFlow::Continue(())
        })?;
        let day = |(day, has_snapshot)| Ok(LoadedDay { date: self.date(day)?, has_snapshot });
        days.into_iter().map(day).collect()
    }

    pub(super) fn loaded_scopes(&self) -> Result<Vec<LoadedScope>> {
        if !self.scopes.has_snapshots() {
            return Ok(Vec::new());
        }
        let times = &self.scopes.times;
        let cells = self.scope_cells(0..times.len() as u32)?;
        let scope = |row: usize| {
            let mut days: Vec<_> =
                times[row].iter().map(|(time, _)| self.clock.day_of(time)).collect();
            days.dedup();
            let columns = self.scope_columns().zip(cells.columns());
            Ok(LoadedScope {
                values: columns
                    .map(|(column, own)| to_value(own.cell(row), column.column_type))
                    .collect(),
                days: days.into_iter().map(|day| self.date(day)).collect::<Result<_>>()?,
            })
        };
        let rows = sorted_order(&cells).into_iter().map(|row| row as usize);
        rows.filter(|&row| !times[row].is_empty()).map(scope).collect()
    }

    fn date(&self, day: i64) -> Result<Date> {
        match to_value(Cell::Word(day), ColumnType::Date) {
            Value::Date(date) => Ok(date),
            _ => Err(self.stored.damaged()),
        }
    }

    /// The number of keys that are present at `time`, whatever the first start shows.
    pub(in crate::history) fn keys_at(&self, time: i64) -> Result<u64> {
        let all = self.stack.versions.iter();
        let blocks: Vec<_> =
            all.flat_map(|own| (0..own.part.blocks()).map(move |block| (own, block))).collect();
        let count = |&(versions, block): &(&Versions, usize)| {
            let may_keep = |block| versions.may_overlap(block, &(time..time + 1), None);
            let holds = |start, end| (start <= time) & (time < end);
            let picked = versions.pick(versions.part.block_span(block), None, may_keep, holds)?;
            Ok(picked.positions.len() as u64)
        };
        self.workers().install(|| blocks.par_iter().map(count).sum())
    }

    /// Calls `visit` with the time of every fact in `times`, most of them many times over.
    fn visit_fact_times(
        &self,
        times: &Range<i64>,
        mut visit: impl FnMut(i64) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let mut visit_all = |found: &mut dyn Iterator<Item = i64>| {
            found.filter(|time| times.contains(time)).try_for_each(&mut visit).is_break()
        };
        if visit_all(&mut self.snapshots.iter().copied().chain(self.scopes.times_in(times))) {
            return Ok(ControlFlow::Break(()));
        }
        for versions in self.stack.versions.iter().rev() {
            for block in 0..versions.part.blocks() {
                let (span, may_keep) =
                    (versions.part.block_span(block), |b| versions.may_touch(b, times));
                let picked = versions.pick(span, None, may_keep, |_, _| true)?;
                if visit_all(&mut picked.starts.into_iter().chain(picked.ends)) {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        let mut parts = self.stack.marks.clone();
        parts.retain(|part| {
            (0..part.blocks()).any(|block| block_may_hold(part, block, START, times))
        });
        for range in KeyRanges::new(&parts, &self.shape.key_fields, self.workers().task_bytes())? {
            let marks = merge_marks(&parts, &self.shape, &range?)?;
            let live = (0..marks.len()).filter(|&row| is_live_mark(&marks, row));
            if visit_all(&mut live.map(|row| marks[self.shape.key.len()].words()[row])) {
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }
}
