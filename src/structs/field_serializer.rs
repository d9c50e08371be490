//! One field's value, as serde hands it over.

use std::fmt::{self, Write};

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::field_writer::{FieldWriter, Slot, Stop, wrong_shape};
use super::nested::{SOME_NULL, is_unordered};

macro_rules! integers {
    ($($method:ident($type:ty))+) => {$(
        fn $method(self, value: $type) -> Result<Slot, Stop> {
            let word = i64::try_from(value).ok();
            let slot = word.map_or_else(|| (&mut *self).collect_str(&value), |word| Ok(Slot::Int(word)))?;
            self.number::<$type>(slot)
        }
    )+};
}

impl<'a> Serializer for &'a mut FieldWriter {
    type Ok = Slot;
    type Error = Stop;
    type SerializeSeq = ByteSequence<'a>;
    type SerializeTuple = ByteSequence<'a>;
    type SerializeTupleStruct = Impossible<Slot, Stop>;
    type SerializeTupleVariant = Impossible<Slot, Stop>;
    type SerializeMap = Impossible<Slot, Stop>;
    type SerializeStruct = Impossible<Slot, Stop>;
    type SerializeStructVariant = Impossible<Slot, Stop>;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64)
        serialize_i128(i128) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64)
        serialize_u128(u128)
    }

    wrong_shape! {
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant
        serialize_map(Option<usize>) -> SerializeMap
        serialize_struct(&'static str, usize) -> SerializeStruct
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant
    }

    fn serialize_bool(self, value: bool) -> Result<Slot, Stop> {
        self.number::<bool>(Slot::Bool(value))
    }

    fn serialize_u8(self, value: u8) -> Result<Slot, Stop> {
        self.number::<u8>(Slot::Byte(value))
    }

    fn serialize_f32(self, value: f32) -> Result<Slot, Stop> {
        self.number::<f32>(Slot::Float(crate::values::widen(value)))
    }

    fn serialize_f64(self, value: f64) -> Result<Slot, Stop> {
        self.number::<f64>(Slot::Float(value))
    }

    fn serialize_char(self, value: char) -> Result<Slot, Stop> {
        self.collect_str(&value)
    }

    fn serialize_str(self, value: &str) -> Result<Slot, Stop> {
        self.bare = Some(None);
        self.text.push_str(value);
        Ok(Slot::Text(self.text.len() - value.len()..self.text.len()))
    }

    fn collect_str<T: fmt::Display + ?Sized>(self, value: &T) -> Result<Slot, Stop> {
        let start = self.text.len();
        write!(self.text, "{value}").map_err(ser::Error::custom)?;
        Ok(Slot::Text(start..self.text.len()))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<Slot, Stop> {
        self.wrote_sequence = false;
        self.bytes.extend_from_slice(value);
        Ok(Slot::Binary(self.bytes.len() - value.len()..self.bytes.len()))
    }

    fn serialize_none(self) -> Result<Slot, Stop> {
        Ok(Slot::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Slot, Stop> {
        let slot = self.item(value)?;
        self.bare = None;
        match slot {
            Slot::Null => Err(Stop::Failed(SOME_NULL.into())),
            slot => Ok(slot),
        }
    }

    fn serialize_unit(self) -> Result<Slot, Stop> {
        Ok(Slot::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<Slot, Stop> {
        Ok(Slot::Null)
    }

    fn serialize_unit_variant(
        self,
        _: &'static str,
        _: u32,
        name: &'static str,
    ) -> Result<Slot, Stop> {
        self.collect_str(name)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Slot, Stop> {
        let slot = self.item(value)?;
        // This is a wrapper, so its text reads back as the type inside reads it.
        self.bare = self.bare.filter(Option::is_some);
        Ok(slot)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Result<Slot, Stop> {
        Err(Stop::Shape)
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<ByteSequence<'a>, Stop> {
        Ok(ByteSequence { start: self.bytes.len(), writer: self })
    }

    fn serialize_tuple(self, length: usize) -> Result<ByteSequence<'a>, Stop> {
        self.serialize_seq(Some(length))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Slot, Stop> {
        let mut bytes = (&mut *self).serialize_seq(None)?;
        items
            .into_iter()
            .try_for_each(|item| ser::SerializeSeq::serialize_element(&mut bytes, &item))?;
        let (start, slot) = (bytes.start, ser::SerializeSeq::end(bytes));
        if is_unordered::<I>() {
            self.bytes[start..].sort_unstable();
        }
        slot
    }
}

/// A sequence, for as long as its items are bytes.
pub(super) struct ByteSequence<'a> {
    writer: &'a mut FieldWriter,
    start: usize,
}

impl ser::SerializeSeq for ByteSequence<'_> {
    type Ok = Slot;
    type Error = Stop;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Stop> {
        let Slot::Byte(byte) = item.serialize(&mut *self.writer)? else { return Err(Stop::Shape) };
        self.writer.bytes.push(byte);
        Ok(())
    }

    fn end(self) -> Result<Slot, Stop> {
        (self.writer.bare, self.writer.wrote_sequence) = (None, true);
        let place = self.start..self.writer.bytes.len();
        Ok(if place.is_empty() { Slot::Empty } else { Slot::Binary(place) })
    }
}

impl ser::SerializeTuple for ByteSequence<'_> {
    type Ok = Slot;
    type Error = Stop;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Stop> {
        ser::SerializeSeq::serialize_element(self, item)
    }

    fn end(self) -> Result<Slot, Stop> {
        ser::SerializeSeq::end(self)
    }
}
