//! From versions, marks and snapshot times back to facts.

use super::{Fact, OPEN, RowValues, Timeline, Write};

/// Sets `facts` to those at the starts, ends and marks of `held`, and at these `snapshots`.
pub(crate) fn recall(held: Timeline, snapshots: impl Iterator<Item = i64>, facts: &mut Vec<Fact>) {
    let boundaries = held.versions.iter().flat_map(|version| [version.start, version.end]);
    let unmarked = boundaries.filter(|&time| time != OPEN).chain(snapshots);
    facts.clear();
    facts.extend(held.marks.iter().map(|mark| Fact {
        sequence: mark.sequence,
        stated: mark.stated,
        ..Fact::plain(mark.time, None)
    }));
    facts.extend(unmarked.map(|time| Fact { is_implied: true, ..Fact::plain(time, None) }));
    // The sort is stable, so a mark comes first among equal times and is kept.
    facts.sort_by_key(|fact| fact.time);
    facts.dedup_by_key(|fact| fact.time);
    for fact in facts {
        fact.row = held.row_at(fact.time);
        fact.is_implied &= fact.row.is_none();
    }
}

impl Write {
    /// Sets `facts` to those of `held` that can matter to a write that states `stated`.
    ///
    /// A snapshot is a fact about every key that it speaks for, but only one at an edit can be its
    /// rival, and only the first one after it can stop it from holding any longer. A partial fact
    /// passes an edit on, and so counts as one. Recalling all snapshots would be right, and slow.
    pub(super) fn recall(
        &self,
        held: Timeline,
        stated: &[Fact],
        rows: &impl RowValues,
        facts: &mut Vec<Fact>,
    ) {
        let Self { before, withdrawn, .. } = self;
        let resumes = (!withdrawn.is_empty()).then_some(withdrawn.end);
        let partial = held.marks.iter().filter(|mark| mark.stated.is_some()).map(|mark| mark.time);
        let edited = stated.iter().map(|fact| fact.time).chain(self.snapshot).chain(partial);
        let edits = edited.flat_map(|time| [time, time + 1]).chain(resumes);

        let whole_from = |time| &before.whole[before.whole.partition_point(|&s| s < time)..];
        let whole = edits.clone().filter_map(|time| whole_from(time).first().copied());
        // A scoped write leaves these standing, among the facts that it withdraws.
        let among = if self.within.is_some() { whole_from(withdrawn.start) } else { &[] };
        let among = among.iter().copied().take_while(|&time| time < withdrawn.end);
        let scoped = edits.take_while(|_| !before.scoped.is_empty()).filter_map(|time| {
            let version = held.version_at(time)?;
            before.of(version.row, rows)?.next(time).filter(|&next| next < version.end)
        });
        recall(held, whole.chain(among).chain(scoped), facts);

        let is_omission = |time| {
            held.row_at(time - 1).is_some_and(|row| before.covers(row, time, rows))
                && !before.is_whole_at(time)
        };
        facts.retain_mut(|fact| !(std::mem::take(&mut fact.is_implied) && is_omission(fact.time)));
    }
}
