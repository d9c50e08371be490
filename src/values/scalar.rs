//! The rule of what fits: one value of any input type into one column type.

use zstore_storage::{Cell, float_to_word, word_to_float};

use super::calendar::Moment;
use super::number::{self, FLOAT_DIGITS, Number, WORD_DIGITS};
use super::number_text::{self, narrow, spells_code};
use super::problem::Problem;
use super::text::{write_date, write_instant, write_scaled, write_timestamp};
use super::time_text::{Written, YearLast, lacks_century};
use super::{Codes, ColumnType, Nanoseconds, Reading, Zone};

/// A value that is not NULL, wide enough for every Arrow type.
#[derive(Clone, Copy, Debug)]
pub(super) enum Scalar<'a> {
    Bool(bool),
    Number(Number),
    Float(f64),
    Text(&'a str),
    Binary(&'a [u8]),
    Date(i64),
    Timestamp(Moment),
    /// In UTC, with the zone that it is written in.
    Instant(Moment, Zone),
}

impl<'a> Scalar<'a> {
    /// A stored cell. A string that is not UTF-8 comes out as binary.
    #[inline]
    pub fn of_cell(cell: Cell<'a>, from: ColumnType) -> Option<Self> {
        let scale = if let ColumnType::Decimal { scale, .. } = from { scale } else { 0 };
        Some(match (cell, from) {
            (Cell::Null, _) => return None,
            (Cell::Word(word), ColumnType::Bool) => Self::Bool(word != 0),
            (Cell::Word(word), ColumnType::Float) => Self::Float(word_to_float(word)),
            (Cell::Word(days), ColumnType::Date) => Self::Date(days),
            (Cell::Word(word), ColumnType::Timestamp) => Self::Timestamp(Moment::from_micros(word)),
            (Cell::Word(word), ColumnType::Instant(zone)) => {
                Self::Instant(Moment::from_micros(word), zone)
            }
            (Cell::Word(word), _) => Self::Number(Number::new(word.into(), scale)),
            (Cell::Wide(wide), _) => Self::Number(Number::new(wide, scale)),
            (Cell::Bytes(bytes), ColumnType::String) => {
                str::from_utf8(bytes).map_or(Self::Binary(bytes), Self::Text)
            }
            (Cell::Bytes(bytes), _) => Self::Binary(bytes),
        })
    }

    /// This value with no spaces around it, or `None` for text that has nothing else.
    #[inline]
    pub fn trimmed(self) -> Option<Self> {
        match self {
            Self::Text(text) => Some(trim(text)).filter(|text| !text.is_empty()).map(Self::Text),
            other => Some(other),
        }
    }

    #[inline]
    pub fn to_bool(self) -> Result<i64, Problem> {
        if let Self::Text(text) = self {
            let is_any =
                |words: [&str; 4]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
            if is_any(["true", "t", "yes", "y"]) {
                return Ok(1);
            } else if is_any(["false", "f", "no", "n"]) {
                return Ok(0);
            }
        }
        let number = match self {
            Self::Text(text) => Number::parse(text.as_bytes(), b'.'),
            other => other.typed_number(),
        };
        number.and_then(whole).ok().filter(|int| (0..=1).contains(int)).ok_or(Problem::Unreadable)
    }

    #[inline]
    pub fn to_int(self, reading: &Reading) -> Result<i64, Problem> {
        whole(self.to_number(reading)?)
    }

    #[inline]
    pub fn to_float(self, reading: &Reading) -> Result<i64, Problem> {
        let value = match self {
            Self::Float(value) => value,
            Self::Text(text) => read_float(text, reading)?,
            other => other.typed_number()?.to_float()?,
        };
        Ok(float_word(value))
    }

    #[inline]
    pub fn to_decimal(self, precision: u8, scale: u8, reading: &Reading) -> Result<i128, Problem> {
        let unscaled = self.to_number(reading)?.rescale(scale)?;
        Number::new(unscaled, scale)
            .has_at_most(precision)
            .then_some(unscaled)
            .ok_or(Problem::TooLarge)
    }

    /// The nanoseconds of a time past its microsecond.
    pub fn to_nanoseconds(self, reading: &Reading) -> Result<i64, Problem> {
        Ok((self.to_time(reading)?.wall(None).nanos % 1000).into())
    }

    #[inline]
    pub fn to_date(self, reading: &Reading) -> Result<i64, Problem> {
        let moment = self.to_time(reading)?.wall(reading.zone);
        moment.micros().ok_or(Problem::Year)?;
        moment.is_midnight().then_some(moment.day()).ok_or(Problem::TimeOfDay)
    }

    #[inline]
    pub fn to_timestamp(self, reading: &Reading) -> Result<i64, Problem> {
        let time = self.to_time(reading)?;
        if let (Written::Instant(instant), Some(zone)) = (time, reading.zone)
            && !reading.is_approximate
            && zone.is_second_pass(instant)
        {
            return Err(Problem::RepeatedTime);
        }
        let wall = time.wall(reading.zone);
        wall.micros().ok_or(Problem::Year)?;
        whole_micros(wall, reading)
    }

    pub fn to_instant(self, zone: Zone, reading: &Reading) -> Result<i64, Problem> {
        let time = self.to_time(reading)?;
        time.wall(Some(zone)).micros().ok_or(Problem::Year)?;
        match time.instant(zone) {
            Ok(instant) => whole_micros(instant, reading),
            Err(skipped) if reading.is_approximate => whole_micros(skipped.at, reading),
            Err(_) => Err(Problem::SkippedTime),
        }
    }

    /// Appends this value as binary. `untyped` text is hex; other text is its own bytes.
    pub fn to_binary(self, untyped: bool, out: &mut Vec<u8>) -> Result<(), Problem> {
        match self {
            Self::Binary(bytes) => out.extend_from_slice(bytes),
            Self::Text(text) if !untyped => out.extend_from_slice(text.as_bytes()),
            Self::Text(text) => {
                let text = trim(text);
                let digits = text.strip_prefix("0x").or(text.strip_prefix("\\x")).unwrap_or(text);
                let start = out.len();
                out.resize(start + digits.len() / 2, 0);
                hex::decode_to_slice(digits, &mut out[start..]).map_err(|_| Problem::Unreadable)?;
            }
            _ => return Err(Problem::Unreadable),
        }
        Ok(())
    }

    /// Appends this value as output spells it.
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        match self {
            Self::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Self::Number(Number { unscaled, scale }) => {
                let mut buffer = itoa::Buffer::new();
                let digits = match i64::try_from(unscaled) {
                    Ok(word) => buffer.format(word),
                    Err(_) => buffer.format(unscaled),
                };
                write_scaled(digits, scale, out);
            }
            Self::Float(value) => {
                out.extend_from_slice(zmij::Buffer::new().format(value).as_bytes())
            }
            Self::Text(text) => out.extend_from_slice(text.as_bytes()),
            Self::Binary(bytes) => {
                let start = out.len();
                out.resize(start + bytes.len() * 2, 0);
                hex::encode_to_slice(bytes, &mut out[start..]).expect("a byte takes two digits");
            }
            Self::Date(days) => write_date(days, out),
            Self::Timestamp(moment) => write_timestamp(moment, out),
            Self::Instant(moment, zone) => write_instant(moment, zone, out),
        }
    }

    pub fn to_text(self) -> String {
        let mut text = Vec::new();
        self.write(&mut text);
        String::from_utf8(text).expect("every value is written as UTF-8")
    }

    #[inline]
    fn to_number(self, reading: &Reading) -> Result<Number, Problem> {
        match self {
            Self::Text(text) => read_number(text, reading),
            other => other.typed_number(),
        }
    }

    #[inline]
    fn typed_number(self) -> Result<Number, Problem> {
        match self {
            Self::Number(number) => Ok(number),
            Self::Bool(value) => Ok(i64::from(value).into()),
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => {
                Ok((value as i64).into())
            }
            Self::Float(value) => Number::of_float(value),
            _ => Err(Problem::Unreadable),
        }
    }

    #[inline]
    fn to_time(self, reading: &Reading) -> Result<Written, Problem> {
        let read = |text: &str| {
            let written = Written::parse(text, reading.date_format.as_deref());
            let written = written.map_or_else(|| read_local_time(text, reading), Ok)?;
            if let Written::Instant(_) = written {
                reading.note_offset();
            }
            Ok(written)
        };
        match self {
            Self::Text(text) => read(text),
            Self::Date(days) => Ok(Written::Date(Moment::from_days(days))),
            Self::Timestamp(moment) => Ok(Written::Civil(moment)),
            Self::Instant(moment, _) => Ok(Written::Instant(moment)),
            Self::Number(_) | Self::Float(_) => match self.typed_number().and_then(whole) {
                Ok(digits) => read(itoa::Buffer::new().format(digits)),
                Err(_) if reading.counts_from_epoch() => read(&self.to_text()),
                Err(_) => Err(Problem::Unreadable),
            },
            Self::Bool(_) | Self::Binary(_) => Err(Problem::Unreadable),
        }
    }
}

