//! How a column's values are written in messages, and their text as the library reads it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;
use zstore::ColumnType;
use zstore::jiff::SignedDuration;
use zstore::jiff::civil::DateTime;

use super::change::shown;

/// Units of time, in nanoseconds.
pub(super) const MILLISECOND: i64 = 1_000_000;
pub(super) const MICROSECOND: i64 = 1_000;
pub(super) const NANOSECOND: i64 = 1;
const SECOND: i64 = 1_000_000_000;
const DAY: i64 = 86_400 * SECOND;

/// By the names of the columns.
pub(super) type Kinds = HashMap<String, Kind>;

#[derive(Clone, PartialEq)]
pub(super) enum Kind {
    /// JSON whose type is inferred.
    Unknown,
    /// A number whose type is inferred.
    Number,
    /// The usual text of this type.
    Text(ColumnType),
    /// The same with a `Z` that means nothing.
    WallClock(ColumnType),
    /// Days since 1970.
    Days,
    /// A count of this unit since 1970.
    Timestamp(i64),
    /// A count of an unknown unit since 1970.
    SomeTimestamp,
    /// A count of this unit since midnight.
    TimeOfDay(i64),
    /// A number, or its unscaled digits as an integer in base64.
    Decimal {
        scale: i16,
        column_type: ColumnType,
    },
    /// The same with no schema, which may also be a number in a string.
    SomeDecimal {
        scale: i16,
    },
    Base64,
    /// Bytes, with a character for each.
    Latin1,
    /// The number of a label, from 1.
    Enum(Vec<String>),
    /// A number with a bit for each label.
    Set(Vec<String>),
}

/// A decimal, or a string where no decimal column holds it.
pub(super) fn decimal_type(precision: i16, scale: i16) -> ColumnType {
    let (whole_digits, scale) = (precision.saturating_sub(scale).max(0), scale.max(0));
    match whole_digits.saturating_add(scale) {
        precision @ 1..=38 => {
            ColumnType::Decimal { precision: precision as u8, scale: scale as u8 }
        }
        _ => ColumnType::String,
    }
}

impl Kind {
    /// The type that the messages declare.
    pub fn column_type(&self) -> Option<ColumnType> {
        Some(match *self {
            Self::Unknown | Self::Number | Self::SomeTimestamp | Self::SomeDecimal { .. } => {
                return None;
            }
            Self::Text(column_type)
            | Self::WallClock(column_type)
            | Self::Decimal { column_type, .. } => column_type,
            Self::Days => ColumnType::Date,
            Self::Timestamp(_) => ColumnType::Timestamp,
            Self::TimeOfDay(_) | Self::Enum(_) | Self::Set(_) => ColumnType::String,
            Self::Base64 | Self::Latin1 => ColumnType::Binary,
        })
    }

    /// The text of a value, given its JSON and its `text` as that of a JSON row would be.
    #[inline]
    pub fn decode<'a>(&self, json: &str, text: Cow<'a, str>) -> Result<Cow<'a, str>, String> {
        match self.is_verbatim() {
            true => Ok(text),
            false => Ok(self.convert(json.starts_with('"'), &text)?.map_or(text, Cow::Owned)),
        }
    }

    /// Whether every value's text serves as it is.
    #[inline]
    pub fn is_verbatim(&self) -> bool {
        matches!(self, Self::Unknown | Self::Number | Self::Text(_))
    }

    /// `None` where the text serves as it is.
    fn convert(&self, is_string: bool, text: &str) -> Result<Option<String>, String> {
        let count = || text.parse::<i64>().ok().filter(|_| !is_string);
        Ok(match *self {
            Self::WallClock(_) => text.strip_suffix('Z').map(Into::into),
            Self::Days => count().map(|days| match since_1970(days, DAY) {
                Some(time) => time.date().to_string(),
                None => format!("{days} days from 1970"),
            }),
            Self::Timestamp(unit) => count().map(|count| timestamp(count, unit)),
            Self::SomeTimestamp => count().map(recent_timestamp).transpose()?,
            Self::TimeOfDay(unit) => count().map(|count| time_of_day(count, unit)),
            Self::Decimal { scale, .. } if is_string => Some(decimal(text, scale)?),
            Self::SomeDecimal { scale } if is_string => some_decimal(text, scale)?,
            Self::Base64 => Some(hex::encode(base64(text)?)),
            Self::Latin1 => {
                let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
                Some(hex::encode(bytes.map_err(|_| format!("`{}` is not bytes", shown(text)))?))
            }
            // MySQL gives the number 0 to a value that is none of the labels.
            Self::Enum(ref labels) => match text.parse::<usize>() {
                Ok(0) => Some(String::new()),
                number => number.ok().and_then(|number| labels.get(number - 1)).cloned(),
            },
            Self::Set(ref labels) => text.parse::<i128>().ok().map(|bits| {
                let members = labels.iter().zip(0..64).filter(|(_, bit)| bits >> bit & 1 == 1);
                members.map(|(label, _)| label.as_str()).collect::<Vec<_>>().join(",")
            }),
            _ => None,
        })
    }
}

