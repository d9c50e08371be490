//! Keeping the rows of a snapshot that change nothing, which are mostly nearly all, from the rule.
//!
//! The rule does nothing for a key whose one row is identical to a version that is open, began
//! before the snapshot, and has no mark since. Such rows are compared where the sort's runs left
//! them, so only the others are ever put in order.

use zstore_storage::{Batch, Part, Selection, Unordered, Window};

use super::plan::{Statement, WritePlan};
use crate::Result;
use crate::history::History;
use crate::history::stored::{Picked, START, Versions, block_may_hold};
use crate::table::OPEN;

/// The open versions of one part whose keys have just one row in the input.
struct Pairs {
    /// Which of the part's touched versions they are.
    touched: Vec<u32>,
    stored: Selection,
    /// Each one's row, counted in key order.
    rows: Vec<u32>,
    /// The same, counted as the runs hold them.
    unordered_rows: Vec<u32>,
    /// In any of the columns so far.
    differs: Vec<bool>,
}

impl WritePlan {
    /// Whether this is a snapshot of the whole table, which meets no marks and no scopes.
    pub fn may_drop_unchanged(&self) -> bool {
        let (stack, since) = (&self.history.stack, self.rule.withdrawn.start..i64::MAX);
        let is_marked = |marks: &Part| {
            (0..marks.blocks()).any(|block| block_may_hold(marks, block, START, &since))
        };
        matches!(self.statement, Statement::Facts { is_snapshot: true, .. })
            && !self.rule.withdrawn.is_empty()
            && self.columns.are_plain()
            && self.rule.within.is_none()
            && self.history.scopes.times.is_empty()
            && !stack.versions.is_empty()
            && !stack.marks.iter().any(is_marked)
    }

    /// The window's other rows in order, and the number that were dropped. Their versions leave
    /// `touched`, which has those of each part, so that their keys are not taken for lacking.
    pub fn changed_rows(&self, window: &Window, touched: &mut [Picked]) -> Result<(Batch, u64)> {
        let (input, History { stack, shape, .. }) = (window.unordered()?, &self.history);
        let parts = stack.versions.iter().zip(&*touched);
        let parts = parts.map(|(versions, touched)| self.pairs(&input, versions, touched));
        let mut parts: Vec<Pairs> = parts.collect::<Result<_>>()?;

        let in_order: Vec<u32> = (0..input.order.len() as u32).collect();
        let (mut decoded, mut columns) = (input.values(), Vec::new());
        for (&field, column) in shape.value_fields.iter().zip(&mut decoded) {
            let column = column?;
            for pairs in parts.iter_mut().filter(|pairs| !pairs.rows.is_empty()) {
                let (stored, all) = (pairs.stored.vector(field)?, &in_order[..pairs.rows.len()]);
                column.flag_unequal(&pairs.unordered_rows, &stored, all, &mut pairs.differs);
            }
            columns.push(Ok(column));
        }

        let mut is_kept = vec![true; in_order.len()];
        for (pairs, touched) in parts.into_iter().zip(touched) {
            let mut stays = vec![true; touched.positions.len()];
            for ((&at, &row), differs) in pairs.touched.iter().zip(&pairs.rows).zip(pairs.differs) {
                (stays[at as usize], is_kept[row as usize]) = (differs, differs);
            }
            touched.retain(&stays);
        }
        let kept: Vec<u32> = in_order.into_iter().filter(|&row| is_kept[row as usize]).collect();
        let unordered: Vec<u32> = kept.iter().map(|&row| input.order[row as usize]).collect();
        // After the values come the rows' places, which are not compared.
        let others = columns.into_iter().chain(decoded).map(|column| Ok(column?.take(&unordered)));
        let changed = input.keys.take(&kept).into_columns().into_iter().map(Ok).chain(others);
        Ok((changed.collect::<Result<_>>()?, (is_kept.len() - kept.len()) as u64))
    }

    fn pairs(&self, input: &Unordered, versions: &Versions, picked: &Picked) -> Result<Pairs> {
        let select = |touched: &[u32]| {
            let positions = touched.iter().map(|&at| picked.positions[at as usize]);
            versions.part.select(&Vec::from_iter(positions))
        };
        let since = self.rule.withdrawn.start;
        let is_open =
            |&at: &u32| (picked.starts[at as usize] < since) & (picked.ends[at as usize] == OPEN);
        let open: Vec<u32> = (0..picked.positions.len() as u32).filter(is_open).collect();
        let keys = select(&open).batch(&self.history.shape.key_fields)?;
        let (mut touched, mut rows) =
            (Vec::with_capacity(open.len()), Vec::with_capacity(open.len()));
        let mut last = None;
        input.keys.merge_equal(&keys, 0..open.len(), |at, row| {
            if last.replace(at) != Some(at) {
                touched.push(open[at]);
                rows.push(row as u32);
            } else if touched.last() == Some(&open[at]) {
                // A key with a second row is left to the rule, with its first.
                touched.pop();
                rows.pop();
            }
        });
        Ok(Pairs {
            stored: select(&touched),
            unordered_rows: rows.iter().map(|&row| input.order[row as usize]).collect(),
            differs: vec![false; rows.len()],
            touched,
            rows,
        })
    }
}
