//! A write in two steps, all in one process.

use zstore::arrow_array::RecordBatch;
use zstore::{Input, Result, SplitPart, SplitPlan, SplitSummary, SplitWrite, Store, Transaction};

/// A write whose parts are prepared.
pub struct Split {
    pub write: SplitWrite,
    pub plan: SplitPlan,
    /// The last first.
    pub parts: Vec<SplitPart>,
}

impl Split {
    /// Plans by the first `sampled` of `rows`, and may add columns. The rows of a partitioned table
    /// are dealt out to three tasks.
    pub fn prepare(
        store: &Store,
        table: &str,
        write: SplitWrite,
        rows: &RecordBatch,
        sampled: usize,
    ) -> Result<Self> {
        let plan = store.plan_write(
            table,
            &write,
            Input::from(rows.slice(0, sampled)).add_columns(),
            3,
        )?;
        let places = match write {
            _ if plan.parts == 0 => Vec::new(),
            SplitWrite::Load(_) | SplitWrite::Import(_) => {
                store.shards_of(&plan, &write, rows.clone())?
            }
            _ => (0..3).cycle().take(rows.num_rows()).collect(),
        };
        let prepare = |part| {
            let own = (0..places.len()).filter(|&row| places[row] == part);
            let own = [rows.slice(0, 0)].into_iter().chain(own.map(|row| rows.slice(row, 1)));
            store.prepare_part(&plan, &write, part, Input::from(Vec::from_iter(own)).add_columns())
        };
        let parts = (0..plan.parts).rev().map(prepare).collect::<Result<_>>()?;
        Ok(Self { write, plan, parts })
    }

    pub fn add_to(&self, txn: &mut Transaction) -> Result<SplitSummary> {
        txn.add_parts(&self.plan, &self.write, &self.parts)
    }
}
