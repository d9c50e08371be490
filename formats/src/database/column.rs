//! Cells into an Arrow array.

use std::fmt::Write;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{
    BinaryBuilder, BooleanBuilder, Date32Builder, Decimal128Builder, Float32Builder,
    Float64Builder, Int64Builder, StringBuilder, TimestampMicrosecondBuilder, UInt64Builder,
};

use super::cell::{DriverValue, Kind};

pub(super) enum ColumnBuilder {
    Bool(BooleanBuilder),
    Int(Int64Builder),
    Unsigned(UInt64Builder),
    Float32(Float32Builder),
    Float(Float64Builder),
    Decimal { values: Decimal128Builder, precision: u8, scale: u8 },
    Text(StringBuilder),
    Binary(BinaryBuilder),
    Date(Date32Builder),
    Timestamp(TimestampMicrosecondBuilder),
}

/// Evaluates `$body` with `$values` bound to whichever builder `$column` has.
macro_rules! with_builder {
    ($column:expr, $values:ident => $body:expr) => {
        match $column {
            Self::Bool($values) => $body,
            Self::Int($values) => $body,
            Self::Unsigned($values) => $body,
            Self::Float32($values) => $body,
            Self::Float($values) => $body,
            Self::Decimal { values: $values, .. } => $body,
            Self::Text($values) => $body,
            Self::Binary($values) => $body,
            Self::Date($values) => $body,
            Self::Timestamp($values) => $body,
        }
    };
}

impl ColumnBuilder {
    pub fn new(kind: Kind) -> Self {
        match kind {
            Kind::Bool => Self::Bool(BooleanBuilder::new()),
            Kind::Int => Self::Int(Int64Builder::new()),
            Kind::Unsigned => Self::Unsigned(UInt64Builder::new()),
            Kind::Float32 => Self::Float32(Float32Builder::new()),
            Kind::Float => Self::Float(Float64Builder::new()),
            Kind::Decimal { precision, scale } => {
                let values = Decimal128Builder::new().with_data_type(kind.data_type());
                Self::Decimal { values, precision, scale }
            }
            Kind::Text | Kind::Untyped => Self::Text(StringBuilder::new()),
            Kind::Binary => Self::Binary(BinaryBuilder::new()),
            Kind::Date => Self::Date(Date32Builder::new()),
            Kind::Timestamp | Kind::Instant => {
                Self::Timestamp(TimestampMicrosecondBuilder::new().with_data_type(kind.data_type()))
            }
        }
    }

    /// Appends `cell`, or gives `None` if the column cannot hold it exactly.
    pub fn push(&mut self, cell: DriverValue) -> Option<()> {
        match (self, cell) {
            (column, DriverValue::Null | DriverValue::ZeroDate) => column.push_null(),
            (Self::Bool(values), _) => values.append_value(cell.to_bool()?),
            (Self::Int(values), _) => values.append_value(cell.to_int()?),
            (Self::Unsigned(values), _) => values.append_value(cell.to_unsigned()?),
            (Self::Float32(values), DriverValue::Float32(number)) => values.append_value(number),
            (Self::Float(values), _) => values.append_value(cell.to_float()?),
            (Self::Decimal { values, precision, scale }, _) => {
                values.append_value(cell.to_decimal(*precision, *scale)?);
            }
            (Self::Text(values), DriverValue::Text(text)) => {
                values.append_value(simdutf8::basic::from_utf8(text).ok()?);
            }
            (
                Self::Text(values),
                DriverValue::Int(_) | DriverValue::Unsigned(_) | DriverValue::Float(_),
            ) => {
                write!(values, "{cell}").ok()?;
                // This ends the value that was written in place.
                values.append_value("");
            }
            (Self::Binary(values), DriverValue::Bytes(bytes) | DriverValue::Text(bytes)) => {
                values.append_value(bytes);
            }
            (Self::Date(values), DriverValue::Date(days)) => values.append_value(days),
            (Self::Timestamp(values), DriverValue::Timestamp(micros)) => {
                values.append_value(micros)
            }
            _ => return None,
        }
        Some(())
    }

    pub fn push_null(&mut self) {
        with_builder!(self, values => values.append_null());
    }

    /// Takes the rows so far.
    pub fn finish(&mut self) -> ArrayRef {
        with_builder!(self, values => Arc::new(values.finish()))
    }
}
