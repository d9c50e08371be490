//! One stored value as a field.

use jiff::civil;
use serde::de::value::{Error, SeqDeserializer, StringDeserializer};
use serde::de::{Deserializer, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::time_field::TimeField;
use crate::Zone;
use crate::values::{ColumnType, Reading, Value, fit_value, to_value};

pub(super) struct FieldReader {
    pub value: Value,
    pub zone: Option<Zone>,
}

impl FieldReader {
    /// This value as another column type would hold it, or as it is, for the field to refuse.
    fn fitted(self, to: ColumnType) -> Self {
        match fit_value(&self.value, to, &Reading::default()) {
            Ok(row) => Self { value: to_value(row.cell(0), to), ..self },
            Err(_) => self,
        }
    }

    /// The value as the nearest thing in serde's data model.
    fn plain<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(value),
            Value::Int(value) => visitor.visit_i64(value),
            Value::Float(value) => visitor.visit_f64(value),
            Value::Decimal { unscaled, scale: 0 } => {
                match (unscaled.try_into(), unscaled.try_into()) {
                    (Ok(signed), _) => visitor.visit_i64(signed),
                    (_, Ok(unsigned)) => visitor.visit_u64(unsigned),
                    _ => visitor.visit_i128(unscaled),
                }
            }
            Value::String(text) => visitor.visit_string(text),
            Value::Binary(bytes) => visitor.visit_byte_buf(bytes),
            Value::Timestamp(time) => visitor.visit_string(time.to_string()),
            Value::Decimal { .. } | Value::Date(_) | Value::Instant(..) => {
                visitor.visit_string(self.value.to_string())
            }
        }
    }

    fn integer<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Int(_) | Value::Decimal { scale: 0, .. } => self.plain(visitor),
            _ => self.fitted(ColumnType::Decimal { precision: 38, scale: 0 }).plain(visitor),
        }
    }

    fn time<'de, V: Visitor<'de>>(
        self,
        time: civil::DateTime,
        visitor: V,
    ) -> Result<V::Value, Error> {
        let zoned = || match self.value {
            Value::Instant(instant, zone) => Ok(instant.to_zoned_datetime(zone.rules().clone())),
            _ => time.to_zoned_datetime(self.zone.unwrap_or(Zone::UTC).rules().clone()),
        };
        let text = match TimeField::of(&visitor) {
            None => return self.plain(visitor),
            Some(TimeField::Date) if time.time() == civil::Time::MIN => time.date().to_string(),
            Some(TimeField::Date) => {
                let value = self.value;
                return Err(Error::custom(format!("{value} has a time of day; use a DateTime")));
            }
            Some(TimeField::DateTime) => time.to_string(),
            Some(TimeField::Timestamp) => zoned().map_err(Error::custom)?.timestamp().to_string(),
            Some(TimeField::ZonedDateTime) => zoned().map_err(Error::custom)?.to_string(),
        };
        visitor.visit_str(&text)
    }
}

type Json<'a> = serde_json::Deserializer<serde_json::de::IoRead<&'a [u8]>>;

fn from_json<T>(
    text: &str,
    read: impl FnOnce(&mut Json<'_>) -> serde_json::Result<T>,
) -> Result<T, Error> {
    let mut json = serde_json::Deserializer::from_reader(text.as_bytes());
    read(&mut json).and_then(|value| json.end().map(|()| value)).map_err(Error::custom)
}

macro_rules! integers {
    ($($method:ident)+) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.integer(visitor)
        }
    )+};
}

macro_rules! nested {
    ($($method:ident($($name:ident: $type:ty),*))+) => {$(
        fn $method<V: Visitor<'de>>(self, $($name: $type,)* visitor: V) -> Result<V::Value, Error> {
            match self.value {
                Value::String(text) => from_json(&text, |json| json.$method($($name,)* visitor)),
                Value::Binary(bytes) => SeqDeserializer::new(bytes.into_iter()).deserialize_any(visitor),
                _ => self.plain(visitor),
            }
        }
    )+};
}

impl<'de> Deserializer<'de> for FieldReader {
    type Error = Error;

    /// Types that take anything, such as `serde_json::Value`, get JSON text as what it spells.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match &self.value {
            Value::String(text)
                if text.starts_with(['{', '['])
                    && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() =>
            {
                from_json(text, |json| json.deserialize_any(visitor))
            }
            _ => self.plain(visitor),
        }
    }

    integers! {
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
    }

    nested! {
        deserialize_seq()
        deserialize_map()
        deserialize_tuple(length: usize)
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Bool(value) => visitor.visit_bool(value),
            _ => self.fitted(ColumnType::Bool).plain(visitor),
        }
    }

    /// A float field asks for the nearest float, so these two may round.
    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value.nearest_float() {
            Some(value) => visitor.visit_f64(value),
            None => self.plain(visitor),
        }
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        // An f32 is stored as its digits, and a cast of the f64 would round those twice.
        match self.value.nearest_float().and_then(|_| self.value.to_string().parse().ok()) {
            Some(value) => visitor.visit_f32(value),
            None => self.plain(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Null => Err(Error::invalid_type(Unexpected::Unit, &visitor)),
            Value::String(text) => visitor.visit_string(text),
            other => visitor.visit_string(other.to_string()),
        }
    }

    fn deserialize_char<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.deserialize_string(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Date(date) => self.time(date.into(), visitor),
            Value::Timestamp(time) => self.time(time, visitor),
            Value::Instant(instant, zone) => self.time(zone.rules().to_datetime(instant), visitor),
            _ => self.deserialize_string(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.value {
            Value::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.value {
            Value::Null => self.plain(visitor),
            Value::String(text) if text.starts_with("{\"") => {
                from_json(&text, |json| json.deserialize_enum(name, variants, visitor))
            }
            Value::String(text) => visitor.visit_enum(StringDeserializer::new(text)),
            other => visitor.visit_enum(StringDeserializer::new(other.to_string())),
        }
    }

    forward_to_deserialize_any! { bytes byte_buf unit unit_struct identifier ignored_any }
}
