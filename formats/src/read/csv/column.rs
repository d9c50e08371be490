//! Cells of delimited text, made into an Arrow column.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow_array::{ArrayRef, Int64Array, StringArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, NullBufferBuilder, OffsetBuffer};
use arrow_schema::ArrowError;
use zstore::plumbing::Canonical;

use super::records::{CellKind, CellSpan};

/// Cells up to this long are copied with a move of fixed size, which needs no call or loop.
const SHORT_CELL: usize = 32;

/// A column that a pass gives.
pub(super) struct Wanted {
    pub column: usize,
    canonical: Option<Canonical>,
    /// Set by the first chunk that has another spelling, so that later ones do not try.
    needs_text: AtomicBool,
}

impl Wanted {
    pub fn new(column: usize, canonical: Option<Canonical>) -> Self {
        Self { column, canonical, needs_text: AtomicBool::new(false) }
    }
}

/// Some rows of cells, in which every NULL is empty.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub text: &'a [u8],
    pub cells: &'a [CellSpan],
    pub width: usize,
    /// A bit for each kind of cell that is NULL when it is empty.
    pub null_kinds: u8,
}

impl Block<'_> {
    fn rows(self) -> usize {
        self.cells.len() / self.width
    }

    #[inline(always)]
    fn cell(self, row: usize, column: usize) -> CellSpan {
        self.cells[row * self.width + column]
    }

    #[inline(always)]
    fn is_null(self, cell: CellSpan) -> bool {
        (cell.start == cell.end) & (self.null_kinds >> cell.kind as u8 & 1 != 0)
    }
}

pub(super) struct ColumnBuilder<'a> {
    wanted: &'a Wanted,
    values: Values,
    nulls: NullBufferBuilder,
}

enum Values {
    Text {
        bytes: Vec<u8>,
        offsets: Vec<i32>,
    },
    Words(Canonical, Vec<i64>),
    /// They were to be words, and a cell was not canonical.
    GivenUp,
}

impl<'a> ColumnBuilder<'a> {
    pub fn new(wanted: &'a Wanted) -> Self {
        let values = match wanted.canonical.filter(|_| !wanted.needs_text.load(Relaxed)) {
            Some(canonical) => Values::Words(canonical, Vec::new()),
            None => Values::Text { bytes: Vec::new(), offsets: vec![0] },
        };
        Self { wanted, values, nulls: NullBufferBuilder::new(0) }
    }

    /// Makes room for `factor` times what is there.
    pub fn reserve(&mut self, factor: f64) {
        let more = |length: usize| (length as f64 * factor) as usize;
        match &mut self.values {
            Values::Text { bytes, offsets } => {
                bytes.reserve_exact(more(bytes.len()) + SHORT_CELL);
                offsets.reserve_exact(more(offsets.len()));
            }
            Values::Words(_, words) => words.reserve_exact(more(words.len())),
            Values::GivenUp => {}
        }
    }

    pub fn extend(&mut self, block: Block) {
        let column = self.wanted.column;
        let may_have_nulls = match &mut self.values {
            Values::Text { bytes, offsets } => {
                copy(block, column, bytes, grown(offsets, block.rows()))
            }
            Values::Words(canonical, words) => {
                let has_nulls = &Cell::new(false);
                let cells = move |row| {
                    let cell = block.cell(row, column);
                    if cell.start == cell.end && block.is_null(cell) {
                        has_nulls.set(true);
                        return None;
                    }
                    Some(cell.start as usize..cell.end as usize)
                };
                if !canonical.read(block.text, cells, grown(words, block.rows())) {
                    self.wanted.needs_text.store(true, Relaxed);
                    self.values = Values::GivenUp;
                }
                has_nulls.get()
            }
            Values::GivenUp => return,
        };
        if may_have_nulls {
            let is_valid = |row: usize| !block.is_null(block.cell(row, column));
            let valid = BooleanBuffer::collect_bool(block.rows(), is_valid);
            self.nulls.append_buffer(&NullBuffer::new(valid));
        } else {
            self.nulls.append_n_non_nulls(block.rows());
        }
    }

    /// `None` if the cells must be read again, which then gives text.
    pub fn finish(mut self) -> Result<Option<ArrayRef>, ArrowError> {
        let nulls = self.nulls.finish().filter(|nulls| nulls.null_count() > 0);
        Ok(match self.values {
            Values::Text { bytes, offsets } => {
                let offsets = OffsetBuffer::new(offsets.into());
                Some(Arc::new(StringArray::try_new(offsets, bytes.into(), nulls)?))
            }
            Values::Words(_, words) => Some(Arc::new(Int64Array::try_new(words.into(), nulls)?)),
            Values::GivenUp => None,
        })
    }
}

/// Appends `count` zeros, and gives those.
fn grown<T: Clone + Default>(values: &mut Vec<T>, count: usize) -> &mut [T] {
    let start = values.len();
    values.resize(start + count, T::default());
    &mut values[start..]
}

/// Appends the content of a column's cells, sets their `ends`, and returns whether any is empty.
/// Out of line, so that its loop has the registers to itself.
#[inline(never)]
fn copy(block: Block, column: usize, bytes: &mut Vec<u8>, ends: &mut [i32]) -> bool {
    let mut has_empty = false;
    for (row, end) in ends.iter_mut().enumerate() {
        let cell = block.cell(row, column);
        let (start, length) = (cell.start as usize, (cell.end - cell.start) as usize);
        has_empty |= length == 0;
        if length <= SHORT_CELL
            && cell.kind != CellKind::Escaped
            && let Some(padded) = block.text.get(start..start + SHORT_CELL)
        {
            let before = bytes.len();
            bytes.extend_from_slice(padded);
            bytes.truncate(before + length);
        } else {
            cell.unescape(block.text, bytes);
        }
        *end = bytes.len() as i32;
    }
    has_empty
}
