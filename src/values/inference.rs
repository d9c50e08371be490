//! Finding the type of a column of text.

use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::number::{FLOAT_DIGITS, MAX_DIGITS, Number, float_written_as};
use super::plain::plainer;
use super::scalar::trim;
use super::time_text::Written;
use super::{ColumnType, Reading, Zone};

/// What the values so far have been. The result does not depend on their order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inference {
    /// The kinds of value, as a set of the bits below.
    seen: u16,
    /// The most digits before the point, and after it, in any number.
    whole_digits: i32,
    scale: i32,
}

const BOOL: u16 = 1;
const INT: u16 = 1 << 1;
const FRACTION: u16 = 1 << 2;
/// NaN or an infinity.
const ONLY_FLOAT: u16 = 1 << 3;
/// A number that a float would change.
const NOT_FLOAT: u16 = 1 << 4;
const DATE: u16 = 1 << 5;
const TIMESTAMP: u16 = 1 << 6;
/// A timestamp with an offset.
const INSTANT: u16 = 1 << 7;
const TEXT: u16 = 1 << 8;

const NUMBERS: u16 = INT | FRACTION | ONLY_FLOAT | NOT_FLOAT;
const TIMES: u16 = DATE | TIMESTAMP | INSTANT;

impl Inference {
    /// Takes in an array of any Arrow string type.
    pub fn observe(&mut self, text: &dyn Array, reading: &Reading) {
        if self.is_mixed() || text.logical_null_count() == text.len() {
            return;
        }
        if let Some(text) = text.as_string_opt::<i32>() {
            self.observe_all(text.iter().flatten(), reading);
        } else if let Some(text) = text.as_string_opt::<i64>() {
            self.observe_all(text.iter().flatten(), reading);
        } else if let Ok(Some(plain)) = plainer(text) {
            self.observe(&plain, reading);
        } else {
            self.seen |= TEXT;
        }
    }

    /// The narrowest type that loses nothing, or `None` where there were no values.
    pub fn finish(&self) -> Option<ColumnType> {
        let has = |kinds: u16| self.seen & kinds != 0;
        Some(match self.seen {
            0 => return None,
            _ if self.is_mixed() => ColumnType::String,
            BOOL => ColumnType::Bool,
            DATE => ColumnType::Date,
            _ if has(INSTANT) => ColumnType::Instant(Zone::UTC),
            _ if has(TIMESTAMP) => ColumnType::Timestamp,
            _ if !has(FRACTION | ONLY_FLOAT) => ColumnType::Int,
            _ if !has(NOT_FLOAT) => ColumnType::Float,
            _ if !has(ONLY_FLOAT) && self.whole_digits + self.scale <= MAX_DIGITS.into() => {
                ColumnType::Decimal { precision: MAX_DIGITS, scale: self.scale as u8 }
            }
            _ => ColumnType::String,
        })
    }

    /// Whether only a string column holds the values, whatever comes later.
    #[inline]
    fn is_mixed(&self) -> bool {
        [BOOL, NUMBERS, TIMES].iter().all(|family| self.seen & !family != 0)
    }

    fn observe_all<'a>(&mut self, values: impl Iterator<Item = &'a str>, reading: &Reading) {
        for text in values.map(trim).filter(|text| !text.is_empty()) {
            let kind = self.number(text, reading).unwrap_or_else(|| word_or_time(text, reading));
            if self.seen | kind != self.seen {
                self.seen |= kind;
                if self.is_mixed() {
                    return;
                }
            }
        }
    }

    /// The kind of a text that reads as a number. It is `TEXT` where the spelling may be a code's.
    #[inline]
    fn number(&mut self, text: &str, reading: &Reading) -> Option<u16> {
        let bytes = text.as_bytes();
        // Most dates are told from numbers by these two bytes, without a parse that fails.
        if let [b'0'..=b'9', _, _, b'0'..=b'9', b'-' | b'/', ..] = bytes {
            return None;
        }
        let point = reading.point();
        let number = Number::parse(bytes, point).ok()?;
        let digits = bytes.strip_prefix(b"-").unwrap_or(bytes);
        let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let kind = match &digits[whole..] {
            _ if whole > 1 && digits[0] == b'0' => return Some(TEXT),
            [] if number.scale == 0 && i64::try_from(number.unscaled).is_ok() => INT,
            [first, b'0'..=b'9', ..] if *first == point => FRACTION,
            // Programs write 1e+21 and 1e-07, while 1E5 and 12e3 are as likely to be codes.
            [b'e' | b'E', b'+' | b'-', ..] if whole == 1 => FRACTION,
            _ => return Some(TEXT),
        };
        let length = match u64::try_from(number.unscaled.unsigned_abs()) {
            Ok(word) => word.checked_ilog10(),
            Err(_) => number.unscaled.unsigned_abs().checked_ilog10(),
        };
        self.whole_digits =
            self.whole_digits.max(length.map_or(0, |n| n as i32 + 1 - number.scale));
        self.scale = self.scale.max(number.scale);
        let is_float = self.seen & NOT_FLOAT == 0
            && ((!number.has_at_most(FLOAT_DIGITS) && float_written_as(text).is_some())
                || number.to_float().is_ok());
        Some(if is_float { kind } else { kind | NOT_FLOAT })
    }
}

#[inline]
fn word_or_time(text: &str, reading: &Reading) -> u16 {
    if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") {
        return BOOL;
    }
    if matches!(text, "NaN" | "nan" | "inf" | "-inf" | "Infinity" | "-Infinity") {
        return ONLY_FLOAT;
    }
    let format = reading.date_format.as_deref();
    // 2024.1.2 fits a date column, but is too often a version number to make one.
    if format.is_none() && text.len() < 10 && text.as_bytes().get(4) == Some(&b'.') {
        return TEXT;
    }
    let Some(written) = Written::parse(text, format) else { return TEXT };
    let moment = written.wall(reading.zone);
    match written {
        _ if moment.micros().is_none() || !moment.nanos.is_multiple_of(1000) => TEXT,
        Written::Date(_) => DATE,
        Written::Civil(_) => TIMESTAMP,
        Written::Instant(_) => INSTANT,
    }
}
