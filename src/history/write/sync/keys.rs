//! Making a table's keys those of its source, by reading the source's keys alone.
//!
//! The table's keys and the source's are loaded into a scratch table, as snapshots of two days. So
//! they are compared in the key's own types and within the memory budget, and the difference between
//! the days is what only one side has.

use jiff::civil::{Date, date};
use zstore_storage::message;

use crate::history::write::guard::{GUARDED_KEYS, GUARDED_PERCENT};
use crate::history::write::load::{Load, LoadSummary};
use crate::history::write::pipeline::ChangeSink;
use crate::history::{History, HistoryTable, ScanSource};
use crate::remedies::ON_EMPTY;
use crate::values::unused_name;
use crate::{
    Error, Filter, Input, OnDuplicate, OnEmpty, Reason, Result, Scan, Spelling, TableSpec, Time,
};

/// The days of the two snapshots, before the time of any row.
const OURS: Date = date(2, 1, 1);
const THEIRS: Date = date(2, 1, 2);

impl Load {
    /// Deletes the keys that `input` lacks, loads those that the table lacks, and adds to `summary`.
    pub(super) fn match_keys(
        &self,
        history: History,
        input: &Input,
        time: Time,
        summary: &mut LoadSummary,
        mut changes: ChangeSink,
    ) -> Result<History> {
        let mut history = History::open(history.for_next_step())?;
        let name = input.source_names().join(", ");
        let (keys, found) = history.compare_keys(input)?;
        let time = history.not_before_watermark(time)?;
        let mut steps = Vec::new();
        if found.deleted > 0 && self.may_delete(&found, &name)? {
            let (load, gone) = history.deletes(&keys, time, &name)?;
            steps.push((Self { max_deletes: self.delete_cap(&history, &found), ..load }, gone));
        }
        // Such a load leaves out rows on purpose.
        let is_selective = self.op_column.is_some() || input.rejects.is_some();
        if let Some(column) =
            self.incremental_column().filter(|_| found.inserted > 0 && !is_selective)
        {
            let rows = as_input(history.missed_rows(&keys, input, column)?, &name)?;
            let load = Self {
                is_partial: self.is_partial,
                unchanged: self.unchanged.clone(),
                ..Self::increment(time)
            };
            steps.push((load, input.read_alike(rows)));
        }
        for (load, rows) in steps {
            let (written, counts) =
                load.run_rows(history.for_next_step(), &rows, changes.as_deref_mut())?;
            history = written.unwrap_or(history);
            summary.inserted += counts.inserted;
            summary.deleted += counts.deleted;
        }
        Ok(history)
    }

    /// Fails where a source with no keys is refused.
    fn may_delete(&self, found: &LoadSummary, name: &str) -> Result<bool> {
        match self.on_empty {
            _ if found.inserted + found.unchanged > 0 => Ok(true),
            Some(OnEmpty::Clear) => Ok(true),
            Some(OnEmpty::Keep) => Ok(false),
            _ => Err(Error::refused(message!(
                "{name} has no rows, so the load would delete every key; if that is meant use ",
                ON_EMPTY.to("clear"),
                ", or change nothing with ",
                ON_EMPTY.to("keep")
            ))
            .because(Reason::Guard)
            .in_source(name)),
        }
    }

    /// The percentage that a snapshot could delete.
    fn delete_cap(&self, history: &History, found: &LoadSummary) -> Option<f64> {
        let is_guarded =
            found.deleted + found.unchanged > GUARDED_KEYS && self.on_empty != Some(OnEmpty::Clear);
        self.max_deletes
            .or(history.options.max_deletes_percent)
            .or(is_guarded.then_some(GUARDED_PERCENT))
    }
}

impl History {
    /// The scratch table, and the counts of its second day.
    fn compare_keys(&self, input: &Input) -> Result<(HistoryTable, LoadSummary)> {
        let key = self.schema.names(&self.options.key);
        let own = &self.options.spelling;
        let spelling = Spelling::new().start_column(&own.start_column).end_column(&own.end_column);
        let columns = self.shape.key.iter().map(|part| part.column());
        let mut spec = TableSpec::new().columns(columns).key(&key).spelling(spelling);
        spec.time_zone = self.clock.zone.map(|zone| zone.to_string());
        let mut keys = History::create(self.stored.scratch(), &spec)?;

        let ours = HistoryTable::new(self.clone()).current().columns(&key);
        let theirs = super::header(&self.stored, Some(self), input)?.input_with_only(&key);
        let mut found = LoadSummary::default();
        for (day, rows) in [(OURS, as_input(ours, "the table")?), (THEIRS, theirs)] {
            let load =
                Load::snapshot(day).on_empty(OnEmpty::Clear).on_duplicate(OnDuplicate::First);
            let (written, counts) =
                load.max_deletes(100.0).run_rows(keys.for_next_step(), &rows, None)?;
            (keys, found) = (written.unwrap_or(keys), counts);
        }
        Ok((HistoryTable::new(keys), found))
    }

    /// The source's clock may be ahead of ours, and a delete must not come before its key's row.
    fn not_before_watermark(&self, time: Time) -> Result<Time> {
        let (clock, column) = (self.fine_clock(), self.watermark(None));
        let units = clock.resolve(&time)?;
        Ok(column.filter(|&mark| mark >= units).map_or(time, |mark| clock.time(mark + 1)))
    }

    /// The load that deletes the keys which only the table has, and its input.
    fn deletes(&self, keys: &HistoryTable, time: Time, name: &str) -> Result<(Load, Input)> {
        let change = keys.0.diff_columns(false).swap_remove(0);
        let gone = keys.diff(OURS, THEIRS).filter(Filter::eq(change.name(), "delete"));
        let operation = unused_name(change.name(), "_", &self.shape.columns);
        let input = as_input(gone, name)?.rename(change.name(), &operation);
        Ok((Load::increment(time).op_column(operation), input))
    }

    /// The rows of the keys that only the source has: it has taken a key back, or committed a row
    /// late. Their own times may lie before a delete.
    fn missed_rows(&self, keys: &HistoryTable, input: &Input, time_column: &str) -> Result<Scan> {
        let header = super::header(&self.stored, Some(self), input)?;
        let joined = keys.join(header.input_under_final_names(), time_column)?.input_as_written();
        let is_new = Filter::eq(&self.options.spelling.start_column, THEIRS);
        Ok(joined.filter(is_new))
    }
}

fn as_input(rows: Scan, name: &str) -> Result<Input> {
    Ok(Input::new([Box::new(ScanSource::new(name.into(), rows)?) as _]))
}