/// The text of Debezium's `{scale, value}`, if `json` is that.
pub(super) fn scaled_decimal(json: &str) -> Option<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Scaled {
        scale: i16,
        value: String,
    }
    let Scaled { scale, value } = serde_json::from_str(json).ok()?;
    decimal(&value, scale).ok()
}

fn base64(text: &str) -> Result<Vec<u8>, String> {
    BASE64_STANDARD.decode(text).map_err(|_| format!("`{}` is not base64", shown(text)))
}

/// A decimal from the base64 of its unscaled digits, which are big-endian two's complement.
fn decimal(text: &str, scale: i16) -> Result<String, String> {
    /// Nearly 2,500 digits. The conversion takes time by the square of the length.
    const MAX_BYTES: usize = 1024;
    let bytes = base64(text)?;
    if !(1..=MAX_BYTES).contains(&bytes.len()) {
        return Err(format!("`{}` is not a decimal", shown(text)));
    }
    let signed = num_bigint::BigInt::from_signed_bytes_be(&bytes).to_string();
    let (sign, digits) = signed.split_at(usize::from(signed.starts_with('-')));
    let places = usize::from(scale.unsigned_abs());
    Ok(match scale {
        ..=0 if digits == "0" => signed,
        ..=0 => signed + &"0".repeat(places),
        _ => {
            let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
            let whole = if whole.is_empty() { "0" } else { whole };
            format!("{sign}{whole}.{fraction:0>places$}")
        }
    })
}

/// A string for a decimal column, where no schema says whether it is a number or base64.
fn some_decimal(text: &str, scale: i16) -> Result<Option<String>, String> {
    let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
    match decimal(text, scale) {
        // With a scale, a number would have a point.
        Ok(other) if is_digits && scale > 0 => Err(format!(
            "`{text}` may be that number, or {other} in base64; have the connector send its schema"
        )),
        Ok(decimal) if !is_digits => Ok(Some(decimal)),
        _ => Ok(None),
    }
}

/// `None` outside the years 1 to 9999.
fn since_1970(count: i64, unit: i64) -> Option<DateTime> {
    let span = SignedDuration::try_from_nanos_i128(i128::from(count) * i128::from(unit))?;
    DateTime::constant(1970, 1, 1, 0, 0, 0, 0).checked_add(span).ok().filter(|t| t.year() > 0)
}

/// A time that is out of range gets a text that fits no timestamp, so that its row can be rejected.
fn timestamp(count: i64, unit: i64) -> String {
    since_1970(count, unit).map_or_else(|| format!("{count} from 1970"), |time| time.to_string())
}

/// A count is a time from 1980 to 2286 in one unit at most. Earlier years would not do: 9999 in one
/// unit is 1978 in the next.
fn recent_timestamp(count: i64) -> Result<String, String> {
    let is_recent = |unit: &i64| (315_532_800..10_000_000_000).contains(&(count / (SECOND / unit)));
    let unit = [MILLISECOND, MICROSECOND, NANOSECOND].into_iter().find(is_recent);
    let unit = unit.or((count == 0).then_some(NANOSECOND));
    unit.map(|unit| timestamp(count, unit))
        .ok_or_else(|| format!("the message has no schema to say in which unit {count} is a time"))
}

/// MySQL's times of day may be negative, and pass 24 hours.
fn time_of_day(count: i64, unit: i64) -> String {
    let per_second = (SECOND / unit).unsigned_abs();
    let (seconds, rest) = (count.unsigned_abs() / per_second, count.unsigned_abs() % per_second);
    let sign = if count < 0 { "-" } else { "" };
    let mut text =
        format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    _ = match rest * unit.unsigned_abs() {
        0 => Ok(()),
        nanos if nanos % 1000 == 0 => write!(text, ".{:06}", nanos / 1000),
        nanos => write!(text, ".{nanos:09}"),
    };
    text
}
