//! Packing codes of any width, lowest bit first. Eight codes fill a whole number of bytes, and each
//! width has loops of its own, in which every shift and offset is a constant.

use std::array;

pub(super) const GROUP: usize = 8;
/// One unaligned 64-bit load reaches any code of up to this width, or of exactly 64 bits.
pub(super) const WIDEST_UNALIGNED: u8 = 56;

/// The instance of `$function` for a width from 1 to [`WIDEST_UNALIGNED`], or else for 64.
macro_rules! of_width {
    ($function:ident, $width:expr) => {
        of_width!($function, $width, 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25
            26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56)
    };
    ($function:ident, $width:expr, $($each:literal)+) => {
        match $width {
            $($each => $function::<$each>,)+
            _ => $function::<64>,
        }
    };
}

/// Appends the `code` of each row and its value, none above `largest`, and then room for the last
/// one's 64-bit load. Returns their width.
pub(super) fn pack(
    values: &[i64],
    code: impl Fn(usize, i64) -> u64,
    largest: u64,
    out: &mut Vec<u8>,
) -> u8 {
    const PIECE: usize = 32 * GROUP;
    let width = match (u64::BITS - largest.leading_zeros()) as u8 {
        0 => return 0,
        width if width > WIDEST_UNALIGNED => 64,
        width => width,
    };
    let packed_bytes = (values.len() * usize::from(width)).div_ceil(8);
    let (end, pack_groups) = (out.len() + packed_bytes + 8, of_width!(pack_groups, width));
    // The room beyond the codes is for a last whole group, and for the chunk's checksums.
    out.reserve(packed_bytes * 33 / 32 + 96);
    let mut codes = [0; PIECE];
    for (piece, values) in values.chunks(PIECE).enumerate() {
        for (row, (slot, &value)) in codes.iter_mut().zip(values).enumerate() {
            *slot = code(piece * PIECE + row, value);
        }
        let codes = &mut codes[..values.len().next_multiple_of(GROUP)];
        codes[values.len()..].fill(0);
        pack_groups(codes.as_chunks().0, out);
    }
    out.resize(end, 0);
    width
}

fn pack_groups<const WIDTH: usize>(groups: &[[u64; GROUP]], out: &mut Vec<u8>) {
    for group in groups {
        let mut words = [0; GROUP];
        for (at, code) in group.iter().enumerate() {
            let (word, shift) = (at * WIDTH / 64, at * WIDTH % 64);
            words[word] |= code << shift;
            if shift + WIDTH > 64 {
                words[word + 1] |= code >> (64 - shift);
            }
        }
        out.extend_from_slice(&words.map(u64::to_le_bytes).as_flattened()[..WIDTH]);
    }
}

/// Appends `base` plus each code of the first `groups` in `bytes`, which has room for the last load.
pub(super) fn unpack(bytes: &[u8], width: u8, groups: usize, base: i64, out: &mut Vec<i64>) {
    of_width!(unpack_groups, width)(bytes, groups, base, out);
}

fn unpack_groups<const WIDTH: usize>(bytes: &[u8], groups: usize, base: i64, out: &mut Vec<i64>) {
    out.extend((0..groups).flat_map(|group| {
        let bytes = &bytes[group * WIDTH..][..(GROUP - 1) * WIDTH / 8 + 8];
        array::from_fn::<_, GROUP, _>(|at| {
            let word = u64::from_le_bytes(bytes[at * WIDTH / 8..].as_chunks().0[0]);
            base.wrapping_add((word >> (at * WIDTH % 8) & u64::MAX >> (64 - WIDTH)) as i64)
        })
    }));
}
