//! Byte strings laid end to end.

use std::ops::Range;

use arrow_buffer::{Buffer, OffsetBuffer, ScalarBuffer};

use super::warm_for;
use crate::kernels::Kernels;

/// A copy of fixed size is two instructions, and one of variable size is a call.
const STRIDE: usize = 32;

/// Byte strings: row `i` is `buffer[offsets[i]..offsets[i + 1]]`. Offsets have 64 bits, so that
/// no gather or concatenation can overflow them.
#[derive(Clone, Debug)]
pub struct FlatStrings {
    offsets: ScalarBuffer<i64>,
    buffer: Buffer,
}

impl FlatStrings {
    /// There must be at least one offset, and they must rise and lie within `buffer`.
    pub fn new(offsets: ScalarBuffer<i64>, buffer: Buffer) -> Self {
        assert!(offsets.last().is_some_and(|&end| end as usize <= buffer.len()));
        Self { offsets, buffer }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of `row`.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.buffer[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    /// Where each row starts in [`buffer`](Self::buffer), then where the last ends.
    pub fn offsets(&self) -> &[i64] {
        &self.offsets
    }

    /// The shared memory, which may hold other rows before and after these.
    pub fn buffer(&self) -> &Buffer {
        &self.buffer
    }

    /// The bytes of these rows alone.
    pub fn data(&self) -> &[u8] {
        &self.buffer[self.offsets[0] as usize..self.offsets[self.len()] as usize]
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.offsets.windows(2).map(|ends| &self.buffer[ends[0] as usize..ends[1] as usize])
    }

    pub(super) fn longest(&self) -> usize {
        let (starts, ends) = (self.offsets(), &self.offsets()[1..]);
        Kernels::best().extremes_of(ends, |row, end| end - starts[row]).1.max(0) as usize
    }

    pub(super) fn slice(&self, rows: Range<usize>) -> Self {
        Self::new(self.offsets.slice(rows.start, rows.len() + 1), self.buffer.clone())
    }

    pub(crate) fn take(&self, rows: &[u32]) -> Self {
        warm_for(self.offsets(), rows.len());
        let spans: Vec<_> = self.spans(rows).collect();
        warm_for(self.data(), rows.len());
        let mut taken = FlatBuilder::default();
        taken.gather(&self.buffer, spans.iter().copied(), total_length(spans.iter().copied()));
        taken.finish()
    }

    #[inline]
    pub(super) fn span(&self, row: usize) -> (i64, i64) {
        (self.offsets[row], self.offsets[row + 1])
    }

    #[inline]
    pub(super) fn spans(&self, rows: &[u32]) -> impl ExactSizeIterator<Item = (i64, i64)> + Clone {
        let offsets = self.offsets();
        rows.iter().map(|&row| (offsets[row as usize], offsets[row as usize + 1]))
    }

    /// The strings of `rows` and their offsets, where none is longer than `LONGEST`. Each is copied
    /// at that size, and the next one overwrites what is too much.
    pub(super) fn spell_out<const LONGEST: usize>(
        &self,
        rows: &[u32],
    ) -> Option<(OffsetBuffer<i32>, Buffer)> {
        let padded = self.clone().padded();
        let starts = padded.offsets[..self.len()].iter().map(|&start| start as usize);
        let values: Vec<[u8; LONGEST]> =
            starts.map(|start| padded.buffer[start..start + LONGEST].as_chunks().0[0]).collect();
        let lengths = Vec::from_iter(self.offsets.windows(2).map(|ends| (ends[1] - ends[0]) as u8));
        let lengths = &lengths[..];
        let offsets = rows.iter().map(move |&row| usize::from(lengths[row as usize]));
        let offsets = OffsetBuffer::<i32>::try_from_lengths(offsets).ok()?;
        let total_bytes = offsets[rows.len()] as usize;
        let mut data = vec![0; total_bytes + LONGEST];
        for (&row, &start) in rows.iter().zip(&offsets[..]) {
            data[start as u32 as usize..][..LONGEST].copy_from_slice(&values[row as usize]);
        }
        data.truncate(total_bytes);
        Some((offsets, data.into()))
    }

    /// Whether these strings take no more memory than `rows` of them would.
    pub(super) fn is_no_larger_than(&self, rows: &[u32]) -> bool {
        are_worth_coding((self.len(), self.data().len()), rows.len(), || {
            total_length(self.spans(rows))
        })
    }

    /// The same rows with room after them, so that the last ones too are copied in one stride.
    pub(crate) fn padded(self) -> Self {
        let end = self.offsets[self.len()] as usize;
        if self.buffer.len() >= end + STRIDE {
            return self;
        }
        Self::new(self.offsets, [&self.buffer[..end], &[0; STRIDE]].concat().into())
    }

    /// Whether both are clones of one list.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.offsets.ptr_eq(&other.offsets) && self.buffer.ptr_eq(&other.buffer)
    }
}

/// [`FlatStrings`] under construction.
#[derive(Debug)]
pub(crate) struct FlatBuilder {
    pub offsets: Vec<i64>,
    pub data: Vec<u8>,
}

impl Default for FlatBuilder {
    fn default() -> Self {
        Self { offsets: vec![0], data: Vec::new() }
    }
}

impl FlatBuilder {
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        &self.data[self.offsets[row] as usize..self.offsets[row + 1] as usize]
    }

