//! The times that a piece holds, known without opening its file.

use std::ops::Range;

use bincode::{Decode, Encode};
use zstore_txn::FileId;

use super::days::Days;

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct Extent {
    /// The first and the last real time of each run of consecutive days, in order. One pair for
    /// the whole piece would let a single reading from a bad clock make it overlap every window.
    pub real: Vec<(i64, i64)>,
    /// The number of real rows in each of those runs.
    pub real_rows: Vec<u64>,
    pub filled: Option<Filled>,
    /// How many series have a real row.
    pub series: u64,
    /// Equal for equal sets of them, and for some others.
    pub series_digest: u32,
    /// The first piece known to have just the same series. It may be gone.
    pub same_series_as: Option<FileId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Filled {
    pub first: i64,
    pub last: i64,
    pub longest_slot: i64,
}

impl Extent {
    pub fn has_real_in(&self, times: &Range<i64>) -> bool {
        self.real.iter().any(|&run| touches(run, times))
    }

    pub fn has_filled_in(&self, times: &Range<i64>) -> bool {
        self.filled.is_some_and(|filled| touches((filled.first, filled.last), times))
    }

    /// How many days have a real row.
    pub fn days(&self, days: Days) -> i64 {
        self.real.iter().map(|run| days.of(run.1) - days.of(run.0) + 1).sum()
    }

    /// The first and the last time of each run, and of the filled rows.
    pub fn bounds(&self) -> impl Iterator<Item = (i64, i64)> {
        self.real.iter().copied().chain(self.filled.map(|filled| (filled.first, filled.last)))
    }
}

pub(super) fn touches((first, last): (i64, i64), times: &Range<i64>) -> bool {
    first < times.end && last >= times.start && !times.is_empty()
}

/// The least pair that holds both.
pub(super) fn hull(a: (i64, i64), b: (i64, i64)) -> (i64, i64) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// Sorts pairs of first and last, and joins each to those before it where `joins(last, first)`.
pub(super) fn merged(
    mut runs: Vec<(i64, i64)>,
    joins: impl Fn(i64, i64) -> bool,
) -> Vec<(i64, i64)> {
    runs.sort_unstable();
    runs.dedup_by(|later, earlier| {
        let is_joined = joins(earlier.1, later.0);
        if is_joined {
            *earlier = hull(*earlier, *later);
        }
        is_joined
    });
    runs
}
