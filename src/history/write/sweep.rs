//! The keys that a write changes although its input lacks them: those with a fact that it
//! withdraws, and those that its snapshot finds present. A scoped snapshot looks only in its scopes.

use std::collections::BTreeSet;

use zstore_storage::{Batch, Cell, Selection, Window, sorted_order};

use super::plan::WritePlan;
use super::stated::Stated;
use crate::Result;
use crate::history::rule::ScopeId;
use crate::history::stored::{START, block_may_hold};

impl WritePlan {
    /// Adds those keys to `stated`, with no facts.
    pub fn sweep(&self, window: &Window, stated: &mut Stated) -> Result<()> {
        let mut keys = vec![stated.keys.clone()];
        let touched = match &self.rule.within {
            Some(scopes) => self.in_scopes(window, scopes)?,
            None => self.touched(window)?,
        };
        for selection in touched {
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
    fn in_scopes(&self, window: &Window, scopes: &BTreeSet<ScopeId>) -> Result<Vec<Selection>> {
        let (history, withdrawn) = (&self.history, &self.rule.withdrawn);
        let fields: Vec<_> = history.scope_columns().map(|column| column.field()).collect();
        let times = withdrawn.start.saturating_sub(1)..withdrawn.end;
        let mut selections = Vec::new();
        for versions in &history.stack.versions {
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
            let may_keep =
                |block| versions.may_overlap(block, &times, None) && may_have_scope(block);
            let keep = |start, end| start < times.end && times.start < end;
            let positions =
                versions.pick(window.span(&versions.part)?, None, may_keep, keep)?.positions;
            let cells = versions.part.select(&positions).batch(&fields)?;
            let found = history.scopes.find(cells.columns(), 0..positions.len());
            let own = positions
                .iter()
                .zip(found)
                .filter(|(_, id)| id.is_some_and(|id| scopes.contains(&id)));
            selections.push(versions.part.select(&own.map(|(&at, _)| at).collect::<Vec<_>>()));
        }
        selections.retain(|selection| !selection.is_empty());
        Ok(selections)
    }

    fn touched(&self, window: &Window) -> Result<Vec<Selection>> {
        let (stack, times) = (&self.history.stack, &self.rule.withdrawn);
        let covered = self.rule.snapshot.map(|time| time..time + 1);
        let mut selections = Vec::new();
        for versions in &stack.versions {
            let may_keep = |block| {
                covered.as_ref().is_some_and(|time| versions.may_overlap(block, time, None))
                    || versions.may_touch(block, times)
            };
            let keep = |start, end| {
                self.rule.snapshot.is_some_and(|time| start <= time && time < end)
                    || times.contains(&start)
                    || times.contains(&end)
            };
            let mut picked = versions.pick(window.span(&versions.part)?, None, may_keep, keep)?;
            picked.positions.retain(|position| !self.unchanged.has(versions.base + position));
            selections.push(versions.part.select(&picked.positions));
        }
        for marks in &stack.marks {
            for (block, span) in marks.blocks_in(window.span(marks)?) {
                if block_may_hold(marks, block, START, times) {
                    let marked = marks.select_range(span.clone()).vector(START)?;
                    let within = span.zip(marked.words()).filter(|(_, time)| times.contains(time));
                    selections.push(marks.select(&within.map(|(at, _)| at).collect::<Vec<_>>()));
                }
            }
        }
        selections.retain(|selection| !selection.is_empty());
        Ok(selections)
    }
}
