//! A script's load, as a call to the store and as facts for the model.

use std::collections::BTreeMap;
use std::ops::Range;

use zstore::arrow_array::{ArrayRef, RecordBatch};
use zstore::arrow_schema::SchemaRef;
use zstore::{
    ColumnType, Input, Load, OnDuplicate, OnEmpty, Period, Source, SourceBatch, SourceBatches,
    SourcePass, TimeType,
};

use super::cells::{DAY, ModelValue, array};
use super::columns::Columns;
use super::model::{Counts, Fact, Facts, Key, Model};
use super::script::{Line, Loading, Replace, Shape, floor, period, time, time_of_day};

/// A load in one table.
pub struct Plan<'a> {
    pub loading: &'a Loading,
    pub columns: &'a Columns,
    pub time_type: TimeType,
}

impl Plan<'_> {
    pub fn call(&self) -> (Load, Input) {
        let loading = self.loading;
        let mut load = match loading.shape {
            Shape::Increment => Load::increment(time(loading.time)),
            Shape::Snapshot => Load::snapshot(time(loading.time)),
            Shape::ChangeLog(_) => Load::change_log("at"),
            Shape::DatedIncrements => Load::dated_increments(),
            Shape::DatedSnapshots => Load::dated_snapshots(),
        };
        if loading.is_snapshot() || loading.replace != Replace::Nothing {
            load = load.on_empty(OnEmpty::Clear);
        }
        if self.has_deletes() {
            load = load.op_column("op");
        }
        if loading.has_sequence {
            load = load.sequence_column("sequence");
        }
        if let Some(on_duplicate) = loading.on_duplicate {
            load = load.on_duplicate(on_duplicate);
        }
        if let Some(range) = self.replaced_range() {
            load = load.replace_period(Period::range(time(range.start), time(range.end)));
        } else if loading.replace == Replace::OwnTime {
            load = load.replace();
        }
        let input = match loading.shape {
            Shape::DatedIncrements | Shape::DatedSnapshots => {
                // Two files for each time, and the times in falling order.
                let files = self.files().into_iter().rev().flat_map(|(at, lines)| {
                    let file = |lines| (time(at), Box::new(File(self.batch(lines))) as _);
                    let (first, second) = lines.split_at(lines.len() / 2);
                    [file(first), file(second)]
                });
                Input::dated(files)
            }
            _ => {
                let (first, second) = loading.lines.split_at(loading.lines.len() / 3);
                vec![self.batch(first), self.batch(second)].into()
            }
        };
        (load, if loading.added_column.is_some() { input.add_columns() } else { input })
    }

    /// Applies the load to the model. `None` means that it is refused.
    pub fn apply(&self, model: &mut Model) -> Option<Counts> {
        let (mut counts, parts, range) = (Counts::default(), self.parts(), self.replaced_range());
        for (given, lines) in &parts {
            let (at, taken) = (floor(self.time_type, *given), time_of_day(self.time_type, *given));
            let withdrawn = match &range {
                // The times of a dated load are loads of their own, which share the range out.
                Some(range) => {
                    let is_first = parts.keys().next() == Some(given);
                    let next = parts.range(given + 1..).next();
                    let next = next.map_or(range.end, |(next, _)| floor(self.time_type, *next));
                    (if is_first { range.start } else { at })..next.max(at + 1)
                }
                None if self.loading.replace == Replace::OwnTime => {
                    period(self.time_type, at, None).1
                }
                None => 0..0,
            };
            let snapshot = self.loading.is_snapshot().then_some((at, taken));
            if self.is_superseded(*given, model) {
                counts.unchanged += lines.len() as u64;
                continue;
            }
            model.load(withdrawn, self.facts(lines)?, snapshot, &mut counts);
        }
        Some(counts)
    }

    /// The column that the load brings. One whose rows state nothing may have nothing to commit,
    /// and then it adds no column either.
    pub fn added_column(&self, model: &Model) -> Option<ColumnType> {
        let is_ignored = self.loading.lines.is_empty()
            || self.parts().keys().all(|&given| self.is_superseded(given, model));
        self.loading.added_column.filter(|_| !is_ignored)
    }

    /// Whether the part for this time is a snapshot of a day that has a later one.
    fn is_superseded(&self, given: i64, model: &Model) -> bool {
        let (day, taken) = (floor(self.time_type, given), time_of_day(self.time_type, given));
        self.loading.is_snapshot()
            && self.loading.replace == Replace::Nothing
            && taken.is_some_and(|taken| model.has_snapshot_after(day, taken))
    }

    /// The one fact that stands for each key and time, unless duplicates refuse the load.
    pub fn facts(&self, lines: &[Line]) -> Option<Facts> {
        let mut rivals: BTreeMap<(Key, i64), Vec<Fact>> = BTreeMap::new();
        for line in lines {
            let row = (!(line.is_delete && self.has_deletes())).then(|| self.columns.row(line));
            let is_before_image = row.is_none() && line.is_before_image;
            let sequence = match (self.loading.shape, self.time_type) {
                (Shape::ChangeLog(TimeType::Timestamp), TimeType::Date)
                    if self.loading.has_sequence =>
                {
                    Some(line.sequence)
                }
                _ if self.loading.has_sequence => Some(line.sequence).filter(|_| !is_before_image),
                (Shape::ChangeLog(TimeType::Timestamp), TimeType::Date) => Some(line.time),
                (Shape::Increment, _) => time_of_day(self.time_type, self.loading.time),
                (Shape::DatedIncrements, _) => time_of_day(self.time_type, line.time),
                _ => None,
            };
            let place = (self.columns.key(line.key), self.time_of(line));
            rivals.entry(place).or_default().push(Fact { row, sequence, is_before_image });
        }
        let is_ordered = self.has_deletes()
            || self.loading.has_sequence && matches!(self.loading.shape, Shape::ChangeLog(_));
        let mut facts = Facts::new();
        for ((key, time), mut rivals) in rivals {
            let highest = rivals.iter().map(|fact| fact.sequence).max()?;
            rivals.retain(|fact| fact.sequence.is_none() || fact.sequence == highest);
            if rivals.iter().any(|fact| !fact.is_before_image) {
                rivals.retain(|fact| !fact.is_before_image);
            }
            let winner = match (self.loading.on_duplicate, is_ordered) {
                (Some(OnDuplicate::First), _) => rivals.first(),
                (Some(OnDuplicate::Last), _) | (None, true) => rivals.last(),
                _ => rivals.last().filter(|last| rivals.iter().all(|fact| fact.row == last.row)),
            };
            facts.entry(key).or_default().insert(time, winner?.clone());
        }
        Some(facts)
    }

    fn has_deletes(&self) -> bool {
        self.loading.has_deletes && !self.loading.is_snapshot()
    }

    fn time_of(&self, line: &Line) -> i64 {
        let given = match self.loading.shape {
            Shape::Increment | Shape::Snapshot => self.loading.time,
            Shape::ChangeLog(column_type) => floor(column_type, line.time),
            Shape::DatedIncrements | Shape::DatedSnapshots => line.time,
        };
        floor(self.time_type, given)
    }

    /// The lines of each time that the load is given.
    fn files(&self) -> BTreeMap<i64, Vec<Line>> {
        let Loading { shape, time, lines, .. } = self.loading;
        if !matches!(shape, Shape::DatedIncrements | Shape::DatedSnapshots) || lines.is_empty() {
            return [(*time, lines.clone())].into();
        }
        let mut files: BTreeMap<_, Vec<_>> = BTreeMap::new();
        lines.iter().for_each(|line| files.entry(line.time).or_default().push(*line));
        files
    }

    /// The lines of each time that is loaded on its own. The increments of a date are one load.
    fn parts(&self) -> BTreeMap<i64, Vec<Line>> {
        let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (at, lines) in self.files().into_iter().rev() {
            let at = if self.loading.is_snapshot() { at } else { floor(self.time_type, at) };
            parts.entry(at).or_default().extend(lines);
        }
        parts
    }

    fn replaced_range(&self) -> Option<Range<i64>> {
        let (before, after) = match (self.loading.replace, self.loading.shape) {
            (Replace::Around(before, after), _) => (before, after),
            (Replace::OwnTime, Shape::ChangeLog(_)) => (0, 0),
            _ => return None,
        };
        let times = self.loading.lines.iter().map(|line| self.time_of(line));
        let times = times.chain([floor(self.time_type, self.loading.time)]);
        let unit = if self.time_type == TimeType::Date { DAY } else { 1 };
        Some(times.clone().min()? - before * DAY..times.max()? + unit + after * DAY)
    }

    pub fn batch(&self, lines: &[Line]) -> RecordBatch {
        let mut arrays = self.columns.arrays(lines);
        let mut add = |name: &str, array| arrays.push((name.into(), array));
        if let Shape::ChangeLog(time_type) = self.loading.shape {
            add("at", time_array(time_type, lines.iter().map(|line| Some(line.time))));
        }
        if self.has_deletes() {
            let name = |line: &Line| match (line.is_delete, line.is_before_image) {
                (true, true) => ModelValue::String("-U".into()),
                (true, false) => ModelValue::String("D".into()),
                (false, _) => ModelValue::String("u".into()),
            };
            add("op", array(ColumnType::String, lines.iter().map(name)));
        }
        if self.loading.has_sequence {
            // A date table takes a change log's timestamps as sequences, which only times can rival.
            let (column_type, cell): (_, fn(i64) -> ModelValue) = match self.time_type {
                TimeType::Date => (ColumnType::Timestamp, ModelValue::Timestamp),
                _ => (ColumnType::Int, ModelValue::Int),
            };
            add("sequence", array(column_type, lines.iter().map(|line| cell(line.sequence))));
        }
        RecordBatch::try_from_iter(arrays).unwrap()
    }
}

pub fn time_array(time_type: TimeType, times: impl Iterator<Item = Option<i64>>) -> ArrayRef {
    let (column_type, cell): (_, fn(i64) -> ModelValue) = match time_type {
        TimeType::Date => (ColumnType::Date, ModelValue::Date),
        _ => (ColumnType::Timestamp, ModelValue::Timestamp),
    };
    array(
        column_type,
        times.map(|time| time.map_or(ModelValue::Null, |t| cell(floor(time_type, t)))),
    )
}

struct File(RecordBatch);

impl Source for File {
    fn name(&self) -> &str {
        "file"
    }

    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn read(&self, pass: SourcePass<'_>) -> zstore::Result<SourceBatches<'_>> {
        Ok(Box::new(std::iter::once(Ok(SourceBatch::new(self.0.project(pass.columns).unwrap())))))
    }
}
