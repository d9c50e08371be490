//! One window of keys through the rule.

use std::sync::Arc;

use zstore_storage::Window;

use super::compare::Comparer;
use super::output::{Gathered, Output};
use super::plan::WritePlan;
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::History;
use crate::history::rule::{Change, Edits, Fact, Likeness, RowValues, Rule, Timeline};
use crate::history::stored::{Details, HeldTimelines};
use crate::table::OPEN;

/// What a window writes. Mostly that is one output; any others are made as they are taken.
pub(super) type Outputs = Box<dyn Iterator<Item = Result<Output>> + Send>;

impl WritePlan {
    pub fn apply(self: &Arc<Self>, window: &Window) -> Result<Outputs> {
        let mut touched = self.touched_versions(window)?;
        let (input, unchanged) = match self.may_drop_unchanged() {
            true => self.changed_rows(window, &mut touched)?,
            false => (window.read()?, 0),
        };
        if let Some(output) = self.as_first_versions(&input) {
            return Ok(Box::new(std::iter::once(Ok(output))));
        }
        let mut tally = Tally { rows: unchanged, unchanged, ..Tally::default() };
        let mut details = Details::default();
        let mut stated = self.state(input, &mut details, &mut tally)?;
        self.sweep(window, &touched, &mut stated)?;
        self.apply_rule(stated, details, tally)
    }

    fn apply_rule(
        self: &Arc<Self>,
        mut stated: Stated,
        mut details: Details,
        mut tally: Tally,
    ) -> Result<Outputs> {
        let History { stack, shape, .. } = &self.history;
        let held = HeldTimelines::for_writing(
            stack,
            &shape.key_fields,
            &stated.keys,
            self.since,
            &mut details,
        )?;
        let in_log = |order| self.follow_log(order, &mut stated, &held, &mut details, &mut tally);
        let mut amended = self.log.as_ref().map(in_log).transpose()?;
        let mut comparer = Comparer::new(self, &stated, &held, details)?;

        let absence = self
            .rule
            .snapshot
            .filter(|_| self.rule.within.is_none())
            .map(|time| Fact::plain(time, None));
        let (mut rule, mut gathered) =
            (Rule::default(), Gathered::with_capacity(stated.facts.len(), self.log.is_some()));
        let mut left_out = Vec::new();
        for key in 0..stated.keys.len() {
            if self.outlasts_truncate(held.timeline(key), &comparer.made.details) {
                continue;
            }
            if let Some(all) = amended.as_mut().filter(|all| !all.is_empty()) {
                rule.amendments = all.remove(&key);
            }
            let is_implied = stated.of(key).is_empty();
            let facts = if is_implied { absence.as_slice() } else { stated.of(key) };
            let restated = self.as_present(held.timeline(key), facts, &mut comparer);
            let facts = restated.as_ref().map_or(facts, std::slice::from_ref);
            rule.apply(&self.rule, held.timeline(key), facts, &mut comparer);
            if self.rule.within.is_some() {
                self.count_in_scope(held.timeline(key), &rule.edits, &comparer, &mut tally);
            }
            let deleted_before = tally.deleted;
            for &change in &rule.changes {
                match change {
                    Change::Inserted(_) => tally.inserted += 1,
                    Change::Updated(_) => tally.updated += 1,
                    Change::Deleted(_) => tally.deleted += 1,
                    Change::Unchanged => tally.unchanged += u64::from(!is_implied),
                }
                if let Change::Deleted(row) = change
                    && is_implied
                    && self.watch.condition.is_some()
                {
                    left_out.push(held.address(row) as i64);
                }
                if self.lists_changes {
                    gathered.changes.push((key as u32, change));
                }
            }
            if tally.deleted > deleted_before
                && facts
                    .first()
                    .is_none_or(|first| held.timeline(key).version_at(first.time).is_some())
            {
                tally.held_keys_deleted += 1;
            }
            if !rule.edits.is_empty() {
                let is_lost = |time| rule.edits.make_absent(held.timeline(key), time);
                tally.made_absent += u64::from(self.watch.time.is_some_and(is_lost));
                tally.keys += 1;
                tally.versions += rule.edits.additions.len() as u64;
                gathered.push(key as u32, &rule.edits, &held);
            }
        }
        comparer.check()?;
        if let Some(condition) = &self.watch.condition {
            tally.deleted_unseen = condition.count_failing(stack, left_out)?;
        }
        let (plan, made) = (self.clone(), comparer.made);
        let mut outputs = gathered.split(self, &held, &made.built)?.into_iter().map(move |piece| {
            let tally = std::mem::take(&mut tally);
            piece.finish(&plan, &stated, &held, &made, tally)
        });
        let first = outputs.next();
        let others = (outputs.len() > 0).then_some(outputs);
        Ok(Box::new(first.into_iter().chain(others.into_iter().flatten())))
    }

    /// A row that a source holds now is its key's present one. If the table has a later change than
    /// the row's own time, the row is dated by the read, or else it would alter the past and be lost.
    #[inline]
    fn as_present(&self, held: Timeline, facts: &[Fact], rows: &mut Comparer) -> Option<Fact> {
        let (read_at, [fact], last) = (self.read_at?, facts, held.versions.last()?) else {
            return None;
        };
        let (row, is_open) = (fact.row?, last.end == OPEN);
        let changed =
            Some(if is_open { last.start } else { last.end }).filter(|&at| at > fact.time)?;
        let is_known = is_open && rows.compare(last.row, row) == Likeness::Identical;
        let time = if is_known { changed } else { changed.max(read_at) };
        Some(Fact { time, sequence: None, ..*fact })
    }

    /// Counts a key in the scope that it was in, at each time that the guards look at.
    fn count_in_scope(&self, held: Timeline, edits: &Edits, rows: &Comparer, tally: &mut Tally) {
        let replaced = self.watch.time.filter(|&time| Some(time) != self.rule.snapshot);
        for time in self.rule.snapshot.into_iter().chain(replaced) {
            if let Some(scope) = held.row_at(time).and_then(|row| self.rule.own_scope(row, rows)) {
                let count = tally.scopes.entry((scope, time)).or_default();
                count.keys += 1;
                count.lost += u64::from(edits.make_absent(held, time));
            }
        }
    }
}
