//! Moving stored facts up, behind one that came before them in a log although its clock was ahead.

use std::collections::BTreeMap;

use super::{Fact, RowValues, Write};

/// By the times of some stored facts, their new times, which rise with them. No snapshot lies
/// after an old time and up to the new one.
pub(crate) type Delays = BTreeMap<i64, i64>;

impl Write {
    /// `facts` are in time order, with one for each time, before and after.
    pub(super) fn delay(&self, delays: &Delays, facts: &mut Vec<Fact>, rows: &mut impl RowValues) {
        for fact in facts.iter_mut() {
            fact.time = delays.get(&fact.time).copied().unwrap_or(fact.time);
        }
        let snapshots = delays.keys().filter(|&&time| self.before.is_whole_at(time));
        facts.extend(snapshots.map(|&time| Fact::plain(time, None)));
        // A fact with no sequence gives way to one that has joined it.
        facts.sort_by_key(|fact| (fact.time, fact.sequence.is_some()));
        facts.dedup_by(|later, kept| {
            let meets = later.time == kept.time;
            if meets {
                *kept = later.after(kept, rows);
            }
            meets
        });
    }
}
