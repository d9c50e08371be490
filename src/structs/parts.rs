//! A row that is read in parts: as a `Version`, or as a join's input and what it found.

use std::cell::Cell;

use serde::de::value::{Error as ReadError, StringDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};
use serde::forward_to_deserialize_any;
use zstore_storage::Vector;

use super::attempt::{Attempt, read};
use super::field_reader::FieldReader;
use super::reader::RowReader;
use crate::values::to_value;
use crate::{Column, Result, Time, Value, Zone};

/// The name that serde knows [`Version`](crate::Version) by.
const VERSION: &str = "zstore::Version";

/// Some rows of a history table, each after a row of the input if they come from a join.
pub(crate) struct Parts<'a> {
    /// The input's, then the table's.
    pub columns: &'a [Column],
    pub vectors: &'a [Vector],
    /// How many columns are the input's, if there is one.
    pub inputs: Option<usize>,
    pub zone: Option<Zone>,
}

/// What a type makes of a row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RowShape {
    Plain,
    /// A `Version` or an `Option`, which are of the table's columns alone.
    Found,
    /// A join's input, and what it found.
    Pair,
}

impl RowShape {
    pub fn of<T: DeserializeOwned>() -> Self {
        let answer = Cell::new(Self::Plain);
        // The probe stops at the first thing that it is asked for.
        let _ = T::deserialize(Probe(&answer));
        answer.get()
    }
}

impl Parts<'_> {
    /// `interval` is `None` where a join found no version.
    pub fn read<T: DeserializeOwned>(
        &self,
        row: usize,
        interval: Option<(Time, Option<Time>)>,
    ) -> Result<T> {
        read(|attempt| {
            T::deserialize(Part { parts: self, row, interval, attempt, is_input: false })
        })
    }
}

struct Probe<'a>(&'a Cell<RowShape>);

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, ReadError> {
        Err(ReadError::custom("the probe has ended"))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.0.set(RowShape::Found);
        self.deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        _: usize,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        self.0.set(RowShape::Pair);
        self.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        self.0.set(if name == VERSION { RowShape::Found } else { RowShape::Plain });
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple_struct map enum identifier ignored_any
    }
}

#[derive(Clone, Copy)]
struct Part<'a> {
    parts: &'a Parts<'a>,
    row: usize,
    interval: Option<(Time, Option<Time>)>,
    attempt: &'a Attempt,
    is_input: bool,
}

impl<'a> Part<'a> {
    fn columns(self) -> Result<RowReader<'a, impl FnMut(usize) -> Result<Value>>, ReadError> {
        let Parts { columns, vectors, inputs, zone } = *self.parts;
        let inputs = inputs.unwrap_or(0);
        let own = if self.is_input { 0..inputs } else { inputs..columns.len() };
        if !self.is_input && self.interval.is_none() {
            return Err(ReadError::custom("a row of the input has no version; ask for an Option"));
        }
        let value =
            move |at: usize| Ok(to_value(vectors[at].cell(self.row), columns[at].column_type()));
        Ok(RowReader::new(columns, own, zone, value, self.attempt))
    }
}

impl<'de> Deserializer<'de> for Part<'_> {
    type Error = ReadError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        self.columns()?.deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ReadError> {
        match self.is_input || self.interval.is_some() {
            true => visitor.visit_some(self),
            false => visitor.visit_none(),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        match length == 2 && self.parts.inputs.is_some() {
            true => visitor.visit_seq(Items { part: self, rest: &[Item::Input, Item::Row] }),
            false => Err(ReadError::custom(
                "the only tuple is the pair of a join: its input, then the table's row",
            )),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ReadError> {
        match name == VERSION && !self.is_input {
            true => {
                visitor.visit_seq(Items { part: self, rest: &[Item::Row, Item::Start, Item::End] })
            }
            false => self.columns()?.deserialize_struct(name, names, visitor),
        }
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple_struct map enum identifier ignored_any
    }
}

enum Item {
    Input,
    Row,
    Start,
    End,
}

struct Items<'a> {
    part: Part<'a>,
    rest: &'static [Item],
}

impl<'de> SeqAccess<'de> for Items<'_> {
    type Error = ReadError;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, ReadError> {
        let Some(item) = self.rest.split_off_first() else { return Ok(None) };
        let read = match (item, self.part.interval) {
            (Item::Input, _) => seed.deserialize(Part { is_input: true, ..self.part }),
            (Item::Row, _) | (_, None) => seed.deserialize(self.part),
            (Item::Start, Some((start, _))) => {
                seed.deserialize(StringDeserializer::new(start.with_zone_name()))
            }
            (Item::End, Some((_, end))) => {
                let value = end.map(|end| end.with_zone_name()).into();
                seed.deserialize(FieldReader {
                    value,
                    zone: None,
                    other_way: false,
                    had_choice: &Cell::default(),
                })
            }
        };
        read.map(Some)
    }
}
