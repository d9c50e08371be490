//! A column of byte strings: flat, or as codes for a list of entries.
//!
//! Strings that repeat stay codes from the file that they came in to the segment that they go
//! into, so that sorting, comparing and encoding them is work on integers.

use std::ops::Range;

use arrow_buffer::{Buffer, OffsetBuffer, ScalarBuffer};

use super::flat::{FlatBuilder, FlatStrings, spans_differ, total_length};
use super::{gather, warm_for};

/// Byte strings. Cloning and slicing share the memory.
#[derive(Clone, Debug)]
pub struct Strings {
    entries: FlatStrings,
    /// Each row's entry. Without codes, the entries are the rows.
    codes: Option<ScalarBuffer<u32>>,
}

impl Strings {
    /// Flat strings, as [`FlatStrings::new`] takes them.
    pub fn new(offsets: ScalarBuffer<i64>, buffer: Buffer) -> Self {
        FlatStrings::new(offsets, buffer).into()
    }

    /// Each code must be a row of `entries`, which may repeat. The rows are copied instead where
    /// the entries are larger, so that the rows' size bounds the memory that they keep.
    pub fn coded(entries: FlatStrings, codes: ScalarBuffer<u32>) -> Self {
        match entries.is_no_larger_than(&codes) {
            true => Self::from(entries.padded()).with_codes(codes),
            false => entries.take(&codes).into(),
        }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.codes.as_ref().map_or(self.entries.len(), |codes| codes.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of `row`.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        self.entries.get(self.codes.as_ref().map_or(row, |codes| codes[row] as usize))
    }

    /// The entries, and each row's code unless the entries are the rows.
    #[inline]
    pub fn parts(&self) -> (&FlatStrings, Option<&[u32]>) {
        (&self.entries, self.codes.as_deref())
    }

    /// The sum of the rows' lengths.
    pub(crate) fn total_bytes(&self) -> usize {
        match &self.codes {
            Some(codes) => total_length(self.entries.spans(codes)),
            None => self.entries.data().len(),
        }
    }

    /// About the same. Where all the entries are short, a few rows stand for all.
    pub(crate) fn about_bytes(&self) -> usize {
        const SAMPLE_ROWS: usize = 128;
        match &self.codes {
            Some(codes) if codes.len() > 4 * SAMPLE_ROWS && self.entries.longest() <= 32 => {
                let sample = codes.iter().step_by((codes.len() / SAMPLE_ROWS) | 1);
                let lengths = sample.clone().map(|&code| self.entries.get(code as usize).len());
                lengths.sum::<usize>() * codes.len() / sample.len()
            }
            _ => self.total_bytes(),
        }
    }

    /// The rows end to end, which copies them if they are coded.
    pub fn to_flat(&self) -> FlatStrings {
        let Some(codes) = &self.codes else { return self.entries.clone() };
        let mut flat = FlatBuilder::default();
        flat.gather(self.entries.buffer(), self.entries.spans(codes), self.total_bytes());
        flat.finish()
    }

    /// The rows end to end with Arrow's 32-bit offsets, unless they are too long for those.
    pub fn to_narrow(&self) -> Option<(OffsetBuffer<i32>, Buffer)> {
        if let Some(codes) = &self.codes {
            match self.entries.longest() {
                ..=8 => return self.entries.spell_out::<8>(codes),
                9..=16 => return self.entries.spell_out::<16>(codes),
                17..=32 => return self.entries.spell_out::<32>(codes),
                _ => {}
            }
        }
        let flat = self.to_flat();
        let (start, length) = (flat.offsets()[0], i32::try_from(flat.data().len()).ok()?);
        let offsets = flat.offsets().iter().map(|offset| (offset - start) as i32).collect();
        let data = flat.buffer().slice_with_length(start as usize, length as usize);
        Some((OffsetBuffer::new(offsets), data))
    }

    pub(super) fn slice(&self, rows: Range<usize>) -> Self {
        match &self.codes {
            _ if rows == (0..self.len()) => self.clone(),
            Some(codes) => self.with_codes(codes.slice(rows.start, rows.len())),
            None => self.entries.slice(rows).into(),
        }
    }

    pub(super) fn take(&self, rows: &[u32]) -> Self {
        let Some(codes) = self.codes.as_deref() else { return self.entries.take(rows).into() };
        Self::coded(self.entries.clone(), gather(codes, rows).into())
    }

    /// The rows of `all`, one after another, if they are codes for the same entries.
    pub(super) fn concat_codes<'a>(all: impl Iterator<Item = &'a Self> + Clone) -> Option<Self> {
        let first = all.clone().next()?;
        let codes =
            all.map(|one| one.codes.as_deref().filter(|_| one.entries.is_same(&first.entries)));
        Some(first.with_codes(codes.collect::<Option<Vec<_>>>()?.concat().into()))
    }

