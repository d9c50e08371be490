//! Collecting rows as a few words each, to go through them by series and time.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use zstore_storage::{Batch, Field, Part, Sorter, Vector};
use zstore_txn::FileId;

use super::day_bounds::{DayBounds, may_hold};
use super::measured::{Measured, value_bits};
use super::numbering::SeriesNumbering;
use super::pieces::{Pieces, place};
use super::words::word_sorter;
use super::{Extent, SLOT_LENGTH, SeriesColumns};
use crate::Result;
use crate::context::Phase;
use crate::partitions::Span;

/// The columns of gathered rows: the series' number, time, place and slot length, and then these.
pub(super) mod gathered {
    /// The first of the words that say which measured columns have a value.
    pub const BITS: usize = 4;
}

/// A row, as far as gaps are concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Row {
    pub time: i64,
    pub place: i64,
    /// 0 for a real row.
    pub slot_length: i64,
}

/// Which of a piece's rows to gather.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    DayBounds,
    Filled,
    All,
}

/// The real rows of a series that have been gathered.
#[derive(Clone, Copy, Default)]
pub(super) struct Seen {
    pub first: Option<i64>,
    /// The time and the place.
    pub newest: Option<(i64, i64)>,
    /// The last time before the pivot.
    pub before: Option<i64>,
}

pub(super) struct Gatherer {
    pub columns: Arc<SeriesColumns>,
    pub pieces: Pieces,
    pub numbering: SeriesNumbering,
    /// One for each series.
    pub seen: Vec<Seen>,
    /// The sets of series of which every one has been met before the pivot.
    pub met_before: HashSet<FileId>,
    pub measured: Measured,
    pivot: i64,
    sorter: Sorter,
    rows: u64,
}

enum Share {
    Rows(Span, Depth),
    DayBounds(DayBounds),
}

/// What one task found. Its series are numbered by a numbering of its own.
struct Found {
    piece: usize,
    numbering: SeriesNumbering,
    numbers: Vec<u32>,
    /// The other columns of gathered rows.
    words: Vec<Vector>,
}

impl Gatherer {
    pub fn new(columns: SeriesColumns, pieces: Pieces, pivot: i64) -> Self {
        Self::measuring(columns, pieces, pivot, Measured::default())
    }

    pub fn measuring(
        columns: SeriesColumns,
        pieces: Pieces,
        pivot: i64,
        measured: Measured,
    ) -> Self {
        let sorter = word_sorter(&pieces.stored, gathered::BITS + measured.words(), 3);
        Self {
            columns: Arc::new(columns),
            pieces,
            numbering: SeriesNumbering::default(),
            seen: Vec::new(),
            met_before: HashSet::default(),
            measured,
            pivot,
            sorter,
            rows: 0,
        }
    }

    /// Gathers rows among `times`, to the depth that `choose` gives for each piece. It opens no
    /// piece that has none, and gathering a row twice does no harm.
    pub fn read(
        &mut self,
        times: Range<i64>,
        choose: impl Fn(usize, &Extent) -> Option<Depth>,
    ) -> Result<()> {
        self.read_some(times, choose, |_, _| true, |rows| rows)
    }

