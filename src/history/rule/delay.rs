//! Moving stored facts up, behind one that came before them in a log although its clock was ahead.

use std::collections::BTreeMap;

use super::{Fact, RowValues, Sequence, Write};

/// By the times of some stored facts, their new times, which rise with them. No snapshot lies
/// after an old time and up to the new one.
pub(crate) type Delays = BTreeMap<i64, i64>;

/// What the changes of a log alter about a key's stored facts.
#[derive(Default)]
pub(crate) struct Amendments {
    pub delays: Delays,
    /// The new sequences of the facts at some times, once they have moved.
    pub sequences: BTreeMap<i64, Sequence>,
}

impl Write {
    /// `facts` are in time order, with one for each time, before and after.
    pub(super) fn amend(&self, own: &Amendments, facts: &mut Vec<Fact>, rows: &mut impl RowValues) {
        if !own.delays.is_empty() {
            self.delay(&own.delays, facts, rows);
        }
        for fact in facts {
            fact.sequence = own.sequences.get(&fact.time).copied().or(fact.sequence);
        }
    }

    fn delay(&self, delays: &Delays, facts: &mut Vec<Fact>, rows: &mut impl RowValues) {
        for fact in facts.iter_mut() {
            fact.time = delays.get(&fact.time).copied().unwrap_or(fact.time);
        }
        let snapshots = delays.keys().filter(|&&time| self.before.is_whole_at(time));
        facts.extend(snapshots.map(|&time| Fact::plain(time, None)));
        // A fact with no sequence gives way to one that has joined it.
        facts.sort_by(|a, b| {
            a.time.cmp(&b.time).then_with(|| match a.sequence.zip(b.sequence) {
                Some((a, b)) => rows.order(a, b),
                None => a.sequence.is_some().cmp(&b.sequence.is_some()),
            })
        });
        facts.dedup_by(|later, kept| {
            let meets = later.time == kept.time;
            if meets {
                *kept = later.after(kept, rows);
            }
            meets
        });
    }
}
