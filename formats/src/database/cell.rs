//! One value from a driver, and the types that columns have.

use std::fmt;

use zstore::arrow_schema::{DataType, TimeUnit};

#[derive(Clone, Copy)]
pub(super) enum DriverValue<'a> {
    Null,
    /// MySQL's `0000-00-00`.
    ZeroDate,
    Int(i64),
    Unsigned(u64),
    Float32(f32),
    Float(f64),
    /// Also a decimal, and any value that its type has no number for, such as the date `infinity`.
    Text(&'a [u8]),
    Bytes(&'a [u8]),
    /// Days since 1970.
    Date(i32),
    /// Microseconds since 1970.
    Timestamp(i64),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Bool,
    Int,
    Unsigned,
    Float32,
    Float,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Text,
    /// Text from which the store infers a type, as it does for CSV.
    Untyped,
    Binary,
    Date,
    /// A time as written on a clock, which no zone changes.
    Timestamp,
    /// A time in UTC, which the store converts to the table's zone.
    Instant,
}

impl Kind {
    /// A decimal, or text where no decimal column holds it. The scale may be negative, or larger
    /// than the precision.
    pub fn decimal(precision: i64, scale: i64) -> Self {
        let (whole_digits, scale) = ((precision - scale).max(0), scale.max(0));
        match whole_digits + scale {
            precision @ 1..=38 => Self::Decimal { precision: precision as u8, scale: scale as u8 },
            _ => Self::Text,
        }
    }

    pub fn data_type(self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::Int => DataType::Int64,
            Self::Unsigned => DataType::UInt64,
            Self::Float32 => DataType::Float32,
            Self::Float => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
            Self::Text | Self::Untyped => DataType::Utf8,
            Self::Binary => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Instant => DataType::Timestamp(TimeUnit::Microsecond, Some("+00:00".into())),
        }
    }

    /// Completes "is not".
    pub fn noun(self) -> &'static str {
        match self {
            Self::Bool => "a bool",
            Self::Int | Self::Unsigned => "an integer",
            Self::Float32 | Self::Float => "a float",
            Self::Decimal { .. } => "a decimal of the column's type",
            Self::Text | Self::Untyped => "UTF-8 text",
            Self::Binary => "binary",
            Self::Date => "a date",
            Self::Timestamp | Self::Instant => "a timestamp",
        }
    }
}

/// Each conversion gives `None` rather than lose anything.
impl DriverValue<'_> {
    pub fn to_bool(self) -> Option<bool> {
        self.to_int().filter(|number| matches!(number, 0 | 1)).map(|number| number == 1)
    }

    pub fn to_int(self) -> Option<i64> {
        match self {
            Self::Int(number) => Some(number),
            Self::Unsigned(number) => number.try_into().ok(),
            _ => None,
        }
    }

    pub fn to_unsigned(self) -> Option<u64> {
        match self {
            Self::Int(number) => number.try_into().ok(),
            Self::Unsigned(number) => Some(number),
            _ => None,
        }
    }

    pub fn to_float(self) -> Option<f64> {
        match self {
            Self::Float(number) => Some(number),
            _ => self.to_int().filter(|int| int.unsigned_abs() <= 1 << 53).map(|int| int as f64),
        }
    }

    /// The digits of a decimal, without its point.
    pub fn to_decimal(self, precision: u8, scale: u8) -> Option<i128> {
        let unit = 10_i128.pow(scale.into());
        let digits = match self {
            Self::Int(number) => i128::from(number).checked_mul(unit),
            Self::Unsigned(number) => i128::from(number).checked_mul(unit),
            // `Display` gives the shortest digits that read back, and never an exponent.
            Self::Float(number) => read_decimal(number.to_string().as_bytes(), scale),
            Self::Text(text) => read_decimal(text, scale),
            _ => None,
        };
        digits.filter(|digits| digits.unsigned_abs() < 10_u128.pow(precision.into()))
    }
}

fn read_decimal(text: &[u8], scale: u8) -> Option<i128> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |digits| (-1, digits));
    let mut parts = text.splitn(2, |&byte| byte == b'.');
    let whole = parts.next().filter(|whole| !whole.is_empty())?;
    let fraction = parts.next().unwrap_or_default();
    let missing = usize::from(scale).checked_sub(fraction.len())?;
    let digits = whole.iter().chain(fraction).try_fold(0_i128, |digits, &byte| {
        digits.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
    })?;
    digits.checked_mul(sign * 10_i128.pow(missing as u32))
}

/// Numbers as the store writes them, and the start of anything else, for a message.
impl fmt::Display for DriverValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_BYTES: usize = 60;
        match *self {
            Self::Null => f.write_str("NULL"),
            Self::ZeroDate => f.write_str("0000-00-00"),
            Self::Int(number) | Self::Timestamp(number) => number.fmt(f),
            Self::Date(days) => days.fmt(f),
            Self::Unsigned(number) => number.fmt(f),
            Self::Float32(number) => f.write_str(zmij::Buffer::new().format(number)),
            Self::Float(number) => f.write_str(zmij::Buffer::new().format(number)),
            Self::Text(bytes) | Self::Bytes(bytes) => {
                let more = if bytes.len() > SHOWN_BYTES { "…" } else { "" };
                write!(f, "{}{more}", bytes[..bytes.len().min(SHOWN_BYTES)].escape_ascii())
            }
        }
    }
}
