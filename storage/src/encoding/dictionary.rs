//! Byte strings with few distinct values: each value once, and a code for each row.

use std::cell::LazyCell;
use std::ops::Range;

use super::{BlockRows, Integers, Pages, Plain};
use crate::kernels::Kernels;
use crate::vector::{StringsBuilder, are_worth_coding, total_length};
use crate::{FlatStrings, Result};

const SHORT_ENTRY_BYTES: i64 = 32;

#[derive(Clone, Copy, Debug, bincode::Encode, bincode::Decode)]
pub(crate) struct Dictionary {
    count: u16,
    entries: Plain,
    codes: Integers,
}

impl Dictionary {
    pub fn encode(entries: &FlatStrings, codes: &[i64], out: &mut Vec<u8>) -> Self {
        Self {
            count: entries.len() as u16,
            entries: Plain::encode(entries.offsets(), entries.data(), out),
            codes: Integers::encode(codes, (0, entries.len() as i64 - 1), out),
        }
    }

    #[inline]
    pub fn get<'a>(&self, pages: &Pages<'a>, row: usize) -> Result<&'a [u8]> {
        let code = self.codes.get(pages, row)?;
        self.check(pages, (code, code))?;
        self.entries.get(pages, code as usize)
    }

    #[inline]
    pub fn length(&self, pages: &Pages, row: usize) -> Result<usize> {
        let code = self.codes.get(pages, row)?;
        self.check(pages, (code, code))?;
        self.entries.length(pages, code as usize)
    }

    /// As [`Chunk::longest`](super::Chunk::longest).
    pub fn longest(&self) -> usize {
        self.entries.longest()
    }

    /// As [`Chunk::hop`](super::Chunk::hop).
    #[inline]
    pub fn hop(&self, data: &[u8], row: usize, depth: usize) -> Option<usize> {
        match depth {
            0 => Some(self.codes.byte_of(row)),
            _ => self.entries.hop(data, self.codes.peek(data, row)?, depth - 1),
        }
    }

    #[inline]
    fn check(&self, pages: &Pages, (min, max): (i64, i64)) -> Result<()> {
        match min >= 0 && max < self.count.into() {
            true => Ok(()),
            false => Err(pages.damaged("a dictionary code is out of range")),
        }
    }

    /// Each of `rows` that holds `text`. Where no entry is that text, no code is read.
    pub fn find(&self, pages: &Pages, rows: Range<usize>, text: &[u8]) -> Result<Vec<usize>> {
        let mut found = Vec::new();
        for sought in self.entries.find(pages, 0..self.count.into(), |entry| entry == text)? {
            let codes = self.codes.to_vec(pages, &BlockRows::Range(rows.clone()))?;
            self.check(pages, Kernels::best().extremes(&codes))?;
            let equal = Kernels::best().within(&codes, sought as i64..=sought as i64);
            found.extend(equal.set_indices().map(|at| rows.start + at));
        }
        found.sort_unstable();
        Ok(found)
    }

    /// `limit_bytes` is the size of the whole chunk when decoded, which no selection exceeds.
    pub fn decode(
        &self,
        pages: &Pages,
        rows: &BlockRows,
        limit_bytes: usize,
        out: &mut StringsBuilder,
    ) -> Result<()> {
        let codes = self.codes.to_vec(pages, rows)?;
        self.check(pages, Kernels::best().extremes(&codes))?;
        let count = usize::from(self.count);
        // A few rows are read without checking the pages of every entry.
        if codes.len() * 4 < count {
            return self.entries.gather(
                pages,
                codes.iter().map(|&code| code as usize),
                limit_bytes,
                out.flat(),
            );
        }
        let (offsets, data) = self.entries.open(pages, 0..count)?;
        let spans = codes.iter().map(|&code| (offsets[code as usize], offsets[code as usize + 1]));
        let total_bytes = LazyCell::new(|| total_length(spans.clone()));
        // Short entries cannot blow up, and then the rows need not be added up.
        let has_long = offsets.windows(2).any(|ends| ends[1] - ends[0] > SHORT_ENTRY_BYTES);
        if has_long && *total_bytes > limit_bytes {
            return Err(pages.damaged("a block is longer than its footer says"));
        }
        match are_worth_coding((count, data.len()), codes.len(), || *total_bytes) {
            true => out.append_coded(&offsets, data, codes.iter().map(|&code| code as u32)),
            false => out.flat().gather(data, spans.clone(), *total_bytes),
        }
        Ok(())
    }
}
