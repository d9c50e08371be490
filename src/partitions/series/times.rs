//! Sets of times.

use std::ops::Range;

use bincode::{Decode, Encode};

use super::extent::merged;

/// Ranges in order, none of which is empty or touches another.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(super) struct Times(Vec<Range<i64>>);

impl Times {
    pub fn ranges(&self) -> impl Iterator<Item = Range<i64>> {
        self.0.iter().cloned()
    }

    pub fn into_ranges(self) -> Vec<Range<i64>> {
        self.0
    }

    pub fn end(&self) -> Option<i64> {
        self.0.last().map(|last| last.end)
    }

    pub fn meets(&self, times: Range<i64>) -> bool {
        self.within(times).end().is_some()
    }

    pub fn within(&self, times: Range<i64>) -> Self {
        self.ranges().map(|own| own.start.max(times.start)..own.end.min(times.end)).collect()
    }

    pub fn without(&self, times: Range<i64>) -> Self {
        let sides = |own: Range<i64>| {
            [own.start..own.end.min(times.start), own.start.max(times.end)..own.end]
        };
        self.ranges().flat_map(sides).collect()
    }

    /// Those of `times` that it lacks.
    pub fn holes(&self, times: Range<i64>) -> Self {
        let own = self.within(times.clone());
        let starts = [times.start].into_iter().chain(own.ranges().map(|own| own.end));
        let ends = own.ranges().map(|own| own.start).chain([times.end]);
        starts.zip(ends).map(|(start, end)| start..end).collect()
    }
}

impl FromIterator<Range<i64>> for Times {
    fn from_iter<I: IntoIterator<Item = Range<i64>>>(ranges: I) -> Self {
        let pairs =
            ranges.into_iter().filter(|own| !own.is_empty()).map(|own| (own.start, own.end));
        let pairs = merged(pairs.collect(), |end, start| start <= end);
        Self(pairs.into_iter().map(|(start, end)| start..end).collect())
    }
}
