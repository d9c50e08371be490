//! The rule's answer, without its steps, for the usual case: one whole fact, later than
//! all the others.

use super::{Addition, Change, Fact, Likeness, OPEN, RowValues, Rule, Timeline, Version, Write};

impl Rule {
    /// Returns false, having done nothing, where the case is not the usual one.
    #[inline]
    pub(super) fn apply_at_newest_time(
        &mut self,
        write: &Write,
        held: Timeline,
        stated: &[Fact],
        rows: &mut impl RowValues,
    ) -> bool {
        let [fact @ Fact { stated: None, .. }] = stated else { return false };
        let (time, row) = (fact.time, fact.row);
        let earliest = if write.withdrawn.is_empty() { time } else { write.withdrawn.start };
        let open = match *held.versions {
            [] => None,
            [version] if version.end == OPEN && version.start < earliest => Some(version),
            _ => return false,
        };
        let previous = open.map(|open| open.row);
        let next_scoped = |row| write.before.of(row, rows)?.next(earliest);
        let has_later_snapshot = write.before.whole.last().is_some_and(|&s| s >= earliest)
            || previous.and_then(next_scoped).or(row.and_then(next_scoped)).is_some();
        if has_later_snapshot || !held.marks.is_empty() || write.first_start.is_some() {
            return false;
        }

        let mut add = |start, row, heir_of| {
            let version = Version { start, end: OPEN, row };
            self.edits.additions.push(Addition { version, is_earliest: false, heir_of });
        };
        let (change, is_boundary) = match (open, row) {
            (None, None) => (Change::Unchanged, false),
            (None, Some(row)) => {
                add(time, row, None);
                (Change::Inserted(row), true)
            }
            (Some(open), None) => {
                self.edits.closures.push(Version { end: time, ..open });
                (Change::Deleted(open.row), true)
            }
            (Some(open), Some(row)) => match rows.compare(open.row, row) {
                Likeness::Identical => (Change::Unchanged, false),
                Likeness::Equivalent => {
                    add(open.start, row, Some(open.row));
                    self.edits.closures.push(Version { end: open.start, ..open });
                    (Change::Updated(row), false)
                }
                Likeness::Different => {
                    add(time, row, None);
                    self.edits.closures.push(Version { end: time, ..open });
                    (Change::Updated(row), true)
                }
            },
        };
        self.changes.push(change);
        if write.needs_mark(fact, previous, is_boundary, rows) {
            self.edits.marks.push((fact.mark(), false));
        }
        true
    }
}
