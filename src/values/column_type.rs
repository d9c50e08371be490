//! The column types and their names.

use std::fmt;
use std::str::FromStr;

use arrow_schema::{DataType, TimeUnit};
use zstore_storage::Layout;

use super::Zone;
use super::number::{FLOAT_DIGITS, MAX_DIGITS, WORD_DIGITS};
use crate::{Error, Result};

/// What a column holds. Every column may also hold NULL.
///
/// It parses from its own name or a usual SQL name, in any letter case: `bigint`, `VARCHAR(23)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ColumnType {
    /// True or false.
    Bool,
    /// A signed 64-bit integer.
    Int,
    /// A 64-bit float.
    Float,
    /// An exact number.
    Decimal {
        /// The number of digits, from 1 to 38.
        precision: u8,
        /// How many of those follow the point.
        scale: u8,
    },
    /// Unicode text.
    String,
    /// Bytes.
    Binary,
    /// A day in the years 1 to 9999.
    Date,
    /// A date and a time of day, in microseconds, with no time zone.
    Timestamp,
    /// A timestamp that is held as an instant, and written as the clocks of this zone show it. Only
    /// a table whose zone changes its offset has such columns. Elsewhere, and for any zone that is
    /// given here, asking for it gives what serves in the table's zone.
    Instant(Zone),
}

impl ColumnType {
    /// Holds every unsigned 64-bit integer.
    pub(crate) const UNSIGNED: Self = Self::Decimal { precision: 20, scale: 0 };

    /// A timestamp with an offset, in whichever zone the table has.
    #[doc(hidden)]
    pub const INSTANT: Self = Self::Instant(Zone::UTC);

    /// The type of this column in the Arrow batches that a read returns.
    pub fn arrow_type(self) -> DataType {
        match self {
            Self::Bool => DataType::Boolean,
            Self::Int => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Decimal { precision, scale } => DataType::Decimal128(precision, scale as i8),
            Self::String => DataType::Utf8,
            Self::Binary => DataType::Binary,
            Self::Date => DataType::Date32,
            Self::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
            Self::Instant(zone) => {
                DataType::Timestamp(TimeUnit::Microsecond, Some(zone.name().into()))
            }
        }
    }

    /// Whether this is a date and a time of day, held in either way.
    pub fn is_timestamp(self) -> bool {
        self.on_wall_clock() == Self::Timestamp
    }

    /// The same type, with instants as a wall clock shows them.
    pub(crate) fn on_wall_clock(self) -> Self {
        self.with_instants_in(None)
    }

    /// The same type, with instants in `zone`, or on a wall clock without one.
    pub(crate) fn with_instants_in(self, zone: Option<Zone>) -> Self {
        match self {
            Self::Instant(_) => zone.map_or(Self::Timestamp, Self::Instant),
            other => other,
        }
    }

    /// Whether a column that was inferred to be this may widen by itself. A narrower decimal is
    /// some source's own choice.
    pub(crate) fn can_widen(self) -> bool {
        matches!(
            self,
            Self::Int | Self::Float | Self::Date | Self::Decimal { precision: MAX_DIGITS, .. }
        )
    }

    /// The zone of its instants.
    pub(crate) fn zone(self) -> Option<Zone> {
        if let Self::Instant(zone) = self { Some(zone) } else { None }
    }

    pub(crate) fn layout(self) -> Layout {
        match self {
            Self::Float => Layout::Float,
            Self::Decimal { precision, .. } if precision > WORD_DIGITS => Layout::Wide,
            Self::String | Self::Binary => Layout::Bytes,
            _ => Layout::Word,
        }
    }

    /// Refuses a decimal that is out of bounds, which a caller can build by hand.
    pub(crate) fn validate(self) -> Result<()> {
        match self {
            Self::Decimal { precision, scale }
                if !(1..=MAX_DIGITS).contains(&precision) || scale > precision =>
            {
                Err(bad_decimal(&self.to_string()))
            }
            _ => Ok(()),
        }
    }
}

