//! Values of every type, ordered as keys are, and their way to and from Arrow.

use std::sync::Arc;

use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::types::*;
use zstore::arrow_array::*;
use zstore::arrow_schema::DataType;
use zstore::jiff::civil::DateTime;
use zstore::jiff::{Timestamp, tz::TimeZone};
use zstore::{ColumnType, Value};

/// In microseconds, the unit of every time in the harness.
pub const DAY: i64 = 86_400_000_000;

pub const WIDE_DECIMAL: ColumnType = ColumnType::Decimal { precision: 38, scale: 2 };

pub const TYPES: [ColumnType; 9] = [
    ColumnType::Int,
    ColumnType::String,
    ColumnType::Bool,
    ColumnType::Float,
    ColumnType::Decimal { precision: 12, scale: 2 },
    WIDE_DECIMAL,
    ColumnType::Binary,
    ColumnType::Date,
    ColumnType::Timestamp,
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ModelValue {
    Null,
    Bool(bool),
    Int(i64),
    /// Bits that sort as the floats do, with NaN last and equal to itself.
    Float(i64),
    Hundredths(i128),
    String(String),
    Binary(Vec<u8>),
    /// Its midnight.
    Date(i64),
    Timestamp(i64),
}

fn flip_negative(bits: i64) -> i64 {
    if bits < 0 { bits ^ i64::MAX } else { bits }
}

fn float(bits: i64) -> f64 {
    f64::from_bits(flip_negative(bits) as u64)
}

pub fn datetime(micros: i64) -> DateTime {
    TimeZone::UTC.to_datetime(Timestamp::from_microsecond(micros).unwrap())
}

impl ModelValue {
    fn of_float(value: f64) -> Self {
        Self::Float(flip_negative(value.to_bits() as i64))
    }

    /// The values of a type: NULL, then the awkward ones, then ordinary ones without end.
    pub fn nth(column_type: ColumnType, number: u32) -> Self {
        let Some(at) = (number as usize).checked_sub(1) else { return Self::Null };
        let ordinary = i64::from(number) * 7 - 1000;
        let pick = |awkward: &[i64]| awkward.get(at).copied().unwrap_or(ordinary);
        let text = || match ["", "a", "a\0", "A", "NULL", "北京", "a "].get(at) {
            Some(text) => text.to_string(),
            None => format!("a long common beginning {ordinary}@example.org"),
        };
        match column_type {
            ColumnType::Bool => Self::Bool(at % 2 == 1),
            ColumnType::Int => Self::Int(pick(&[0, -1, i64::MAX, 10, i64::MIN, 9])),
            ColumnType::Float => {
                let awkward = [0.0, f64::NAN, -1.5, f64::INFINITY, 0.1, f64::MIN, 5e-324];
                Self::of_float(awkward.get(at).copied().unwrap_or(ordinary as f64 / 100.0))
            }
            ColumnType::Decimal { precision, .. } => {
                let most = 10i128.pow(precision.into()) - 1;
                Self::Hundredths([0, -1, most, 150, -most].get(at).map_or(ordinary.into(), |v| *v))
            }
            ColumnType::String => Self::String(text()),
            ColumnType::Binary if at == 3 => Self::Binary(vec![0xff, 0]),
            ColumnType::Binary => Self::Binary(text().into_bytes()),
            ColumnType::Date => Self::Date(pick(&[0, -1, 19_854, -25_567, 2_900_000]) * DAY),
            ColumnType::Timestamp => Self::Timestamp(pick(&[0, -1, 19_854 * DAY + 1, 1_000_000])),
            other => panic!("the harness has no values of type {other}"),
        }
    }

    /// The same value in a column of a wider type.
    pub fn widen(self, to: ColumnType) -> Self {
        match (self, to) {
            (Self::Int(value), WIDE_DECIMAL) => Self::Hundredths(i128::from(value) * 100),
            (Self::Date(midnight), ColumnType::Timestamp) => Self::Timestamp(midnight),
            (Self::Bool(value), ColumnType::String) => Self::String(value.to_string()),
            (Self::Int(value), ColumnType::String) => Self::String(value.to_string()),
            (Self::Date(day), ColumnType::String) => Self::String(datetime(day).date().to_string()),
            (unchanged, _) => unchanged,
        }
    }

    pub fn value(&self) -> Value {
        match self.clone() {
            Self::Null => Value::Null,
            Self::Bool(value) => value.into(),
            Self::Int(value) => value.into(),
            Self::Float(bits) => float(bits).into(),
            Self::Hundredths(unscaled) => Value::Decimal { unscaled, scale: 2 },
            Self::String(text) => text.into(),
            Self::Binary(bytes) => bytes.into(),
            Self::Date(midnight) => datetime(midnight).date().into(),
            Self::Timestamp(micros) => datetime(micros).into(),
        }
    }

    /// The number in an integer or a time, and `None` for NULL.
    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Int(number) | Self::Date(number) | Self::Timestamp(number) => Some(*number),
            Self::Null => None,
            other => panic!("{other:?} is no integer or time"),
        }
    }

    pub fn read(array: &dyn Array, row: usize) -> Self {
        match array.data_type() {
            _ if array.is_null(row) => Self::Null,
            DataType::Boolean => Self::Bool(array.as_boolean().value(row)),
            DataType::Int64 => Self::Int(array.as_primitive::<Int64Type>().value(row)),
            DataType::Float64 => Self::of_float(array.as_primitive::<Float64Type>().value(row)),
            DataType::Decimal128(_, 2) => {
                Self::Hundredths(array.as_primitive::<Decimal128Type>().value(row))
            }
            DataType::Utf8 => Self::String(array.as_string::<i32>().value(row).into()),
            DataType::LargeUtf8 => Self::String(array.as_string::<i64>().value(row).into()),
            DataType::Binary => Self::Binary(array.as_binary::<i32>().value(row).into()),
            DataType::LargeBinary => Self::Binary(array.as_binary::<i64>().value(row).into()),
            DataType::Date32 => {
                Self::Date(i64::from(array.as_primitive::<Date32Type>().value(row)) * DAY)
            }
            DataType::Timestamp(..) => {
                Self::Timestamp(array.as_primitive::<TimestampMicrosecondType>().value(row))
            }
            other => panic!("no column is read as {other}"),
        }
    }
}