#[inline]
fn whole(number: Number) -> Result<i64, Problem> {
    number.rescale(0)?.try_into().map_err(|_| Problem::TooLarge)
}

#[inline]
fn whole_micros(moment: Moment, reading: &Reading) -> Result<i64, Problem> {
    let fits = moment.nanos.is_multiple_of(1000) || reading.nanoseconds == Nanoseconds::Cut;
    fits.then(|| moment.any_micros()).ok_or(Problem::Nanoseconds)
}

/// A time in fullwidth digits, or with its year last.
fn read_local_time(text: &str, reading: &Reading) -> Result<Written, Problem> {
    let text = narrow(text);
    match YearLast::parse(&text).filter(|_| !reading.has_date_pattern()) {
        Some(date) => date.read(reading.notation.date_order).ok_or(Problem::DateOrder),
        None => Written::parse(&text, reading.date_format.as_deref()).ok_or_else(|| {
            let needs_format = !reading.has_date_pattern() && lacks_century(&text);
            if needs_format { Problem::DateOrder } else { Problem::Unreadable }
        }),
    }
}

#[inline]
fn read_number(text: &str, reading: &Reading) -> Result<Number, Problem> {
    let number = number_text::read(text, reading.notation)?;
    match reading.codes {
        Codes::Read => Ok(number),
        codes if spells_code(text, number, codes == Codes::RefusedInKey) => Err(Problem::Code),
        _ => Ok(number),
    }
}

