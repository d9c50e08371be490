//! One window of keys through the rule.

use zstore_storage::Window;

use super::compare::Comparer;
use super::guard::Watch;
use super::output::{Gathered, Output};
use super::stated::{InputColumns, Statement};
use crate::Result;
use crate::history::History;
use crate::history::rule::{Change, Fact, Rule, Scope};
use crate::history::stored::Held;

/// What all the windows of a write share.
pub(super) struct Write {
    /// The table before the write.
    pub history: History,
    pub columns: InputColumns,
    pub statement: Statement,
    pub scope: Scope,
    pub snapshot: Option<i64>,
    /// Nothing that ended before this time can change.
    pub since: i64,
    pub lists_changes: bool,
    pub watch: Watch,
}

/// What a write found and did.
#[derive(Default)]
pub(super) struct Tally {
    pub rows: u64,
    pub inserted: u64,
    pub updated: u64,
    pub deleted: u64,
    pub unchanged: u64,
    /// Keys that were present before their first fact, and that a fact deletes.
    pub held_keys_deleted: u64,
    /// Keys that were present at [`Watch::time`], and now are not.
    pub made_absent: u64,
    /// Keys that a snapshot lacks and deletes, and whose rows fail [`Watch::condition`].
    pub deleted_unseen: u64,
    /// Keys for which anything was written.
    pub keys: u64,
    pub versions: u64,
    /// Rows of an import that state nothing.
    pub dropped: u64,
    /// Imported rows whose ends look inclusive, and those whose ends look exclusive.
    pub inclusive_ends: u64,
    pub exclusive_ends: u64,
    /// What an import needs repair for.
    pub flaw_count: u64,
    pub flaws: Vec<String>,
}

impl Tally {
    pub const FLAWS_LISTED: usize = 20;

    pub fn add(&mut self, other: Self) {
        self.rows += other.rows;
        self.inserted += other.inserted;
        self.updated += other.updated;
        self.deleted += other.deleted;
        self.unchanged += other.unchanged;
        self.held_keys_deleted += other.held_keys_deleted;
        self.made_absent += other.made_absent;
        self.deleted_unseen += other.deleted_unseen;
        self.keys += other.keys;
        self.versions += other.versions;
        self.dropped += other.dropped;
        self.inclusive_ends += other.inclusive_ends;
        self.exclusive_ends += other.exclusive_ends;
        self.flaw_count += other.flaw_count;
        self.flaws.extend(other.flaws.into_iter().take(Self::FLAWS_LISTED - self.flaws.len()));
    }
}

impl Write {
    pub fn apply(&self, window: &Window) -> Result<Output> {
        let mut tally = Tally::default();
        let mut stated = self.state(window.read()?, &mut tally)?;
        if !self.scope.withdrawn.is_empty() {
            self.sweep(window, &mut stated)?;
        }
        let History { stack, shape, .. } = &self.history;
        let held = Held::for_writing(stack, &shape.key_fields, &stated.keys, self.since)?;
        let mut comparer = Comparer::new(self, &stated, &held)?;

        let absence = self.snapshot.map(|time| Fact::plain(time, None));
        let (mut rule, mut gathered) = (Rule::default(), Gathered::default());
        let mut left_out = Vec::new();
        for key in 0..stated.keys.len() {
            let is_implied = stated.of(key).is_empty();
            let facts = if is_implied { absence.as_slice() } else { stated.of(key) };
            rule.apply(&self.scope, held.timeline(key), facts, &mut |a, b| comparer.compare(a, b));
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
                && held.timeline(key).version_at(facts[0].time).is_some()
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
        gathered.finish(self, &stated, &held, comparer.fingerprints.as_deref(), tally)
    }
}
