//! Which rows of a block to decode.

use std::ops::Range;

/// Rows of one block, in strictly rising order. Never empty.
#[derive(Clone, Debug)]
pub(crate) enum BlockRows {
    Range(Range<usize>),
    List(Vec<u32>),
    /// Most of a span, which is then quicker to decode whole. `mask` has a bit for each of its rows.
    Most {
        list: Vec<u32>,
        span: Range<usize>,
        mask: Vec<u8>,
    },
}

impl BlockRows {
    /// The best form for the rows at `positions`, in a block that starts at `start`.
    pub fn new(positions: &[u64], start: u64) -> Self {
        let row = |position: u64| (position - start) as usize;
        let span = row(positions[0])..row(positions[positions.len() - 1]) + 1;
        if span.len() == positions.len() {
            return BlockRows::Range(span);
        }
        let list: Vec<u32> = positions.iter().map(|&position| row(position) as u32).collect();
        if span.len() >= list.len() * 2 {
            return BlockRows::List(list);
        }
        let (mut mask, mut byte) = (vec![0; span.len().div_ceil(8)], (0, 0));
        for at in list.iter().map(|&row| row as usize - span.start) {
            // The byte is built apart, or each row would wait for the store of the one before.
            byte = (at / 8, if byte.0 == at / 8 { byte.1 } else { 0 } | 1 << (at % 8));
            mask[byte.0] = byte.1;
        }
        BlockRows::Most { list, span, mask }
    }

    pub fn len(&self) -> usize {
        match self {
            BlockRows::Range(range) => range.len(),
            BlockRows::List(list) | BlockRows::Most { list, .. } => list.len(),
        }
    }

    /// The room that decoding integers takes for a moment.
    pub fn decoded_len(&self) -> usize {
        if let BlockRows::Most { span, .. } = self { span.len() } else { self.len() }
    }

    /// The row that stands at place `at` among these.
    #[inline]
    pub fn get(&self, at: usize) -> usize {
        match self {
            BlockRows::Range(range) => range.start + at,
            BlockRows::List(list) | BlockRows::Most { list, .. } => list[at] as usize,
        }
    }

    /// From the first row to the last.
    pub fn span(&self) -> Range<usize> {
        self.get(0)..self.get(self.len() - 1) + 1
    }

    /// Whether the rows are so far apart that most pages of their span hold none of them.
    pub fn is_sparse(&self) -> bool {
        self.span().len() > self.len() * 64
    }
}
