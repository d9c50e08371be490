//! The edits of one window, as rows for the parts of a segment.

use zstore_storage::Batch;

use super::built::BuiltRows;
use super::compare::Made;
use super::plan::WritePlan;
use super::row_sources::{RowSources, words};
use super::stated::Stated;
use super::tally::Tally;
use crate::Result;
use crate::history::rule::{Addition, Change, Edits, Mark, Row};
use crate::history::stored::{HeldTimelines, Shape, Stack};
use crate::table::OPEN;
use crate::values::RowSet;

/// Edits, each with the index of its key.
#[derive(Default)]
pub(super) struct Gathered {
    additions: Vec<(u32, Addition)>,
    /// An address and an end.
    closures: Vec<(u64, i64)>,
    marks: Vec<(u32, Mark, bool)>,
    pub changes: Vec<(u32, Change)>,
}

pub(super) struct Output {
    pub open: Batch,
    pub closed: Batch,
    pub marks: Batch,
    /// By target.
    pub closures: Vec<(u64, Batch)>,
    pub changes: Option<RowSet>,
    pub tally: Tally,
    /// How many versions wait for a surrogate number. They have -1, -2 and so on in its place.
    pub unnumbered: i64,
}

impl Gathered {
    /// With room for a version of each of so many `facts`, and perhaps a mark.
    pub fn with_capacity(facts: usize, has_marks: bool) -> Self {
        let marks = Vec::with_capacity(if has_marks { facts } else { 0 });
        Self { additions: Vec::with_capacity(facts), marks, ..Self::default() }
    }

    #[inline]
    pub fn push(&mut self, key: u32, edits: &Edits, held: &HeldTimelines) {
        self.additions.extend(edits.additions.iter().map(|&addition| (key, addition)));
        self.closures.extend(edits.closures.iter().map(|old| (held.address(old.row), old.end)));
        self.marks
            .extend(edits.marks.iter().map(|&(mark, is_tombstone)| (key, mark, is_tombstone)));
    }

    /// One or more pieces, in order, in each of which the stored rows to be copied fit a block.
    /// A window is sized by its input, which may be far smaller than those.
    pub fn split(
        mut self,
        write: &WritePlan,
        held: &HeldTimelines,
        built: &BuiltRows,
    ) -> Result<Vec<Self>> {
        let history = &write.history;
        let (fields, limit_bytes) = (&history.shape.value_fields, history.workers().block_bytes());
        // A built row mostly takes from one stored row.
        let address = |row| match row {
            Row::Held(_) => Some(held.address(row)),
            Row::New(_) => None,
            Row::Built(_) => {
                let mut sources =
                    (0..fields.len()).filter_map(|at| built.source(row, at, fields.len()));
                sources.find(|own| matches!(own, Row::Held(_))).map(|own| held.address(own))
            }
        };
        let added = self.additions.iter().map(|(_, new)| address(new.version.row));
        let added = history.stack.cut_by_size(added, fields, limit_bytes)?;
        let listed = self.changes.iter().map(|&(_, change)| match change {
            Change::Inserted(row) | Change::Updated(row) | Change::Deleted(row) => address(row),
            Change::Unchanged => None,
        });
        let listed = history.stack.cut_by_size(listed, fields, limit_bytes)?;
        let mut pieces = Vec::new();
        for run in listed[1..].iter().rev() {
            pieces.push(Self { changes: self.changes.split_off(run.start), ..Self::default() });
        }
        for run in added[1..].iter().rev() {
            pieces.push(Self { additions: self.additions.split_off(run.start), ..Self::default() });
        }
        pieces.push(self);
        pieces.reverse();
        Ok(pieces)
    }

    pub fn finish(
        self,
        write: &WritePlan,
        stated: &Stated,
        held: &HeldTimelines,
        made: &Made,
        tally: Tally,
    ) -> Result<Output> {
        let rows = RowSources { write, stated, held, made };
        let (numbers, unnumbered) = rows.surrogates(&self.additions)?;
        let is_open = |at: &u32| self.additions[*at as usize].1.version.end == OPEN;
        let (open, closed): (Vec<_>, Vec<_>) = (0..self.additions.len() as u32).partition(is_open);
        let versions = |chosen: Vec<u32>| {
            let additions: Vec<_> = chosen.iter().map(|&at| &self.additions[at as usize]).collect();
            rows.versions(&additions, numbers.as_ref().map(|numbers| numbers.take(&chosen)))
        };

        Ok(Output {
            open: versions(open)?,
            closed: versions(closed)?,
            marks: rows.marks(&self.marks),
            closures: closures_by_target(&write.history.stack, &self.closures),
            changes: write.lists_changes.then(|| rows.changes(&self.changes)).transpose()?,
            tally,
            unnumbered,
        })
    }
}

/// Keys come in order, and so do a key's versions, so positions rise within each target.
fn closures_by_target(stack: &Stack, closures: &[(u64, i64)]) -> Vec<(u64, Batch)> {
    let mut columns = vec![(Vec::new(), Vec::new()); stack.versions.len()];
    for &(address, end) in closures {
        let part = stack.locate(address);
        columns[part].0.push((address - stack.versions[part].base) as i64);
        columns[part].1.push(end);
    }
    let batch =
        |(positions, ends): (Vec<i64>, Vec<i64>)| Batch::new(vec![positions.into(), ends.into()]);
    stack
        .versions
        .iter()
        .map(|versions| versions.target)
        .zip(columns.into_iter().map(batch))
        .collect()
}

impl Output {
    /// Replaces the placeholders with the numbers that follow `last` by `step`, and advances it.
    pub fn number_versions(&mut self, shape: &Shape, last: &mut i64, step: i64) {
        let Some(at) = shape.version_fields.iter().position(|&f| Some(f) == shape.surrogate) else {
            return;
        };
        for versions in [&mut self.open, &mut self.closed] {
            let mut columns = versions.columns().to_vec();
            columns[at] = words(columns[at].words(), |&n| if n < 0 { *last - n * step } else { n });
            *versions = Batch::new(columns);
        }
        *last += self.unnumbered * step;
    }
}
