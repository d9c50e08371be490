//! The keys that a write changes although its input lacks them: those with a fact that it
//! withdraws, and those that its snapshot finds present. A scoped snapshot looks only in its scopes.

use std::collections::BTreeSet;
use std::ops::Range;

use zstore_storage::{Batch, Cell, Selection, Window, sorted_order};

use super::plan::WritePlan;
use super::stated::Stated;
use crate::Result;
use crate::history::rule::ScopeId;
use crate::history::stored::{Picked, START, Versions, block_may_hold};

impl WritePlan {
    /// The versions of those keys, for each part. There are none where the write withdraws nothing.
    pub fn touched_versions(&self, window: &Window) -> Result<Vec<Picked>> {
        let all = self.history.stack.versions.iter().filter(|_| !self.rule.withdrawn.is_empty());
        all.map(|versions| match &self.rule.within {
            Some(scopes) => self.in_scopes(versions, window.span(&versions.part)?, scopes),
            None => self.in_any_scope(versions, window.span(&versions.part)?),
        })
        .collect()
    }

    /// Adds to `stated`, with no facts, the keys of those versions and of the withdrawn marks.
    pub fn sweep(&self, window: &Window, touched: &[Picked], stated: &mut Stated) -> Result<()> {
        let mut keys = vec![stated.keys.clone()];
        let versions = self.history.stack.versions.iter().zip(touched);
        let versions = versions.map(|(versions, picked)| versions.part.select(&picked.positions));
        for selection in versions.chain(self.withdrawn_marks(window)?).filter(|s| !s.is_empty()) {
            let touched = selection.batch(&self.history.shape.key_fields)?;
            let mut is_stated = vec![false; touched.len()];
            touched.merge_equal(&stated.keys, 0..stated.keys.len(), |_, row| is_stated[row] = true);
            let others = (0..touched.len() as u32).filter(|&row| !is_stated[row as usize]);
            keys.push(touched.take(&others.collect::<Vec<_>>()));
        }
        if keys[1..].iter().all(Batch::is_empty) {
            return Ok(());
        }
        let keys = Batch::concat(&keys);
        let mut order = sorted_order(&keys);
        let stated_keys = stated.keys.len() as u32;
        let same_key = |a: u32, b: u32| keys.compare(a as usize, &keys, b as usize).is_eq();
        order.dedup_by(|a, b| *a >= stated_keys && same_key(*a, *b));
        let mut starts = Vec::with_capacity(order.len() + 1);
        starts.push(0);
        for (at, &key) in order.iter().enumerate() {
            starts.push(if key < stated_keys {
                stated.starts[key as usize + 1]
            } else {
                starts[at]
            });
        }
        (stated.keys, stated.starts) = (keys.take(&order), starts);
        Ok(())
    }

    /// The versions in `scopes` that hold or end at a withdrawn time. Blocks with no row in them are
    /// not read, which is nearly all others where the key starts with the scope.
    fn in_scopes(
        &self,
        versions: &Versions,
        span: Range<u64>,
        scopes: &BTreeSet<ScopeId>,
    ) -> Result<Picked> {
        let (history, withdrawn) = (&self.history, &self.rule.withdrawn);
        let fields: Vec<_> = history.scope_columns().map(|column| column.field()).collect();
        let times = withdrawn.start.saturating_sub(1)..withdrawn.end;
        let may_have_scope = |block| {
            fields.iter().zip(&self.scope_cells).all(|(&field, (sought, order))| {
                let statistics = versions.part.statistics(block, field);
                let reaches = |(least, greatest): (Cell, Cell)| {
                    let cell = |row: &u32| sought.cell(*row as usize);
                    order
                        .get(order.partition_point(|row| cell(row) < least))
                        .is_some_and(|row| cell(row) <= greatest)
                };
                statistics.has_nulls && sought.nulls().is_some()
                    || statistics.has_values && statistics.bounds.is_none_or(reaches)
            })
        };
        let may_keep = |block| versions.may_overlap(block, &times, None) && may_have_scope(block);
        let keep = |start, end| start < times.end && times.start < end;
        let mut picked = versions.pick(span, None, may_keep, keep)?;
        let cells = versions.part.select(&picked.positions).batch(&fields)?;
        let found = history.scopes.find(cells.columns(), 0..picked.positions.len());
        let is_own = |id: Option<ScopeId>| id.is_some_and(|id| scopes.contains(&id));
        picked.retain(&Vec::from_iter(found.into_iter().map(is_own)));
        Ok(picked)
    }

    fn in_any_scope(&self, versions: &Versions, span: Range<u64>) -> Result<Picked> {
        let (times, snapshot) = (self.rule.withdrawn.clone(), self.rule.snapshot);
        let may_keep = |block| {
            snapshot.is_some_and(|time| versions.may_overlap(block, &(time..time + 1), None))
                || versions.may_touch(block, &times)
        };
        let is_withdrawn = |time| (times.start <= time) & (time < times.end);
        let keep = |start, end| {
            snapshot.is_some_and(|time| (start <= time) & (time < end))
                | is_withdrawn(start)
                | is_withdrawn(end)
        };
        versions.pick(span, None, may_keep, keep)
    }

    fn withdrawn_marks(&self, window: &Window) -> Result<Vec<Selection>> {
        let (times, mut selections) = (&self.rule.withdrawn, Vec::new());
        if times.is_empty() || self.rule.within.is_some() {
            return Ok(selections);
        }
        for marks in &self.history.stack.marks {
            for (block, span) in marks.blocks_in(window.span(marks)?) {
                if block_may_hold(marks, block, START, times) {
                    let marked = marks.select_range(span.clone()).vector(START)?;
                    let within = span.zip(marked.words()).filter(|(_, time)| times.contains(time));
                    selections.push(marks.select(&within.map(|(at, _)| at).collect::<Vec<_>>()));
                }
            }
        }
        Ok(selections)
    }
}
