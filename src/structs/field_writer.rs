//! The values of one field, gathered into an Arrow array.

use std::any::type_name;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::UInt8Type;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeBinaryArray, LargeListArray,
    LargeStringArray, NullArray,
};
use serde::ser::{self, Serialize, Serializer};

use super::FieldValue;
use super::known::{Known, column_for, time_text};
use super::nested::to_json;
use super::untagged::{has_variants, is_json, is_json_value, may_read_json};
use crate::values::{ColumnType, Value};

/// Why a serializer stopped.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The value has a shape that this serializer does not take.
    Shape,
    /// The value's own `Serialize` failed.
    Failed(String),
}

impl ser::Error for Stop {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::Failed(message.to_string())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Shape => "a row must be a struct with named fields, or a map with string keys",
            Self::Failed(message) => message,
        })
    }
}

impl std::error::Error for Stop {}

/// Serializer methods that answer [`Stop::Shape`].
macro_rules! wrong_shape {
    ($($method:ident($($argument:ty),*) -> $output:ident)+) => {$(
        fn $method(self, $(_: $argument),*) -> Result<Self::$output, Stop> {
            Err(Stop::Shape)
        }
    )+};
}
pub(super) use wrong_shape;

/// One row's value. Ranges are places in the writer's `text` or `bytes`.
#[derive(Clone)]
pub(super) enum Slot {
    Null,
    Bool(bool),
    /// A bare `u8`: a sequence of these is binary.
    Byte(u8),
    Int(i64),
    Float(f64),
    Text(Range<usize>),
    Binary(Range<usize>),
    /// serde does not say what an empty sequence would hold, so this is `[]` or no bytes.
    Empty,
}

#[derive(Default)]
pub(super) struct FieldWriter {
    slots: Vec<Slot>,
    pub text: String,
    pub bytes: Vec<u8>,
    /// The Rust type of the field that it was given last.
    type_name: &'static str,
    /// Where the last value wrote a number or text and nothing else: the number's size.
    pub bare: Option<Option<usize>>,
    /// Whether the last bytes were written as a sequence of `u8`.
    pub wrote_sequence: bool,
    /// Whether the row is a struct. A map's values have one type for all columns, which says nothing.
    is_typed: bool,
    /// Whether bytes came from a type that could write text too, so that its column may be a string.
    has_loose_bytes: bool,
}

impl FieldWriter {
    /// Sets the value of `row`. Rows that were passed over are NULL.
    pub fn set<T: Serialize + ?Sized>(
        &mut self,
        row: usize,
        value: &T,
        is_typed: bool,
    ) -> Result<(), Stop> {
        if self.slots.len() > row {
            return Err(Stop::Failed("two fields have this name".to_owned()));
        }
        (self.type_name, self.is_typed) = (type_name::<T>(), is_typed);
        let slot = match self.item(value) {
            Err(Stop::Shape) => match to_json(value).map_err(ser::Error::custom)? {
                json if json.is_array() || json.is_object() => self.collect_str(&json)?,
                scalar => self.collect_str(&format_args!(" {scalar}"))?,
            },
            slot => slot?,
        };
        self.slots.resize(row, Slot::Null);
        self.slots.push(slot);
        Ok(())
    }

    /// Notes that `row` has this field, and left it out.
    pub fn skip(&mut self, row: usize) {
        self.slots.resize(row + 1, Slot::Null);
    }

    pub fn item<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<Slot, Stop> {
        let name = type_name::<T>().trim_start_matches('&');
        if (name.starts_with("time::")
            || name.starts_with("jiff::") && name.ends_with("ZonedDateTime"))
            && let Some(known) = Known::named(name)
        {
            let written = serde_json::to_value(value).map_err(ser::Error::custom)?;
            let text = time_text(written, known);
            return self.collect_str(
                &text.ok_or_else(|| Stop::Failed("it is outside the years 1 to 9999".into()))?,
            );
        }
        self.bare = None;
        let slot = value.serialize(&mut *self)?;
        match (self.bare.filter(|_| self.is_typed), slot) {
            (Some(width @ Some(_)), _) if has_variants(value, width) => Err(Stop::Shape),
            (Some(None), Slot::Text(at)) if is_json(&self.text[at.clone()]) => {
                if is_json_value::<T>() {
                    return Err(Stop::Shape);
                }
                match may_read_json::<T>() {
                    true => Err(Stop::Failed(format!(
                        "the text `{}` could read back as JSON; tag an enum's variants, or take \
                         `#[serde(transparent)]` off a wrapper",
                        self.text[at].chars().take(40).collect::<String>().escape_debug()
                    ))),
                    false => Ok(Slot::Text(at)),
                }
            }
            (_, Slot::Binary(at)) => {
                let is_enum = size_of_val(value) != at.len() && has_variants(value, None);
                self.has_loose_bytes |= is_enum && self.is_typed && self.wrote_sequence;
                Ok(Slot::Binary(at))
            }
            (_, Slot::Byte(byte)) => Ok(Slot::Int(byte.into())),
            (_, other) => Ok(other),
        }
    }

