//! FSST: each byte of a stored string is a code for up to eight bytes, or an escape for the next.
//! The `fsst` crate trains the symbols. Its decoder trusts its input, so ours is used instead.

use std::cmp::Ordering;
use std::ops::Range;

use super::{BlockRows, LastTable, Pages, Plain};
use crate::vector::FlatBuilder;
use crate::{FlatStrings, Result};

pub(super) const ESCAPE: u8 = 255;
const SYMBOL_BYTES: usize = 8;
/// 256 symbols, then their 256 lengths.
const TABLE_BYTES: usize = 256 * (SYMBOL_BYTES + 1);

#[derive(Clone, Copy, Debug, bincode::Encode, bincode::Decode)]
pub(crate) struct Fsst {
    table_offset: u32,
    codes: Plain,
}

impl Fsst {
    /// Appends `strings` to `out`, unless that would save less than a tenth.
    pub fn encode(strings: &FlatStrings, last: &LastTable, out: &mut Vec<u8>) -> Option<Self> {
        let plain_bytes = strings.data().len();
        if plain_bytes < 4 * TABLE_BYTES {
            return None;
        }
        let (symbols, coder) = last.suited_to(strings);
        let FlatBuilder { offsets, data: codes } = coder.code(strings);
        if TABLE_BYTES + codes.len() > plain_bytes / 10 * 9 {
            return None;
        }
        let table_offset = out.len();
        out.extend(symbols.iter().flat_map(|(symbol, _)| symbol.to_le_bytes()));
        out.resize(table_offset + 256 * SYMBOL_BYTES, 0);
        out.extend(symbols.iter().map(|(_, length)| length));
        out.resize(table_offset + TABLE_BYTES, 0);
        Some(Self {
            table_offset: table_offset as u32,
            codes: Plain::encode(&offsets, &codes, out),
        })
    }

    #[inline]
    fn table<'a>(&self, pages: &Pages<'a>) -> Result<(&'a [[u8; SYMBOL_BYTES]], &'a [u8])> {
        let offset = self.table_offset as usize;
        let (symbols, lengths) =
            pages.read(offset..offset + TABLE_BYTES)?.split_at(256 * SYMBOL_BYTES);
        Ok((symbols.as_chunks().0, lengths))
    }

    #[inline]
    pub fn greatest_length(&self, pages: &Pages, row: usize) -> Result<usize> {
        Ok(self.codes.length(pages, row)? * SYMBOL_BYTES)
    }

    /// As [`Chunk::longest`](super::Chunk::longest).
    pub fn longest(&self) -> usize {
        self.codes.longest().saturating_mul(SYMBOL_BYTES)
    }

    /// As [`Chunk::hop`](super::Chunk::hop).
    #[inline]
    pub fn hop(&self, data: &[u8], row: usize, depth: usize) -> Option<usize> {
        self.codes.hop(data, row, depth)
    }

    pub fn get(&self, pages: &Pages, row: usize, out: &mut Vec<u8>) -> Result<()> {
        let ((symbols, lengths), codes) = (self.table(pages)?, self.codes.get(pages, row)?);
        out.reserve(codes.len() * SYMBOL_BYTES);
        let mut codes = codes.iter();
        while let Some(&code) = codes.next() {
            if code == ESCAPE {
                out.extend(codes.next());
            } else {
                let end = out.len() + usize::from(lengths[usize::from(code)]);
                out.extend_from_slice(&symbols[usize::from(code)]);
                out.truncate(end);
            }
        }
        Ok(())
    }

    /// Orders `row` against `text`. It is expanded only up to the first byte that differs.
    pub fn compare(&self, pages: &Pages, row: usize, text: &[u8]) -> Result<Ordering> {
        let ((symbols, lengths), codes) = (self.table(pages)?, self.codes.get(pages, row)?);
        let (mut codes, mut text) = (codes.iter(), text.iter());
        while let Some(&code) = codes.next() {
            let bytes = match usize::from(code) {
                _ if code == ESCAPE => codes.next().map_or(&[][..], std::slice::from_ref),
                code => &symbols[code][..SYMBOL_BYTES.min(lengths[code].into())],
            };
            for byte in bytes {
                let order = Some(byte).cmp(&text.next());
                if order.is_ne() {
                    return Ok(order);
                }
            }
        }
        Ok(0.cmp(&text.len()))
    }

    /// Each of `rows` that spells `text`. A row's symbols are compared with the text where they
    /// stand, up to the first that differs, so it does not matter how the writer chose them.
    pub fn find(&self, pages: &Pages, rows: Range<usize>, text: &[u8]) -> Result<Vec<usize>> {
        let (symbols, lengths) = self.table(pages)?;
        let padded = [text, &[0; SYMBOL_BYTES]].concat();
        self.codes.find(pages, rows, |codes| {
            let (mut codes, mut at) = (codes.iter().map(|&code| usize::from(code)), 0);
            while let Some(code) = codes.next() {
                let (symbol, length) = match code == ESCAPE.into() {
                    true => codes.next().map_or((0, 0), |byte| (byte as u64, 1)),
                    false => (u64::from_le_bytes(symbols[code]), lengths[code].min(8)),
                };
                let Some(next) = padded.get(at..).and_then(<[u8]>::first_chunk) else {
                    return false;
                };
                let same_bits = (u64::from_le_bytes(*next) ^ symbol).trailing_zeros();
                if same_bits < u32::from(length) * 8 {
                    return false;
                }
                at += usize::from(length);
            }
            at == text.len()
        })
    }

    pub fn decode(&self, pages: &Pages, rows: &BlockRows, out: &mut FlatBuilder) -> Result<()> {
        let mut codes = FlatBuilder::default();
        self.codes.decode(pages, rows, &mut codes)?;

        // The rows are expanded as one string, a piece at a time, which leaves no branch to
        // mispredict at the end of a row.
        let mut expander = Expander::new(self.table(pages)?);
        let (mut row_ends, mut done) = (&codes.offsets[1..], 0);
        for piece in codes.data.chunks(PIECE) {
            let (text, ends) = expander.expand(piece);
            let ending;
            (ending, row_ends) =
                row_ends.split_at(row_ends.partition_point(|&e| e as usize <= done + piece.len()));
            let start = out.data.len() as i64;
            out.offsets.extend(ending.iter().map(|&e| start + i64::from(ends[e as usize - done])));
            out.data.extend_from_slice(text);
            done += piece.len();
        }
        // Where there are no codes at all, every row is empty.
        out.offsets.extend(row_ends.iter().map(|_| out.data.len() as i64));
        Ok(())
    }
}

