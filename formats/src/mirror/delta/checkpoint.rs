//! A classic checkpoint: the log's actions as the rows of one Parquet file.

use std::sync::Arc;

use arrow_array::builder::{ListBuilder, MapBuilder, MapFieldNames, StringBuilder};
use arrow_array::{
    ArrayRef, BooleanArray, Int32Array, Int64Array, RecordBatch, StringArray, StructArray,
};
use arrow_schema::Field;
use parquet::arrow::ArrowWriter;
use parquet::errors::Result;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field as Cell;
use serde_json::Value;

#[derive(Clone, Copy)]
enum Shape {
    Bool,
    Int,
    Long,
    Text,
    List,
    Map,
    Group(&'static [(&'static str, Shape)]),
}

use Shape::{Bool, Group, Int, List, Long, Map, Text};

const VECTOR: Shape = Group(&[
    ("storageType", Text),
    ("pathOrInlineDv", Text),
    ("offset", Int),
    ("sizeInBytes", Int),
    ("cardinality", Long),
]);
const ADD: Shape = Group(&[
    ("path", Text),
    ("partitionValues", Map),
    ("size", Long),
    ("modificationTime", Long),
    ("dataChange", Bool),
    ("stats", Text),
    ("tags", Map),
    ("deletionVector", VECTOR),
]);
const REMOVE: Shape = Group(&[
    ("path", Text),
    ("deletionTimestamp", Long),
    ("dataChange", Bool),
    ("deletionVector", VECTOR),
]);
const METADATA: Shape = Group(&[
    ("id", Text),
    ("name", Text),
    ("description", Text),
    ("format", Group(&[("provider", Text), ("options", Map)])),
    ("schemaString", Text),
    ("partitionColumns", List),
    ("configuration", Map),
    ("createdTime", Long),
]);
const PROTOCOL: Shape = Group(&[
    ("minReaderVersion", Int),
    ("minWriterVersion", Int),
    ("readerFeatures", List),
    ("writerFeatures", List),
]);
const TXN: Shape = Group(&[("appId", Text), ("version", Long), ("lastUpdated", Long)]);

pub(super) fn encode(actions: &[Value]) -> Result<Vec<u8>> {
    let columns = [
        ("txn", TXN),
        ("add", ADD),
        ("remove", REMOVE),
        ("metaData", METADATA),
        ("protocol", PROTOCOL),
    ];
    let batch = RecordBatch::from(group(&columns, &Vec::from_iter(actions))?);
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None)?;
    writer.write(&batch)?;
    writer.into_inner()
}

fn group(fields: &[(&str, Shape)], rows: &[&Value]) -> Result<StructArray> {
    let column = |&(name, shape): &(&str, Shape)| {
        array(shape, &Vec::from_iter(rows.iter().map(|row| &row[name])))
    };
    let arrays: Vec<ArrayRef> = fields.iter().map(column).collect::<Result<_>>()?;
    let typed = fields.iter().zip(&arrays);
    let fields = typed.map(|((name, _), array)| Field::new(*name, array.data_type().clone(), true));
    let present = Vec::from_iter(rows.iter().map(|row| row.is_object()));
    Ok(StructArray::try_new(fields.collect(), arrays.clone(), Some(present.into()))?)
}

fn array(shape: Shape, rows: &[&Value]) -> Result<ArrayRef> {
    let values = rows.iter();
    Ok(match shape {
        Bool => Arc::new(BooleanArray::from_iter(values.map(|value| value.as_bool()))),
        Int => {
            Arc::new(Int32Array::from_iter(values.map(|value| value.as_i64().map(|n| n as i32))))
        }
        Long => Arc::new(Int64Array::from_iter(values.map(|value| value.as_i64()))),
        Text => Arc::new(StringArray::from_iter(values.map(|value| value.as_str()))),
        Group(fields) => Arc::new(group(fields, rows)?),
        List => {
            let element = Field::new("element", arrow_schema::DataType::Utf8, true);
            let mut lists = ListBuilder::new(StringBuilder::new()).with_field(element);
            lists.extend(
                values.map(|value| value.as_array().map(|list| list.iter().map(Value::as_str))),
            );
            Arc::new(lists.finish())
        }
        Map => {
            let names = MapFieldNames {
                entry: "key_value".into(),
                key: "key".into(),
                value: "value".into(),
            };
            let mut maps = MapBuilder::new(Some(names), StringBuilder::new(), StringBuilder::new());
            for map in values {
                for (key, value) in map.as_object().into_iter().flatten() {
                    maps.keys().append_value(key);
                    maps.values().append_option(value.as_str());
                }
                maps.append(map.is_object())?;
            }
            Arc::new(maps.finish())
        }
    })
}

/// Each row as the line that a commit would have for it.
pub(super) fn decode(bytes: Vec<u8>) -> Result<Vec<Value>> {
    let file = SerializedFileReader::new(bytes::Bytes::from(bytes))?;
    file.get_row_iter(None)?.map(|row| Ok(to_json(&Cell::Group(row?)))).collect()
}

fn to_json(cell: &Cell) -> Value {
    match cell {
        Cell::Bool(value) => (*value).into(),
        Cell::Int(value) => (*value).into(),
        Cell::Long(value) => (*value).into(),
        Cell::Str(value) => value.as_str().into(),
        Cell::ListInternal(list) => list.elements().iter().map(to_json).collect(),
        Cell::MapInternal(map) => {
            let key = |key| to_json(key).as_str().unwrap_or_default().to_owned();
            map.entries().iter().map(|(name, value)| (key(name), to_json(value))).collect()
        }
        Cell::Group(row) => {
            let fields = row.get_column_iter().map(|(name, value)| (name.clone(), to_json(value)));
            fields.filter(|(_, value)| !value.is_null()).collect()
        }
        _ => Value::Null,
    }
}
