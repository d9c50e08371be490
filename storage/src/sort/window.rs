//! Reading a sorter's output, a window of keys at a time.

use std::ops::Range;
use std::sync::Arc;

use super::codebook;
use super::run::run_of;
use super::{KeyRange, KeyRanges, sorted_order};
use crate::{Batch, Field, FlatStrings, Part, Result, Selection, Vector, Workers};

pub(super) enum Runs {
    /// All of the input fitted one run.
    Decoded(Batch),
    Encoded {
        runs: Arc<[Part]>,
        entries: Entries,
    },
}

/// For each column that runs may hold as codes, the strings that those stand for.
type Entries = Arc<[Option<FlatStrings>]>;

/// The output of a [`Sorter`](super::Sorter).
pub struct Sorted {
    pub(super) workers: Workers,
    pub(super) fields: Arc<[Field]>,
    pub(super) sort_columns: usize,
    pub(super) runs: Runs,
}

/// A share of the sorted rows, which any thread can read.
pub struct Window(Share);

enum Share {
    Decoded(Batch),
    Encoded { source: Arc<Source>, range: KeyRange },
}

/// What all the windows read.
struct Source {
    runs: Arc<[Part]>,
    entries: Entries,
    fields: Arc<[Field]>,
    sort_columns: usize,
}

type Windows = Box<dyn Iterator<Item = Result<Window>> + Send>;

impl Sorted {
    /// Windows in key order. Rows that are equal in the first `key_columns` share a window.
    ///
    /// The parts `alongside` are sorted by the same key columns. They count towards each window's
    /// size, and [`Window::span`] gives their rows in it.
    pub fn windows(self, key_columns: usize, alongside: &[Part]) -> Result<Windows> {
        let Self { workers, fields, sort_columns, runs } = self;
        let (runs, entries) = match runs {
            Runs::Encoded { runs, entries } => (runs, entries),
            Runs::Decoded(run) if alongside.is_empty() => {
                return Ok(cut(run, key_columns, &workers));
            }
            Runs::Decoded(run) => {
                let run = workers.install(|| run_of(&run, &fields))?;
                ([run].into(), vec![None; fields.len()].into())
            }
        };
        let parts = [&runs, alongside].concat();
        let window_bytes = workers.merge_bytes(fields.len());
        let ranges = KeyRanges::new(&parts, &fields[..key_columns], window_bytes)?;
        let source = Arc::new(Source { runs, entries, fields, sort_columns });
        Ok(Box::new(ranges.map(move |range| {
            Ok(Window(Share::Encoded { source: source.clone(), range: range? }))
        })))
    }

    /// Every row, in order.
    pub fn batches(self) -> Result<impl Iterator<Item = Result<Batch>> + use<>> {
        let (workers, sort_columns) = (self.workers.clone(), self.sort_columns);
        Ok(workers.map(self.windows(sort_columns, &[])?, |window: Window| window.read()))
    }
}

/// Cuts one run between keys, into enough windows to keep every thread busy.
fn cut(rows: Batch, key_columns: usize, workers: &Workers) -> Windows {
    const LEAST_ROWS: usize = 4096;
    let keys = rows.project(0..key_columns);
    let count =
        rows.size_bytes().div_ceil(workers.task_bytes()).next_multiple_of(workers.threads());
    let affordable = rows.len() / rows.size_bytes().div_ceil(workers.task_bytes());
    let step = rows.len().div_ceil(count).max(LEAST_ROWS.min(affordable));
    let mut start = 0;
    Box::new(std::iter::from_fn(move || {
        if start == rows.len() {
            return None;
        }
        let mut end = rows.len().min(start + step);
        while end < rows.len() && keys.compare(end, &keys, end - 1).is_eq() {
            end += 1;
        }
        Some(Ok(Window(Share::Decoded(rows.slice(std::mem::replace(&mut start, end)..end)))))
    }))
}

impl Window {
    /// The window's rows, in order. There may be none, where only the parts alongside have any.
    pub fn read(&self) -> Result<Batch> {
        match &self.0 {
            Share::Decoded(rows) => Ok(rows.clone()),
            Share::Encoded { .. } => {
                let rows = self.unordered()?;
                // Each column is put in order as soon as it is decoded, while it is in cache.
                let values = rows.values().map(|column| Ok(column?.take(&rows.order)));
                rows.keys.columns().iter().cloned().map(Ok).chain(values).collect()
            }
        }
    }

    /// The window's rows, with only their sort columns in order. Like [`span`](Self::span), it is
    /// only for windows that have parts alongside.
    pub fn unordered(&self) -> Result<Unordered<'_>> {
        let (source, range) = self.encoded();
        let select = |run: &Part| Ok(run.select_range(range.span(run)?));
        let mut shares: Vec<_> = source.runs.iter().map(select).collect::<Result<_>>()?;
        // A window of wide rows has fewer rows than there are runs, and pays for each in each column.
        shares.retain(|share| !share.is_empty());
        let keys = (0..source.sort_columns).map(|column| source.column(&shares, column));
        let keys: Batch = keys.collect::<Result<_>>()?;
        let order = sorted_order(&keys);
        Ok(Unordered { keys: keys.take(&order), order, source, shares })
    }

    /// The positions of the window's keys in one of the parts alongside.
    pub fn span(&self, part: &Part) -> Result<Range<u64>> {
        self.encoded().1.span(part)
    }

    fn encoded(&self) -> (&Source, &KeyRange) {
        match &self.0 {
            Share::Decoded(_) => unreachable!("a run with parts alongside is encoded"),
            Share::Encoded { source, range } => (source, range),
        }
    }
}

/// The rows of a window as the runs hold them, for a caller that needs few of them in order.
pub struct Unordered<'a> {
    /// The sort columns, in order.
    pub keys: Batch,
    /// For each row of `keys`, its row among the [`values`](Self::values).
    pub order: Vec<u32>,
    source: &'a Source,
    shares: Vec<Selection>,
}

impl Unordered<'_> {
    /// The other columns. Each is decoded as it is taken.
    pub fn values(&self) -> impl Iterator<Item = Result<Vector>> {
        let Self { source, shares, .. } = self;
        (source.sort_columns..source.fields.len()).map(|column| source.column(shares, column))
    }
}

impl Source {
    /// One column of a share of each run. Some runs may hold it as codes, and others as strings.
    fn column(&self, shares: &[Selection], column: usize) -> Result<Vector> {
        let field = self.fields[column];
        let Some(entries) = self.entries[column].as_ref().filter(|_| !shares.is_empty()) else {
            return Selection::concat(shares, field);
        };
        let held_as = |run: &Part| run.fields()[column];
        let mut pieces = Vec::new();
        for alike in shares.chunk_by(|a, b| held_as(a.part()) == held_as(b.part())) {
            let run = alike[0].part();
            let piece = Selection::concat(alike, held_as(run))?;
            pieces.push(match held_as(run) == field {
                true => piece,
                false => codebook::decode(entries, &piece)
                    .ok_or_else(|| run.damaged("a code stands for no string"))?,
            });
        }
        Ok(Vector::concat(&pieces.iter().collect::<Vec<_>>()))
    }
}
