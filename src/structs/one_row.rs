//! One struct, or one field, as single values.

use serde::Serialize;
use zstore_storage::Cell;

use super::field_writer::FieldWriter;
use crate::values::float_word;
use crate::{ColumnType, Error, Result, Time, Value};

/// What a field has written.
#[derive(Clone, Copy)]
pub(crate) enum FieldValue<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(&'a str),
    Binary(&'a [u8]),
    /// A sequence of no items.
    Empty,
}

impl<'a> FieldValue<'a> {
    /// Its cell in a column of this type, where that takes no fitting.
    #[inline]
    pub fn cell(self, to: ColumnType) -> Option<Cell<'a>> {
        Some(match (self, to) {
            (Self::Null, _) => Cell::Null,
            (Self::Bool(value), ColumnType::Bool) => Cell::Word(value.into()),
            (Self::Int(value), ColumnType::Int) => Cell::Word(value),
            (Self::Float(value), ColumnType::Float) => Cell::Word(float_word(value)),
            (Self::Text(text), ColumnType::String | ColumnType::Binary) => {
                Cell::Bytes(text.as_bytes())
            }
            (Self::Binary(bytes), ColumnType::Binary) => Cell::Bytes(bytes),
            (Self::Empty, ColumnType::Binary) => Cell::Bytes(b""),
            _ => return None,
        })
    }

    /// The value to fit to a column of this type. Among text, bytes are a JSON list, as they are read.
    pub fn for_column(self, to: ColumnType) -> Value {
        match (self, to) {
            (Self::Binary(bytes), ColumnType::String) => {
                serde_json::Value::from(bytes).to_string().into()
            }
            _ => self.into(),
        }
    }
}

impl From<FieldValue<'_>> for Value {
    fn from(value: FieldValue<'_>) -> Self {
        match value {
            FieldValue::Null => Self::Null,
            FieldValue::Bool(value) => value.into(),
            FieldValue::Int(value) => value.into(),
            FieldValue::Float(value) => value.into(),
            FieldValue::Text(text) => text.into(),
            FieldValue::Binary(bytes) => bytes.into(),
            FieldValue::Empty => "[]".into(),
        }
    }
}

impl Value {
    /// The value that a field of this type stores. It serves for a key or a filter whose type has no
    /// `Into<Value>`: a `Decimal`, a date of the crate `time`, a newtype or an enum.
    pub fn of<T: Serialize + ?Sized>(field: &T) -> Result<Self> {
        let mut writer = FieldWriter::default();
        writer.set(0, field, true).map_err(|problem| {
            Error::usage(format!("cannot write {}: {problem}", std::any::type_name::<T>()))
        })?;
        Ok(writer.first().map_or(Self::Null, Into::into))
    }
}

impl Time {
    /// The time that a field of this type stores, for a type that has no `Into<Time>`, such as
    /// those of the crate `time`.
    pub fn of<T: Serialize + ?Sized>(field: &T) -> Result<Self> {
        Value::of(field)?.to_string().parse()
    }
}