    #[inline]
    pub fn push(&mut self, value: &[u8]) {
        self.data.extend_from_slice(value);
        self.offsets.push(self.data.len() as i64);
    }

    /// Appends the rows that `offsets` cut `data` into. The first offset stands for `data[0]`.
    pub fn append(&mut self, offsets: &[i64], data: &[u8]) {
        let shift = self.data.len() as i64 - offsets[0];
        self.offsets.extend(offsets[1..].iter().map(|offset| offset + shift));
        self.data.extend_from_slice(data);
    }

    /// Appends `source[start..end]` for each span. `total_bytes` is their [`total_length`], or more.
    pub fn gather(
        &mut self,
        source: &[u8],
        spans: impl ExactSizeIterator<Item = (i64, i64)>,
        total_bytes: usize,
    ) {
        // The bytes that a stride writes past a value's end are overwritten by the next value.
        let (mut at, first_row) = (self.data.len(), self.offsets.len());
        self.data.resize(at + total_bytes + STRIDE, 0);
        self.offsets.resize(first_row + spans.len(), 0);
        let data = &mut self.data[..];
        for ((start, end), offset) in spans.zip(&mut self.offsets[first_row..]) {
            let (start, length) = (start as usize, (end - start) as usize);
            match (source[start..].first_chunk::<STRIDE>(), data[at..].first_chunk_mut()) {
                (Some(from), Some(to)) if length <= STRIDE => *to = *from,
                _ => copy_long(&source[start..start + length], &mut data[at..]),
            }
            at += length;
            *offset = at as i64;
        }
        self.data.truncate(at);
    }

    pub fn finish(self) -> FlatStrings {
        FlatStrings::new(self.offsets.into(), self.data.into())
    }
}

/// Whether `rows` are best kept as codes for these entries: short rows must not bring along the
/// long entries of others. `row_bytes` gives the rows' total length.
#[inline]
pub(crate) fn are_worth_coding(
    (entries, entry_bytes): (usize, usize),
    rows: usize,
    row_bytes: impl FnOnce() -> usize,
) -> bool {
    // The rows' offsets alone mostly settle it.
    entries <= rows && (entry_bytes <= rows * 8 || entry_bytes <= row_bytes())
}

pub(crate) fn total_length(spans: impl Iterator<Item = (i64, i64)>) -> usize {
    spans.map(|(start, end)| (end - start) as usize).sum()
}

/// Whether two strings differ, each given as a buffer and a span of it.
#[inline(always)]
pub(super) fn spans_differ(a: &[u8], of_a: (i64, i64), b: &[u8], of_b: (i64, i64)) -> bool {
    const MASKS: [[u8; STRIDE]; 2] = [[u8::MAX; STRIDE], [0; STRIDE]];
    let (a, length) = (&a[of_a.0 as usize..], (of_a.1 - of_a.0) as usize);
    let (b, other_length) = (&b[of_b.0 as usize..], (of_b.1 - of_b.0) as usize);
    match (a.first_chunk::<STRIDE>(), b.first_chunk::<STRIDE>()) {
        (Some(a), Some(b)) if length <= STRIDE => {
            let mask = &MASKS.as_flattened()[STRIDE - length..][..STRIDE];
            let word = |bytes: &[u8], at: usize| u64::from_ne_bytes(bytes.as_chunks().0[at]);
            let unequal = (0..STRIDE / 8).map(|at| (word(a, at) ^ word(b, at)) & word(mask, at));
            unequal.fold((length ^ other_length) as u64, |all, bits| all | bits) != 0
        }
        _ => a[..length] != b[..other_length],
    }
}

/// Kept out of line, or the compiler joins it with the fixed-size copy into one call for both.
#[inline(never)]
fn copy_long(value: &[u8], to: &mut [u8]) {
    to[..value.len()].copy_from_slice(value);
}
