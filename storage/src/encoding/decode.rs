//! Reading a chunk: many rows into a vector, or one cell.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_buffer::NullBuffer;

use super::integers::Unpacker;
use super::{BlockRows, Chunk, Encoding, Pages, floats};
use crate::kernels::Kernels;
use crate::vector::GrowingValues;
use crate::{Cell, Result, VectorBuilder};

impl Chunk {
    pub const HOPS: usize = 3;

    /// Appends `rows` to `out`.
    pub fn decode(&self, pages: &Pages, rows: &BlockRows, out: &mut VectorBuilder) -> Result<()> {
        match (&self.values, &mut out.values) {
            (Encoding::Null, _) => {
                out.push_nulls(rows.len());
                return Ok(());
            }
            (Encoding::Integers(integers), GrowingValues::Words(words)) => {
                integers.decode(pages, rows, words)?;
            }
            (Encoding::ScaledFloats { exponent, integers }, GrowingValues::Words(words)) => {
                let (power, start) = (power_of_ten(pages, *exponent)?, words.len());
                integers.decode(pages, rows, words)?;
                Kernels::best().update(&mut words[start..], |word| floats::unscale(word, power));
            }
            (Encoding::Wides { low, high }, GrowingValues::Wides(wides)) => {
                let halves = low.to_vec(pages, rows)?.into_iter().zip(high.to_vec(pages, rows)?);
                wides.extend(halves.map(|(low, high)| join_halves(low, high)));
            }
            (Encoding::Plain(plain), GrowingValues::Bytes(strings)) => {
                plain.decode(pages, rows, strings.flat())?;
            }
            (Encoding::Dictionary(dictionary), GrowingValues::Bytes(strings)) => {
                dictionary.decode(pages, rows, self.decoded_bytes as usize, strings)?;
            }
            (Encoding::Fsst(fsst), GrowingValues::Bytes(strings)) => {
                fsst.decode(pages, rows, strings.flat())?;
            }
            _ => return Err(pages.damaged("a column does not hold values of its type")),
        }
        match self.validity {
            None => out.nulls.append_n_non_nulls(rows.len()),
            Some(validity) => {
                let valid = !&Kernels::best().within(&validity.to_vec(pages, rows)?, 0..=0);
                out.nulls.append_buffer(&NullBuffer::new(valid));
            }
        }
        Ok(())
    }

    /// Each of `rows` that holds `text`, and perhaps some that are NULL. No string is decoded.
    pub fn find_text(&self, pages: &Pages, rows: Range<usize>, text: &[u8]) -> Result<Vec<usize>> {
        match &self.values {
            Encoding::Plain(plain) => plain.find(pages, rows, |value| value == text),
            Encoding::Dictionary(dictionary) => dictionary.find(pages, rows, text),
            Encoding::Fsst(fsst) => fsst.find(pages, rows, text),
            _ => Ok(Vec::new()),
        }
    }

    /// No string is longer than this. It comes from the footer alone, and may be far too much.
    pub fn longest(&self) -> usize {
        match &self.values {
            Encoding::Plain(plain) => plain.longest(),
            Encoding::Dictionary(dictionary) => dictionary.longest(),
            Encoding::Fsst(fsst) => fsst.longest(),
            _ => 0,
        }
    }

    /// Adds to each of `sizes` the most bytes that its row's string can have.
    pub fn add_lengths(&self, pages: &Pages, rows: &BlockRows, sizes: &mut [usize]) -> Result<()> {
        for depth in (0..2).filter(|_| rows.is_sparse()) {
            pages.prefetch_all(
                (0..sizes.len()).filter_map(|at| self.hop(pages.data, rows.get(at), depth)),
            );
        }
        for (at, size) in sizes.iter_mut().enumerate() {
            *size += match &self.values {
                Encoding::Plain(plain) => plain.length(pages, rows.get(at))?,
                Encoding::Dictionary(dictionary) => dictionary.length(pages, rows.get(at))?,
                Encoding::Fsst(fsst) => fsst.greatest_length(pages, rows.get(at))?,
                _ => 0,
            };
        }
        Ok(())
    }

