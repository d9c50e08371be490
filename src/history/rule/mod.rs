//! The temporal rule, for one key, with no I/O.
//!
//! A table keeps versions, marks and its snapshot times, and together they give back every fact.
//! So each write is the same four steps: *recall* the key's facts, *withdraw* some, *add* the new
//! ones, and *fold* the result into versions and marks again. History then depends on the facts
//! alone, whatever order they came in.

mod edits;
mod newest;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::ops::Range;

pub(crate) use edits::{Addition, Edits};

use crate::table::OPEN;

/// A row, which the rule knows only by how it compares with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Row {
    /// The row of a stored version.
    Held(u32),
    /// A row of the input.
    New(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    /// A tracked column differs.
    Different,
    /// Only untracked columns differ.
    Equivalent,
    Identical,
}

/// At `time`, the key holds `row`, or is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact {
    pub time: i64,
    pub row: Option<Row>,
    pub sequence: Option<i64>,
    /// An absence that gives way to any other fact for its time, unless it has the higher sequence.
    /// It is stored as any absence is, since a fact that comes later wins a tie anyway.
    pub is_before_image: bool,
}

impl Fact {
    /// A fact with no sequence.
    #[inline]
    pub fn plain(time: i64, row: Option<Row>) -> Self {
        Self { time, row, sequence: None, is_before_image: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub start: i64,
    pub end: i64,
    pub row: Row,
}

/// A fact that versions and snapshot times do not imply, or one that has a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mark {
    pub time: i64,
    pub sequence: Option<i64>,
}

/// What is stored of one key, in time order. Whatever ends before the write's earliest time may be
/// left out, unless the table has a first start.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Timeline<'a> {
    pub versions: &'a [Version],
    pub marks: &'a [Mark],
}

/// How a fact compares with what its key held at that time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Inserted(Row),
    Updated(Row),
    /// With the row that the key held.
    Deleted(Row),
    Unchanged,
}

/// What a write does to every key alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scope {
    /// The facts at these times are withdrawn first. A snapshot withdraws its own time.
    pub withdrawn: Range<i64>,
    /// The sequence of the write's snapshot. Facts with a higher one are not withdrawn, and win.
    pub spared_after: Option<i64>,
    /// By time, the sequences of earlier snapshots, where the write's own compare with them.
    pub snapshot_sequences: BTreeMap<i64, i64>,
    /// The table's snapshot times before the write.
    pub snapshots_before: Vec<i64>,
    /// And after it.
    pub snapshots_after: Vec<i64>,
    pub first_start: Option<i64>,
}

impl Scope {
    fn keeps(&self, old: &Fact) -> bool {
        !self.withdrawn.contains(&old.time)
            || self.spared_after.zip(old.sequence).is_some_and(|(ours, theirs)| ours < theirs)
    }

    /// Whether a stated fact gives way to the `rival` that the table has for its key and time.
    fn loses(&self, fact: &Fact, rival: &Fact) -> bool {
        let theirs = rival.sequence.or_else(|| self.snapshot_sequences.get(&rival.time).copied());
        match fact.sequence.or(self.spared_after).zip(theirs) {
            Some((ours, theirs)) if ours != theirs => ours < theirs,
            _ => fact.is_before_image,
        }
    }
}

/// The rule, with buffers that are used again from key to key.
#[derive(Default)]
pub(crate) struct Rule {
    recalled: Vec<Fact>,
    facts: Vec<Fact>,
    versions: Vec<Version>,
    marks: Vec<Mark>,
    /// One for each stated fact.
    pub changes: Vec<Change>,
    pub edits: Edits,
}

impl Rule {
    /// Sets `changes` and `edits` for a key that holds `held` and of which `stated` is now said.
    /// The stated facts have rising times.
    #[inline]
    pub fn apply(
        &mut self,
        scope: &Scope,
        held: Timeline,
        stated: &[Fact],
        compare: &mut impl FnMut(Row, Row) -> Likeness,
    ) {
        self.changes.clear();
        self.edits.clear();
        if !self.apply_at_newest_time(scope, held, stated, compare) {
            self.apply_at_any_time(scope, held, stated, compare);
        }
    }

