//! The positions of the bytes that give delimited text its structure.

use wide::u8x16;

const BLOCK: usize = 64;
/// So many blocks are searched in one go, so that the waits for their bytes overlap.
const WINDOW_BLOCKS: usize = 64;

/// Finds delimiters, quotes and line ends 64 bytes at a time. Cells are too short for a search
/// that starts afresh for each.
#[derive(Debug)]
pub(super) struct Marks<'a> {
    text: &'a [u8],
    delimiter: u8,
    /// For each block of the window that holds `block_start`, one bit for each mark.
    window: [u64; WINDOW_BLOCKS],
    block_start: usize,
    /// Those of the block that are still to come.
    pending: u64,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], delimiter: u8) -> Self {
        let mut marks = Self { text, delimiter, window: [0; _], block_start: 0, pending: 0 };
        marks.search(0);
        Self { pending: marks.window[0], ..marks }
    }

    /// The position of the next mark, or the text's length when there is none.
    #[inline(always)]
    pub fn advance(&mut self) -> usize {
        self.advance_while(|_| false)
    }

    /// The same, of the marks that are not passed over.
    #[inline(always)]
    pub fn advance_while(&mut self, mut passes_over: impl FnMut(usize) -> bool) -> usize {
        // These are copied, so that they stay in registers.
        let (mut block_start, mut pending) = (self.block_start, self.pending);
        let found = loop {
            if pending != 0 {
                let position = block_start + pending.trailing_zeros() as usize;
                pending &= pending - 1;
                if !passes_over(position) {
                    break position;
                }
            } else if block_start + BLOCK < self.text.len() {
                block_start += BLOCK;
                let block = block_start / BLOCK % WINDOW_BLOCKS;
                if block == 0 {
                    self.search(block_start);
                }
                pending = self.window[block];
            } else {
                break self.text.len();
            }
        };
        (self.block_start, self.pending) = (block_start, pending);
        found
    }

    /// Fills the window that begins at `start`.
    #[inline(never)]
    fn search(&mut self, start: usize) {
        let ((blocks, rest), delimiter) = (self.text[start..].as_chunks(), self.delimiter);
        for (marks, block) in self.window.iter_mut().zip(blocks) {
            *marks = block_marks(block, delimiter);
        }
        if let Some(marks) = self.window.get_mut(blocks.len()) {
            *marks = last_marks(rest, delimiter);
        }
    }
}

#[inline(always)]
fn block_marks(block: &[u8; BLOCK], delimiter: u8) -> u64 {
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
