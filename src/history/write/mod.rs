//! Writing to a history table.
//!
//! Every write is the same pipeline. Its input is sorted by key and time. Then, for one window of
//! keys at a time and in parallel: the rows become facts (`stated`), the table is asked what it
//! holds for those keys, the rule gives edits (`window`), and the edits go into one new segment.

mod alter;
mod change_log;
mod compare;
mod condition;
mod duplicates;
mod ends;
mod guard;
mod import;
mod intervals;
mod load;
mod load_run;
mod operation;
mod output;
mod stated;
mod steps;
mod sweep;
mod target;
mod unload;
mod window;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
pub use duplicates::OnDuplicate;
use guard::Watch;
pub(crate) use guard::{GUARDED_KEYS, GUARDED_PERCENT};
pub use import::{Import, ImportSummary};
pub use load::{Load, LoadSummary};
use stated::{InputColumns, Statement};
pub use unload::UnloadSummary;
use window::{Tally, Write};
use zstore_storage::{Sorted, Tag};

use super::History;
use super::rule::Scope;
use super::stored::{CLOSED_PART, CLOSURE_FIELDS, CLOSURES_KIND, MARKS_PART, OPEN_PART};
use crate::Result;
use crate::context::Phase;
use crate::values::to_record_batch;

/// Where a load sends the rows that it changes.
pub(crate) type ChangeSink<'a, 'b> = Option<&'a mut (dyn FnMut(RecordBatch) -> Result<()> + 'b)>;

/// What a write says.
struct Request {
    rows: Sorted,
    row_count: u64,
    columns: InputColumns,
    statement: Statement,
    /// No row states a fact before this time.
    earliest: i64,
    withdrawn: Range<i64>,
    /// The time at which every key that the rows lack is absent.
    snapshot: Option<i64>,
    /// The snapshot's instant, where it leaves the later facts of its day standing.
    spared_after: Option<i64>,
    /// Whether the rows' sequences are times, which compare with the instants of snapshots.
    has_time_sequences: bool,
    watch: Watch,
}

impl Request {
    /// For rows that are a whole new table's history, and so withdraw nothing.
    fn whole(rows: Sorted, row_count: u64, columns: InputColumns, statement: Statement) -> Self {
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
    /// Runs `request` through the rule, and adds the segment that results.
    fn write(&mut self, request: Request, changes: ChangeSink) -> Result<Tally> {
        if request.spared_after.is_none() {
            self.sequences.withdraw(&request.withdrawn);
        }
        self.snapshot_instants.retain(|day, _| !request.withdrawn.contains(day));
        let mut snapshots = self.snapshots.clone();
        snapshots.retain(|time| !request.withdrawn.contains(time));
        snapshots.extend(request.snapshot);
        snapshots.sort_unstable();
        self.write_with_snapshots(request, snapshots, changes)
    }

    /// The same, leaving the table with `snapshots_after`. Where those are new and `request` is
    /// not their snapshot, they repeat what its rows say of their times.
    fn write_with_snapshots(
        &mut self,
        request: Request,
        snapshots_after: Vec<i64>,
        mut changes: ChangeSink,
    ) -> Result<Tally> {
        let Request { rows, row_count, columns, statement, earliest, withdrawn, snapshot, .. } =
            request;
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
            spared_after: request.spared_after,
            snapshot_sequences: match request.has_time_sequences {
                true => self.snapshot_instants.clone(),
                false => BTreeMap::new(),
            },
            snapshots_before: self.snapshots.clone(),
            snapshots_after: snapshots_after.clone(),
            first_start: self.options.first_start,
        };
        let lists_changes = changes.is_some();
        let (history, watch) = (self.clone(), request.watch);
        let write = Arc::new(Write {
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
        for output in self.workers().map(windows, move |window| write.apply(&window)) {
            let mut output = output?;
            output.number_versions(&self.shape, &mut self.counters.surrogate);
            segment.push(OPEN_PART, &self.shape.version_fields, output.open)?;
            segment.push(CLOSED_PART, &self.shape.version_fields, output.closed)?;
            segment.push(MARKS_PART, &self.shape.mark_fields, output.marks)?;
            for (target, closures) in output.closures {
                segment.push(
                    Tag { kind: CLOSURES_KIND, number: target },
                    &CLOSURE_FIELDS,
                    closures,
                )?;
            }
            if let Some((sink, rows)) = changes.as_mut().zip(output.changes) {
                sink(to_record_batch(&self.diff_columns(false), &rows)?)?;
            }
            advance(output.tally.rows)?;
            tally.add(output.tally);
        }
        self.push_segment(segment, false)?;
        self.snapshots = snapshots_after;
        Ok(tally)
    }
}
