//! Byte strings end to end, with their offsets. The other string encodings build on this one.

use arrow_buffer::bit_iterator::BitSliceIterator;

use super::{BlockRows, Integers, Pages};
use crate::Result;
use crate::kernels::Kernels;
use crate::vector::{FlatBuilder, total_length};

#[derive(Clone, Copy, Debug, bincode::Encode, bincode::Decode)]
pub(crate) struct Plain {
    /// Where each row starts in the chunk, then where the last ends.
    offsets: Integers,
}

impl Plain {
    /// Appends the rows that `offsets` cut `data` into. The first offset stands for `data[0]`.
    pub fn encode(offsets: &[i64], data: &[u8], out: &mut Vec<u8>) -> Self {
        let shift = out.len() as i64 - offsets[0];
        out.reserve(data.len() + data.len() / 32 + offsets.len() * 3);
        out.extend_from_slice(data);
        let extremes = (offsets[0], offsets[offsets.len() - 1]);
        Self { offsets: Integers::encode(offsets, extremes, out).plus(shift) }
    }

    #[inline]
    pub fn get<'a>(&self, pages: &Pages<'a>, row: usize) -> Result<&'a [u8]> {
        let (start, end) = (self.offsets.get(pages, row)?, self.offsets.get(pages, row + 1)?);
        pages.read(start as usize..end as usize)
    }

    #[inline]
    pub fn length(&self, pages: &Pages, row: usize) -> Result<usize> {
        let (start, end) = (self.offsets.get(pages, row)?, self.offsets.get(pages, row + 1)?);
        Ok((end.wrapping_sub(start) as usize).min(pages.data.len()))
    }

    /// As [`Chunk::longest`](super::Chunk::longest).
    pub fn longest(&self) -> usize {
        self.offsets.greatest_rise().try_into().unwrap_or(usize::MAX)
    }

    /// As [`Chunk::hop`](super::Chunk::hop).
    #[inline]
    pub fn hop(&self, data: &[u8], row: usize, depth: usize) -> Option<usize> {
        match depth {
            0 => Some(self.offsets.byte_of(row)),
            1 => self.offsets.peek(data, row),
            _ => None,
        }
    }

    /// The bytes of a run of rows, and their offsets within those bytes.
    pub fn open<'a>(
        &self,
        pages: &Pages<'a>,
        rows: std::ops::Range<usize>,
    ) -> Result<(Vec<i64>, &'a [u8])> {
        let first = self.offsets.get(pages, rows.start)?;
        let from_first = self.offsets.plus(first.wrapping_neg());
        let offsets = from_first.to_vec(pages, &BlockRows::Range(rows.start..rows.end + 1))?;
        let data = pages.read(first as usize..first.wrapping_add(offsets[rows.len()]) as usize)?;
        if !Kernels::best().never_falls(&offsets) {
            return Err(pages.damaged("string offsets do not rise"));
        }
        Ok((offsets, data))
    }

    /// Each of `rows` whose stored bytes pass `test`.
    pub fn find(
        &self,
        pages: &Pages,
        rows: std::ops::Range<usize>,
        test: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<usize>> {
        let (offsets, data) = self.open(pages, rows.clone())?;
        let values = offsets.windows(2).map(|ends| &data[ends[0] as usize..ends[1] as usize]);
        Ok(rows.zip(values).filter(|(_, value)| test(value)).map(|(row, _)| row).collect())
    }

    /// Appends a few rows, in any order, which may take `limit_bytes` at most.
    pub fn gather(
        &self,
        pages: &Pages,
        rows: impl Iterator<Item = usize> + Clone,
        limit_bytes: usize,
        out: &mut FlatBuilder,
    ) -> Result<()> {
        pages.prefetch_all(rows.clone().map(|row| self.offsets.byte_of(row)));
        let mut spans = Vec::with_capacity(rows.size_hint().0);
        for row in rows {
            spans.push((self.offsets.get(pages, row)?, self.offsets.get(pages, row + 1)?));
        }
        pages.prefetch_all(spans.iter().map(|&(start, _)| start as usize));
        spans
            .iter()
            .try_for_each(|&(start, end)| pages.read(start as usize..end as usize).map(drop))?;
        let total_bytes = total_length(spans.iter().copied());
        if total_bytes > limit_bytes {
            return Err(pages.damaged("a block is longer than its footer says"));
        }
        // The spans were checked above, and nothing outside them reaches `out`.
        out.gather(pages.data, spans.into_iter(), total_bytes);
        Ok(())
    }

    pub fn decode(&self, pages: &Pages, rows: &BlockRows, out: &mut FlatBuilder) -> Result<()> {
        match rows {
            BlockRows::Range(range) => {
                let (offsets, data) = self.open(pages, range.clone())?;
                out.append(&offsets, data);
            }
            BlockRows::List(list) if rows.len() * 16 < rows.span().len() => {
                self.gather(pages, list.iter().map(|&row| row as usize), pages.data.len(), out)?;
            }
            BlockRows::Most { span, mask, .. } => {
                let (offsets, data) = self.open(pages, span.clone())?;
                out.data.reserve(data.len());
                for (start, end) in BitSliceIterator::new(mask, 0, span.len()) {
                    out.data
                        .extend_from_slice(&data[offsets[start] as usize..offsets[end] as usize]);
                }
                let mut lengths: Vec<_> =
                    offsets.windows(2).map(|ends| ends[1] - ends[0]).collect();
                let (kept, mut end) =
                    (Kernels::best().retain(&mut lengths, mask), out.offsets[out.len()]);
                out.offsets.extend(lengths[..kept].iter().map(move |length| {
                    end += length;
                    end
                }));
            }
            BlockRows::List(list) => {
                let span = rows.span();
                let (offsets, data) = self.open(pages, span.clone())?;
                let at = list.iter().map(|&row| row as usize - span.start);
                let spans = at.map(|at| (offsets[at], offsets[at + 1]));
                out.gather(data, spans.clone(), total_length(spans));
            }
        }
        Ok(())
    }
}