    /// The same, in the blocks that `may_matter`, and of the rows that `keep` gives back.
    pub fn read_some(
        &mut self,
        times: Range<i64>,
        choose: impl Fn(usize, &Extent) -> Option<Depth>,
        may_matter: impl Fn(&Part, usize) -> bool,
        mut keep: impl FnMut(Batch) -> Batch,
    ) -> Result<()> {
        let context = self.pieces.stored.context.clone();
        let (field, unit) = (self.columns.time_field(), self.columns.unit);
        let sets: Vec<_> =
            self.pieces.list.iter().map(|own| (own.series_set(), own.extent.series)).collect();
        let mut shares_of = |piece: usize| -> Result<Vec<Share>> {
            let extent = &self.pieces.list[piece].extent;
            let Some(depth) = choose(piece, extent).filter(|&depth| {
                depth != Depth::Filled && extent.has_real_in(&times)
                    || depth != Depth::DayBounds && extent.has_filled_in(&times)
            }) else {
                return Ok(Vec::new());
            };
            let open = self.pieces.open(piece)?;
            if depth == Depth::DayBounds {
                return Ok(DayBounds::of(open, &times).into_iter().map(Share::DayBounds).collect());
            }
            let wanted = |part: &_, block| {
                may_hold(part, block, field, unit, &times) && may_matter(part, block)
            };
            let spans = open.spans(context.workers.task_bytes(), wanted);
            Ok(spans.into_iter().map(|span| Share::Rows(span, depth)).collect())
        };
        let shares = (0..sets.len()).flat_map(|piece| match shares_of(piece) {
            Ok(shares) => shares.into_iter().map(|share| Ok((piece, share))).collect(),
            Err(error) => vec![Err(error)],
        });
        let (columns, wanted, measured) =
            (self.columns.clone(), times.clone(), self.measured.fields.clone());
        let find =
            move |(piece, share): (usize, Share)| share.find(piece, &columns, &wanted, &measured);
        let mut advance = context.phase(Phase::Scanning, None);
        let (mut last_piece, mut met) = (0, HashSet::default());
        for found in context.workers.map(shares, find) {
            let Found { piece, numbering, numbers, words } = found?;
            if std::mem::replace(&mut last_piece, piece) != piece {
                met.clear();
            }
            let adopted = self.numbering.adopt(&numbering);
            self.seen.resize(self.numbering.len(), Seen::default());
            let numbers: Vec<i64> = numbers.iter().map(|&n| adopted[n as usize].into()).collect();
            advance(numbers.len() as u64)?;
            let rows = keep([numbers.into()].into_iter().chain(words).collect());
            let [numbers, times, places, lengths] = [0, 1, 2, 3].map(|at| rows[at].words());
            let bits = &rows.columns()[gathered::BITS..];
            for row in (0..numbers.len()).filter(|&row| lengths[row] == 0) {
                let (seen, time) = (&mut self.seen[numbers[row] as usize], times[row]);
                seen.first = Some(seen.first.map_or(time, |first| first.min(time)));
                seen.newest = seen.newest.max(Some((time, places[row])));
                self.measured.note(numbers[row] as usize, time, bits, row);
                if time < self.pivot {
                    seen.before = seen.before.max(Some(time));
                    met.insert(numbers[row]);
                }
            }
            let (set, series) = sets[piece];
            self.met_before.extend((met.len() as u64 == series).then_some(set));
            self.rows += numbers.len() as u64;
            self.sorter.push(rows)?;
        }
        Ok(())
    }

    /// Gives `visit` each gathered row once, with the number of its series and the bits of its
    /// measured columns: series by series, in the order of time and then of place.
    pub fn sweep(&mut self, mut visit: impl FnMut(u32, Row, &[i64]) -> Result<()>) -> Result<()> {
        let stored = &self.pieces.stored;
        let mut bits = vec![0; self.measured.words()];
        let empty = word_sorter(stored, gathered::BITS + bits.len(), 3);
        let sorter = std::mem::replace(&mut self.sorter, empty);
        let (mut advance, mut last_place) =
            (stored.context.phase(Phase::Scanning, Some(self.rows)), -1);
        for batch in sorter.finish()?.batches()? {
            let batch = batch?;
            let [series, times, places, lengths] = [0, 1, 2, 3].map(|at| batch[at].words());
            for (row, &place) in places.iter().enumerate() {
                if std::mem::replace(&mut last_place, place) != place {
                    let row_found = Row { time: times[row], place, slot_length: lengths[row] };
                    for (word, words) in bits.iter_mut().zip(&batch.columns()[gathered::BITS..]) {
                        *word = words.words()[row];
                    }
                    visit(series[row] as u32, row_found, &bits)?;
                }
            }
            advance(batch.len() as u64)?;
        }
        Ok(())
    }
}

impl Share {
    fn find(
        self,
        piece: usize,
        columns: &SeriesColumns,
        times: &Range<i64>,
        measured: &[Field],
    ) -> Result<Found> {
        let (part, positions) = match self {
            Self::DayBounds(day_bounds) => (day_bounds.rows.clone(), day_bounds.positions(times)?),
            Self::Rows(span, depth) => {
                let (rows, mut positions) = (span.select(), span.positions());
                let own = columns.micros(&rows.vector(columns.time_field())?);
                let lengths =
                    (depth == Depth::Filled).then(|| rows.vector(SLOT_LENGTH)).transpose()?;
                let lengths = lengths.as_ref().map(Vector::words);
                let mut wanted = own.iter().enumerate().map(|(row, time)| {
                    times.contains(time) && lengths.is_none_or(|lengths| lengths[row] > 0)
                });
                positions.retain(|_| wanted.next() == Some(true));
                (span.part, positions)
            }
        };
        let (rows, mut numbering) = (part.select(&positions), SeriesNumbering::default());
        let numbers = numbering.numbers_at(columns, &rows)?;
        let bits = value_bits(&part, &positions, measured)?;
        let places: Vec<_> = positions.into_iter().map(|position| place(piece, position)).collect();
        let times = columns.micros(&rows.vector(columns.time_field())?);
        let mut words = vec![times.into(), places.into(), rows.vector(SLOT_LENGTH)?];
        words.extend(bits);
        Ok(Found { piece, numbering, numbers, words })
    }
}
