//! JSON values as cells of text.

use std::borrow::Cow;

use super::objects::JsonString;
use super::plain_string;
use crate::read::nulls::NullMarkers;

const MAX_DEPTH: usize = 1000;

/// The kinds of value that one key holds.
///
/// JSON spells dates, money and NaN as strings, so such strings must be untyped to get their type
/// back. Others must not be, or `"123"` would become a number.
#[derive(Default)]
pub(super) struct Values {
    has_number: bool,
    has_float_word: bool,
    has_quoted_number: bool,
    has_date: bool,
    has_local_spelling: bool,
    has_other_text: bool,
    pub has_nested: bool,
}

impl Values {
    pub fn note(&mut self, json: &str) -> Result<(), String> {
        match json.as_bytes() {
            [b'-' | b'0'..=b'9', ..] => self.has_number = true,
            [b'{' | b'[', ..] => {
                check_depth(json)?;
                self.has_nested = true;
            }
            [b'"', string @ .., b'"'] => match string {
                b"NaN" | b"inf" | b"-inf" | b"Infinity" | b"-Infinity" => {
                    self.has_float_word = true
                }
                // These stay text among strings, and are NULL among other values.
                b"" | b"NULL" | b"null" => {}
                _ if may_be_date(string) => self.has_date = true,
                [first, ..]
                    if self.has_other_text
                        && (self.has_local_spelling || first.is_ascii_alphabetic()) => {}
                _ if json[1..json.len() - 1].trim().parse::<f64>().is_ok() => {
                    self.has_quoted_number = true
                }
                _ if may_be_local(string) => self.has_local_spelling = true,
                _ => self.has_other_text = true,
            },
            _ => {}
        }
        Ok(())
    }

    pub fn are_untyped(&self) -> bool {
        if self.has_nested {
            return false;
        }
        // Only inference tells `n/a` among numbers or dates from a column of text.
        if self.has_other_text {
            return self.has_number || self.has_date || self.has_local_spelling;
        }
        (self.has_number || !self.has_float_word)
            && (self.has_local_spelling || !self.has_quoted_number)
    }
}

pub(in crate::read) fn check_depth(json: &str) -> Result<(), String> {
    match json.len() > MAX_DEPTH * 2 && is_too_deep(json) {
        true => Err(format!("a value is nested more than {MAX_DEPTH} levels deep")),
        false => Ok(()),
    }
}

fn is_too_deep(json: &str) -> bool {
    let mut depth = 0;
    characters(json).filter(|(_, in_string)| !in_string).any(|(character, _)| {
        depth += usize::from(matches!(character, '{' | '['));
        depth -= usize::from(matches!(character, '}' | ']'));
        depth > MAX_DEPTH
    })
}

/// Whether the string starts like `2024-`, `2024/` or `2024\/`. Inference finds a date, a timestamp
/// or a string in such text, but never a number.
pub(in crate::read) fn may_be_date(string: &[u8]) -> bool {
    matches!(string.get(4), Some(b'-' | b'/' | b'\\')) && string[..4].iter().all(u8::is_ascii_digit)
}

/// Whether the string may be a date or a number as people write them: `31/12/2024`, `$1,234.50`.
fn may_be_local(string: &[u8]) -> bool {
    string.first().is_some_and(|first| !first.is_ascii_alphabetic())
        && !string.iter().all(u8::is_ascii_alphanumeric)
        && string.iter().any(|byte| byte.is_ascii_digit() || !byte.is_ascii())
}

/// Whether a value is one of the caller's markers for NULL.
#[inline]
pub(super) fn is_marker(json: &str, null: &NullMarkers) -> bool {
    null.are_given() && matches!(cell(json, false), Ok(Some(text)) if null.has(text.as_bytes()))
}

/// A string's content, or the JSON text of any other value but `null`.
#[inline]
pub(in crate::read) fn cell(
    json: &str,
    decimal_comma: bool,
) -> Result<Option<Cow<'_, str>>, String> {
    if let Some(text) = plain_string(json) {
        return Ok(Some(text.into()));
    }
    Ok(match json.as_bytes() {
        b"null" => None,
        [b'"', ..] => match serde_json::from_str(json) {
            Ok(JsonString(string)) => Some(string),
            Err(_) => return Err("a string has half of a \\u surrogate pair; mend it".into()),
        },
        [b'{' | b'[', ..] => Some(without_spaces(json).into()),
        _ if decimal_comma => Some(json.replace('.', ",").into()),
        _ => Some(json.into()),
    })
}

/// Indentation must not make a nested value differ from itself.
fn without_spaces(json: &str) -> String {
    let kept = characters(json).filter(|(c, in_string)| *in_string || !c.is_ascii_whitespace());
    kept.map(|(character, _)| character).collect()
}

/// Each character, and whether it stands in a string.
fn characters(json: &str) -> impl Iterator<Item = (char, bool)> {
    let (mut in_string, mut is_escaped) = (false, false);
    json.chars().map(move |character| {
        in_string ^= character == '"' && !is_escaped;
        is_escaped = character == '\\' && !is_escaped;
        (character, in_string)
    })
}
