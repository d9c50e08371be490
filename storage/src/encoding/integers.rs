//! Bit-packed integers. One [`Formula`] covers constants, frames of reference, multiples (whole
//! seconds held as microseconds) and rising runs (dense keys, string offsets).

use std::ops::Range;

use super::{BlockRows, Pages};
use crate::Result;
use crate::kernels::{Formula, GROUP, Kernels, WIDEST_UNALIGNED};

#[derive(Clone, Copy, Debug, bincode::Encode, bincode::Decode)]
pub(crate) struct Integers {
    offset: u32,
    width_bits: u8,
    formula: Formula,
}

impl Integers {
    /// Appends `values`, whose extremes are `min` and `max`, to `out`.
    pub fn encode(values: &[i64], (min, max): (i64, i64), out: &mut Vec<u8>) -> Self {
        let formula = Formula { base: min, step: 1, slope: 0 };
        let mut encoding = Self { offset: out.len() as u32, width_bits: 0, formula };
        if min == max {
            return encoding;
        }
        let distance = |value: i64| value.wrapping_sub(min) as u64;
        let step = Divisor::common_to(values.iter().copied().map(distance));
        let largest = step.divide(distance(max));
        encoding.formula.step = step.value;
        match step.value {
            1 => encoding.pack_codes(values, distance, largest, out),
            _ => encoding.pack_codes(values, |value| step.divide(distance(value)), largest, out),
        }
        encoding
    }

    fn pack_codes(
        &mut self,
        values: &[i64],
        code: impl Fn(i64) -> u64,
        largest: u64,
        out: &mut Vec<u8>,
    ) {
        let kernels = Kernels::best();
        // Where the values run from least to greatest, their distances from that line may be smaller.
        if code(values[0]) == 0 && code(values[values.len() - 1]) == largest && largest < 1 << 40 {
            let slope = Formula::slope_of(largest, values.len() - 1);
            let residual = |row, value| code(value) as i64 - Formula::line(row, slope) as i64;
            let (low, high) = kernels.extremes_of(values, residual);
            if high.abs_diff(low) < largest {
                *self = self.plus(low.wrapping_mul(self.formula.step as i64));
                self.formula.slope = slope;
                let above_low = |row, value| (residual(row, value) - low) as u64;
                self.width_bits = kernels.pack(values, above_low, high.abs_diff(low), out);
                return;
            }
        }
        self.width_bits = kernels.pack(values, |_, value| code(value), largest, out);
    }

    pub fn encode_any(values: &[i64], out: &mut Vec<u8>) -> Self {
        Self::encode(values, Kernels::best().extremes(values), out)
    }

    /// The same integers, each larger by `amount`.
    pub fn plus(mut self, amount: i64) -> Self {
        self.formula.base = self.formula.base.wrapping_add(amount);
        self
    }

    /// No value is larger than the one before it by more than this.
    pub fn greatest_rise(&self) -> u64 {
        let Formula { step, slope, .. } = self.formula;
        self.mask().saturating_add(Formula::line(1, slope) + 1).saturating_mul(step)
    }

    /// Checks the bytes of `rows`, which is not empty, so that they can be read at full speed.
    #[inline]
    pub fn open<'a>(&self, pages: &Pages<'a>, rows: Range<usize>) -> Result<Unpacker<'a>> {
        let width = usize::from(self.width_bits);
        self.check_width(pages)?;
        let first_byte = rows.start * width / 8;
        let bytes = match width {
            0 => &[0; 16],
            _ => {
                let offset = self.offset as usize;
                pages.read(offset + first_byte..offset + (rows.end - 1) * width / 8 + 8)?
            }
        };
        Ok(Unpacker { encoding: *self, bytes, first_bit: first_byte * 8, mask: self.mask() })
    }

    /// Where a row's code starts in the chunk.
    #[inline]
    pub fn byte_of(&self, row: usize) -> usize {
        self.offset as usize + row * usize::from(self.width_bits) / 8
    }

    /// A row's value from bytes that may not have been checked. It is good only for a hint.
    #[inline]
    pub fn peek(&self, data: &[u8], row: usize) -> Option<usize> {
        let word = u64::from_le_bytes(*data.get(self.byte_of(row)..)?.first_chunk()?);
        // Offsets and codes have 32 bits, so the next hint's arithmetic cannot overflow.
        Some(self.value_in(word, row) as u32 as usize)
    }

    #[inline(always)]
    pub fn get(&self, pages: &Pages, row: usize) -> Result<i64> {
        self.check_width(pages)?;
        let word = if self.width_bits == 0 { 0 } else { pages.word(self.byte_of(row))? };
        Ok(self.value_in(word, row))
    }

    /// The value of `row`, given the eight bytes in which its code starts.
    #[inline(always)]
    fn value_in(&self, word: u64, row: usize) -> i64 {
        self.formula.value(word >> (row * usize::from(self.width_bits) % 8) & self.mask(), row)
    }

    #[inline(always)]
    fn mask(&self) -> u64 {
        1_u64.checked_shl(self.width_bits.into()).map_or(u64::MAX, |limit| limit - 1)
    }

    #[inline(always)]
    fn check_width(&self, pages: &Pages) -> Result<()> {
        match self.width_bits {
            ..=WIDEST_UNALIGNED | 64 => Ok(()),
            _ => Err(pages.damaged("integers have an unknown width")),
        }
    }

    pub fn decode(&self, pages: &Pages, rows: &BlockRows, out: &mut Vec<i64>) -> Result<()> {
        match rows {
            _ if self.width_bits == 0 && self.formula.slope == 0 => {
                out.resize(out.len() + rows.len(), self.formula.base);
            }
            BlockRows::Range(range) => {
                self.open(pages, range.clone())?.extend_range(range.clone(), out)
            }
            BlockRows::List(list) if rows.is_sparse() => {
                pages.prefetch_all(list.iter().map(|&row| self.byte_of(row as usize)));
                for &row in list {
                    out.push(self.get(pages, row as usize)?);
                }
            }
            BlockRows::Most { span, mask, .. } => {
                let done = out.len();
                self.open(pages, span.clone())?.extend_range(span.clone(), out);
                let kept = Kernels::best().retain(&mut out[done..], mask);
                out.truncate(done + kept);
            }
            BlockRows::List(list) => {
                self.open(pages, rows.span())?.extend(list.iter().map(|&row| row as usize), out);
            }
        }
        Ok(())
    }

    pub fn to_vec(self, pages: &Pages, rows: &BlockRows) -> Result<Vec<i64>> {
        let mut values = Vec::with_capacity(rows.decoded_len());
        self.decode(pages, rows, &mut values)?;
        Ok(values)
    }
}

