//! The columns of a struct, found from its type alone.
//!
//! The struct is asked to deserialize once for each field, and is stopped with an error as soon as
//! it says what it wants. So no field ever needs a sample value that its type accepts.

use std::{any, fmt, iter};

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde::forward_to_deserialize_any;

use super::known::Known;
use crate::values::{Column, ColumnType};
use crate::{Error, Result};

/// A column for each field of `T`, in their order.
pub(crate) fn columns_of<T: DeserializeOwned>() -> Result<Vec<Column>> {
    let unknown = |reason: &str| {
        let name = any::type_name::<T>();
        Error::usage(format!(
            "cannot tell the columns of {name}: {reason}; list the columns instead"
        ))
    };
    let Err(Finding::Fields(names @ [_, ..])) = T::deserialize(StructProbe::<&str>(None)) else {
        return Err(unknown("it is not a struct with named fields, or it flattens one"));
    };
    // serde lists aliases among the names, and then there are more names than fields.
    if let Err(Finding::NoSuchField) = T::deserialize(StructProbe(Some(names.len() as u64 - 1))) {
        return Err(unknown("a field has an alias"));
    }
    let column = |&name: &&str| match T::deserialize(StructProbe(Some(name))) {
        Err(Finding::Wants(column_type)) => Ok(Column::new(name, column_type)),
        _ => Err(unknown(&format!("the type of its field {name} is hidden"))),
    };
    names.iter().map(column).collect()
}

/// What a probe learned. It is returned as an error, which stops the struct.
#[derive(Debug)]
enum Finding {
    Fields(&'static [&'static str]),
    Wants(ColumnType),
    NoSuchField,
    Other,
}

impl de::Error for Finding {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Other
    }

    fn invalid_value(_: de::Unexpected<'_>, _: &dyn de::Expected) -> Self {
        Self::NoSuchField
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the probe of a struct's type has ended")
    }
}

impl std::error::Error for Finding {}

/// Offers a struct the field of this name or index. Without one, it asks for the names.
struct StructProbe<K>(Option<K>);

impl<'de, K: IntoDeserializer<'de, Finding>> Deserializer<'de> for StructProbe<K> {
    type Error = Finding;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Finding> {
        Err(Finding::Other)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Finding> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        names: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Finding> {
        let field = self.0.ok_or(Finding::Fields(names))?;
        visitor.visit_map(MapDeserializer::new(iter::once((field, FieldProbe))))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

struct FieldProbe;

macro_rules! wants {
    ($($($method:ident)+ => $column_type:expr;)+) => {$($(
        fn $method<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Finding> {
            Err(Finding::Wants($column_type))
        }
    )+)+};
}

impl<'de> Deserializer<'de> for FieldProbe {
    type Error = Finding;

    wants! {
        deserialize_bool => ColumnType::Bool;
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 => ColumnType::Int;
        deserialize_u8 deserialize_u16 deserialize_u32 => ColumnType::Int;
        deserialize_u64 => ColumnType::UNSIGNED;
        deserialize_i128 deserialize_u128 => ColumnType::Decimal { precision: 38, scale: 0 };
        deserialize_f32 deserialize_f64 => ColumnType::Float;
        deserialize_bytes deserialize_byte_buf => ColumnType::Binary;
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Finding> {
        Err(Finding::Wants(Known::made_by::<V>().map_or(ColumnType::String, Known::column_type)))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Finding> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Finding> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Finding> {
        self.deserialize_tuple(1, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Finding> {
        if let Some(known) = Known::made_by::<V>() {
            return Err(Finding::Wants(known.column_type()));
        }
        let bytes = SeqDeserializer::new(iter::repeat_n(ByteProbe, length));
        let is_binary = visitor.visit_seq(bytes).is_ok();
        Err(Finding::Wants(if is_binary { ColumnType::Binary } else { ColumnType::String }))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Finding> {
        Err(Finding::NoSuchField)
    }

    forward_to_deserialize_any! {
        char str string unit unit_struct tuple_struct map struct enum identifier
    }
}

/// An item of a sequence, which is nothing but a `u8`.
#[derive(Clone)]
struct ByteProbe;

impl<'de> Deserializer<'de> for ByteProbe {
    type Error = Finding;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Finding> {
        Err(Finding::Other)
    }

    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Finding> {
        visitor.visit_u8(1)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf option
        unit unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

impl IntoDeserializer<'_, Finding> for FieldProbe {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl IntoDeserializer<'_, Finding> for ByteProbe {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
