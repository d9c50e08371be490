//! Reading JSON objects that differ only in their values.
//!
//! One program writes a change log, so nearly all its messages have the same names, in the same
//! order and with the same spaces. Comparing that text takes a fraction of the time of parsing it.

use wide::u8x16;

use super::{JsonText, Object};

/// The text of an object, with gaps for its values.
pub(in crate::read) struct Skeleton {
    gaps: Vec<Gap>,
    tail: String,
}

struct Gap {
    /// The text since the last gap.
    lead: String,
    group: Option<usize>,
    name: String,
}

impl Skeleton {
    /// A member that is one of the `groups` has a gap for each of its own members, or stays `null`.
    pub fn of(json: &str, groups: &[&str]) -> Option<Self> {
        let (mut gaps, mut end) = (Vec::new(), 0);
        let mut cut = |group, name: &str, JsonText(value): JsonText| {
            let start = value.as_ptr().addr() - json.as_ptr().addr();
            gaps.push(Gap { lead: json[end..start].into(), group, name: name.into() });
            end = start + value.len();
        };
        for (name, value) in serde_json::from_str::<Object>(json).ok()?.0 {
            match groups.iter().position(|group| *group == name.0) {
                None => cut(None, &name.0, value),
                Some(_) if value.0 == "null" => {}
                group => {
                    let members = serde_json::from_str::<Object>(value.0).ok()?.0;
                    members.first()?;
                    members.into_iter().for_each(|(name, value)| cut(group, &name.0, value));
                }
            }
        }
        Some(Self { gaps, tail: json[end..].into() })
    }

    /// The length of the object that starts `text`, if it is valid JSON with this skeleton and
    /// `take` accepts each group, name and value.
    #[inline]
    pub fn fit<'a>(
        &'a self,
        text: &'a str,
        mut take: impl FnMut(Option<usize>, &'a str, JsonText<'a>) -> Option<()>,
    ) -> Option<usize> {
        let mut rest = text;
        for Gap { lead, group, name } in &self.gaps {
            let (value, from_value) = past(lead, rest).and_then(split_value)?;
            take(*group, name, JsonText(value))?;
            rest = from_value;
        }
        Some(text.len() - past(&self.tail, rest)?.len())
    }
}

/// What follows `prefix`, if `text` starts with it.
#[inline]
pub(in crate::read) fn past<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(prefix.len()).filter(|own| is_same(own.0, prefix)).map(|own| own.1)
}

/// `a == b` for short text. A call of `memcmp` costs more than the comparison, and a message needs
/// dozens of them.
#[inline]
pub(in crate::read) fn is_same(a: &str, b: &str) -> bool {
    let (a, b) = (a.as_bytes(), b.as_bytes());
    a.len() == b.len()
        && match (a.last_chunk::<8>(), b.last_chunk::<8>()) {
            (Some(last), Some(other)) => {
                last == other && a.as_chunks::<8>().0.iter().eq(b.as_chunks::<8>().0)
            }
            _ => a.iter().eq(b),
        }
}

/// The value at the very start of `text`, and what follows it.
#[inline]
fn split_value(text: &str) -> Option<(&str, &str)> {
    let length = plain_length(text.as_bytes()).or_else(|| {
        let JsonText(value) = serde_json::Deserializer::from_str(text).into_iter().next()?.ok()?;
        (value.as_ptr() == text.as_ptr()).then_some(value.len())
    })?;
    text.split_at_checked(length)
}

/// For `null`, a string with no escape, and a number with no sign or exponent.
#[inline]
fn plain_length(text: &[u8]) -> Option<usize> {
    let digits =
        |from: usize| from + text[from..].iter().take_while(|b| b.is_ascii_digit()).count();
    let end = match text {
        [b'n', b'u', b'l', b'l', ..] => return Some(4),
        [b'"', rest @ ..] => return string_length(rest).map(|length| length + 2),
        [b'0', ..] => 1,
        [b'1'..=b'9', ..] => digits(1),
        _ => return None,
    };
    let end = if let [b'.', b'0'..=b'9', ..] = text[end..] { digits(end + 2) } else { end };
    (!matches!(text.get(end), Some(b'e' | b'E'))).then_some(end)
}

/// The bytes before the first quote, unless a backslash or a control character comes sooner.
#[inline]
fn string_length(text: &[u8]) -> Option<usize> {
    for (block, bytes) in text.as_chunks::<16>().0.iter().enumerate() {
        let bytes = u8x16::from_array(*bytes);
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        let stops =
            (is(b'"') | is(b'\\') | bytes.min(u8x16::splat(0x1f)).simd_eq(bytes)).to_bitmask();
        if stops != 0 {
            let length = block * 16 + stops.trailing_zeros() as usize;
            return (text[length] == b'"').then_some(length);
        }
    }
    None
}
