//! Cells of delimited text, copied into an Arrow column.

use std::sync::Arc;

use arrow_array::{ArrayRef, StringArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::ArrowError;

use super::records::{CellKind, CellSpan};

/// Cells up to this long are copied with a move of fixed size, which needs no call or loop.
const SHORT_CELL: usize = 32;

pub(super) struct ColumnBuilder {
    values: Vec<u8>,
    offsets: Vec<i32>,
    /// One bit for each row, and the bits of the rows after the last whole word.
    validity: Vec<u64>,
    pending_validity: u64,
}

impl ColumnBuilder {
    pub fn new() -> Self {
        Self { values: Vec::new(), offsets: vec![0], validity: Vec::new(), pending_validity: 0 }
    }

    /// Makes room for `factor` times what is there.
    pub fn reserve(&mut self, factor: f64) {
        self.values.reserve((self.values.len() as f64 * factor) as usize + SHORT_CELL);
        self.offsets.reserve((self.offsets.len() as f64 * factor) as usize);
    }

    pub fn extend(
        &mut self,
        text: &[u8],
        cells: impl Iterator<Item = CellSpan>,
        is_null: impl Fn(CellSpan) -> bool,
    ) {
        for cell in cells {
            let length = (cell.end - cell.start) as usize;
            let is_valid = !is_null(cell);
            let length = if is_valid { length } else { 0 };
            match text[cell.start as usize..].first_chunk::<SHORT_CELL>() {
                Some(padded) if length <= SHORT_CELL && cell.kind != CellKind::Escaped => {
                    let end = self.values.len() + length;
                    self.values.extend_from_slice(padded);
                    self.values.truncate(end);
                }
                _ if is_valid => cell.unescape(text, &mut self.values),
                _ => {}
            }
            let bit = (self.offsets.len() - 1) % 64;
            self.pending_validity |= u64::from(is_valid) << bit;
            if bit == 63 {
                self.validity.push(std::mem::take(&mut self.pending_validity).to_le());
            }
            self.offsets.push(self.values.len() as i32);
        }
    }

    pub fn finish(mut self) -> Result<ArrayRef, ArrowError> {
        self.validity.push(self.pending_validity.to_le());
        let bits = arrow_buffer::Buffer::from_vec(self.validity);
        let nulls =
            NullBuffer::new(arrow_buffer::BooleanBuffer::new(bits, 0, self.offsets.len() - 1));
        let nulls = (nulls.null_count() > 0).then_some(nulls);
        let offsets = OffsetBuffer::new(self.offsets.into());
        Ok(Arc::new(StringArray::try_new(offsets, self.values.into(), nulls)?))
    }
}
