//! The columns of a read, as text.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, BinaryArray, BooleanArray, StringArray};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, TimeUnit};

use super::calendar::Moment;
use super::number::Number;
use super::scalar::Scalar;
use super::text::{write_date, write_instant, write_timestamp};
use super::zone::Zone;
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
