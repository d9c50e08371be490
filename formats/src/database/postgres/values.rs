//! PostgreSQL's types and values.

use std::error::Error;

use postgres::Column;
use postgres::types::{FromSql, Kind as Family, Type};

use crate::database::cell::{DriverValue, Kind};

/// PostgreSQL counts from the year 2000.
const EPOCH_DAYS: i32 = 10_957;
const EPOCH_MICROS: i64 = EPOCH_DAYS as i64 * 86_400_000_000;

/// A column's kind, and an expression over `alias` whose type [`Raw`] reads. The server describes
/// a domain as its base type.
pub(super) fn plan(column: &Column, alias: &str, money_scale: i32) -> (Kind, String) {
    let cast = |kind, cast: &str| (kind, format!("{alias}{cast}"));
    match *column.type_() {
        Type::BOOL => cast(Kind::Bool, "::bool"),
        Type::INT2 | Type::INT4 | Type::INT8 | Type::OID => cast(Kind::Int, "::int8"),
        Type::FLOAT4 => cast(Kind::Float32, "::float4"),
        Type::FLOAT8 => cast(Kind::Float, "::float8"),
        Type::NUMERIC => cast(numeric(column.type_modifier()), "::text"),
        Type::MONEY => cast(Kind::decimal(19, money_scale.into()), "::numeric::text"),
        Type::BYTEA => cast(Kind::Binary, "::bytea"),
        Type::DATE => cast(Kind::Date, "::date"),
        Type::TIMESTAMP => cast(Kind::Timestamp, "::timestamp"),
        Type::TIMESTAMPTZ => cast(Kind::Instant, "::timestamptz"),
        Type::TEXT | Type::VARCHAR | Type::UUID | Type::JSON | Type::JSONB => {
            cast(Kind::Text, "::text")
        }
        ref other if is_nested(other) => (Kind::Text, format!("to_json({alias})::text")),
        // `concat` spells a value as psql shows it. A cast would trim a `char(n)` and add to an `inet`.
        _ => (Kind::Text, format!("CASE WHEN {alias} IS NOT NULL THEN concat({alias}) END")),
    }
}

fn is_nested(of: &Type) -> bool {
    matches!(of.kind(), Family::Array(_) | Family::Composite(_))
        || matches!(*of, Type::RECORD | Type::RECORD_ARRAY)
}

/// Past a header of 4, the modifier has the precision in its upper half and a signed scale in its
/// lowest 11 bits. Without one, any number of digits may come tomorrow, which only text holds.
fn numeric(modifier: i32) -> Kind {
    match i64::from(modifier) - 4 {
        ..0 => Kind::Text,
        bits => Kind::decimal(bits >> 16, ((bits & 0x7ff) ^ 0x400) - 0x400),
    }
}

/// A value in the binary format.
pub(super) struct Raw<'a>(pub DriverValue<'a>);

impl<'a> FromSql<'a> for Raw<'a> {
    fn from_sql(of: &Type, bytes: &'a [u8]) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(match *of {
            Type::TEXT => DriverValue::Text(bytes),
            Type::BYTEA => DriverValue::Bytes(bytes),
            Type::BOOL => DriverValue::Int(bool::from_sql(of, bytes)?.into()),
            Type::INT8 => DriverValue::Int(i64::from_sql(of, bytes)?),
            Type::FLOAT4 => DriverValue::Float32(f32::from_sql(of, bytes)?),
            Type::FLOAT8 => DriverValue::Float(f64::from_sql(of, bytes)?),
            Type::DATE => match i32::from_sql(of, bytes)? {
                i32::MAX => DriverValue::Text(b"infinity"),
                i32::MIN => DriverValue::Text(b"-infinity"),
                days => days.checked_add(EPOCH_DAYS).map_or(TOO_LATE, DriverValue::Date),
            },
            Type::TIMESTAMP | Type::TIMESTAMPTZ => match i64::from_sql(of, bytes)? {
                i64::MAX => DriverValue::Text(b"infinity"),
                i64::MIN => DriverValue::Text(b"-infinity"),
                micros => micros.checked_add(EPOCH_MICROS).map_or(TOO_LATE, DriverValue::Timestamp),
            },
            _ => return Err("a type that was not asked for".into()),
        }))
    }

    fn from_sql_null(_: &Type) -> Result<Self, Box<dyn Error + Sync + Send>> {
        Ok(Self(DriverValue::Null))
    }

    fn accepts(_: &Type) -> bool {
        true
    }
}

const TOO_LATE: DriverValue = DriverValue::Text(b"a time after the year 9999");
