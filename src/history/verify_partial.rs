//! Checking that partial facts agree with the versions that hold their values.

use zstore_storage::{Batch, Cell, Field, KeyRanges};

use super::History;
use super::rule::{Row, Timeline};
use super::stored::{Details, HeldTimelines, Stack, has_column, merge_marks};
use crate::Result;

impl History {
    /// Checks the keys for which `added` marks a partial fact.
    pub(super) fn verify_partial_facts(&self, added: &Stack) -> Result<()> {
        let Some(newest) = added.marks.last().filter(|_| added.has_mark_details()) else {
            return Ok(());
        };
        let key = &self.shape.key_fields;
        for range in KeyRanges::new(&added.marks, key, self.workers().task_bytes())? {
            let marks = merge_marks(&added.marks, &self.shape, &range?)?;
            let is_partial = |&row: &u32| !marks[key.len() + 3].is_null(row as usize);
            let rows: Vec<_> = (0..marks.len() as u32).filter(is_partial).collect();
            let keys: Batch = marks.project(0..key.len()).take(&rows);
            let starts = keys.group_starts();
            let keys = keys.take(&starts[..starts.len() - 1]);
            let mut details = Details::default();
            let held = HeldTimelines::for_writing(&self.stack, key, &keys, i64::MIN, &mut details)?;
            for at in 0..keys.len() {
                if let Some(problem) = self.flaw(&held, held.timeline(at), &details)? {
                    let key = self.shape.name_key(&keys, at);
                    return Err(newest.damaged(format!("{problem} for key {key}")));
                }
            }
        }
        Ok(())
    }

    fn flaw(
        &self,
        held: &HeldTimelines,
        timeline: Timeline,
        details: &Details,
    ) -> Result<Option<&str>> {
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for mark in timeline.marks {
            let Some(set) = mark.stated.map(|stated| details.bytes(stated)) else { continue };
            let (row, before) =
                (timeline.row_at(mark.time), timeline.row_at(mark.time.saturating_sub(1)));
            if row.is_none() {
                return Ok(Some("a partial fact has no version"));
            }
            let tracked = &self.shape.value_fields[..self.shape.tracked];
            for &field in tracked.iter().filter(|field| !has_column(set, field.id)) {
                if self.scopes.columns.contains(&field.id) {
                    return Ok(Some("a partial fact lacks a scope column"));
                }
                if row != before
                    && self.cell(held, row, field, &mut ours)?
                        != self.cell(held, before, field, &mut theirs)?
                {
                    return Ok(Some("a partial fact changes a column that it does not state"));
                }
            }
        }
        Ok(None)
    }

    fn cell<'a>(
        &'a self,
        held: &HeldTimelines,
        row: Option<Row>,
        field: Field,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Cell<'a>> {
        let Some(address) = row.map(|row| held.address(row)) else { return Ok(Cell::Null) };
        let versions = &self.stack.versions[self.stack.locate(address)];
        versions.part.cell(address - versions.base, field, scratch)
    }
}