/// Checked bytes of some rows of [`Integers`].
#[derive(Clone, Copy)]
pub(crate) struct Unpacker<'a> {
    encoding: Integers,
    bytes: &'a [u8],
    first_bit: usize,
    mask: u64,
}

impl Unpacker<'_> {
    #[inline]
    fn code(&self, row: usize) -> u64 {
        let bit = row * usize::from(self.encoding.width_bits) - self.first_bit;
        let mut word = [0; 8];
        word.copy_from_slice(&self.bytes[bit / 8..bit / 8 + 8]);
        u64::from_le_bytes(word) >> (bit % 8) & self.mask
    }

    #[inline]
    pub fn get(&self, row: usize) -> i64 {
        self.encoding.formula.value(self.code(row), row)
    }

    /// Whether each value is one more than the one before, as serial numbers are.
    pub fn is_counting(&self) -> bool {
        let Integers { width_bits, formula, .. } = self.encoding;
        (width_bits, formula.step, formula.slope) == (0, 1, Formula::slope_of(1, 1))
    }

    fn extend_range(self, rows: Range<usize>, out: &mut Vec<i64>) {
        let Integers { width_bits, formula, .. } = self.encoding;
        let (first, end) = (rows.start.next_multiple_of(GROUP), rows.end / GROUP * GROUP);
        // A few rows do not repay setting up the kernel.
        if first + 4 * GROUP > end {
            return self.extend(rows, out);
        }
        self.extend(rows.start..first, out);
        let bytes = &self.bytes[(first * usize::from(width_bits) - self.first_bit) / 8..];
        let groups = (first, (end - first) / GROUP);
        let done = Kernels::best().unpack(bytes, width_bits, groups, formula, out);
        self.extend(first + done * GROUP..rows.end, out);
    }

    #[inline]
    fn extend(self, rows: impl Iterator<Item = usize>, out: &mut Vec<i64>) {
        match self.encoding.formula {
            Formula { base, step: 1, slope: 0 } => {
                out.extend(rows.map(move |row| base.wrapping_add(self.code(row) as i64)));
            }
            _ => out.extend(rows.map(move |row| self.get(row))),
        }
    }
}

/// Divides its multiples with a shift and a multiplication, many times faster than a division.
#[derive(Clone, Copy)]
struct Divisor {
    value: u64,
    twos: u32,
    /// Of the odd part, modulo 2^64.
    inverse: u64,
    largest_quotient: u64,
}

impl Divisor {
    fn new(value: u64) -> Self {
        let (twos, odd) = (value.trailing_zeros(), value >> value.trailing_zeros());
        // Newton's method doubles the number of right bits, from three.
        let inverse =
            (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
        Self { value, twos, inverse, largest_quotient: u64::MAX / value }
    }

    /// The greatest divisor of `values`, which are not all 0.
    fn common_to(values: impl Iterator<Item = u64>) -> Self {
        let mut values = values.skip_while(|&value| value == 0);
        let mut divisor = Self::new(values.next().unwrap_or(1));
        while divisor.value > 1
            && let Some(mut other) =
                values.find(|&value| divisor.divide(value) > divisor.largest_quotient)
        {
            let mut common = divisor.value;
            while other != 0 {
                (common, other) = (other, common % other);
            }
            divisor = Self::new(common);
        }
        divisor
    }

    /// The quotient of a multiple. Any other number gives more than `largest_quotient`.
    #[inline]
    fn divide(self, multiple: u64) -> u64 {
        multiple.wrapping_mul(self.inverse).rotate_right(self.twos)
    }
}
