//! A segment's day bounds: the first and the last real row of each series on each day.
//!
//! They tell which series reported on a day, and where each left off, for two rows a day.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use zstore_storage::{Batch, Field, Layout, Part, Tag};

use super::extent::{Filled, hull, merged, touches};
use super::numbering::SeriesNumbering;
use super::{Extent, SeriesColumns};
use crate::Result;
use crate::partitions::OpenPiece;
use crate::table::NewSegment;

const DAY_BOUNDS_PART: Tag = Tag { kind: 6, number: 0 };
const POSITION: Field = Field { id: 0, layout: Layout::Word };
const TIME: Field = Field { id: 1, layout: Layout::Word };
/// What one series and day takes in memory, with the map's spare room.
const PAIR_BYTES: usize = 100;

/// A row's time, then its position.
type DayBound = (i64, i64);

/// Finds the day bounds and the extent of a segment while its rows are written.
pub(crate) struct Indexer {
    columns: SeriesColumns,
    numbering: SeriesNumbering,
    has_real: Vec<bool>,
    /// By series and day, with the number of real rows.
    pairs: HashMap<(u32, i64), (DayBound, DayBound, u64)>,
    most_pairs: usize,
    day_rows: BTreeMap<i64, u64>,
    extent: Extent,
}

impl Indexer {
    pub fn new(columns: SeriesColumns, held_bytes: usize) -> Self {
        let (numbering, has_real, pairs, day_rows, extent) = Default::default();
        Self {
            columns,
            numbering,
            has_real,
            pairs,
            most_pairs: held_bytes / PAIR_BYTES,
            day_rows,
            extent,
        }
    }

    /// The first of `rows` has the position `start`.
    pub fn push(&mut self, rows: &Batch, start: u64, segment: &mut NewSegment) -> Result<()> {
        let series = rows.project(self.columns.series.iter().copied());
        let numbers = self.numbering.numbers(series.columns(), rows.len());
        self.has_real.resize(self.numbering.len(), false);
        let times = self.columns.micros(&rows[self.columns.time]);
        let lengths = rows[self.columns.all.len()].words();
        let (days, mut day, mut day_times) = (self.columns.days, 0, 0..0);
        for (row, (number, time)) in numbers.into_iter().zip(times).enumerate() {
            if lengths[row] > 0 {
                let filled = Filled { first: time, last: time, longest_slot: 0 };
                let filled = self.extent.filled.get_or_insert(filled);
                (filled.first, filled.last) = hull((filled.first, filled.last), (time, time));
                filled.longest_slot = filled.longest_slot.max(lengths[row]);
                continue;
            }
            self.has_real[number as usize] = true;
            let own = (time, start as i64 + row as i64);
            if !day_times.contains(&time) {
                day = days.of(time);
                day_times = days.start(day)..days.start(day + 1);
            }
            let pair = self.pairs.entry((number, day)).or_insert((own, own, 0));
            *pair = (pair.0.min(own), pair.1.max(own), pair.2 + 1);
        }
        // A series and day that comes again then has two more day bounds, which does no harm.
        if self.pairs.len() > self.most_pairs { self.flush(segment) } else { Ok(()) }
    }

    fn flush(&mut self, segment: &mut NewSegment) -> Result<()> {
        let mut runs = std::mem::take(&mut self.extent.real);
        runs.extend(self.pairs.values().map(|(first, last, _)| (first.0, last.0)));
        self.extent.real = merged(runs, |last, first| self.columns.days.adjoin(last, first));
        self.extent.real.shrink_to_fit();
        for (&(_, day), &(.., rows)) in &self.pairs {
            *self.day_rows.entry(day).or_default() += rows;
        }

        let mut day_bounds: Vec<_> = self.pairs.drain().flat_map(|(_, (a, b, _))| [a, b]).collect();
        day_bounds.sort_unstable_by_key(|&(_, position)| position);
        day_bounds.dedup();
        let (times, positions): (Vec<_>, Vec<_>) = day_bounds.into_iter().unzip();
        let day_bounds = Batch::new(vec![positions.into(), times.into()]);
        segment.push(DAY_BOUNDS_PART, &[POSITION, TIME], day_bounds)
    }

    pub fn finish(mut self, segment: &mut NewSegment) -> Result<Extent> {
        self.flush(segment)?;
        let real = (0..self.numbering.len()).filter(|&number| self.has_real[number]);
        let checksums = real.map(|number| crc32fast::hash(self.numbering.key(number)));
        let (series, series_digest) = checksums
            .fold((0, 0), |(count, sum), checksum| (count + 1, checksum.wrapping_add(sum)));
        let rows = |&(first, last): &(i64, i64)| {
            self.day_rows
                .range(self.columns.days.of(first)..=self.columns.days.of(last))
                .map(|day| day.1)
                .sum::<u64>()
        };
        let real_rows = self.extent.real.iter().map(rows).collect();
        Ok(Extent { real_rows, series, series_digest, ..self.extent })
    }
}

/// One block of a piece's day bounds.
pub(super) struct DayBounds {
    pub rows: Part,
    day_bounds: Part,
    block: usize,
}

impl DayBounds {
    /// The blocks that may have day bounds among `times`.
    pub fn of(piece: &OpenPiece, times: &Range<i64>) -> Vec<Self> {
        let Some(part) = piece.segment.part(DAY_BOUNDS_PART) else { return Vec::new() };
        let blocks = (0..part.blocks()).filter(|&block| may_hold(part, block, TIME, 1, times));
        blocks
            .map(|block| Self { rows: piece.part.clone(), day_bounds: part.clone(), block })
            .collect()
    }

    /// The positions of those among `times`, rising.
    pub fn positions(&self, times: &Range<i64>) -> Result<Vec<u64>> {
        let block = self.day_bounds.select_range(self.day_bounds.block_span(self.block));
        let block = block.batch(&[POSITION, TIME])?;
        let pairs = block[0].words().iter().zip(block[1].words());
        let positions: Vec<_> =
            pairs.filter(|(_, time)| times.contains(time)).map(|(&at, _)| at as u64).collect();
        match positions.is_sorted_by(|a, b| a < b) && positions.last() < Some(&self.rows.rows()) {
            true => Ok(positions),
            false => Err(self.rows.damaged("its day bounds are not among its rows")),
        }
    }
}

/// Whether a block's bounds allow `field`, which counts in `unit`s, a value among `times`.
pub(super) fn may_hold(
    part: &Part,
    block: usize,
    field: Field,
    unit: i64,
    times: &Range<i64>,
) -> bool {
    let bounds =
        part.statistics(block, field).bounds.and_then(|(min, max)| min.word().zip(max.word()));
    bounds.is_none_or(|(min, max)| {
        touches((min.saturating_mul(unit), max.saturating_mul(unit)), times)
    })
}
