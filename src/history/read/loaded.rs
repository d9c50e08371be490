//! Which times have facts. Nothing lists them: they are the starts, ends, marks and snapshots.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use jiff::civil::Date;
use zstore_storage::KeyRanges;

use crate::history::History;
use crate::history::stored::{START, block_may_hold, is_live_mark, merge_marks};
use crate::table::OPEN;
use crate::values::to_value;
use crate::{ColumnType, Result, Value};

/// A day for which a table has facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LoadedDay {
    /// The day.
    pub date: Date,
    /// Whether a snapshot was loaded for it.
    pub has_snapshot: bool,
}

impl History {
    pub(in crate::history) fn has_facts(&self, times: &Range<i64>) -> Result<bool> {
        Ok(self.visit_fact_times(times, |_| ControlFlow::Break(()))?.is_break())
    }

    pub(super) fn loaded_days(&self) -> Result<Vec<LoadedDay>> {
        let mut days: BTreeMap<i64, bool> =
            self.snapshots.iter().map(|&time| (self.clock.day_of(time), true)).collect();
        let mut last = None;
        let _ = self.visit_fact_times(&(i64::MIN..OPEN), |time| {
            if last.replace(time) != Some(time) {
                days.entry(self.clock.day_of(time)).or_default();
            }
            ControlFlow::Continue(())
        })?;
        let day =
            |(day, has_snapshot)| match to_value(zstore_storage::Cell::Word(day), ColumnType::Date)
            {
                Value::Date(date) => Ok(LoadedDay { date, has_snapshot }),
                _ => Err(self.stored.damaged()),
            };
        days.into_iter().map(day).collect()
    }

    /// The number of keys that are present at `time`, whatever the first start shows.
    pub(in crate::history) fn keys_at(&self, time: i64) -> Result<u64> {
        let mut keys = 0;
        for versions in &self.stack.versions {
            let may_keep = |block| versions.may_overlap(block, &(time..time + 1), None);
            for block in 0..versions.part.blocks() {
                let holds = |start, end| (start <= time) & (time < end);
                keys += versions
                    .pick(versions.part.block_span(block), None, may_keep, holds)?
                    .positions
                    .len();
            }
        }
        Ok(keys as u64)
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
        if visit_all(&mut self.snapshots.iter().copied()) {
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
