//! Values as text, in the one spelling that output, messages and string columns share.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, BinaryArray, BooleanArray, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::calendar::{Moment, SECONDS_PER_DAY, year_month_day};
use super::number::Number;
use super::scalar::Scalar;
use super::zone::{Zone, offset_text};
use crate::{Error, Result};

/// Writes the values of one column of a read's batch as text that loads back the same.
///
/// Floats are the shortest text that reads back (`2.0`, `1e+21`, `NaN`), decimals have their full
/// scale, binary is hex, and timestamps look like `2024-05-11 08:00:00`, with six more digits
/// where there is a fraction. An instant is written as the clocks of its zone show it, with its
/// offset where they show that time twice.
#[derive(Debug)]
pub struct TextColumn<'a> {
    values: Typed<'a>,
    nulls: Option<&'a NullBuffer>,
}

#[derive(Debug)]
enum Typed<'a> {
    Bool(&'a BooleanArray),
    Int(&'a [i64]),
    Float(&'a [f64]),
    Decimal(&'a [i128], i8),
    String(&'a StringArray),
    Binary(&'a BinaryArray),
    Date(&'a [i32]),
    Timestamp(&'a [i64]),
    Instant(&'a [i64], Zone),
}

impl<'a> TextColumn<'a> {
    /// Refuses an array whose type is no [`ColumnType::arrow_type`](super::ColumnType::arrow_type).
    pub fn new(array: &'a dyn Array) -> Result<Self> {
        let values = match array.data_type() {
            DataType::Boolean => Typed::Bool(array.as_boolean()),
            DataType::Int64 => Typed::Int(array.as_primitive::<Int64Type>().values()),
            DataType::Float64 => Typed::Float(array.as_primitive::<Float64Type>().values()),
            DataType::Decimal128(_, scale) => {
                Typed::Decimal(array.as_primitive::<Decimal128Type>().values(), *scale)
            }
            DataType::Utf8 => Typed::String(array.as_string()),
            DataType::Binary => Typed::Binary(array.as_binary()),
            DataType::Date32 => Typed::Date(array.as_primitive::<Date32Type>().values()),
            DataType::Timestamp(TimeUnit::Microsecond, None) => {
                Typed::Timestamp(array.as_primitive::<TimestampMicrosecondType>().values())
            }
            DataType::Timestamp(TimeUnit::Microsecond, Some(zone)) => Typed::Instant(
                array.as_primitive::<TimestampMicrosecondType>().values(),
                zone.parse()?,
            ),
            other => {
                return Err(Error::usage(format!("no column type has the Arrow type {other}")));
            }
        };
        Ok(Self { values, nulls: array.nulls() })
    }

    /// Whether `row`, which must be a row of the array, is NULL.
    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }

    /// Appends the UTF-8 text of `row`, which must be a row of the array. NULL appends nothing.
    #[inline]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        if self.is_null(row) {
            return;
        }
        match self.values {
            Typed::Bool(values) => Scalar::Bool(values.value(row)).write(out),
            Typed::Int(values) => Scalar::Number(values[row].into()).write(out),
            Typed::Float(values) => Scalar::Float(values[row]).write(out),
            Typed::Decimal(values, scale) => {
                Scalar::Number(Number::new(values[row], scale)).write(out);
            }
            Typed::String(values) => out.extend_from_slice(values.value(row).as_bytes()),
            Typed::Binary(values) => Scalar::Binary(values.value(row)).write(out),
            Typed::Date(values) => write_date(values[row].into(), out),
            Typed::Timestamp(values) => write_timestamp(Moment::from_micros(values[row]), out),
            Typed::Instant(values, zone) => {
                write_instant(Moment::from_micros(values[row]), zone, out)
            }
        }
    }
}

impl Scalar<'_> {
    #[inline]
    pub(super) fn write(self, out: &mut Vec<u8>) {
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

    pub(super) fn to_text(self) -> String {
        let mut text = Vec::new();
        self.write(&mut text);
        String::from_utf8(text).expect("every value is written as UTF-8")
    }
}

/// Appends a signed `integer` with the point moved `scale` places to the left.
#[inline]
pub(super) fn write_scaled(integer: &str, scale: i32, out: &mut Vec<u8>) {
    let places = scale.unsigned_abs() as usize;
    if scale <= 0 {
        out.extend_from_slice(integer.as_bytes());
        if integer != "0" {
            out.resize(out.len() + places, b'0');
        }
        return;
    }
    let (sign, digits) = integer.as_bytes().split_at(integer.starts_with('-').into());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(sign);
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.push(b'.');
    out.resize(out.len() + places - fraction.len(), b'0');
    out.extend_from_slice(fraction);
}

fn write_date(days: i64, out: &mut Vec<u8>) {
    let (year, month, day) = year_month_day(days);
    match year {
        0..=9999 => out.extend_from_slice(&padded::<4>(year as u32)),
        _ => out.extend_from_slice(format!("{year:+07}").as_bytes()),
    }
    let (month, day) = (padded::<2>(month as u32), padded::<2>(day as u32));
    out.extend_from_slice(&[b'-', month[0], month[1], b'-', day[0], day[1]]);
}

fn write_instant(instant: Moment, zone: Zone, out: &mut Vec<u8>) {
    let wall = zone.wall(instant);
    write_timestamp(wall, out);
    if zone.repeats(wall) {
        out.extend_from_slice(offset_text(wall.seconds - instant.seconds).as_bytes());
    }
}

fn write_timestamp(moment: Moment, out: &mut Vec<u8>) {
    write_date(moment.day(), out);
    let seconds = moment.seconds.rem_euclid(SECONDS_PER_DAY) as u32;
    for (separator, part) in
        [(b' ', seconds / 3600), (b':', seconds / 60 % 60), (b':', seconds % 60)]
    {
        let [tens, ones] = padded(part);
        out.extend_from_slice(&[separator, tens, ones]);
    }
    if moment.nanos != 0 {
        let length = if moment.nanos.is_multiple_of(1000) { 6 } else { 9 };
        out.push(b'.');
        out.extend_from_slice(&padded::<9>(moment.nanos)[..length]);
    }
}

#[inline]
fn padded<const DIGITS: usize>(mut value: u32) -> [u8; DIGITS] {
    let mut digits = [0; DIGITS];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
    digits
}
