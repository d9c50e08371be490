//! What every write does once its rows are sorted: each window through the rule, into one segment.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use zstore_storage::{Sorted, Tag};

use super::columns::InputColumns;
use super::guard::Watch;
use super::output::Output;
use super::plan::{Statement, WritePlan};
use super::tally::Tally;
use super::window::Outputs;
use crate::Result;
use crate::context::Phase;
use crate::history::History;
use crate::history::rule::Scope;
use crate::history::stored::{CLOSED_PART, CLOSURE_FIELDS, CLOSURES_KIND, MARKS_PART, OPEN_PART};
use crate::table::NewSegment;
use crate::values::to_record_batch;

/// Where a load sends the rows that it changes.
pub(crate) type ChangeSink<'a, 'b> = Option<&'a mut (dyn FnMut(RecordBatch) -> Result<()> + 'b)>;

/// The sorted rows of a write, and what they say.
pub(super) struct SortedWrite {
    pub rows: Sorted,
    pub row_count: u64,
    pub columns: InputColumns,
    pub statement: Statement,
    /// No row states a fact before this time.
    pub earliest: i64,
    pub withdrawn: Range<i64>,
    /// The time at which every key that the rows lack is absent.
    pub snapshot: Option<i64>,
    /// The snapshot's instant, where it leaves the later facts of its day standing.
    pub spared_after: Option<i64>,
    /// Whether the rows' sequences are times, which compare with the instants of snapshots.
    pub has_time_sequences: bool,
    pub watch: Watch,
}

impl SortedWrite {
    /// For rows that are a whole new table's history, and so withdraw nothing.
    pub fn whole(
        rows: Sorted,
        row_count: u64,
        columns: InputColumns,
        statement: Statement,
    ) -> Self {
        Self {
            rows,
            row_count,
            columns,
            statement,
            earliest: i64::MIN,
            withdrawn: 0..0,
            snapshot: None,
            spared_after: None,
            has_time_sequences: false,
            watch: Watch::default(),
        }
    }
}

impl History {
    /// Runs `sorted` through the rule, and adds the segment that results.
    pub(super) fn write(&mut self, sorted: SortedWrite, changes: ChangeSink) -> Result<Tally> {
        if sorted.spared_after.is_none() {
            self.sequences.withdraw(&sorted.withdrawn);
        }
        self.snapshot_instants.retain(|day, _| !sorted.withdrawn.contains(day));
        let mut snapshots = self.snapshots.clone();
        snapshots.retain(|time| !sorted.withdrawn.contains(time));
        snapshots.extend(sorted.snapshot);
        snapshots.sort_unstable();
        self.write_with_snapshots(sorted, snapshots, changes)
    }

    /// The same, leaving the table with `snapshots_after`. Where those are new and `sorted` is
    /// not their snapshot, they repeat what its rows say of their times.
    pub(super) fn write_with_snapshots(
        &mut self,
        sorted: SortedWrite,
        snapshots_after: Vec<i64>,
        mut changes: ChangeSink,
    ) -> Result<Tally> {
        let SortedWrite {
            rows, row_count, columns, statement, earliest, withdrawn, snapshot, ..
        } = sorted;
        let since = match self.options.first_start {
            // Which version is the earliest depends on all of them.
            Some(_) => i64::MIN,
            None if withdrawn.is_empty() => earliest,
            None => withdrawn.start,
        };
        let alongside = match withdrawn.is_empty() {
            true => self.stack.deep_parts(since, self.workers().block_bytes() * 8),
            // Only a write that withdraws can change keys that its input lacks.
            false => self.stack.keyed_parts(),
        };
        let windows = rows.windows(self.shape.key.len(), &alongside)?;
        let scope = Scope {
            withdrawn,
            spared_after: sorted.spared_after,
            snapshot_sequences: match sorted.has_time_sequences {
                true => self.snapshot_instants.clone(),
                false => BTreeMap::new(),
            },
            snapshots_before: self.snapshots.clone(),
            snapshots_after: snapshots_after.clone(),
            first_start: self.options.first_start,
        };
        let lists_changes = changes.is_some();
        let (history, watch) = (self.clone(), sorted.watch);
        let plan = Arc::new(WritePlan {
            history,
            columns,
            statement,
            scope,
            snapshot,
            since,
            lists_changes,
            watch,
        });

        let total = (row_count > 0).then_some(row_count);
        let mut advance = self.stored.context.phase(Phase::Writing, total);
        let (mut segment, mut tally) = (self.stored.new_segment(), Tally::default());
        let outputs = self.workers().map(windows, move |window| plan.apply(&window));
        let failed = |error| -> Outputs { Box::new(std::iter::once(Err(error))) };
        for output in outputs.flat_map(|outputs| outputs.unwrap_or_else(failed)) {
            let mut output = output?;
            output.number_versions(&self.shape, &mut self.counters.surrogate);
            if let Some((sink, rows)) = changes.as_mut().zip(output.changes.take()) {
                sink(to_record_batch(&self.diff_columns(false), &rows)?)?;
            }
            advance(output.tally.rows)?;
            tally.add(std::mem::take(&mut output.tally));
            self.push_output(&mut segment, output)?;
        }
        self.push_segment(segment, false)?;
        self.snapshots = snapshots_after;
        Ok(tally)
    }

    fn push_output(&self, segment: &mut NewSegment, output: Output) -> Result<()> {
        segment.push(OPEN_PART, &self.shape.version_fields, output.open)?;
        segment.push(CLOSED_PART, &self.shape.version_fields, output.closed)?;
        segment.push(MARKS_PART, &self.shape.mark_fields, output.marks)?;
        for (number, closures) in output.closures {
            segment.push(Tag { kind: CLOSURES_KIND, number }, &CLOSURE_FIELDS, closures)?;
        }
        Ok(())
    }
}
