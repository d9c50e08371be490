//! One stored value as a field.

use std::cell::Cell;

use jiff::civil;
use serde::de::value::{Error, SeqDeserializer, StringDeserializer};
use serde::de::{Deserializer, Error as _, Unexpected, Visitor};
use serde::forward_to_deserialize_any;

use super::known::{ANY_DECIMAL, Known, takes_numbers};
use super::untagged::is_json;
use crate::values::{ColumnType, Reading, Value, exact_text, fit_value, to_value};
use crate::{Time, Zone};

pub(super) struct FieldReader<'a> {
    pub value: Value,
    pub zone: Option<Zone>,
    /// For a field that takes anything: whether to offer the value in its [other way](super::attempt).
    pub other_way: bool,
    /// Set if there was one.
    pub had_choice: &'a Cell<bool>,
}

impl FieldReader<'_> {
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

    /// What the table's clocks show, if this is a time. Text has its own offset, and gives UTC's.
    fn wall_time(&self) -> Option<civil::DateTime> {
        match self.value {
            Value::Date(date) => Some(date.into()),
            Value::Timestamp(time) => Some(time),
            Value::Instant(instant, zone) => Some(zone.rules().to_datetime(instant)),
            Value::String(ref text) => Some(text.parse::<Time>().ok()?.datetime()),
            _ => None,
        }
    }

    fn zoned(&self, wall: civil::DateTime) -> Result<jiff::ZonedDateTime, Error> {
        match self.value {
            Value::Instant(instant, zone) => Ok(instant.to_zoned_datetime(zone.rules().clone())),
            _ => wall
                .to_zoned_datetime(self.zone.unwrap_or(Zone::UTC).rules().clone())
                .map_err(Error::custom),
        }
    }

    fn in_utc(&self, wall: civil::DateTime) -> Result<civil::DateTime, Error> {
        match (&self.value, self.zone.unwrap_or(Zone::UTC) == Zone::UTC) {
            (Value::String(_), _) | (Value::Date(_) | Value::Timestamp(_), true) => Ok(wall),
            _ => Ok(Zone::UTC.rules().to_datetime(self.zoned(wall)?.timestamp())),
        }
    }

    fn time<'de, V: Visitor<'de>>(
        self,
        known: Known,
        wall: civil::DateTime,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if known == Known::Date && wall.time() != civil::Time::MIN {
            let value = self.value;
            return Err(Error::custom(format!("{value} has a time of day; use a DateTime")));
        }
        let time = if known == Known::Instant { self.in_utc(wall)? } else { wall };
        if takes_numbers::<V>() {
            let day = [time.year(), time.day_of_year()].map(i32::from);
            let clock = [time.hour(), time.minute(), time.second()].map(i32::from);
            let numbers = day.into_iter().chain(clock).chain([time.subsec_nanosecond(), 0, 0, 0]);
            return visitor.visit_seq(SeqDeserializer::new(numbers));
        }
        visitor.visit_str(&match (known, &self.value) {
            (Known::Date, _) | (Known::Time, Value::Date(_)) => time.date().to_string(),
            (Known::Instant, _) => format!("{time}Z"),
            (Known::Time, Value::Timestamp(_)) if self.zone.is_none() => time.to_string(),
            (Known::Zoned | Known::Time, _) => exact_text(&self.zoned(wall)?),
            (Known::DateTime | Known::Decimal, _) => time.to_string(),
        })
    }

    /// For a type that is [known](Known), and any other that reads text.
    fn text<'de, V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if matches!(self.value, Value::Null | Value::String(_)) && !takes_numbers::<V>() {
            return self.deserialize_string(visitor);
        }
        match (Known::made_by::<V>(), self.wall_time(), &self.value) {
            (Some(known), Some(time), _) => self.time(known, time, visitor),
            (None, Some(_), _) => self.plain(visitor),
            // Such a column says nothing about how many digits the value had.
            (Some(Known::Decimal), _, &Value::Decimal { scale, .. }) if matches!(ANY_DECIMAL, ColumnType::Decimal { scale: any, .. } if any == scale) => {
                visitor
                    .visit_str(self.value.to_string().trim_end_matches('0').trim_end_matches('.'))
            }
            _ => self.deserialize_string(visitor),
        }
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

impl<'de> Deserializer<'de> for FieldReader<'_> {
    type Error = Error;

    /// Types that take anything, such as `serde_json::Value`, get JSON text as what it spells.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        if Known::made_by::<V>().is_some() {
            return self.text(visitor);
        }
        let is_json = matches!(&self.value, Value::String(text) if is_json(text));
        self.had_choice.set(is_json || matches!(self.value, Value::Timestamp(_)));
        match (&self.value, self.other_way) {
            (Value::String(text), false) if is_json => {
                from_json(text, |json| json.deserialize_any(visitor))
            }
            (&Value::Timestamp(wall), true) => self.time(Known::Instant, wall, visitor),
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
        deserialize_tuple_struct(name: &'static str, length: usize)
        deserialize_struct(name: &'static str, fields: &'static [&'static str])
    }

    fn deserialize_tuple<V: Visitor<'de>>(
        self,
        length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        match Known::made_by::<V>().and_then(|known| Some((known, self.wall_time()?))) {
            Some((known, time)) => self.time(known, time, visitor),
            None => self.deserialize_tuple_struct("", length, visitor),
        }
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
        self.text(visitor)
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
