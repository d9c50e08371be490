//! The counts of a write, which are taken for each window and added up.

use std::collections::BTreeMap;

use bincode::{Decode, Encode};

use crate::history::rule::ScopeId;

/// The keys that a scope had at some time, and how many of them a write makes absent then.
#[derive(Clone, Copy, Default, Encode, Decode)]
pub(super) struct ScopeCount {
    pub keys: u64,
    pub lost: u64,
}

/// What a write found and did.
#[derive(Default, Encode, Decode)]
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
    /// Of a scoped snapshot, by scope and time.
    pub scopes: BTreeMap<(ScopeId, i64), ScopeCount>,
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
        for (scope, ScopeCount { keys, lost }) in other.scopes {
            let count = self.scopes.entry(scope).or_default();
            (count.keys, count.lost) = (count.keys + keys, count.lost + lost);
        }
        self.keys += other.keys;
        self.versions += other.versions;
        self.dropped += other.dropped;
        self.inclusive_ends += other.inclusive_ends;
        self.exclusive_ends += other.exclusive_ends;
        self.flaw_count += other.flaw_count;
        self.flaws.extend(other.flaws.into_iter().take(Self::FLAWS_LISTED - self.flaws.len()));
    }
}