    /// Whether each of `rows` differs from its like among the `other_rows` of `other`.
    pub(super) fn differ(&self, rows: &[u32], other: &Self, other_rows: &[u32]) -> Vec<bool> {
        let (ours, theirs) = (&self.entries.buffer()[..], &other.entries.buffer()[..]);
        if let (Some(own), Some(their)) = (self.codes.as_deref(), other.codes.as_deref())
            && other.entries.len() <= rows.len()
        {
            // For each of their entries, one of ours that is known to equal it.
            let mut equal = vec![u32::MAX; other.entries.len()];
            let codes =
                rows.iter().zip(other_rows).map(|(&a, &b)| (own[a as usize], their[b as usize]));
            let differ = codes.map(|(own, their)| {
                let known = &mut equal[their as usize];
                let span = |entries: &FlatStrings, code| entries.span(code as usize);
                if *known != own
                    && !spans_differ(
                        ours,
                        span(&self.entries, own),
                        theirs,
                        span(&other.entries, their),
                    )
                {
                    *known = own;
                }
                *known != own
            });
            return differ.collect();
        }
        let spans = self.spans(rows).into_iter().zip(other.spans(other_rows));
        warm_for(self.entries.data(), rows.len());
        spans.map(move |(own, their)| spans_differ(ours, own, theirs, their)).collect()
    }

    /// Where `rows` lie in the entries' buffer. In a loop of their own, the reads overlap.
    fn spans(&self, rows: &[u32]) -> Vec<(i64, i64)> {
        let Some(codes) = self.codes.as_deref() else { return self.entries.spans(rows).collect() };
        self.entries.spans(&gather(codes, rows)).collect()
    }

    fn with_codes(&self, codes: ScalarBuffer<u32>) -> Self {
        Self { entries: self.entries.clone(), codes: Some(codes) }
    }
}

impl From<FlatStrings> for Strings {
    fn from(entries: FlatStrings) -> Self {
        Self { entries, codes: None }
    }
}

/// [`Strings`] under construction. They are flat until coded rows are appended.
#[derive(Debug, Default)]
pub(crate) struct StringsBuilder {
    entries: FlatBuilder,
    codes: Vec<u32>,
    /// Each entry from this one on is a row that has no code yet.
    first_uncoded: usize,
    /// The rows and bytes to make room for, once it is known whether they come flat.
    expected: (usize, usize),
}

impl StringsBuilder {
    pub fn reserve(&mut self, rows: usize, data_bytes: usize) {
        self.expected = (rows, data_bytes);
    }

    /// Where rows are appended as they stand.
    #[inline]
    pub fn flat(&mut self) -> &mut FlatBuilder {
        if self.expected.0 > 0 && self.codes.is_empty() {
            let (rows, data_bytes) = std::mem::take(&mut self.expected);
            self.entries.offsets.reserve(rows);
            self.entries.data.reserve(data_bytes);
        }
        &mut self.entries
    }

    /// Appends a row for each code, which names one of the entries that `offsets` cut `data` into.
    pub fn append_coded(&mut self, offsets: &[i64], data: &[u8], codes: impl Iterator<Item = u32>) {
        self.codes.reserve(std::mem::take(&mut self.expected).0);
        self.code_flat_rows();
        let first = self.entries.len() as u32;
        self.codes.extend(codes.map(|code| first + code));
        self.entries.append(offsets, data);
        self.first_uncoded = self.entries.len();
    }

    pub fn append(&mut self, more: &Strings) {
        match more.parts() {
            (rows, None) => self.flat().append(rows.offsets(), rows.data()),
            (entries, Some(codes)) if !entries.is_no_larger_than(codes) => {
                self.flat().gather(entries.buffer(), entries.spans(codes), more.total_bytes());
            }
            (entries, Some(codes)) => {
                self.append_coded(entries.offsets(), entries.data(), codes.iter().copied());
            }
        }
    }

    pub fn finish(mut self) -> Strings {
        if self.first_uncoded == 0 {
            return self.entries.finish().into();
        }
        self.code_flat_rows();
        Strings::coded(self.entries.finish(), self.codes.into())
    }

    fn code_flat_rows(&mut self) {
        self.codes.extend(self.first_uncoded as u32..self.entries.len() as u32);
        self.first_uncoded = self.entries.len();
    }
}