/// The word that SQL clients write for NULL. Among numbers or dates it can be nothing else.
#[inline]
pub(super) fn is_null_word(text: &str) -> bool {
    matches!(text, "NULL" | "null")
}

/// The word of a float. Equal values must be equal words, so there is one NaN and one zero.
#[inline]
pub(crate) fn float_word(value: f64) -> i64 {
    const NAN_BITS: u64 = 0x7ff8_0000_0000_0000;
    float_to_word(if value.is_nan() { f64::from_bits(NAN_BITS) } else { value + 0.0 })
}

#[inline]
pub(super) fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => text,
        _ => text.trim(),
    }
}

#[inline]
fn read_float(text: &str, reading: &Reading) -> Result<f64, Problem> {
    let is_long =
        (usize::from(FLOAT_DIGITS) + 2..usize::from(WORD_DIGITS) * 2).contains(&text.len());
    if is_long && let Some(value) = number::float_written_as(text) {
        return Ok(value);
    }
    match read_number(text, reading) {
        // The parser's words are nan, inf and infinity; the test on digits keeps out 1e99999.
        Err(Problem::Unreadable) if !text.bytes().any(|byte| byte.is_ascii_digit()) => {
            text.parse().map_err(|_| Problem::Unreadable)
        }
        number => number?.to_float(),
    }
}