    fn apply_at_any_time(
        &mut self,
        scope: &Scope,
        held: Timeline,
        stated: &[Fact],
        compare: &mut impl FnMut(Row, Row) -> Likeness,
    ) {
        // Every snapshot is a fact about every key, but only one at an edit can be its rival, and
        // only the first one after it can stop it from holding any longer. Recalling all of them
        // would be right, and slow.
        let resumes = (!scope.withdrawn.is_empty()).then_some(scope.withdrawn.end);
        let edits = stated.iter().flat_map(|fact| [fact.time, fact.time + 1]).chain(resumes);
        let snapshots = &scope.snapshots_before;
        let next_snapshot = |time| snapshots.get(snapshots.partition_point(|&s| s < time)).copied();
        recall(held, edits.filter_map(next_snapshot), &mut self.recalled);
        self.withdraw_and_add(scope, stated, compare);
        self.fold(&scope.snapshots_after, compare);
        let after = Timeline { versions: &self.versions, marks: &self.marks };
        self.edits.between(held, after, scope.first_start, compare);
    }

    fn withdraw_and_add(
        &mut self,
        scope: &Scope,
        stated: &[Fact],
        compare: &mut impl FnMut(Row, Row) -> Likeness,
    ) {
        self.facts.clear();
        let is_kept = |fact: &Fact| scope.keeps(fact);
        let mut recalled = self.recalled.iter().copied().peekable();
        // What the key held before the write, once the write's earlier facts are applied.
        let mut holding = None;
        for &fact in stated {
            while let Some(old) = recalled.next_if(|old| old.time <= fact.time) {
                holding = old.row;
                self.facts.extend(Some(old).filter(is_kept));
            }
            let rival = self.facts.pop_if(|old| old.time == fact.time);
            if rival.is_some_and(|rival| scope.loses(&fact, &rival)) {
                self.changes.push(Change::Unchanged);
                self.facts.extend(rival);
                continue;
            }
            let change = classify(holding, fact.row, compare);
            if change != Change::Unchanged {
                holding = fact.row;
            }
            self.changes.push(change);
            self.facts.push(Fact { row: holding, ..fact });
        }
        self.facts.extend(recalled.filter(is_kept));
    }

    /// A fact holds until the next, and neighbours with equal rows form one version.
    fn fold(&mut self, snapshots: &[i64], compare: &mut impl FnMut(Row, Row) -> Likeness) {
        self.versions.clear();
        self.marks.clear();
        for &Fact { time, row, sequence, .. } in &self.facts {
            let open = self.versions.last_mut().filter(|version| version.end == OPEN);
            let is_boundary = match (open, row) {
                (None, None) => false,
                (Some(open), Some(row)) if compare(open.row, row) != Likeness::Different => {
                    // Untracked columns show the latest fact.
                    open.row = row;
                    false
                }
                (open, row) => {
                    open.into_iter().for_each(|open| open.end = time);
                    self.versions.extend(row.map(|row| Version { start: time, end: OPEN, row }));
                    true
                }
            };
            if sequence.is_some() || !is_boundary && snapshots.binary_search(&time).is_err() {
                self.marks.push(Mark { time, sequence });
            }
        }
    }
}

/// Sets `facts` to those at the starts, ends and marks of `held`, and at these `snapshots`.
pub(crate) fn recall(held: Timeline, snapshots: impl Iterator<Item = i64>, facts: &mut Vec<Fact>) {
    let boundaries = held.versions.iter().flat_map(|version| [version.start, version.end]);
    let unmarked = boundaries.filter(|&time| time != OPEN).chain(snapshots);
    let times =
        held.marks.iter().copied().chain(unmarked.map(|time| Mark { time, sequence: None }));
    facts.clear();
    facts.extend(times.map(|Mark { time, sequence }| Fact { sequence, ..Fact::plain(time, None) }));
    // The sort is stable, so a mark comes first among equal times and its sequence is kept.
    facts.sort_by_key(|fact| fact.time);
    facts.dedup_by_key(|fact| fact.time);
    for fact in facts {
        fact.row = held.version_at(fact.time).map(|version| version.row);
    }
}

#[inline]
fn classify(
    held: Option<Row>,
    stated: Option<Row>,
    compare: &mut impl FnMut(Row, Row) -> Likeness,
) -> Change {
    match (held, stated) {
        (None, Some(row)) => Change::Inserted(row),
        (Some(held), None) => Change::Deleted(held),
        (Some(held), Some(row)) if compare(held, row) != Likeness::Identical => {
            Change::Updated(row)
        }
        _ => Change::Unchanged,
    }
}

impl Timeline<'_> {
    #[inline]
    pub fn version_at(&self, time: i64) -> Option<&Version> {
        let first_to_end_later = self.versions.partition_point(|version| version.end <= time);
        self.versions.get(first_to_end_later).filter(|version| version.start <= time)
    }
}
