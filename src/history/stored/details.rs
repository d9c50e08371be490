//! The parts of a mark that are bytes: the rest of a long sequence, and a set of columns.

use std::cmp::Ordering;

use indexmap::IndexSet;
use zstore_storage::Cell;

use crate::history::rule::{Detail, Sequence};

/// Numbers the byte strings that one window of a write meets.
#[derive(Default)]
pub(in crate::history) struct Details(IndexSet<Box<[u8]>, foldhash::fast::RandomState>);

impl Details {
    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    fn number(&mut self, bytes: &[u8]) -> Detail {
        if bytes.is_empty() {
            return Detail::EMPTY;
        }
        let index =
            self.0.get_index_of(bytes).unwrap_or_else(|| self.0.insert_full(bytes.into()).0);
        Detail(Detail::EMPTY.0.saturating_add(index as u32 + 1))
    }

    /// `None` for NULL.
    #[inline]
    pub fn of(&mut self, cell: Cell) -> Option<Detail> {
        if let Cell::Bytes(bytes) = cell { Some(self.number(bytes)) } else { None }
    }

    pub fn bytes(&self, detail: Detail) -> &[u8] {
        (detail.0.get() as usize).checked_sub(2).map_or(&[], |index| &self.0[index])
    }

    #[inline]
    pub fn sequence(&mut self, word: Cell, rest: Cell) -> Option<Sequence> {
        Some(Sequence { word: word.word()?, rest: self.of(rest).unwrap_or(Detail::EMPTY) })
    }

    /// A sequence of several parts or of text, which is all in its rest.
    pub fn text_sequence(&mut self, rest: &[u8]) -> Sequence {
        Sequence { word: 0, rest: self.number(rest) }
    }

    pub fn order(&self, a: Sequence, b: Sequence) -> Ordering {
        (a.word, self.bytes(a.rest)).cmp(&(b.word, self.bytes(b.rest)))
    }

    /// Of two sets of columns.
    pub fn union(&mut self, a: Detail, b: Detail) -> Detail {
        let (a, b) = (self.bytes(a), self.bytes(b));
        let byte = |at| a.get(at).unwrap_or(&0) | b.get(at).unwrap_or(&0);
        self.number(&(0..a.len().max(b.len())).map(byte).collect::<Vec<u8>>())
    }
}

/// A set of columns has a bit for each id, and ends with the byte of its highest.
#[inline]
pub(in crate::history) fn add_column(set: &mut Vec<u8>, id: u32) {
    let at = id as usize / 8;
    set.resize(set.len().max(at + 1), 0);
    set[at] |= 1 << (id % 8);
}

#[inline]
pub(in crate::history) fn has_column(set: &[u8], id: u32) -> bool {
    set.get(id as usize / 8).is_some_and(|byte| byte & (1 << (id % 8)) != 0)
}
