//! The rule's answer for a table that holds nothing: each key's one row is its one version.

use zstore_storage::{Batch, Vector};

use super::output::Output;
use super::plan::{Statement, WritePlan};
use super::tally::Tally;
use crate::history::stored::fingerprints;
use crate::table::OPEN;

impl WritePlan {
    /// What a window of sorted rows writes. `None` where the case is another, or a key repeats.
    pub fn as_first_versions(&self, input: &Batch) -> Option<Output> {
        let (history, shape, rows) = (&self.history, &self.history.shape, input.len());
        let is_first = history.segments.is_empty()
            && self.rule.before.whole.is_empty()
            && self.rule.before.scoped.is_empty()
            && matches!(self.statement, Statement::Facts { .. })
            && self.columns.are_plain()
            && !self.lists_changes
            && self.log.is_none();
        if !is_first || input.project(0..shape.key.len()).group_starts().len() <= rows {
            return None;
        }
        let mut columns = input.columns()[..self.columns.values.end].to_vec();
        let tracked = &shape.value_fields[..shape.tracked];
        let prints = fingerprints(tracked, &columns[shape.key.len()..], 0..rows);
        let all = |word: i64| Vector::from(vec![word; rows]);
        columns.extend([all(self.columns.time), all(OPEN)]);
        columns.push(prints.into_iter().map(i64::from).collect::<Vec<_>>().into());
        let placeholders = || (1..=rows as i64).map(|at| -at).collect::<Vec<_>>().into();
        columns.extend(shape.surrogate.map(|_| placeholders()));
        columns.extend(self.rule.first_start.map(|_| all(1)));
        let (open, count) = (Batch::new(columns), rows as u64);
        Some(Output {
            closed: open.slice(0..0),
            open,
            marks: Batch::empty(shape.mark_fields.iter().map(|field| field.layout)),
            closures: Vec::new(),
            changes: None,
            tally: Tally {
                rows: count,
                inserted: count,
                keys: count,
                versions: count,
                ..Tally::default()
            },
            unnumbered: shape.surrogate.map_or(0, |_| rows as i64),
        })
    }
}
