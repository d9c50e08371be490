//! Nested Arrow values as JSON text.

use std::ops::Range;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, LargeStringArray};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{ArrowError, DataType};
use zstore_storage::{Cell, Vector};

use super::plain::plainer;

type Json = Result<LargeStringArray, ArrowError>;
/// Gives the strings of an array that is not nested.
pub(super) type LeafText<'a> = &'a dyn Fn(&dyn Array) -> Result<Vector, ArrowError>;

/// Each row of `array` as compact JSON. Values that JSON lacks are strings in their output spelling.
pub(super) fn to_json(array: &dyn Array, leaf_text: LeafText) -> Json {
    if let Some(plain) = plainer(array)? {
        return to_json(&plain, leaf_text);
    }
    let list = |items: &dyn Array, span: &dyn Fn(usize) -> Range<usize>| {
        let items = to_json(items, leaf_text)?;
        by_row(array, |row, out| {
            enclose(['[', ']'], span(row), out, |at, out| push(&items, at, out))
        })
    };
    match array.data_type() {
        DataType::List(_) => {
            let lists = array.as_list::<i32>();
            list(lists.values(), &|row| between(lists.value_offsets(), row))
        }
        DataType::LargeList(_) => {
            let lists = array.as_list::<i64>();
            list(lists.values(), &|row| between(lists.value_offsets(), row))
        }
        DataType::FixedSizeList(_, size) => {
            let size = size.as_usize();
            list(array.as_fixed_size_list().values(), &|row| row * size..(row + 1) * size)
        }
        DataType::ListView(_) => {
            let lists = array.as_list_view::<i32>();
            list(lists.values(), &|row| sized(lists.value_offset(row), lists.value_size(row)))
        }
        DataType::LargeListView(_) => {
            let lists = array.as_list_view::<i64>();
            list(lists.values(), &|row| sized(lists.value_offset(row), lists.value_size(row)))
        }
        DataType::Struct(fields) => {
            let names: Vec<_> = fields.iter().map(|field| quoted(field.name()) + ":").collect();
            let columns =
                array.as_struct().columns().iter().map(|column| to_json(column, leaf_text));
            let columns = columns.collect::<Result<Vec<_>, _>>()?;
            by_row(array, |row, out| {
                enclose(['{', '}'], 0..names.len(), out, |at, out| {
                    out.push_str(&names[at]);
                    push(&columns[at], row, out);
                });
            })
        }
        DataType::Map(..) => {
            let maps = array.as_map();
            let (keys, values) =
                (to_json(maps.keys(), leaf_text)?, to_json(maps.values(), leaf_text)?);
            by_row(array, |row, out| {
                enclose(['{', '}'], between(maps.value_offsets(), row), out, |at, out| {
                    match keys.value(at) {
                        key if key.starts_with('"') => out.push_str(key),
                        key => out.push_str(&quoted(key)),
                    }
                    out.push(':');
                    push(&values, at, out);
                });
            })
        }
        DataType::Union(fields, _) => {
            let union = array.as_union();
            let arms = fields.iter().map(|(id, _)| Ok((id, to_json(union.child(id), leaf_text)?)));
            let arms = arms.collect::<Result<std::collections::HashMap<_, _>, ArrowError>>()?;
            by_row(array, |row, out| push(&arms[&union.type_id(row)], union.value_offset(row), out))
        }
        leaf => {
            let text = leaf_text(array)?;
            by_row(array, |row, out| {
                let Cell::Bytes(text) = text.cell(row) else { return };
                let text = String::from_utf8_lossy(text);
                let is_number = leaf.is_numeric() && text.ends_with(|c: char| c.is_ascii_digit());
                if is_number || *leaf == DataType::Boolean {
                    out.push_str(&text);
                } else {
                    out.push_str(&quoted(&text));
                }
            })
        }
    }
}

fn by_row(array: &dyn Array, write: impl Fn(usize, &mut String)) -> Json {
    let nulls = array.logical_nulls();
    let (mut rows, mut text) = (LargeStringBuilder::new(), String::new());
    for row in 0..array.len() {
        if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
            rows.append_null();
        } else {
            text.clear();
            write(row, &mut text);
            rows.append_value(&text);
        }
    }
    Ok(rows.finish())
}

fn enclose(
    [open, close]: [char; 2],
    items: Range<usize>,
    out: &mut String,
    write: impl Fn(usize, &mut String),
) {
    out.push(open);
    for at in items.clone() {
        if at > items.start {
            out.push(',');
        }
        write(at, out);
    }
    out.push(close);
}

fn push(json: &LargeStringArray, row: usize, out: &mut String) {
    out.push_str(if json.is_null(row) { "null" } else { json.value(row) });
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("every string has a JSON spelling")
}

fn between<O: ArrowNativeType>(offsets: &[O], row: usize) -> Range<usize> {
    offsets[row].as_usize()..offsets[row + 1].as_usize()
}

fn sized<O: ArrowNativeType>(start: O, size: O) -> Range<usize> {
    start.as_usize()..start.as_usize() + size.as_usize()
}
