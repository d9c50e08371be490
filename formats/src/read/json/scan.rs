//! Measuring and comparing short JSON text, many bytes at a time. A message needs dozens of these
//! steps, and a loop over bytes or a call of `memcmp` would cost more than the rest of its reading.

use std::str::FromStr;

use wide::u8x16;

use super::JsonText;

/// A 1 in each byte.
const ONES: u64 = u64::MAX / 0xff;

/// The length of the valid value that has its first byte at `start`, and is on one line.
#[inline(always)]
pub(super) fn value_length(text: &str, start: usize) -> Option<usize> {
    let rest = text.as_bytes().get(start..)?;
    let usual = match rest {
        [b'"', ..] => string_length(rest),
        [b'1'..=b'9', ..] => number_length(rest, digits_end(rest, 0)),
        [b'-', b'1'..=b'9', ..] => number_length(rest, digits_end(rest, 1)),
        [b'0', ..] => number_length(rest, Some(1)),
        [b'-', b'0', ..] => number_length(rest, Some(2)),
        [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => Some(4),
        _ => rest.starts_with(b"false").then_some(5),
    };
    usual.or_else(|| parsed_length(text.get(start..)?))
}

#[cold]
fn parsed_length(text: &str) -> Option<usize> {
    let JsonText(value) = serde_json::Deserializer::from_str(text).into_iter().next()?.ok()?;
    let is_one_line = memchr::memchr2(b'\n', b'\r', value.as_bytes()).is_none();
    (value.as_ptr() == text.as_ptr() && is_one_line).then_some(value.len())
}

/// For a number that has no exponent, given where its whole part ends.
#[inline(always)]
fn number_length(text: &[u8], whole_end: Option<usize>) -> Option<usize> {
    let mut end = whole_end?;
    if *text.get(end)? == b'.' {
        end = digits_end(text, end + 1).filter(|&own| own > end + 1)?;
    }
    (*text.get(end)? | 0x20 != b'e').then_some(end)
}

/// Where the digits from `end` on stop, unless that is at the very end of `text`.
#[inline(always)]
fn digits_end(text: &[u8], mut end: usize) -> Option<usize> {
    loop {
        let values = u8x16::from_array(*text.get(end..)?.first_chunk()?) - u8x16::splat(b'0');
        let others = values.max(u8x16::splat(10)).simd_eq(values).to_bitmask();
        if others != 0 {
            return Some(end + others.trailing_zeros() as usize);
        }
        end += 16;
    }
}

/// For a string that has no `\u`, and is not at the very end of `text`.
#[inline(always)]
fn string_length(text: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        let bytes = u8x16::from_array(*text.get(end..)?.first_chunk()?);
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        let is_control = bytes.min(u8x16::splat(0x1f)).simd_eq(bytes);
        let stops = (is(b'"') | is(b'\\') | is_control).to_bitmask();
        if stops == 0 {
            end += 16;
            continue;
        }
        end += stops.trailing_zeros() as usize;
        match text[end..] {
            [b'"', ..] => return Some(end + 1),
            [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => end += 2,
            _ => return None,
        }
    }
}

/// The content of a value, if it is a string with no escape.
#[inline(always)]
pub(in crate::read) fn plain_string(json: &str) -> Option<&str> {
    let has_backslash = |word: &[u8; 8]| {
        let others = u64::from_ne_bytes(*word) ^ (ONES * b'\\' as u64);
        others.wrapping_sub(ONES) & !others & (ONES << 7) != 0
    };
    let (content, bytes) = (json.strip_prefix('"')?.strip_suffix('"')?, json.as_bytes());
    let has_escape = match bytes.last_chunk() {
        Some(last) => bytes.as_chunks().0.iter().any(has_backslash) || has_backslash(last),
        None => content.bytes().any(|byte| byte == b'\\'),
    };
    (!has_escape).then_some(content)
}

/// `json.parse()`, which is slow for the 8 to 16 digits that times and positions have.
#[inline(always)]
pub(in crate::read) fn integer<T: FromStr + TryFrom<u64>>(json: &str) -> Option<T> {
    let ends = json.as_bytes().first_chunk().zip(json.as_bytes().last_chunk());
    let Some((first, last)) = ends.filter(|_| json.len() <= 16) else { return json.parse().ok() };
    let [first, last] = [first, last].map(|own| u64::from_le_bytes(*own) ^ (ONES * 0x30));
    let others = |word: u64| (word.wrapping_add(ONES * 0x76) | word) & (ONES << 7);
    if others(first) | others(last) != 0 {
        return json.parse().ok();
    }
    let value = |digits: u64| {
        let twos = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (twos.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        fours.wrapping_mul(10_000 << 32 | 1) >> 32
    };
    let high = first.unbounded_shl(8 * (16 - json.len() as u32));
    (value(high) * 100_000_000 + value(last)).try_into().ok()
}

/// `a == b`.
#[inline(always)]
pub(in crate::read) fn is_same(a: &str, b: &str) -> bool {
    #[inline(always)]
    fn have_same_ends<const BYTES: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<BYTES>() == b.first_chunk() && a.last_chunk::<BYTES>() == b.last_chunk()
    }
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match a.len() {
            ..2 => a.first() == b.first(),
            2..4 => have_same_ends::<2>(a, b),
            4..8 => have_same_ends::<4>(a, b),
            8..=16 => have_same_ends::<8>(a, b),
            _ => a == b,
        }
}
