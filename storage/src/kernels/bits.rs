//! Packing codes of any width, lowest bit first. Eight codes fill a whole number of bytes.

use std::array;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i64x8, u8x16, u8x64, u64x8};

use super::Kernels;

/// The codes that are unpacked at once.
pub const GROUP: usize = 8;
/// One unaligned 64-bit load reaches any code of up to this width, or of exactly 64 bits.
pub const WIDEST_UNALIGNED: u8 = 56;
/// The codes that are packed at once.
const PIECE: usize = 64 * GROUP;
const SLOPE_FRACTION_BITS: u32 = 16;

/// What a row's code stands for: `base + step * (code + (row * slope >> 16))`, modulo 2^64.
#[derive(Clone, Copy, Debug, bincode::Encode, bincode::Decode)]
#[expect(missing_docs, reason = "the formula says it")]
pub struct Formula {
    pub base: i64,
    pub step: u64,
    pub slope: u64,
}

impl Formula {
    /// The slope of a line that rises by `rise` over `rows`.
    pub(crate) fn slope_of(rise: u64, rows: usize) -> u64 {
        (rise << SLOPE_FRACTION_BITS) / rows as u64
    }

    /// The height of such a line at `row`.
    #[inline(always)]
    pub(crate) fn line(row: usize, slope: u64) -> u64 {
        (row as u64).wrapping_mul(slope) >> SLOPE_FRACTION_BITS
    }

    /// The value of one row.
    #[inline(always)]
    pub fn value(&self, code: u64, row: usize) -> i64 {
        let steps = code.wrapping_add(Self::line(row, self.slope));
        self.base.wrapping_add(steps.wrapping_mul(self.step) as i64)
    }
}

impl Kernels {
    /// Appends the `code` of each row and its value, none above `largest`, and then room for the
    /// last one's 64-bit load. Returns their width.
    pub fn pack(
        self,
        values: &[i64],
        code: impl Fn(usize, i64) -> u64,
        largest: u64,
        out: &mut Vec<u8>,
    ) -> u8 {
        let width = match (u64::BITS - largest.leading_zeros()) as u8 {
            0 => return 0,
            width if width > WIDEST_UNALIGNED => 64,
            width => width,
        };
        let packed_bytes = (values.len() * usize::from(width)).div_ceil(8);
        let end = out.len() + packed_bytes + 8;
        // The room beyond the codes is for a last whole group, and for the chunk's checksums.
        out.reserve(packed_bytes * 33 / 32 + 96);
        let mut codes = [0; PIECE];
        for (piece, values) in values.chunks(PIECE).enumerate() {
            dispatch!(self.0, _ => for (row, (slot, &value)) in codes.iter_mut().zip(values).enumerate() {
                *slot = code(piece * PIECE + row, value);
            });
            codes[values.len()..].fill(0);
            let (count, bits) = dispatch!(self.0, simd => join_pairs(simd, &mut codes, width));
            let filled = values.len().div_ceil(PIECE / count * GROUP);
            close_up_of(bits)(&codes.as_chunks().0[..filled], out);
        }
        out.resize(end, 0);
        width
    }

    /// Appends the values of up to `groups`, whose codes start `bytes` and whose first row is
    /// `first_row`. Returns how many groups it did: it leaves those near the end of `bytes`.
    pub fn unpack(
        self,
        bytes: &[u8],
        width: u8,
        (first_row, groups): (usize, usize),
        formula: Formula,
        out: &mut Vec<i64>,
    ) -> usize {
        let width = usize::from(width);
        let Some(spare) = bytes.len().checked_sub(6 * width / 8 + 16) else { return 0 };
        let groups = spare.checked_div(width).map_or(groups, |more| groups.min(more + 1));
        out.reserve(groups * GROUP);
        dispatch!(self.0, simd => unpack(simd, bytes, width, (first_row, groups), formula, out));
        groups
    }
}

/// Makes each two neighbours one code, for as long as that fits a word. Returns how many are left,
/// and their width.
#[inline(always)]
fn join_pairs<S: Simd>(simd: S, codes: &mut [u64; PIECE], width: u8) -> (usize, u32) {
    let (groups, mut count, mut bits) = (codes.as_chunks_mut().0, PIECE / GROUP, u32::from(width));
    while bits <= 32 {
        count /= 2;
        for at in 0..count {
            let first = u64x8::load_array(simd, groups[2 * at]);
            let (low, high) = first.deinterleave(u64x8::load_array(simd, groups[2 * at + 1]));
            groups[at] = (low | high << bits).to_array();
        }
        bits *= 2;
    }
    (count * GROUP, bits)
}

/// Each width above 32 has a loop of its own, in which every shift and offset is a constant.
fn close_up_of(bits: u32) -> fn(&[[u64; GROUP]], &mut Vec<u8>) {
    macro_rules! among {
        ($($each:literal)+) => {
            match bits {
                $($each => close_up::<$each>,)+
                _ => close_up::<64>,
            }
        };
    }
    among!(33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 58 60 62)
}

fn close_up<const BITS: usize>(groups: &[[u64; GROUP]], out: &mut Vec<u8>) {
    for group in groups {
        let mut words = [0; GROUP];
        for (at, code) in group.iter().enumerate() {
            let (word, shift) = (at * BITS / 64, at * BITS % 64);
            words[word] |= code << shift;
            if shift + BITS > 64 {
                words[word + 1] |= code >> (64 - shift);
            }
        }
        out.extend_from_slice(&words.map(u64::to_le_bytes).as_flattened()[..BITS]);
    }
}

/// Each 16 bytes of a vector get two codes, and a shuffle gives each code its own eight of them.
#[inline(always)]
fn unpack<S: Simd>(
    simd: S,
    bytes: &[u8],
    width: usize,
    (first_row, groups): (usize, usize),
    Formula { base, step, slope }: Formula,
    out: &mut Vec<i64>,
) {
    let pair_starts: [usize; 4] = array::from_fn(|pair| 2 * pair * width / 8);
    let source = |byte: usize| (byte / 8 * width / 8 - pair_starts[byte / 16] + byte % 8) as u8;
    let shuffle = u8x64::load_array(simd, array::from_fn(source));
    let shifts = u64x8::load_array(simd, array::from_fn(|at| (at * width % 8) as u64));
    let mask = u64::MAX.checked_shr(64 - width as u32).unwrap_or(0);
    let heights = array::from_fn(|at| ((first_row + at) as u64).wrapping_mul(slope));
    let mut heights = u64x8::load_array(simd, heights);
    for group in 0..groups {
        let bytes = &bytes[group * width..][..pair_starts[3] + 16];
        let low = pair(simd, bytes, 0).combine(pair(simd, bytes, pair_starts[1]));
        let high = pair(simd, bytes, pair_starts[2]).combine(pair(simd, bytes, pair_starts[3]));
        let words: u64x8<S> = low.combine(high).swizzle_dyn_within_blocks(shuffle).bitcast();
        let mut steps = ((words >> shifts) & mask) + (heights >> SLOPE_FRACTION_BITS);
        if step != 1 {
            steps *= step;
        }
        heights += slope.wrapping_mul(GROUP as u64);
        out.extend_from_slice(&(steps.bitcast::<i64x8<S>>() + base).to_array());
    }
}

#[inline(always)]
fn pair<S: Simd>(simd: S, bytes: &[u8], start: usize) -> u8x16<S> {
    u8x16::from_slice(simd, &bytes[start..start + 16])
}
