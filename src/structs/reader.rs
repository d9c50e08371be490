//! One stored row as a struct.

use std::any;
use std::ops::Range;

use serde::de::value::{Error as ReadError, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::field_reader::FieldReader;
use crate::values::same_name;
use crate::{Column, Error, Result, Value, Zone};

/// The struct for one row, which may leave columns out, and name them in any order and letter case.
/// `value` is asked only for the columns that it has. `zone` is the table's, which turns a stored
/// time back into an instant.
pub(crate) fn from_row<T: DeserializeOwned>(
    columns: &[Column],
    zone: Option<Zone>,
    mut value: impl FnMut(usize) -> Result<Value>,
) -> Result<T> {
    // serde's error holds only text, and a damaged file must keep its kind.
    let mut failure = None;
    let row = T::deserialize(RowReader {
        columns,
        value: |at| value(at).map_err(|error| failure = Some(error)).ok(),
        rest: 0..columns.len(),
        names: None,
        likely_names: &[],
        zone,
    });
    failure.map_or(Ok(()), Err)?;
    row.map_err(|problem| {
        Error::usage(format!("cannot read a row as {}: {problem}", any::type_name::<T>()))
    })
}

struct RowReader<'a, F> {
    columns: &'a [Column],
    value: F,
    /// The columns after the one whose name was given last.
    rest: Range<usize>,
    /// The struct's fields. A map has no list, and takes every column.
    names: Option<&'static [&'static str]>,
    /// Those that are still to come, as long as the fields are in the columns' order.
    likely_names: &'static [&'static str],
    zone: Option<Zone>,
}

impl<'de, F: FnMut(usize) -> Option<Value>> Deserializer<'de> for RowReader<'_, F> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        visitor.visit_map(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        visitor.visit_map(Self { names: Some(names), likely_names: names, ..self })
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, F: FnMut(usize) -> Option<Value>> MapAccess<'de> for RowReader<'_, F> {
    type Error = ReadError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, ReadError> {
        for column in self.rest.by_ref().map(|at| &self.columns[at]) {
            let name = match self.likely_names.split_first() {
                Some((&next, later)) if next == column.name() => {
                    self.likely_names = later;
                    Some(next)
                }
                _ => {
                    self.names.map_or(Some(column.name()), |names| field_for(column.name(), names))
                }
            };
            if let Some(name) = name {
                return seed.deserialize(StrDeserializer::new(name)).map(Some);
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, ReadError> {
        let at = self.rest.start.checked_sub(1).expect("serde asks for a key before its value");
        let value = (self.value)(at).ok_or_else(|| ReadError::custom("it cannot be read"))?;
        let (column, is_null) = (&self.columns[at], matches!(value, Value::Null));
        seed.deserialize(FieldReader { value, zone: self.zone }).map_err(|problem| {
            let name = column.name().escape_debug();
            ReadError::custom(match is_null {
                true => format!("column {name} is NULL; make its field an Option"),
                false => format!("column {name} ({}): {problem}", column.column_type()),
            })
        })
    }
}

fn field_for(column: &str, names: &'static [&'static str]) -> Option<&'static str> {
    let exact = names.iter().find(|name| **name == column);
    exact.or_else(|| names.iter().find(|name| same_name(name, column))).copied()
}
