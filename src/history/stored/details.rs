//! The parts of a mark that are bytes: the rest of a long sequence, and a set of columns.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::ops::Range;

use arrow_buffer::BooleanBuffer;
use zstore_storage::{Cell, FlatStrings, Strings, Values, Vector};

use crate::history::rule::{Detail, Sequence};

/// Numbers the byte strings that one window of a write meets.
#[derive(Default)]
pub(in crate::history) struct Details {
    data: Vec<u8>,
    /// Where each but the empty one lies in `data`.
    spans: Vec<Range<usize>>,
    /// Sets repeat, and each has one number. Rests seldom do, and are not looked up.
    sets: HashMap<Box<[u8]>, Detail, foldhash::fast::RandomState>,
    last_set: Option<Detail>,
}

impl Details {
    pub fn reserve(&mut self, count: usize) {
        self.spans.reserve(count);
    }

    #[inline]
    fn add(&mut self, bytes: &[u8]) -> Detail {
        if bytes.is_empty() {
            return Detail::EMPTY;
        }
        self.spans.push(self.data.len()..self.data.len() + bytes.len());
        self.data.extend_from_slice(bytes);
        Detail(Detail::EMPTY.0.saturating_add(self.spans.len() as u32))
    }

    fn number_set(&mut self, set: &[u8]) -> Detail {
        let number = self.sets.get(set).copied().unwrap_or_else(|| {
            let number = self.add(set);
            self.sets.insert(set.into(), number);
            number
        });
        *self.last_set.insert(number)
    }

    /// The number of a set of columns. `None` for NULL.
    #[inline(always)]
    pub fn of(&mut self, cell: Cell) -> Option<Detail> {
        let Cell::Bytes(set) = cell else { return None };
        let last = self.last_set.filter(|&last| are_one_set(self.bytes(last), set));
        Some(last.unwrap_or_else(|| self.number_set(set)))
    }

    #[inline]
    pub fn bytes(&self, detail: Detail) -> &[u8] {
        let span = (detail.0.get() as usize).checked_sub(2).map(|at| self.spans[at].clone());
        &self.data[span.unwrap_or(0..0)]
    }

    #[inline]
    pub fn sequence(&mut self, word: Cell, rest: Cell) -> Option<Sequence> {
        let rest = if let Cell::Bytes(rest) = rest { rest } else { &[] };
        Some(Sequence { word: word.word()?, rest: self.add(rest) })
    }

    /// A sequence of several parts or of text, which is all in its rest.
    pub fn text_sequence(&mut self, rest: &[u8]) -> Sequence {
        Sequence { word: 0, rest: self.add(rest) }
    }

    pub fn order(&self, a: Sequence, b: Sequence) -> Ordering {
        (a.word, self.bytes(a.rest)).cmp(&(b.word, self.bytes(b.rest)))
    }

    /// Of two sets of columns.
    pub fn union(&mut self, a: Detail, b: Detail) -> Detail {
        let (a, b) = (self.bytes(a), self.bytes(b));
        let byte = |at| a.get(at).unwrap_or(&0) | b.get(at).unwrap_or(&0);
        self.number_set(&(0..a.len().max(b.len())).map(byte).collect::<Vec<u8>>())
    }
}

/// A column of sets under construction. Most rows repeat the set before them, and keep only its code.
pub(in crate::history) struct SetColumn {
    offsets: Vec<i64>,
    data: Vec<u8>,
    /// 0 for NULL.
    codes: Vec<u32>,
}

impl SetColumn {
    pub fn with_capacity(rows: usize) -> Self {
        Self { offsets: vec![0, 0], data: Vec::new(), codes: Vec::with_capacity(rows) }
    }

    #[inline(always)]
    pub fn push(&mut self, set: Option<&[u8]>) {
        let Some(set) = set else { return self.codes.push(0) };
        let last = self.offsets.len() - 2;
        if last == 0 || !are_one_set(&self.data[self.offsets[last] as usize..], set) {
            self.data.extend_from_slice(set);
            self.offsets.push(self.data.len() as i64);
        }
        self.codes.push(self.offsets.len() as u32 - 2);
    }

    pub fn finish(self) -> Vector {
        let Self { offsets, data, codes } = self;
        let has_set = BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != 0);
        let sets = Strings::coded(FlatStrings::new(offsets.into(), data.into()), codes.into());
        Vector::new(Values::Bytes(sets), Some(has_set.into()))
    }
}

/// `a == b` with no call of `memcmp`, since a set has few bytes.
#[inline(always)]
fn are_one_set(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b)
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