    /// The value in `row`. A string that is not stored as it reads is built in `scratch`.
    #[inline]
    pub fn cell<'a>(
        &self,
        pages: &Pages<'a>,
        row: usize,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Cell<'a>> {
        if let Some(validity) = &self.validity
            && validity.get(pages, row)? == 0
        {
            return Ok(Cell::Null);
        }
        Ok(match &self.values {
            Encoding::Null => Cell::Null,
            Encoding::Integers(integers) => Cell::Word(integers.get(pages, row)?),
            Encoding::ScaledFloats { exponent, integers } => {
                let power = power_of_ten(pages, *exponent)?;
                Cell::Word(floats::unscale(integers.get(pages, row)?, power))
            }
            Encoding::Wides { low, high } => {
                Cell::Wide(join_halves(low.get(pages, row)?, high.get(pages, row)?))
            }
            Encoding::Plain(plain) => Cell::Bytes(plain.get(pages, row)?),
            Encoding::Dictionary(dictionary) => Cell::Bytes(dictionary.get(pages, row)?),
            Encoding::Fsst(fsst) => {
                scratch.clear();
                fsst.get(pages, row, scratch)?;
                Cell::Bytes(scratch)
            }
        })
    }

    /// Orders the value in `row` against `other`.
    #[inline]
    pub fn compare(&self, pages: &Pages, row: usize, other: Cell) -> Result<Ordering> {
        match (&self.values, &self.validity, other) {
            (Encoding::Fsst(fsst), None, Cell::Bytes(text)) => fsst.compare(pages, row, text),
            _ => Ok(self.cell(pages, row, &mut Vec::new())?.cmp(&other)),
        }
    }

    /// The value in `row` of a column of words.
    #[inline(always)]
    pub fn word(&self, pages: &Pages, row: usize) -> Result<Option<i64>> {
        match (&self.values, &self.validity) {
            (Encoding::Integers(integers), None) => integers.get(pages, row).map(Some),
            _ => Ok(self.cell(pages, row, &mut Vec::new())?.word()),
        }
    }

    /// Reading one cell follows up to [`HOPS`](Self::HOPS) offsets, each found at the one before.
    /// This is where in `data` it goes at `depth`. The bytes are not checked, so it is only a hint.
    #[inline]
    pub fn hop(&self, data: &[u8], row: usize, depth: usize) -> Option<usize> {
        match &self.values {
            Encoding::Null => None,
            Encoding::Integers(integers)
            | Encoding::ScaledFloats { integers, .. }
            | Encoding::Wides { low: integers, .. } => (depth == 0).then(|| integers.byte_of(row)),
            Encoding::Plain(plain) => plain.hop(data, row, depth),
            Encoding::Dictionary(dictionary) => dictionary.hop(data, row, depth),
            Encoding::Fsst(fsst) => fsst.hop(data, row, depth),
        }
    }

    /// Where it is said whether `row` is NULL.
    #[inline]
    pub fn validity_byte(&self, row: usize) -> Option<usize> {
        self.validity.as_ref().map(|validity| validity.byte_of(row))
    }

    /// Direct access to `rows`, where the chunk is plain integers with no NULL.
    pub fn plain_words<'a>(
        &self,
        pages: &Pages<'a>,
        rows: Range<usize>,
    ) -> Result<Option<Unpacker<'a>>> {
        match (&self.values, &self.validity) {
            (Encoding::Integers(integers), None) => integers.open(pages, rows).map(Some),
            _ => Ok(None),
        }
    }
}

fn power_of_ten(pages: &Pages, exponent: u8) -> Result<f64> {
    floats::power_of_ten(exponent).ok_or_else(|| pages.damaged("floats have an unknown scale"))
}

fn join_halves(low: i64, high: i64) -> i128 {
    (i128::from(high) << 64).wrapping_add(low.into())
}