    /// The column that its Rust type asks for, where its values do not show that.
    pub fn column_type(&self) -> Option<ColumnType> {
        let is_shown = |slot: &Slot| !matches!(slot, Slot::Null | Slot::Text(_));
        let own = column_for(self.type_name).filter(|_| self.is_typed);
        own.filter(|_| !self.slots.iter().any(is_shown))
    }

    /// The value of the first row, if that has this field.
    pub fn first(&self) -> Option<FieldValue<'_>> {
        Some(match self.slots.first()?.clone() {
            Slot::Null => FieldValue::Null,
            Slot::Bool(value) => FieldValue::Bool(value),
            Slot::Byte(value) => FieldValue::Int(value.into()),
            Slot::Int(value) => FieldValue::Int(value),
            Slot::Float(value) => FieldValue::Float(value),
            Slot::Text(at) => FieldValue::Text(&self.text[at]),
            Slot::Binary(at) => FieldValue::Binary(&self.bytes[at]),
            Slot::Empty => FieldValue::Empty,
        })
    }

    pub fn size_bytes(&self) -> usize {
        self.slots.len() * size_of::<Slot>() + self.text.len() + self.bytes.len()
    }

    pub fn clear(&mut self) {
        self.slots.clear();
        self.text.clear();
        self.bytes.clear();
    }

    pub fn number<T>(&mut self, slot: Slot) -> Result<Slot, Stop> {
        self.bare = Some(Some(size_of::<T>()));
        Ok(slot)
    }

    /// An array of the one type that the values share, or else of their text.
    pub fn finish(&mut self, rows: usize) -> ArrayRef {
        self.slots.resize(rows, Slot::Null);
        macro_rules! try_array {
            ($($pattern:pat => $value:expr),+; $make:expr) => {
                let values = self.slots.iter().map(|slot| match slot {
                    Slot::Null => Some(None),
                    $($pattern => Some(Some($value)),)+
                    _ => None,
                });
                if values.clone().all(|value| value.is_some()) {
                    return Arc::new($make(values.flatten()));
                }
            };
        }
        if self.slots.iter().all(|slot| matches!(slot, Slot::Null)) {
            return Arc::new(NullArray::new(rows));
        }
        try_array!(Slot::Bool(value) => *value; |all| BooleanArray::from(Vec::from_iter(all)));
        try_array!(Slot::Int(value) => *value; Int64Array::from_iter);
        try_array!(Slot::Float(value) => *value; Float64Array::from_iter);
        try_array!(Slot::Empty => None::<Option<u8>>; LargeListArray::from_iter_primitive::<UInt8Type, _, _>);
        try_array!(Slot::Text(at) => &self.text[at.clone()], Slot::Empty => "[]"; LargeStringArray::from_iter);
        if self.has_loose_bytes {
            let items = |at: Range<usize>| self.bytes[at].iter().copied().map(Some);
            try_array!(Slot::Binary(at) => items(at.clone()), Slot::Empty => items(0..0);
                LargeListArray::from_iter_primitive::<UInt8Type, _, _>);
        }
        try_array!(Slot::Binary(at) => &self.bytes[at.clone()], Slot::Empty => &[][..];
            |all| LargeBinaryArray::from(Vec::from_iter(all)));
        Arc::new(self.slots.iter().map(|slot| self.text_of(slot)).collect::<LargeStringArray>())
    }

    fn text_of(&self, slot: &Slot) -> Option<String> {
        Some(match slot.clone() {
            Slot::Null => return None,
            Slot::Bool(value) => value.to_string(),
            Slot::Byte(value) => value.to_string(),
            Slot::Int(value) => value.to_string(),
            Slot::Float(value) => Value::Float(value).to_string(),
            Slot::Text(at) => self.text[at].to_owned(),
            Slot::Binary(at) => serde_json::Value::from(&self.bytes[at]).to_string(),
            Slot::Empty => "[]".to_owned(),
        })
    }
}
