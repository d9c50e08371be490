//! What every write does once its rows are sorted: each window through the rule, into one segment.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use zstore_storage::{Batch, Sorted, Tag, Vector, sorted_order};

use super::columns::InputColumns;
use super::guard::Watch;
use super::output::Output;
use super::plan::{LogOrder, Statement, WritePlan};
use super::tally::Tally;
use super::window::Outputs;
use crate::Result;
use crate::context::Phase;
use crate::history::History;
use crate::history::rule::{Snapshots, Write};
use crate::history::scopes::ScopeValues;
use crate::history::spool::Spool;
use crate::history::stored::{CLOSED_PART, CLOSURE_FIELDS, CLOSURES_KIND, MARKS_PART, OPEN_PART};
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
    /// The scopes that the snapshot speaks for, unless it is of the whole table.
    pub scopes: Option<ScopeValues>,
    /// In a date table, the snapshot's instant.
    pub instant: Option<i64>,
    /// Whether the snapshot leaves the later facts of its day standing.
    pub spares_later: bool,
    /// Whether the rows' sequences are times, which compare with the instants of snapshots.
    pub has_time_sequences: bool,
    pub watch: Watch,
    /// Where the rows are what a source holds now, whatever their own times: the time of the read.
    pub read_at: Option<i64>,
    /// Where the rows are messages.
    pub log: Option<LogOrder>,
    /// Where the snapshot is a truncate, its position in the log.
    pub truncate: Option<Vec<u8>>,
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
            scopes: None,
            instant: None,
            spares_later: false,
            has_time_sequences: false,
            watch: Watch::default(),
            read_at: None,
            log: None,
            truncate: None,
        }
    }
}

impl History {
    /// Runs `sorted` through the rule, and adds the segment that results.
    pub(super) fn write(&mut self, mut sorted: SortedWrite, changes: ChangeSink) -> Result<Tally> {
        self.check_horizon(&sorted)?;
        let spared_after = sorted.instant.filter(|_| sorted.spares_later);
        let meets_instants =
            spared_after.is_some() && self.sequences.are_times_at(sorted.withdrawn.start);
        let meets_traces = spared_after.is_some()
            && self.sequences.kind_at(sorted.withdrawn.start).is_some()
            && self.may_have_messages_at(sorted.withdrawn.start);
        let within = sorted.scopes.take().map(|scopes| self.scopes.add(scopes));
        if within.is_none() {
            self.truncates.retain(|time, _| !sorted.withdrawn.contains(time));
        }
        // The facts that a truncate leaves standing keep their sequences.
        if within.is_none() && !meets_instants && !meets_traces && sorted.truncate.is_none() {
            self.sequences.withdraw(&sorted.withdrawn);
        }
        let mut rule = Write {
            withdrawn: sorted.withdrawn.clone(),
            snapshot: sorted.snapshot,
            within,
            spared_after,
            has_instants: sorted.has_time_sequences || meets_instants,
            has_traces: meets_traces || sorted.log.is_some() && self.has_dates(),
            before: Snapshots {
                whole: self.snapshots.clone(),
                instants: self.snapshot_instants.clone(),
                scoped: self.scopes.times.clone(),
            },
            first_start: self.options.first_start,
            ..Write::default()
        };
        rule.record_snapshots(sorted.instant);
        self.apply(sorted, rule, changes)
    }

    /// The same for a whole history, into a table with no versions. It then has `snapshots`, which
    /// like its scoped ones repeat what the rows say of their times.
    pub(super) fn write_whole(
        &mut self,
        sorted: SortedWrite,
        snapshots: Vec<i64>,
    ) -> Result<Tally> {
        let scoped = self.scopes.times.clone();
        let after = Snapshots { whole: snapshots, scoped, ..Snapshots::default() };
        let first_start = self.options.first_start;
        self.apply(
            sorted,
            Write { after, first_start, is_restating: true, ..Write::default() },
            None,
        )
    }

    fn apply(
        &mut self,
        sorted: SortedWrite,
        rule: Write,
        mut changes: ChangeSink,
    ) -> Result<Tally> {
        let SortedWrite {
            rows,
            row_count,
            columns,
            statement,
            earliest,
            withdrawn,
            watch,
            read_at,
            log,
            truncate,
            ..
        } = sorted;
        if columns.has_details() {
            self.shape.add_mark_details();
        }
        let since = match self.options.first_start {
            // Which version is the earliest depends on all of them.
            Some(_) => i64::MIN,
            None if withdrawn.is_empty() && log.is_some() => {
                earliest.saturating_sub(self.log_lookback())
            }
            None if withdrawn.is_empty() => earliest,
            None => withdrawn.start,
        };
        let alongside = match withdrawn.is_empty() {
            true => self.stack.deep_parts(since, self.workers().block_bytes() * 8),
            // Only a write that withdraws can change keys that its input lacks.
            false => self.stack.keyed_parts(),
        };
        let windows = rows.windows(self.shape.key.len(), &alongside)?;
        let scopes = self.scope_cells(rule.within.iter().flatten().copied())?.into_columns();
        let with_order = |cells: Vector| (cells.clone(), sorted_order(&Batch::new(vec![cells])));
        let scope_cells = scopes.into_iter().map(with_order).collect();
        let (history, after, lists_changes) = (self.clone(), rule.after.clone(), changes.is_some());
        let mut tally = Tally::default();
        let plan = Arc::new(WritePlan {
            history,
            columns,
            statement,
            rule,
            scope_cells,
            since,
            lists_changes,
            watch,
            read_at,
            log,
            truncate,
        });

        let total = (row_count > 0).then_some(row_count);
        let mut advance = self.stored.context.phase(Phase::Writing, total);
        let (mut segment, (mut number, step)) = (Spool::new(self), self.numbering());
        let outputs = self.workers().map(windows, move |window| plan.apply(&window));
        let failed = |error| -> Outputs { Box::new(std::iter::once(Err(error))) };
        for output in outputs.flat_map(|outputs| outputs.unwrap_or_else(failed)) {
            let mut output = output?;
            output.number_versions(&self.shape, &mut number, step);
            if let Some((sink, rows)) = changes.as_mut().zip(output.changes.take()) {
                sink(to_record_batch(&self.diff_columns(false), &rows)?)?;
            }
            advance(output.tally.rows)?;
            tally.add(std::mem::take(&mut output.tally));
            self.push_output(&mut segment, output)?;
        }
        segment.finish(self)?;
        self.counters.surrogate = number.max(self.counters.surrogate);
        Snapshots {
            whole: self.snapshots,
            instants: self.snapshot_instants,
            scoped: self.scopes.times,
        } = after;
        Ok(tally)
    }

    fn push_output(&self, segment: &mut Spool, output: Output) -> Result<()> {
        segment.push(self, OPEN_PART, &self.shape.version_fields, output.open)?;
        segment.push(self, CLOSED_PART, &self.shape.version_fields, output.closed)?;
        segment.push(self, MARKS_PART, &self.shape.mark_fields, output.marks)?;
        for (number, closures) in output.closures {
            segment.push(self, Tag { kind: CLOSURES_KIND, number }, &CLOSURE_FIELDS, closures)?;
        }
        Ok(())
    }
}
