//! Single values and keys, as callers give them.

use std::fmt;

use jiff::civil;
use zstore_storage::Cell;

use super::calendar::Moment;
use super::number::{Number, widen};
use super::scalar::Scalar;
use super::{ColumnType, Zone};

/// One value. It is fitted to the column that it meets, so `1`, `1.0` and `"1"` all find the key 1.
///
/// It displays as row output spells it, and NULL as `NULL`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// No value.
    Null,
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// An exact number.
    Decimal {
        /// Its digits, without the point.
        unscaled: i128,
        /// How many of them follow the point.
        scale: u8,
    },
    /// Text, which a column of another type reads as it reads a cell of a CSV file.
    String(String),
    /// Bytes.
    Binary(Vec<u8>),
    /// A day.
    Date(civil::Date),
    /// A date and a time of day, in the table's time zone.
    Timestamp(civil::DateTime),
    /// An instant, written in this zone. A read gives one only where the zone's clocks show its time
    /// twice.
    Instant(jiff::Timestamp, Zone),
}

impl Value {
    /// For a number, or text that spells one.
    pub(crate) fn nearest_float(&self) -> Option<f64> {
        match self.scalar()? {
            Scalar::Float(value) => Some(value),
            Scalar::Number(number) => {
                number.to_float().ok().or_else(|| self.to_string().parse().ok())
            }
            Scalar::Text(text) => text.parse().ok(),
            _ => None,
        }
    }

    pub(super) fn scalar(&self) -> Option<Scalar<'_>> {
        Some(match self {
            Self::Null => return None,
            Self::Bool(value) => Scalar::Bool(*value),
            Self::Int(value) => Scalar::Number(Number::from(*value)),
            Self::Float(value) => Scalar::Float(*value),
            Self::Decimal { unscaled, scale } => Scalar::Number(Number::new(*unscaled, *scale)),
            Self::String(text) => Scalar::Text(text),
            Self::Binary(bytes) => Scalar::Binary(bytes),
            Self::Date(date) => Scalar::Date(Moment::from(*date).day()),
            Self::Timestamp(time) => Scalar::Timestamp(Moment::from(*time)),
            Self::Instant(instant, zone) => Scalar::Instant(Moment::from(*instant), *zone),
        })
    }
}

/// The value of a stored cell. It is for messages and descriptions, so a cell that no column of
/// this type can hold comes out as the nearest value, not as an error.
pub(crate) fn to_value(cell: Cell<'_>, from: ColumnType) -> Value {
    match Scalar::of_cell(cell, from) {
        None => Value::Null,
        Some(Scalar::Bool(value)) => Value::Bool(value),
        Some(Scalar::Number(Number { unscaled, scale })) => match (from, cell) {
            (ColumnType::Int, Cell::Word(word)) => Value::Int(word),
            _ => Value::Decimal { unscaled, scale: scale as u8 },
        },
        Some(Scalar::Float(value)) => Value::Float(value),
        Some(Scalar::Text(text)) => Value::String(text.to_owned()),
        Some(Scalar::Binary(bytes)) => Value::Binary(bytes.to_vec()),
        Some(Scalar::Date(days)) => Value::Date(Moment::from_days(days).civil().date()),
        Some(Scalar::Timestamp(moment)) => Value::Timestamp(moment.civil()),
        Some(Scalar::Instant(instant, zone)) => match zone.wall(instant) {
            wall if zone.repeats(wall) => Value::Instant(instant.instant(), zone),
            wall => Value::Timestamp(wall.civil()),
        },
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar() {
            Some(scalar) => f.pad(&scalar.to_text()),
            None => f.pad("NULL"),
        }
    }
}

/// The values of a table's key columns, in their order: `7`, `("EU", 7)` or a `Vec<Value>`.
#[derive(Clone, Debug, PartialEq)]
pub struct Key(Vec<Value>);

impl Key {
    /// One value for each key column.
    pub fn parts(&self) -> &[Value] {
        &self.0
    }
}

macro_rules! value_from {
    ($($($source:ty),+ => |$value:ident| $make:expr;)+) => {$($(
        impl From<$source> for Value {
            fn from($value: $source) -> Self {
                $make
            }
        }
    )+)+};
}

value_from! {
    bool => |value| Self::Bool(value);
    i8, i16, i32, u8, u16, u32 => |value| Self::Int(value.into());
    i64 => |value| Self::Int(value);
    u64 => |value| i128::from(value).into();
    isize, usize => |value| (value as i128).into();
    i128 => |value| value.try_into().map_or(Self::Decimal { unscaled: value, scale: 0 }, Self::Int);
    f32 => |value| Self::Float(widen(value));
    f64 => |value| Self::Float(value);
    char, &str, &String => |value| Self::String(value.to_string());
    String => |value| Self::String(value);
    &[u8] => |value| Self::Binary(value.to_vec());
    Vec<u8> => |value| Self::Binary(value);
    civil::Date => |value| Self::Date(value);
    civil::DateTime => |value| Self::Timestamp(value);
    // Text keeps the offset until the table's time zone is known.
    jiff::Timestamp => |value| Self::String(value.to_string());
    &jiff::ZonedDateTime => |value| value.timestamp().into();
    &Value => |value| value.clone();
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<T> for Key {
    fn from(value: T) -> Self {
        Self(vec![value.into()])
    }
}

impl From<&Key> for Key {
    fn from(key: &Key) -> Self {
        key.clone()
    }
}

impl From<Vec<Value>> for Key {
    fn from(parts: Vec<Value>) -> Self {
        Self(parts)
    }
}

macro_rules! key_from_tuples {
    ($(($($part:ident $at:tt),+))+) => {$(
        impl<$($part: Into<Value>),+> From<($($part,)+)> for Key {
            fn from(parts: ($($part,)+)) -> Self {
                Self(vec![$(parts.$at.into()),+])
            }
        }
    )+};
}

key_from_tuples!((A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
