//! Finding the versions of a key around some times, without reading all its others.
//!
//! The versions that one part has of a key were all live when it was written, so they do not
//! overlap, and closures only shorten them. A search by start therefore finds those at a time.

use std::ops::{Range, RangeInclusive};

use zstore_storage::{Batch, Field, Matches, Part};

use super::{OPEN_PART, START};
use crate::Result;

/// Reading this many rows costs less than searching among them.
const FEW_ROWS: u64 = 4;

/// Keys, each with the times at which its versions are wanted.
pub(in crate::history) struct Sought {
    /// Sorted and distinct.
    pub keys: Batch,
    pub times: Vec<RangeInclusive<i64>>,
    /// Where each key's times start, then their number.
    starts: Vec<u32>,
}

impl Sought {
    /// `keys` are sorted, and have a row for each of `times`.
    pub fn new(keys: &Batch, times: Vec<RangeInclusive<i64>>) -> Self {
        let starts = keys.group_starts();
        Self { keys: keys.take(&starts[..starts.len() - 1]), times, starts }
    }

    /// Which of the times are those of `key`.
    pub fn of(&self, key: usize) -> Range<usize> {
        self.starts[key] as usize..self.starts[key + 1] as usize
    }

    pub fn earliest(&self) -> i64 {
        self.times.iter().map(|times| *times.start()).min().unwrap_or(i64::MAX)
    }

    pub fn find(&self, part: &Part, key: &[Field]) -> Result<Matches> {
        find_near(part, key, &self.keys, |key| &self.times[self.of(key)])
    }
}

/// The rows of `keys` that are [near](span_near) any of their `times`, and perhaps a few others.
pub(super) fn find_near<'a>(
    part: &Part,
    key: &[Field],
    keys: &Batch,
    times: impl Fn(usize) -> &'a [RangeInclusive<i64>],
) -> Result<Matches> {
    // It has one version of a key at most.
    if part.tag() == OPEN_PART {
        return part.find(key, keys);
    }
    let (mut matches, mut near) = (Matches::default(), Vec::new());
    for (key, span) in part.find_spans(key, keys)? {
        if span.end - span.start <= FEW_ROWS * times(key).len() as u64 {
            matches.push(key, span);
            continue;
        }
        for times in times(key) {
            near.push(span_near(part, span.clone(), times)?);
        }
        near.sort_unstable_by_key(|span| span.start);
        let mut done = 0;
        for span in near.drain(..) {
            matches.push(key, span.start.max(done)..span.end);
            done = span.end.max(done);
        }
    }
    Ok(matches)
}

/// Of the rows in `span`, which are one key's: those that start in `times`, the last one before
/// and the first one after. The one after may be shown from a table's first start on.
pub(in crate::history) fn span_near(
    part: &Part,
    span: Range<u64>,
    times: &RangeInclusive<i64>,
) -> Result<Range<u64>> {
    if span.end - span.start <= FEW_ROWS {
        return Ok(span);
    }
    let start_at = |position| part.word_in(part.block_of(position), position, START);
    let mut first = part.partition_point(span.clone(), START, |start| start < *times.start())?;
    let mut end = part.partition_point(first..span.end, START, |start| start <= *times.end())?;
    // The placeholders that erase leaves have the start of the version beside them.
    if first > span.start {
        let before = start_at(first - 1)?;
        first = part.partition_point(span.start..first, START, |start| Some(start) < before)?;
    }
    if end < span.end {
        let after = start_at(end)?;
        end = part.partition_point(end..span.end, START, |start| Some(start) <= after)?;
    }
    Ok(first..end)
}
