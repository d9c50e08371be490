//! Keeping the rows of a snapshot that change nothing, which are mostly nearly all, from the rule.
//!
//! The rule does nothing for a key whose one row is identical to a version that is open, began
//! before the snapshot, and has no mark since. Such rows are compared where the sort's runs left
//! them, so only the others are ever put in order.

use zstore_storage::{Batch, Vector, Window};

use super::plan::{Statement, WritePlan};
use crate::Result;
use crate::history::stored::{Picked, START, Versions, block_may_hold};
use crate::table::OPEN;

/// The versions of one part that each have one row of the input with their key.
struct Pairs {
    /// Which of the picked versions they are.
    picked: Vec<u32>,
    /// Each one's row, counted in key order.
    rows: Vec<u32>,
}

impl WritePlan {
    /// Whether this is a snapshot of the whole table, which meets no marks and no scopes.
    pub fn may_drop_unchanged(&self) -> bool {
        let (stack, since) = (&self.history.stack, self.rule.withdrawn.start..i64::MAX);
        let is_marked = stack
            .marks
            .iter()
            .any(|part| (0..part.blocks()).any(|block| block_may_hold(part, block, START, &since)));
        matches!(self.statement, Statement::Facts { is_snapshot: true, .. })
            && self.columns.are_plain()
            && self.rule.within.is_none()
            && self.history.scopes.times.is_empty()
            && !stack.versions.is_empty()
            && !is_marked
    }

    /// The window's other rows in order, and the number that were dropped. Their versions leave
    /// `touched`, which has those of each part, so that their keys are not taken for lacking.
    pub fn changed_rows(&self, window: &Window, touched: &mut [Picked]) -> Result<(Batch, u64)> {
        let (input, shape) = (window.unordered()?, &self.history.shape);
        let (mut rows, mut stored, mut all_pairs) = (Vec::new(), Vec::new(), Vec::new());
        for (versions, picked) in self.history.stack.versions.iter().zip(&*touched) {
            let pairs = self.pairs(&input.keys, versions, picked)?;
            let positions = pairs.picked.iter().map(|&at| picked.positions[at as usize]);
            stored.push(versions.part.select(&positions.collect::<Vec<_>>()));
            rows.push(Vec::from_iter(pairs.rows.iter().map(|&row| input.order[row as usize])));
            all_pairs.push(pairs);
        }

        let in_order: Vec<u32> = (0..input.order.len() as u32).collect();
        let mut differs: Vec<_> = rows.iter().map(|rows| vec![false; rows.len()]).collect();
        let mut columns: Vec<Vector> = Vec::new();
        for (at, column) in input.values().enumerate() {
            let column = column?;
            let parts = stored.iter().zip(&rows).zip(&mut differs);
            for ((stored, rows), differs) in parts.filter(|((stored, _), _)| !stored.is_empty()) {
                let Some(&field) = shape.value_fields.get(at) else { break };
                column.flag_unequal(rows, &stored.vector(field)?, &in_order[..rows.len()], differs);
            }
            columns.push(column);
        }

        let mut is_kept = vec![true; input.order.len()];
        for ((pairs, differs), picked) in all_pairs.iter().zip(differs).zip(touched) {
            let mut stays = vec![true; picked.positions.len()];
            for ((&at, &row), differs) in pairs.picked.iter().zip(&pairs.rows).zip(differs) {
                (stays[at as usize], is_kept[row as usize]) = (differs, differs);
            }
            picked.retain(&stays);
        }
        let kept: Vec<u32> = in_order.into_iter().filter(|&row| is_kept[row as usize]).collect();
        let unordered: Vec<u32> = kept.iter().map(|&row| input.order[row as usize]).collect();
        let values = columns.iter().map(|column| column.take(&unordered));
        let changed = input.keys.take(&kept).into_columns().into_iter().chain(values).collect();
        Ok((changed, (is_kept.len() - kept.len()) as u64))
    }

    /// `keys` are those of the input, in order. One that repeats is left to the rule.
    fn pairs(&self, keys: &Batch, versions: &Versions, picked: &Picked) -> Result<Pairs> {
        let since = self.rule.withdrawn.start;
        let is_open =
            |&at: &u32| (picked.starts[at as usize] < since) & (picked.ends[at as usize] == OPEN);
        let open: Vec<u32> = (0..picked.positions.len() as u32).filter(is_open).collect();
        let positions: Vec<u64> = open.iter().map(|&at| picked.positions[at as usize]).collect();
        let stored = versions.part.select(&positions).batch(&self.history.shape.key_fields)?;
        let mut pairs =
            Pairs { picked: Vec::with_capacity(open.len()), rows: Vec::with_capacity(open.len()) };
        let mut last = None;
        keys.merge_equal(&stored, 0..open.len(), |at, row| {
            if last.replace(at) != Some(at) {
                pairs.picked.push(open[at]);
                pairs.rows.push(row as u32);
            } else if pairs.picked.pop_if(|last| *last == open[at]).is_some() {
                pairs.rows.pop();
            }
        });
        Ok(pairs)
    }
}