pub fn array(column_type: ColumnType, cells: impl Iterator<Item = ModelValue>) -> ArrayRef {
    macro_rules! collect {
        ($array:ty, $variant:ident, $convert:expr) => {
            <$array>::from_iter(cells.map(|cell| match cell {
                ModelValue::Null => None,
                ModelValue::$variant(value) => Some($convert(value)),
                other => panic!("{other:?} is no {column_type}"),
            }))
        };
    }
    use std::convert::identity;
    match column_type {
        ColumnType::Bool => Arc::new(collect!(BooleanArray, Bool, identity)),
        ColumnType::Int => Arc::new(collect!(Int64Array, Int, identity)),
        ColumnType::Float => Arc::new(collect!(Float64Array, Float, float)),
        ColumnType::Decimal { .. } => Arc::new(
            collect!(Decimal128Array, Hundredths, identity)
                .with_data_type(column_type.arrow_type()),
        ),
        ColumnType::String => Arc::new(collect!(StringArray, String, identity)),
        ColumnType::Binary => Arc::new(collect!(BinaryArray, Binary, identity)),
        ColumnType::Date => Arc::new(collect!(Date32Array, Date, |day| (day / DAY) as i32)),
        ColumnType::Timestamp => Arc::new(collect!(TimestampMicrosecondArray, Timestamp, identity)),
        other => panic!("the harness has no values of type {other}"),
    }
}
