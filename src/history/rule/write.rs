//! What a write does to every key alike: which facts it withdraws, and which of two stands.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::{Fact, Row, RowValues, ScopeId, Snapshots};

#[derive(Clone, Debug, Default)]
pub(crate) struct Write {
    /// The facts at these times are withdrawn first. A snapshot withdraws its own time.
    pub withdrawn: Range<i64>,
    /// The time of the write's snapshot.
    pub snapshot: Option<i64>,
    /// The scopes of a scoped snapshot. It withdraws only the rows that are in them.
    pub within: Option<BTreeSet<ScopeId>>,
    /// The instant of the write's snapshot. The later facts of its day are not withdrawn, and win.
    pub spared_after: Option<i64>,
    /// Whether the sequences at the write's times are instants, and so compare with a snapshot's.
    pub has_instants: bool,
    /// Whether they may be the traces of messages, which have instants too.
    pub has_traces: bool,
    pub before: Snapshots,
    pub after: Snapshots,
    pub first_start: Option<i64>,
    /// The stated facts are a whole history that has been through the rule, so they have nothing to
    /// take from each other, and hold every absence that a snapshot implies.
    pub is_restating: bool,
}

impl Write {
    /// Sets the snapshots that the write leaves, where its own was taken at `instant`.
    pub fn record_snapshots(&mut self, instant: Option<i64>) {
        let mut after = self.before.clone();
        let (gone, spared_after) = (&self.withdrawn, self.spared_after);
        if self.within.is_none() {
            after.whole.retain(|time| !gone.contains(time));
            after.whole.extend(self.snapshot);
            after.whole.sort_unstable();
            after.instants.retain(|day, _| !gone.contains(day));
            after.instants.extend(self.snapshot.zip(instant));
        }
        if !gone.is_empty() {
            for (times, id) in Arc::make_mut(&mut after.scoped).iter_mut().zip(0..) {
                let is_later =
                    spared_after.is_some() && times.instant_at(gone.start) > spared_after;
                if is_later || self.within.as_ref().is_some_and(|own| !own.contains(&id)) {
                    continue;
                }
                times.withdraw(gone);
                if let Some(time) = self.snapshot.filter(|_| self.within.is_some()) {
                    times.insert(time, instant);
                }
            }
        }
        self.after = after;
    }

    /// The scope of `row`, if it is one of a scoped snapshot's own.
    pub fn own_scope(&self, row: Row, rows: &impl RowValues) -> Option<ScopeId> {
        rows.scope(row).filter(|id| self.within.as_ref().is_some_and(|own| own.contains(id)))
    }

    /// What is left of a stored fact once the write has withdrawn its share.
    #[inline]
    pub(super) fn remains(&self, old: Fact, rows: &impl RowValues) -> Option<Fact> {
        if !self.withdrawn.contains(&old.time)
            || self.spared_after.is_some() && self.instant_of(&old, rows) > self.spared_after
        {
            return Some(old);
        }
        self.within.as_ref()?;
        let is_ours = old.row.is_some_and(|row| self.own_scope(row, rows).is_some());
        match (is_ours, self.after.is_whole_at(old.time)) {
            (true, false) => None,
            // The snapshot of the whole table now lacks the key.
            (true, true) if self.snapshot == Some(old.time) => Some(Fact::plain(old.time, None)),
            _ => Some(old),
        }
    }

    /// The fact that stands once `stated`, which are for one time, have met the `rival` that the
    /// table has for it. `None` where they leave that as it is.
    #[inline]
    pub(super) fn settle(
        &self,
        rival: Option<Fact>,
        stated: &[Fact],
        rows: &mut impl RowValues,
    ) -> Option<Fact> {
        let mut settled: Option<Fact> = None;
        // The losers only fill in what is still unstated, so the latest of them comes first.
        for fact in stated.iter().rev().filter(|fact| !fact.is_before_image) {
            let Some(partial) = settled.or(rival).filter(|old| old.stated.is_some()) else { break };
            if self.loses(fact, rival, rows) {
                settled = Some(partial.after(fact, rows));
            }
        }
        for &fact in stated {
            if !self.loses(&fact, rival, rows) {
                settled = Some(settled.or(rival).map_or(fact, |old| fact.after(&old, rows)));
            }
        }
        settled
    }

    /// Whether a stated fact gives way to its `rival`, or to a later snapshot of its row's scope.
    #[inline]
    fn loses(&self, fact: &Fact, rival: Option<Fact>, rows: &impl RowValues) -> bool {
        let ours = self.instant_in(fact, rows).or(self.spared_after);
        let scoped = |row| self.after.of(row, rows)?.instant_at(fact.time);
        if ours.is_some() && fact.row.and_then(scoped) > ours {
            return true;
        }
        let Some(rival) = rival else { return false };
        let order = match fact.sequence.zip(rival.sequence) {
            Some((ours, theirs)) => Some(rows.order(ours, theirs)),
            None => ours.and_then(|ours| Some(ours.cmp(&self.instant_of(&rival, rows)?))),
        };
        match order {
            Some(Ordering::Less) => true,
            Some(Ordering::Greater) => false,
            _ => fact.is_before_image,
        }
    }

    fn instant_in(&self, fact: &Fact, rows: &impl RowValues) -> Option<i64> {
        let sequence = fact.sequence?;
        match self.has_traces {
            true => rows.traced_instant(fact.time, sequence),
            false => self.has_instants.then_some(sequence.word),
        }
    }

    /// A stored fact's own instant, or else that of the snapshot that speaks for it.
    fn instant_of(&self, old: &Fact, rows: &impl RowValues) -> Option<i64> {
        match old.row.filter(|&row| self.after.covers(row, old.time, rows)) {
            _ if old.sequence.is_some() => self.instant_in(old, rows),
            Some(row) => self.after.of(row, rows)?.instant_at(old.time),
            None => self.after.instants.get(&old.time).copied(),
        }
    }
}
