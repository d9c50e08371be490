//! One stored row as a struct.

use std::cell::Cell;
use std::ops::Range;

use serde::de::value::{Error as ReadError, StrDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, MapAccess, Visitor};
use serde::forward_to_deserialize_any;

use super::attempt::{Attempt, is_null, read};
use super::field_reader::FieldReader;
use crate::values::same_name;
use crate::{Column, Result, Value, Zone};

/// The struct for one row, which may leave columns out, and name them in any order and letter case.
/// `value` is asked only for the columns that it has. `zone` is the table's, which turns a stored
/// time back into an instant.
pub(crate) fn from_row<T: DeserializeOwned>(
    columns: &[Column],
    zone: Option<Zone>,
    mut value: impl FnMut(usize) -> Result<Value>,
) -> Result<T> {
    read(|attempt| {
        T::deserialize(RowReader::new(columns, 0..columns.len(), zone, &mut value, attempt))
    })
}

pub(super) struct RowReader<'a, F> {
    columns: &'a [Column],
    value: F,
    /// The columns after the one whose name was given last.
    rest: Range<usize>,
    /// The struct's fields. A map has no list, and takes every column.
    names: Option<&'static [&'static str]>,
    /// Those that are still to come, as long as the fields are in the columns' order.
    likely_names: &'static [&'static str],
    zone: Option<Zone>,
    attempt: &'a Attempt,
}

impl<'a, F> RowReader<'a, F> {
    /// Reads the `own` ones among `columns`.
    pub fn new(
        columns: &'a [Column],
        own: Range<usize>,
        zone: Option<Zone>,
        value: F,
        attempt: &'a Attempt,
    ) -> Self {
        Self { columns, value, rest: own, names: None, likely_names: &[], zone, attempt }
    }

    /// The error for a field that refused its column, which alone is then to blame.
    #[cold]
    fn refusal(&self, at: usize, was_null: bool, problem: ReadError) -> ReadError {
        let column = &self.columns[at];
        self.attempt.suspects.borrow_mut().retain(|&suspect| suspect == at);
        if !was_null {
            let name = column.name().escape_debug();
            return ReadError::custom(format!(
                "column {name} ({}): {problem}",
                column.column_type()
            ));
        }
        let field = self.names.and_then(|names| field_for(column.name(), names));
        self.attempt.left_out.borrow_mut().extend(field.map(|field| (at, field)));
        is_null(column.name())
    }
}

impl<'de, F: FnMut(usize) -> Result<Value>> Deserializer<'de> for RowReader<'_, F> {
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

impl<'de, F: FnMut(usize) -> Result<Value>> MapAccess<'de> for RowReader<'_, F> {
    type Error = ReadError;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, ReadError> {
        for at in self.rest.by_ref() {
            let column = &self.columns[at];
            let name = match self.likely_names.split_first() {
                Some((&next, later)) if next == column.name() => {
                    self.likely_names = later;
                    Some(next)
                }
                _ => {
                    self.names.map_or(Some(column.name()), |names| field_for(column.name(), names))
                }
            };
            if let Some(name) = name
                && self.attempt.left_out.borrow().iter().all(|&(other, _)| other != at)
            {
                return seed.deserialize(StrDeserializer::new(name)).map(Some);
            }
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, ReadError> {
        let at = self.rest.start.checked_sub(1).expect("serde asks for a key before its value");
        let value = (self.value)(at).map_err(|error| {
            self.attempt.failure.set(Some(error));
            ReadError::custom("it cannot be read")
        })?;
        let (was_null, had_choice) = (matches!(value, Value::Null), &Cell::new(false));
        let other_way = self.attempt.other_way.borrow().contains(&at);
        let field = seed.deserialize(FieldReader { value, zone: self.zone, other_way, had_choice });
        if had_choice.get() && !other_way {
            self.attempt.suspects.borrow_mut().push(at);
        }
        field.map_err(|problem| self.refusal(at, was_null, problem))
    }
}

fn field_for(column: &str, names: &'static [&'static str]) -> Option<&'static str> {
    let exact = names.iter().find(|name| **name == column);
    exact.or_else(|| names.iter().find(|name| same_name(name, column))).copied()
}