/// The codes that are expanded at once.
const PIECE: usize = 1024;

/// Turns a long run of codes into text.
struct Expander {
    /// The byte after an escape is looked up in a second half, where each byte stands for itself.
    symbols: [[u8; SYMBOL_BYTES]; 512],
    lengths: [u8; 512],
    /// Where the next code is looked up: 0 or 256.
    half: usize,
    text: [u8; (PIECE + 1) * SYMBOL_BYTES],
    ends: [u16; PIECE + 1],
}

impl Expander {
    fn new((symbols, lengths): (&[[u8; SYMBOL_BYTES]], &[u8])) -> Self {
        Self {
            symbols: std::array::from_fn(|at| match at {
                ..256 => symbols[at],
                _ => [at as u8; SYMBOL_BYTES],
            }),
            lengths: std::array::from_fn(|at| match at {
                ..255 => lengths[at].min(SYMBOL_BYTES as u8),
                _ => u8::from(at != ESCAPE.into()),
            }),
            half: 0,
            text: [0; _],
            ends: [0; _],
        }
    }

    /// The text of the next piece, and its length after each number of codes.
    fn expand(&mut self, codes: &[u8]) -> (&[u8], &[u16]) {
        const RUN: usize = 16;
        let (mut end, mut half) = (0, self.half);
        let mut put = |at: usize| {
            self.text[end % (PIECE * SYMBOL_BYTES)..][..SYMBOL_BYTES]
                .copy_from_slice(&self.symbols[at]);
            end += usize::from(self.lengths[at]);
            end as u16
        };
        for (codes, ends) in codes.chunks(RUN).zip(self.ends[1..].as_chunks_mut::<RUN>().0) {
            // Without an escape, no code has to wait for the one before it.
            if let Ok(codes) = <&[u8; RUN]>::try_from(codes)
                && codes.iter().fold(half == 0, |is_plain, &code| is_plain & (code != ESCAPE))
            {
                ends.iter_mut().zip(codes).for_each(|(end, &code)| *end = put(code.into()));
                continue;
            }
            for (end, &code) in ends.iter_mut().zip(codes) {
                let at = (half | usize::from(code)) % 512;
                (*end, half) = (put(at), usize::from(at == ESCAPE.into()) << 8);
            }
        }
        self.half = half;
        (&self.text[..end], &self.ends)
    }
}
