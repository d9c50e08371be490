//! The positions of the bytes that give delimited text its structure.

use wide::u8x16;

const BLOCK: usize = 64;

/// Finds delimiters, quotes and line ends 64 bytes at a time. Cells are too short for a search
/// that starts afresh for each.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    block_start: usize,
    /// One bit for each mark of the block that is still to come.
    pending: u64,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        Self { text, delimiter, block_start: 0, pending: block_marks(text, delimiter) }
    }

    /// The position of the next mark, or the text's length when there is none.
    #[inline(always)]
    pub fn advance(&mut self) -> usize {
        while self.pending == 0 {
            if self.block_start + BLOCK >= self.text.len() {
                return self.text.len();
            }
            self.block_start += BLOCK;
            self.pending = block_marks(&self.text[self.block_start..], self.delimiter);
        }
        let position = self.block_start + self.pending.trailing_zeros() as usize;
        self.pending &= self.pending - 1;
        position
    }
}

#[inline(never)]
fn block_marks(text: &[u8], delimiter: u8) -> u64 {
    let Some(block) = text.first_chunk::<BLOCK>() else { return last_marks(text, delimiter) };
    let mut marks = 0;
    for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let equal = |byte| u8x16::from_array(*lane).simd_eq(u8x16::splat(byte));
        let found = equal(delimiter) | equal(b'"') | equal(b'\n') | equal(b'\r');
        marks |= u64::from(found.to_bitmask()) << (16 * index);
    }
    marks
}

#[cold]
fn last_marks(text: &[u8], delimiter: u8) -> u64 {
    let is_mark = |byte| byte == delimiter || matches!(byte, b'"' | b'\n' | b'\r');
    text.iter().rev().fold(0, |marks, &byte| marks << 1 | u64::from(is_mark(byte)))
}
