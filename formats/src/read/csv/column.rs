//! Cells of delimited text, copied into an Arrow column.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::{BooleanBufferBuilder, NullBuffer, OffsetBuffer, bit_util};
use arrow_schema::ArrowError;

use super::records::{CellKind, CellSpan};

/// Cells up to this long are copied with a move of fixed size, which needs no call or loop.
const SHORT_CELL: usize = 32;

pub(super) struct ColumnBuilder {
    values: Vec<u8>,
    offsets: Vec<i32>,
    validity: BooleanBufferBuilder,
}

impl ColumnBuilder {
    pub fn new() -> Self {
        Self { values: Vec::new(), offsets: vec![0], validity: BooleanBufferBuilder::new(0) }
    }

    /// Makes room for `factor` times what is there.
    pub fn reserve(&mut self, factor: f64) {
        self.values.reserve((self.values.len() as f64 * factor) as usize + SHORT_CELL);
        self.offsets.reserve((self.offsets.len() as f64 * factor) as usize);
    }

    /// Out of line, so that its loop has the registers to itself.
    #[inline(never)]
    pub fn extend(
        &mut self,
        text: &[u8],
        cells: impl ExactSizeIterator<Item = CellSpan> + Clone,
        is_null: impl Fn(CellSpan) -> bool,
    ) {
        let most_bytes: usize = cells.clone().map(|cell| (cell.end - cell.start) as usize).sum();
        let (mut end, first_row) = (self.values.len(), self.validity.len());
        self.values.resize(end + most_bytes + SHORT_CELL, 0);
        self.offsets.resize(1 + first_row + cells.len(), 0);
        self.validity.append_n(cells.len(), true);
        let (values, validity) = (&mut self.values[..], self.validity.as_slice_mut());
        let mut unescaped = Vec::new();
        for ((cell, offset), row) in cells.zip(&mut self.offsets[1 + first_row..]).zip(first_row..)
        {
            let length = (cell.end - cell.start) as usize;
            match text[cell.start as usize..].first_chunk::<SHORT_CELL>() {
                _ if is_null(cell) => bit_util::unset_bit(validity, row),
                Some(padded) if length <= SHORT_CELL && cell.kind != CellKind::Escaped => {
                    values[end..][..SHORT_CELL].copy_from_slice(padded);
                    end += length;
                }
                _ => end += copy_any(text, cell, &mut unescaped, &mut values[end..]),
            }
            *offset = end as i32;
        }
        self.values.truncate(end);
    }

    pub fn finish(mut self) -> Result<ArrayRef, ArrowError> {
        let nulls = NullBuffer::new(self.validity.finish());
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        let offsets = OffsetBuffer::new(self.offsets.into());
        Ok(Arc::new(StringArray::try_new(offsets, self.values.into(), nulls)?))
    }
}

/// Puts a cell's content at the start of `to`, and returns its length.
#[inline(never)]
fn copy_any(text: &[u8], cell: CellSpan, unescaped: &mut Vec<u8>, to: &mut [u8]) -> usize {
    let mut content = cell.bytes(text);
    if cell.kind == CellKind::Escaped {
        unescaped.clear();
        cell.unescape(text, unescaped);
        content = unescaped;
    }
    to[..content.len()].copy_from_slice(content);
    content.len()
}
