//! A nested field as JSON that reads back equal, and is the same for equal values.

use std::any::type_name;

use serde::ser::{self, Error as _, Serialize, Serializer};
use serde_json::value::Serializer as Plain;
use serde_json::{Error, Result, Value};

use super::known::inner_name;

/// `serde_json` reads nothing deeper.
const MAX_DEPTH: usize = 127;

pub(super) const SOME_NULL: &str =
    "`Some` of a value that is stored as null would read back as `None`; use an enum";

pub(super) fn to_json<T: Serialize + ?Sized>(value: &T) -> Result<Value> {
    let mut json = value.serialize(Exact)?;
    if depth(&json) > MAX_DEPTH {
        return Err(Error::custom(format!("it is nested more than {MAX_DEPTH} levels deep")));
    }
    json.sort_all_objects();
    Ok(json)
}

/// Whether a collection has its items in an order that changes from run to run.
pub(super) fn is_unordered<T>() -> bool {
    inner_name(type_name::<T>()).split('<').next().is_some_and(|path| path.ends_with("HashSet"))
}

fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// `serde_json`'s own serializer, but for the values that it would change.
struct Exact;

/// One of its lists or maps, whose items are written by [`Exact`].
struct Items<S>(S);

macro_rules! plain {
    ($($method:ident($($name:ident: $type:ty),*))+) => {$(
        fn $method(self, $($name: $type),*) -> Result<Value> {
            Plain.$method($($name),*)
        }
    )+};
}

macro_rules! compound {
    ($($method:ident($($name:ident: $type:ty),*) -> $output:ident)+) => {$(
        type $output = Items<<Plain as Serializer>::$output>;

        fn $method(self, $($name: $type),*) -> Result<Self::$output> {
            Plain.$method($($name),*).map(Items)
        }
    )+};
}

impl Serializer for Exact {
    type Ok = Value;
    type Error = Error;

    plain! {
        serialize_bool(v: bool) serialize_char(v: char) serialize_str(v: &str)
        serialize_i8(v: i8) serialize_i16(v: i16) serialize_i32(v: i32) serialize_i64(v: i64)
        serialize_u8(v: u8) serialize_u16(v: u16) serialize_u32(v: u32) serialize_u64(v: u64)
        serialize_i128(v: i128) serialize_u128(v: u128) serialize_bytes(v: &[u8])
        serialize_none() serialize_unit() serialize_unit_struct(name: &'static str)
        serialize_unit_variant(name: &'static str, at: u32, variant: &'static str)
    }

    compound! {
        serialize_seq(n: Option<usize>) -> SerializeSeq
        serialize_tuple(n: usize) -> SerializeTuple
        serialize_tuple_struct(name: &'static str, n: usize) -> SerializeTupleStruct
        serialize_tuple_variant(name: &'static str, at: u32, variant: &'static str, n: usize)
            -> SerializeTupleVariant
        serialize_map(n: Option<usize>) -> SerializeMap
        serialize_struct(name: &'static str, n: usize) -> SerializeStruct
        serialize_struct_variant(name: &'static str, at: u32, variant: &'static str, n: usize)
            -> SerializeStructVariant
    }

    fn serialize_f32(self, value: f32) -> Result<Value> {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Result<Value> {
        match value.is_finite() {
            true => Plain.serialize_f64(value),
            false => Err(Error::custom(format!(
                "it is stored as JSON, which has no {value}; give the float a field of its own"
            ))),
        }
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value> {
        Some(value.serialize(self)?)
            .filter(|json| !json.is_null())
            .ok_or_else(|| Error::custom(SOME_NULL))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<Value> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value> {
        Ok(Value::from_iter([(variant, value.serialize(self)?)]))
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<Value> {
        let items = items.into_iter().map(|item| item.serialize(Exact));
        let mut items = items.collect::<Result<Vec<_>>>()?;
        if is_unordered::<I>() {
            items.iter_mut().for_each(Value::sort_all_objects);
            items.sort_by_cached_key(Value::to_string);
        }
        Ok(Value::Array(items))
    }
}

macro_rules! items {
    ($($trait:ident $method:ident($($name:ident)?) $({ $more:item })?)+) => {$(
        impl<S: ser::$trait<Ok = Value, Error = Error>> ser::$trait for Items<S> {
            type Ok = Value;
            type Error = Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? item: &T) -> Result<()> {
                self.0.$method($($name,)? &item.serialize(Exact)?)
            }

            $($more)?

            fn end(self) -> Result<Value> {
                self.0.end()
            }
        }
    )+};
}

items! {
    SerializeSeq serialize_element()
    SerializeTuple serialize_element()
    SerializeTupleStruct serialize_field()
    SerializeTupleVariant serialize_field()
    SerializeStruct serialize_field(name)
    SerializeStructVariant serialize_field(name)
    SerializeMap serialize_value() {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
            self.0.serialize_key(key)
        }
    }
}
