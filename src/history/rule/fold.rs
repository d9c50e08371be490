//! From facts to versions and marks. A fact holds until the next, or until a snapshot of its scope
//! that lacks the key, and neighbours with equal rows form one version.

use std::ops::Range;

use super::{Fact, Likeness, Mark, OPEN, Row, RowValues, Timeline, Version, Write};

/// Takes one key's facts in time order.
pub(super) struct Fold<'a> {
    write: &'a Write,
    /// The key before the write.
    held: Timeline<'a>,
    versions: &'a mut Vec<Version>,
    marks: &'a mut Vec<Mark>,
    /// The time of the last fact.
    time: i64,
}

impl<'a> Fold<'a> {
    pub fn new(
        write: &'a Write,
        held: Timeline<'a>,
        versions: &'a mut Vec<Version>,
        marks: &'a mut Vec<Mark>,
    ) -> Self {
        versions.clear();
        marks.clear();
        Self { write, held, versions, marks, time: i64::MIN }
    }

    #[inline]
    pub fn add(&mut self, fact: Fact, rows: &mut impl RowValues) {
        let row = self.resolve(&fact, rows);
        self.push(Fact { row, ..fact }, rows);
    }

    /// Moves on to the next fact, and gives its whole row.
    #[inline]
    pub fn resolve(&mut self, fact: &Fact, rows: &mut impl RowValues) -> Option<Row> {
        let base = self.held_until(fact.time, rows);
        if self.write.is_restating { fact.row } else { fact.laid_over(base, rows) }
    }

    /// Takes that fact, with that row.
    #[inline]
    pub fn push(&mut self, fact: Fact, rows: &mut impl RowValues) {
        let open = self.versions.last_mut().filter(|version| version.end == OPEN);
        let previous = open.as_ref().map(|open| open.row);
        let is_boundary = match (open, fact.row) {
            (None, None) => false,
            (Some(open), Some(row)) if rows.compare(open.row, row) != Likeness::Different => {
                // Untracked columns show the latest fact.
                open.row = row;
                false
            }
            (open, row) => {
                open.into_iter().for_each(|open| open.end = fact.time);
                self.versions.extend(row.map(|row| Version { start: fact.time, end: OPEN, row }));
                true
            }
        };
        if self.write.needs_mark(&fact, previous, is_boundary, rows) {
            self.marks.push(fact.mark());
        }
        self.time = fact.time;
    }

    pub fn finish(mut self, rows: &impl RowValues) -> Timeline<'a> {
        self.held_until(OPEN, rows);
        Timeline { versions: self.versions, marks: self.marks }
    }

    /// The row that the key holds just before `time`, with no fact since the last.
    #[inline]
    fn held_until(&mut self, time: i64, rows: &impl RowValues) -> Option<Row> {
        let open = self.versions.last_mut().filter(|version| version.end == OPEN)?;
        let Some(end) = self.write.omission(self.held, open.row, self.time + 1..time, rows) else {
            return Some(open.row);
        };
        open.end = end;
        None
    }
}

impl Write {
    /// The first of `times` at which a snapshot of the scope of `row` lacks the key. No fact has
    /// been recalled or stated for any of them.
    #[inline]
    pub(super) fn omission(
        &self,
        held: Timeline,
        row: Row,
        times: Range<i64>,
        rows: &impl RowValues,
    ) -> Option<i64> {
        let snapshots = self.after.of(row, rows).filter(|_| !self.is_restating)?;
        let mut from = times.start;
        loop {
            let time = snapshots.next(from).filter(|&time| time < times.end)?;
            // A version that lasted through a snapshot of its scope was in that snapshot.
            let was_listed = |old: &&Version| {
                rows.scope(old.row) == rows.scope(row) && self.snapshot != Some(time)
            };
            let Some(old) = held.version_at(time).filter(was_listed) else { return Some(time) };
            from = self.snapshot.filter(|&own| time < own).map_or(old.end, |own| own.min(old.end));
        }
    }

    /// Whether versions and snapshot times alone would not give back a fact that follows the row
    /// `previous`, and that may start or end a version.
    #[inline]
    pub(super) fn needs_mark(
        &self,
        fact: &Fact,
        previous: Option<Row>,
        is_boundary: bool,
        rows: &impl RowValues,
    ) -> bool {
        let is_covered = |row| self.after.covers(row, fact.time, rows);
        let is_hidden = match (fact.row, is_boundary) {
            (Some(_), true) => false,
            (Some(row), false) => !is_covered(row),
            // It would pass for an omission, which lapses if the key turns out to be in another scope.
            (None, true) => !fact.is_implied && previous.is_some_and(is_covered),
            (None, false) => true,
        };
        fact.sequence.is_some()
            || fact.stated.is_some()
            || is_hidden && !self.after.is_whole_at(fact.time)
    }
}
