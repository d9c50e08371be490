//! When a table has snapshots: of the whole, and of each scope.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bincode::{Decode, Encode};

use super::{Row, RowValues};

/// A scope's place in [`Snapshots::scoped`].
pub(crate) type ScopeId = u32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Snapshots {
    /// Those of the whole table, rising.
    pub whole: Vec<i64>,
    /// In a date table, the instant of each of those that was given a time of day, by its day.
    pub instants: BTreeMap<i64, i64>,
    pub scoped: Arc<Vec<ScopeTimes>>,
}

impl Snapshots {
    #[inline]
    pub(super) fn is_whole_at(&self, time: i64) -> bool {
        self.whole.binary_search(&time).is_ok()
    }

    /// The snapshots of the scope that `row` is in.
    #[inline]
    pub(super) fn of(&self, row: Row, rows: &impl RowValues) -> Option<&ScopeTimes> {
        self.scoped.get(rows.scope(row)? as usize)
    }

    /// Whether a scoped snapshot at `time` speaks for `row`.
    #[inline]
    pub(super) fn covers(&self, row: Row, time: i64, rows: &impl RowValues) -> bool {
        self.of(row, rows).is_some_and(|times| times.next(time) == Some(time))
    }
}

/// The times of one scope's snapshots, as rising runs, so that daily ones take no more room each day.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct ScopeTimes(Vec<Run>);

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
struct Run {
    times: Range<i64>,
    /// Of a date table's snapshot that was given a time of day. Such a run is one day long.
    instant: Option<i64>,
}

impl ScopeTimes {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the runs rise and lie `within` these times, as stored ones must.
    pub fn is_sound(&self, within: &Range<i64>) -> bool {
        let is_inside = |Run { times, .. }: &Run| {
            within.start <= times.start && times.start < times.end && times.end <= within.end
        };
        self.0.iter().all(is_inside) && self.0.is_sorted_by(|a, b| a.times.end <= b.times.start)
    }

    /// Each time, with its instant.
    pub fn iter(&self) -> impl Iterator<Item = (i64, Option<i64>)> {
        self.0.iter().flat_map(|run| run.times.clone().map(|time| (time, run.instant)))
    }

    /// The first that is not before `time`.
    #[inline]
    pub fn next(&self, time: i64) -> Option<i64> {
        self.run_from(time).map(|run| run.times.start.max(time))
    }

    pub fn instant_at(&self, time: i64) -> Option<i64> {
        self.run_from(time).filter(|run| run.times.start <= time)?.instant
    }

    fn run_from(&self, time: i64) -> Option<&Run> {
        self.0.get(self.0.partition_point(|run| run.times.end <= time))
    }

    /// Adds a time that it lacks.
    pub fn insert(&mut self, time: i64, instant: Option<i64>) {
        let at = self.0.partition_point(|run| run.times.end <= time);
        self.0.insert(at, Run { times: time..time + 1, instant });
        let joins =
            |a: &Run, b: &Run| a.times.end == b.times.start && a.instant.or(b.instant).is_none();
        for at in [at + 1, at] {
            if (1..self.0.len()).contains(&at) && joins(&self.0[at - 1], &self.0[at]) {
                self.0[at - 1].times.end = self.0.remove(at).times.end;
            }
        }
    }

    pub fn withdraw(&mut self, gone: &Range<i64>) {
        if self.next(gone.start).is_none_or(|time| time >= gone.end) {
            return;
        }
        let remains = |Run { times, instant }| {
            [times.start..times.end.min(gone.start), times.start.max(gone.end)..times.end]
                .map(|times| Run { times, instant })
        };
        self.0 = self.0.drain(..).flat_map(remains).filter(|run| !run.times.is_empty()).collect();
    }
}
