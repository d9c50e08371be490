//! MySQL's types and values.

use std::fmt::Write;

use mysql::consts::{ColumnFlags, ColumnType::*};
use mysql::{Column, Value};
use zstore::jiff::civil::Date;

use crate::database::cell::{DriverValue, Kind};

const BINARY_CHARACTER_SET: u16 = 63;

pub(super) fn kind(column: &Column) -> Kind {
    let is_unsigned = column.flags().contains(ColumnFlags::UNSIGNED_FLAG);
    match column.column_type() {
        MYSQL_TYPE_LONGLONG if is_unsigned => Kind::Unsigned,
        // TINYINT(1), which BOOL stands for, holds -128 to 127 like any other.
        MYSQL_TYPE_TINY | MYSQL_TYPE_SHORT | MYSQL_TYPE_INT24 | MYSQL_TYPE_LONG
        | MYSQL_TYPE_LONGLONG | MYSQL_TYPE_YEAR => Kind::Int,
        MYSQL_TYPE_BIT => match column.column_length() {
            1 => Kind::Bool,
            ..64 => Kind::Int,
            _ => Kind::Unsigned,
        },
        MYSQL_TYPE_FLOAT => Kind::Float32,
        MYSQL_TYPE_DOUBLE => Kind::Float,
        MYSQL_TYPE_DECIMAL | MYSQL_TYPE_NEWDECIMAL => {
            // The length counts the point and the sign.
            let scale = i64::from(column.decimals());
            let marks = i64::from(scale > 0) + i64::from(!is_unsigned);
            Kind::decimal(i64::from(column.column_length()) - marks, scale)
        }
        MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE => Kind::Date,
        MYSQL_TYPE_DATETIME => Kind::Timestamp,
        MYSQL_TYPE_TIMESTAMP => Kind::Instant,
        // These too claim the binary character set.
        MYSQL_TYPE_TIME | MYSQL_TYPE_JSON | MYSQL_TYPE_NULL => Kind::Text,
        _ if column.character_set() == BINARY_CHARACTER_SET => Kind::Binary,
        _ => Kind::Text,
    }
}

/// `text` is room for a value that has to be spelled.
pub(super) fn cell<'a>(value: &'a Value, column: &Column, text: &'a mut String) -> DriverValue<'a> {
    text.clear();
    match *value {
        Value::NULL => DriverValue::Null,
        Value::Int(number) => DriverValue::Int(number),
        Value::UInt(number) => DriverValue::Unsigned(number),
        Value::Float(number) => DriverValue::Float32(number),
        Value::Double(number) => DriverValue::Float(number),
        Value::Bytes(ref bytes) if column.column_type() == MYSQL_TYPE_BIT => bits(bytes, column),
        Value::Bytes(ref bytes) => DriverValue::Text(bytes),
        Value::Date(0, 0, 0, 0, 0, 0, 0) => DriverValue::ZeroDate,
        Value::Date(year, month, day, hour, minute, second, micros) => {
            let is_date = matches!(column.column_type(), MYSQL_TYPE_DATE | MYSQL_TYPE_NEWDATE);
            match days_since_1970(year, month, day) {
                Some(days) if is_date => DriverValue::Date(days),
                Some(days) => {
                    let hours = i64::from(days) * 24 + i64::from(hour);
                    let seconds = (hours * 60 + i64::from(minute)) * 60 + i64::from(second);
                    DriverValue::Timestamp(seconds * 1_000_000 + i64::from(micros))
                }
                None => {
                    _ = write!(text, "{year:04}-{month:02}-{day:02}");
                    if !is_date {
                        text.push(' ');
                        write_time(text, hour.into(), minute, second, micros);
                    }
                    DriverValue::Text(text.as_bytes())
                }
            }
        }
        Value::Time(is_negative, days, hour, minute, second, micros) => {
            text.extend(is_negative.then_some('-'));
            write_time(text, u64::from(days) * 24 + u64::from(hour), minute, second, micros);
            DriverValue::Text(text.as_bytes())
        }
    }
}

/// A column's bits come as bytes. Under the binary flag they come as decimal digits from an
/// expression such as `MAX(flag)`, but as bytes from a `UNION`, and only the value tells which.
fn bits<'a>(bytes: &'a [u8], column: &Column) -> DriverValue<'a> {
    let packed = (bytes.len() <= 8).then(|| bytes.iter().fold(0, |n, &b| n << 8 | u64::from(b)));
    if !column.flags().contains(ColumnFlags::BINARY_FLAG) {
        return packed.map_or(DriverValue::Bytes(bytes), DriverValue::Unsigned);
    }
    let width = column.column_length();
    let is_whole = bytes.len() == width.div_ceil(8) as usize;
    let packed = packed.filter(|number| is_whole && u64::BITS - number.leading_zeros() <= width);
    let digits = str::from_utf8(bytes).ok().and_then(|digits| digits.parse().ok());
    packed
        .xor(digits)
        .map_or(DriverValue::Bytes(b"a BIT that may be digits or bytes"), DriverValue::Unsigned)
}

/// `None` for what lenient SQL modes let in, such as `2024-05-00` and `2024-02-30`.
fn days_since_1970(year: u16, month: u8, day: u8) -> Option<i32> {
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    let since = date.ok()?.duration_since(Date::constant(1970, 1, 1));
    (since.as_secs() / 86_400).try_into().ok()
}

fn write_time(text: &mut String, hours: u64, minute: u8, second: u8, micros: u32) {
    _ = write!(text, "{hours:02}:{minute:02}:{second:02}");
    if micros > 0 {
        _ = write!(text, ".{micros:06}");
    }
}
