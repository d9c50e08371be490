//! Structs as an Arrow batch.

use std::any;
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema};
use serde::ser::{Impossible, Serialize, SerializeMap, SerializeStruct, Serializer};

use super::FieldValue;
use super::field_writer::{FieldWriter, Stop, wrong_shape};
use crate::{Column, Error, Result};

/// A column for each field that `rows` have, so no rows give no columns.
pub(crate) fn to_batch<T: Serialize>(rows: &[T]) -> Result<RecordBatch> {
    let mut writer = RowWriter::default();
    rows.iter().try_for_each(|row| writer.push(row))?;
    Ok(writer.take_batch())
}

/// Gathers structs, a batch at a time.
#[derive(Default)]
pub(crate) struct RowWriter {
    fields: Vec<(String, FieldWriter)>,
    row: usize,
    /// The rows of earlier batches.
    rows_before: u64,
    /// The place after the last field that was named: a struct names them in the same order.
    next: usize,
    /// Whether the row is a struct, even a flattened one, and no map.
    is_typed: bool,
}

impl RowWriter {
    /// After a failure, the rows so far are of no use.
    pub fn push<T: Serialize + ?Sized>(&mut self, row: &T) -> Result<()> {
        self.next = 0;
        row.serialize(&mut *self).map_err(|problem| {
            let (name, at) = (any::type_name::<T>(), self.rows_before + self.row as u64 + 1);
            Error::usage(format!("cannot write {name} as row {at}: {problem}")).at_row(at)
        })?;
        self.row += 1;
        Ok(())
    }

    /// Forgets its rows, and gives the fields of this one. Each has a number that it keeps.
    pub fn only<T: Serialize + ?Sized>(
        &mut self,
        row: &T,
    ) -> Result<impl Iterator<Item = (usize, &str, FieldValue<'_>)> + use<'_, T>> {
        self.clear();
        self.push(row)?;
        let fields = self.fields.iter().enumerate();
        Ok(fields.filter_map(|(at, (name, values))| Some((at, name.as_str(), values.first()?))))
    }

    pub fn size_bytes(&self) -> usize {
        self.fields.iter().map(|(_, values)| values.size_bytes()).sum()
    }

    /// The columns whose values do not show their type: times and decimals, and those of only NULL.
    pub fn hidden_types(&self) -> Vec<Column> {
        let fields = self.fields.iter();
        fields.filter_map(|(name, values)| Some(Column::new(name, values.column_type()?))).collect()
    }

    /// The rows since the last batch, with every field so far. Types come from the values, and
    /// times are text: fitting reads them into the table's types.
    pub fn take_batch(&mut self) -> RecordBatch {
        let (fields, arrays): (Vec<_>, Vec<_>) = (self.fields.iter_mut())
            .map(|(name, values)| {
                let array = values.finish(self.row);
                (Field::new(&*name, array.data_type().clone(), true), array)
            })
            .unzip();
        let options = RecordBatchOptions::new().with_row_count(Some(self.row));
        self.rows_before += self.row as u64;
        self.clear();
        let batch =
            RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options);
        batch.expect("every array has a value for each row")
    }

    fn clear(&mut self) {
        self.row = 0;
        self.fields.iter_mut().for_each(|(_, values)| values.clear());
    }

    fn select(&mut self, name: &str) {
        if self.fields.get(self.next).is_none_or(|(expected, _)| expected != name) {
            let known = self.fields.iter().position(|(known, _)| known == name);
            self.next = known.unwrap_or_else(|| {
                self.fields.push((name.to_owned(), FieldWriter::default()));
                self.fields.len() - 1
            });
        }
        self.next += 1;
    }

    fn set<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        let (name, values) = &mut self.fields[self.next - 1];
        let set = values.set(self.row, value, self.is_typed);
        set.map_err(|problem| Stop::Failed(format!("field {}: {problem}", name.escape_debug())))
    }
}

impl Serializer for &mut RowWriter {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = Impossible<(), Stop>;
    type SerializeTuple = Impossible<(), Stop>;
    type SerializeTupleStruct = Impossible<(), Stop>;
    type SerializeTupleVariant = Impossible<(), Stop>;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Impossible<(), Stop>;

    wrong_shape! {
        serialize_bool(bool) -> Ok serialize_char(char) -> Ok serialize_str(&str) -> Ok
        serialize_i8(i8) -> Ok serialize_i16(i16) -> Ok serialize_i32(i32) -> Ok
        serialize_u8(u8) -> Ok serialize_u16(u16) -> Ok serialize_u32(u32) -> Ok
        serialize_i64(i64) -> Ok serialize_u64(u64) -> Ok serialize_bytes(&[u8]) -> Ok
        serialize_f32(f32) -> Ok serialize_f64(f64) -> Ok
        serialize_none() -> Ok serialize_unit() -> Ok serialize_unit_struct(&'static str) -> Ok
        serialize_unit_variant(&'static str, u32, &'static str) -> Ok
        serialize_seq(Option<usize>) -> SerializeSeq
        serialize_tuple(usize) -> SerializeTuple
        serialize_tuple_struct(&'static str, usize) -> SerializeTupleStruct
        serialize_tuple_variant(&'static str, u32, &'static str, usize) -> SerializeTupleVariant
        serialize_struct_variant(&'static str, u32, &'static str, usize) -> SerializeStructVariant
    }

    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Self, Stop> {
        self.is_typed = true;
        Ok(self)
    }

    fn serialize_map(self, length: Option<usize>) -> Result<Self, Stop> {
        // A struct that flattens another does not know how many fields it has.
        self.is_typed = length.is_none();
        Ok(self)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, row: &T) -> Result<(), Stop> {
        row.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        row: &T,
    ) -> Result<(), Stop> {
        row.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Result<(), Stop> {
        Err(Stop::Shape)
    }
}

impl SerializeStruct for &mut RowWriter {
    type Ok = ();
    type Error = Stop;

    fn serialize_field<T: Serialize + ?Sized>(
        &mut self,
        name: &'static str,
        value: &T,
    ) -> Result<(), Stop> {
        self.select(name);
        self.set(value)
    }

    /// A field that every row skips is still a column, of NULLs.
    fn skip_field(&mut self, name: &'static str) -> Result<(), Stop> {
        self.select(name);
        self.fields[self.next - 1].1.skip(self.row);
        Ok(())
    }

    fn end(self) -> Result<(), Stop> {
        Ok(())
    }
}

impl SerializeMap for &mut RowWriter {
    type Ok = ();
    type Error = Stop;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Stop> {
        let Ok(serde_json::Value::String(name)) = serde_json::to_value(key) else {
            return Err(Stop::Shape);
        };
        self.select(&name);
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        self.set(value)
    }

    fn end(self) -> Result<(), Stop> {
        Ok(())
    }
}
