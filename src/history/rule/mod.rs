//! The temporal rule, for one key, with no I/O.
//!
//! A table keeps versions, marks and the times of its snapshots, and together they give back every
//! fact. So each write is the same four steps: `recall` the key's facts, withdraw some and add the
//! new ones (`write`), and `fold` the result into versions and marks again. History then depends on
//! the facts alone, whatever order they came in.
//!
//! A *partial* fact states some columns, and takes the others from the row that the key held until
//! then. Its mark names those columns, and their values are in the version at its time. A *scoped*
//! snapshot speaks only of the rows that have certain values, so whether it ends a version depends
//! on the version. Such an absence is no fact: the fold finds it anew each time.

mod delay;
mod edits;
mod facts;
mod fold;
mod newest;
mod recall;
mod snapshots;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use delay::{Amendments, Delays};
pub(crate) use edits::{Addition, Edits};
pub(crate) use facts::{Detail, Fact, Likeness, Mark, Row, RowValues, Sequence, Timeline, Version};
use fold::Fold;
pub(crate) use recall::recall;
pub(crate) use snapshots::{ScopeId, ScopeTimes, Snapshots};
pub(crate) use write::Write;

use crate::table::OPEN;

/// How a fact compares with what its key held at that time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Inserted(Row),
    Updated(Row),
    /// With the row that the key held.
    Deleted(Row),
    Unchanged,
}

/// The rule, with buffers that are used again from key to key.
#[derive(Default)]
pub(crate) struct Rule {
    recalled: Vec<Fact>,
    versions: Vec<Version>,
    marks: Vec<Mark>,
    /// One for each stated time, or for a scoped snapshot that lacks the key.
    pub changes: Vec<Change>,
    pub edits: Edits,
    /// Set by the caller for the next key, where the write is of messages.
    pub amendments: Option<Amendments>,
}

impl Rule {
    /// Sets `changes` and `edits` for a key that holds `held` and of which `stated` is now said.
    /// The stated facts are in time order, and those for one time apply in their order.
    #[inline]
    pub fn apply(
        &mut self,
        write: &Write,
        held: Timeline,
        stated: &[Fact],
        rows: &mut impl RowValues,
    ) {
        self.changes.clear();
        self.edits.clear();
        if !self.apply_at_newest_time(write, held, stated, rows) {
            self.apply_at_any_time(write, held, stated, rows);
        }
    }

    fn apply_at_any_time(
        &mut self,
        write: &Write,
        held: Timeline,
        stated: &[Fact],
        rows: &mut impl RowValues,
    ) {
        write.recall(held, stated, rows, &mut self.recalled);
        if let Some(amendments) = self.amendments.take() {
            write.amend(&amendments, &mut self.recalled, rows);
        }
        let mut recalled = self.recalled.iter().copied().peekable();
        let mut fold = Fold::new(write, held, &mut self.versions, &mut self.marks);
        let mut compared = Compared { write, held, said: None };
        for facts in stated.chunk_by(|a, b| a.time == b.time) {
            let (time, mut rival) = (facts[0].time, None);
            while let Some(old) = recalled.next_if(|old| old.time <= time) {
                compared.pass(&old, rows);
                match write.remains(old, rows) {
                    Some(old) if old.time < time => fold.add(old, rows),
                    old => rival = old,
                }
            }
            let Some(fact) = write.settle(rival, facts, rows) else {
                self.changes.push(Change::Unchanged);
                let absence = write.after.is_whole_at(time).then_some(Fact::plain(time, None));
                rival.or(absence).into_iter().for_each(|old| fold.add(old, rows));
                continue;
            };
            let (holding, row) = (compared.at(time, rows), fold.resolve(&fact, rows));
            let change = classify(holding, row, rows);
            let row = if change == Change::Unchanged { holding } else { row };
            self.changes.push(change);
            compared.said = Some((time, row));
            fold.push(Fact { row, ..fact }, rows);
        }
        for old in recalled {
            write.remains(old, rows).into_iter().for_each(|old| fold.add(old, rows));
        }
        let after = fold.finish(rows);
        if let Some(time) = write.snapshot.filter(|_| stated.is_empty()) {
            self.changes.push(classify(held.row_at(time), after.row_at(time), rows));
        }
        self.edits.between(held, after, write.first_start, rows);
    }
}

/// What a stated fact is compared with: what the key held before the write, once the write's
/// earlier facts are applied.
struct Compared<'a> {
    write: &'a Write,
    held: Timeline<'a>,
    /// The latest time and row, for as long as a stated fact has a part in it.
    said: Option<(i64, Option<Row>)>,
}

impl Compared<'_> {
    fn pass(&mut self, old: &Fact, rows: &mut impl RowValues) {
        let is_carried = self.said.is_some() && old.stated.is_some();
        self.said = is_carried.then(|| {
            let base = self.at(old.time - 1, rows);
            (old.time, old.laid_over(base, rows))
        });
    }

    fn at(&self, time: i64, rows: &impl RowValues) -> Option<Row> {
        let Some((since, row)) = self.said else { return self.held.row_at(time) };
        row.filter(|&row| self.write.omission(self.held, row, since + 1..time + 1, rows).is_none())
    }
}

#[inline]
fn classify(held: Option<Row>, stated: Option<Row>, rows: &mut impl RowValues) -> Change {
    match (held, stated) {
        (None, Some(row)) => Change::Inserted(row),
        (Some(held), None) => Change::Deleted(held),
        (Some(held), Some(row)) if rows.compare(held, row) != Likeness::Identical => {
            Change::Updated(row)
        }
        _ => Change::Unchanged,
    }
}