/// The narrowest type for a column that is `a` in one source and `b` in another.
///
/// Numbers stay numbers, though a float lacks some ints and a decimal ends at 38 digits: fitting
/// refuses the rare value that would lose by it.
pub fn common_type(a: ColumnType, b: ColumnType) -> ColumnType {
    use ColumnType::{Date, Decimal, Float, Instant, Int, Timestamp};
    let digits = |column_type| match column_type {
        Int => Some((WORD_DIGITS + 1, 0)),
        Decimal { precision, scale } => Some((precision.saturating_sub(scale), scale)),
        _ => None,
    };
    match (a, b) {
        _ if a == b => a,
        (Date, Timestamp) | (Timestamp, Date) => Timestamp,
        (Date | Timestamp | Instant(_), Instant(zone)) | (Instant(zone), Date | Timestamp) => {
            Instant(zone)
        }
        (Float, Int) | (Int, Float) => Float,
        (Float, Decimal { precision, .. }) | (Decimal { precision, .. }, Float)
            if precision <= FLOAT_DIGITS =>
        {
            Float
        }
        _ => digits(a).zip(digits(b)).map_or(ColumnType::String, |(a, b)| {
            let scale = a.1.max(b.1);
            Decimal { precision: a.0.max(b.0).saturating_add(scale).min(MAX_DIGITS), scale }
        }),
    }
}

impl fmt::Display for ColumnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Float => "float",
            Self::Decimal { precision, scale } => {
                return f.pad(&format!("decimal({precision},{scale})"));
            }
            Self::String => "string",
            Self::Binary => "binary",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Instant(_) => "timestamptz",
        })
    }
}

impl FromStr for ColumnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let unknown = || {
            Error::usage(format!(
                "\"{}\" is not a column type; the types are bool, int, float, decimal(p,s), \
                 string, binary, date and timestamp",
                text.trim().escape_debug()
            ))
        };
        let lower = text.to_ascii_lowercase();
        let (before, size, after) = match lower.split_once('(') {
            Some((before, rest)) => {
                let (size, after) = rest.split_once(')').ok_or_else(unknown)?;
                (before, size, after)
            }
            None => (lower.as_str(), "", ""),
        };
        let words: Vec<_> = before.split_whitespace().chain(after.split_whitespace()).collect();
        let name = words.join(" ");
        Ok(match name.strip_suffix(" unsigned").unwrap_or(&name) {
            "bigint" if name.ends_with("unsigned") => Self::UNSIGNED,
            "bool" | "boolean" => Self::Bool,
            "int" | "integer" | "bigint" | "mediumint" | "smallint" | "tinyint" | "long"
            | "int2" | "int4" | "int8" | "int16" | "int32" | "int64" => Self::Int,
            "float" | "double" | "double precision" | "real" | "float4" | "float8" | "float32"
            | "float64" => Self::Float,
            "decimal" | "numeric" | "number" | "dec" => {
                let (precision, scale) = size.split_once(',').unwrap_or((size, "0"));
                let number = |digits: &str| digits.trim().parse().map_err(|_| bad_decimal(text));
                let decimal =
                    Self::Decimal { precision: number(precision)?, scale: number(scale)? };
                decimal.validate()?;
                decimal
            }
            "string" | "text" | "varchar" | "varchar2" | "nvarchar" | "char" | "nchar"
            | "character" | "character varying" | "tinytext" | "mediumtext" | "longtext"
            | "json" | "jsonb" | "uuid" => Self::String,
            "binary" | "varbinary" | "bytes" | "bytea" | "blob" | "tinyblob" | "mediumblob"
            | "longblob" => Self::Binary,
            "date" => Self::Date,
            "timestamp" | "datetime" | "timestamp_ntz" | "timestamp without time zone" => {
                Self::Timestamp
            }
            "timestamptz" | "timestamp with time zone" => Self::Instant(Zone::UTC),
            _ => return Err(unknown()),
        })
    }
}

fn bad_decimal(text: &str) -> Error {
    Error::usage(format!(
        "\"{}\" is not a column type; a decimal has 1 to {MAX_DIGITS} digits, of which some may \
         follow the point, as in decimal(12,2)",
        text.trim().escape_debug()
    ))
}
