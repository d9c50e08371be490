//! The rule's answer, without its steps, for the usual case: one fact, later than all the others.

use super::{Addition, Change, Fact, Likeness, Mark, OPEN, Row, Rule, Scope, Timeline, Version};

impl Rule {
    /// Returns false, having done nothing, where the case is not the usual one.
    #[inline]
    pub(super) fn apply_at_newest_time(
        &mut self,
        scope: &Scope,
        held: Timeline,
        stated: &[Fact],
        compare: &mut impl FnMut(Row, Row) -> Likeness,
    ) -> bool {
        let &[Fact { time, row, sequence, .. }] = stated else { return false };
        let earliest = if scope.withdrawn.is_empty() { time } else { scope.withdrawn.start };
        let open = match *held.versions {
            [] => None,
            [version] if version.end == OPEN && version.start < earliest => Some(version),
            _ => return false,
        };
        let has_later_snapshot = scope.snapshots_before.last().is_some_and(|&s| s >= earliest);
        if has_later_snapshot || !held.marks.is_empty() || scope.first_start.is_some() {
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
            (Some(open), Some(row)) => match compare(open.row, row) {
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
        if sequence.is_some() || !is_boundary && scope.snapshots_after.last() != Some(&time) {
            self.edits.marks.push((Mark { time, sequence }, false));
        }
        true
    }
}
