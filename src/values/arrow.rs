//! Column types for Arrow types, and Arrow arrays for stored columns.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array,
    StringArray, TimestampMicrosecondArray,
};
use arrow_buffer::{BooleanBuffer, Buffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::DataType;
use zstore_storage::{Strings, Values, Vector, message, word_to_float};

use super::number::MAX_DIGITS;
use super::{ColumnType, Zone};
use crate::remedies::VERIFY;
use crate::{Error, ErrorKind, Result};

/// The column type for values of an Arrow type, or `None` for the type that has only NULL.
pub(crate) fn natural_type(data_type: &DataType) -> Option<ColumnType> {
    use DataType::*;
    Some(match data_type {
        Null => return None,
        Dictionary(_, values) => return natural_type(values),
        RunEndEncoded(_, values) => return natural_type(values.data_type()),
        Boolean => ColumnType::Bool,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 => ColumnType::Int,
        UInt64 => ColumnType::UNSIGNED,
        Float16 | Float32 | Float64 => ColumnType::Float,
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => {
            let whole_digits = (i16::from(*precision) - i16::from(*scale)).max(0);
            let scale = (*scale).max(0) as u8;
            match u8::try_from(whole_digits + i16::from(scale)) {
                Ok(precision @ 1..=MAX_DIGITS) => ColumnType::Decimal { precision, scale },
                _ => ColumnType::String,
            }
        }
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => ColumnType::Binary,
        Date32 | Date64 => ColumnType::Date,
        Timestamp(_, None) => ColumnType::Timestamp,
        Timestamp(_, Some(zone)) => ColumnType::Instant(zone.parse().unwrap_or(Zone::UTC)),
        _ => ColumnType::String,
    })
}

/// A column as an array of its [Arrow type](ColumnType::arrow_type), sharing memory where it can.
pub(crate) fn to_arrow(vector: &Vector, from: ColumnType) -> Result<ArrayRef> {
    let nulls = vector.nulls().cloned();
    let decimals = |values: ScalarBuffer<i128>, precision, scale: u8| {
        let array = Decimal128Array::new(values, vector.nulls().cloned());
        array.with_precision_and_scale(precision, scale as i8).map_err(|_| damaged(from))
    };
    Ok(match (from, vector.values()) {
        (ColumnType::Bool, Values::Words(words)) => {
            let values = BooleanBuffer::collect_bool(words.len(), |row| words[row] != 0);
            Arc::new(BooleanArray::new(values, nulls))
        }
        (ColumnType::Int, Values::Words(words)) => Arc::new(Int64Array::new(words.clone(), nulls)),
        (ColumnType::Float, Values::Words(words)) => {
            Arc::new(Float64Array::new(words.iter().map(|&w| word_to_float(w)).collect(), nulls))
        }
        (ColumnType::Decimal { precision, scale }, Values::Words(words)) => {
            Arc::new(decimals(words.iter().map(|&w| i128::from(w)).collect(), precision, scale)?)
        }
        (ColumnType::Decimal { precision, scale }, Values::Wides(wides)) => {
            Arc::new(decimals(wides.clone(), precision, scale)?)
        }
        (ColumnType::Date, Values::Words(words)) => {
            let is_day = |word: i64| i32::try_from(word).is_ok();
            // The first test is the quick one; the second forgives what stands in NULL rows.
            if !words.iter().fold(true, |all, &word| all & is_day(word))
                && !vector.cells().filter_map(|cell| cell.word()).all(is_day)
            {
                return Err(damaged(from));
            }
            Arc::new(Date32Array::new(words.iter().map(|&word| word as i32).collect(), nulls))
        }
        (ColumnType::Timestamp | ColumnType::Instant(_), Values::Words(words)) => Arc::new(
            TimestampMicrosecondArray::new(words.clone(), nulls).with_data_type(from.arrow_type()),
        ),
        (ColumnType::String, Values::Bytes(strings)) => {
            let (offsets, data) = narrow(strings, from)?;
            Arc::new(StringArray::try_new(offsets, data, nulls).map_err(|_| damaged(from))?)
        }
        (ColumnType::Binary, Values::Bytes(strings)) => {
            let (offsets, data) = narrow(strings, from)?;
            Arc::new(BinaryArray::try_new(offsets, data, nulls).map_err(|_| damaged(from))?)
        }
        _ => return Err(damaged(from)),
    })
}

/// The bytes of these rows alone, with Arrow's 32-bit offsets.
fn narrow(strings: &Strings, from: ColumnType) -> Result<(OffsetBuffer<i32>, Buffer)> {
    strings.to_narrow().ok_or_else(|| {
        Error::refused(format!(
            "one {from} column of a batch is over the 2 GiB that Arrow holds; read fewer rows"
        ))
    })
}

fn damaged(from: ColumnType) -> Error {
    Error::new(
        ErrorKind::Damaged,
        message!("a stored value is not a valid {from}; run ", VERIFY, " to find the damage"),
    )
}
