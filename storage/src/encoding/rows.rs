//! Which rows of a block to decode.

use std::ops::Range;

/// Rows of one block, in strictly rising order. Never empty.
#[derive(Clone, Debug)]
pub(crate) enum BlockRows {
    Range(Range<usize>),
    List(Vec<u32>),
}

impl BlockRows {
    pub fn len(&self) -> usize {
        match self {
            BlockRows::Range(range) => range.len(),
            BlockRows::List(list) => list.len(),
        }
    }

    /// The row that stands at place `at` among these.
    #[inline]
    pub fn get(&self, at: usize) -> usize {
        match self {
            BlockRows::Range(range) => range.start + at,
            BlockRows::List(list) => list[at] as usize,
        }
    }

    /// From the first row to the last.
    pub fn span(&self) -> Range<usize> {
        match self {
            BlockRows::Range(range) => range.clone(),
            BlockRows::List(list) => list[0] as usize..list[list.len() - 1] as usize + 1,
        }
    }

    /// Whether the rows are most of their span, which is then quicker to decode whole.
    pub fn is_dense(&self) -> bool {
        self.span().len() < self.len() * 2
    }

    /// Whether the rows are so far apart that most pages of their span hold none of them.
    pub fn is_sparse(&self) -> bool {
        self.span().len() > self.len() * 64
    }
}
