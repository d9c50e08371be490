//! JSON and JSON Lines, with an object for each row.
//!
//! Any object may bring a new key, so opening reads the whole file to find the columns. `objects`
//! streams the objects one at a time, and `values` turns each value into a cell of text.

mod objects;
mod values;

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use encoding_rs::Encoding;
use zstore::{Error, Result};
use zstore_storage::message;

use self::objects::{JsonString, Object, Objects};
use self::values::{Values, cell, holds_rows, is_marker};
use super::ReadOptions;
use super::decoder::{Batch, Batches, Column, Decoder, MAX_COLUMNS, Request};
use super::file::FileCursor;
use crate::Format;
use crate::remedies::INPUT_FORMAT;

/// Keeps a column's bytes well within Arrow's 32-bit offsets.
const MAX_BATCH_BYTES: usize = 32 << 20;

pub(super) struct Json {
    encoding: &'static Encoding,
    null: Option<String>,
    keys: Vec<Key>,
    positions: HashMap<String, usize>,
}

#[derive(Default)]
struct Key {
    name: String,
    values: Values,
    last_row: Option<u64>,
    /// Whether its value in the first object [holds rows](holds_rows).
    starts_with_rows: bool,
}

impl Json {
    pub fn open(file: &FileCursor, format: Format, options: &ReadOptions) -> Result<Self> {
        let encoding = options.text_encoding()?;
        let mut json = Self {
            encoding,
            null: options.null.clone(),
            keys: Vec::new(),
            positions: HashMap::new(),
        };
        let mut objects = Objects::new(file.clone(), encoding)?;
        let mut row = 0;
        while objects.visit(|object| json.survey(object, row))?.is_some() {
            row += 1;
        }
        if format == Format::Json && row == 1 && !objects.is_array() {
            json.check_is_row(&file.name)?;
        }
        Ok(json)
    }

    /// Refuses a file's only object if it is more likely a whole table than a row.
    fn check_is_row(&self, file: &str) -> Result<()> {
        let is_nested = !self.keys.is_empty() && self.keys.iter().all(|key| key.values.has_nested);
        let problem = match self.keys.iter().find(|key| key.starts_with_rows) {
            Some(Key { name, .. }) => format!(
                "{file} is one object, with a list of rows under \"{name}\"; give that list \
                 alone, as an array with an object for each row"
            ),
            None if is_nested => format!(
                "{file} is one object of arrays or objects, and no list of rows; write an array \
                 with an object for each row, as pandas does with orient=\"records\""
            ),
            None => return Ok(()),
        };
        Err(Error::refused(message!(
            problem,
            ", or read it as one row with ",
            INPUT_FORMAT.to("jsonl")
        ))
        .in_source(file))
    }

    fn survey(&mut self, object: Object<'_>, row: u64) -> Result<(), String> {
        for (place, (JsonString(name), value)) in object.0.into_iter().enumerate() {
            let position = self.position(&name, place).unwrap_or_else(|| {
                self.positions.insert(name.to_string(), self.keys.len());
                self.keys.push(Key { name: name.to_string(), ..Key::default() });
                self.keys.len() - 1
            });
            if position >= MAX_COLUMNS {
                return Err(format!("the keys so far are over the limit of {MAX_COLUMNS} columns"));
            }
            let key = &mut self.keys[position];
            if key.last_row.replace(row) == Some(row) {
                return Err(format!("the object has the key \"{name}\" twice; remove one"));
            }
            key.starts_with_rows |= row == 0 && holds_rows(value.get());
            if !is_marker(value.get(), self.null.as_deref()) {
                key.values.note(value.get())?;
            }
        }
        Ok(())
    }

    /// Objects mostly have their keys in one order, so `place` is tried first.
    fn position(&self, name: &str, place: usize) -> Option<usize> {
        if self.keys.get(place).is_some_and(|key| key.name == name) {
            return Some(place);
        }
        self.positions.get(name).copied()
    }

    fn read_batch(&self, objects: &mut Objects, request: &Request) -> Result<Option<Batch>> {
        let Request { ref columns, batch_bytes, decimal_comma, .. } = *request;
        let mut builders: Vec<_> = self.keys.iter().map(|_| None).collect();
        for &column in columns {
            builders[column] = Some((StringBuilder::with_capacity(0, 0), 0));
        }
        let mut lines = Vec::new();
        let mut bytes = 0;
        while bytes <= batch_bytes.min(MAX_BATCH_BYTES) {
            let row = lines.len();
            let line = objects.visit(|object| {
                for (place, (name, value)) in object.0.into_iter().enumerate() {
                    let position = self.position(&name.0, place);
                    if let Some((builder, rows)) = position.and_then(|at| builders[at].as_mut()) {
                        builder.append_nulls(row.saturating_sub(*rows));
                        let is_null = is_marker(value.get(), self.null.as_deref());
                        let json = if is_null { "null" } else { value.get() };
                        builder.append_option(cell(json, decimal_comma)?);
                        *rows = row + 1;
                        bytes += value.get().len();
                    }
                }
                Ok(())
            });
            let Some(line) = line? else { break };
            lines.push(line);
            bytes += 8 + 4 * columns.len();
        }
        let arrays = builders.into_iter().flatten().map(|(mut builder, rows)| {
            builder.append_nulls(lines.len() - rows);
            Arc::new(builder.finish()) as _
        });
        let arrays = arrays.collect();
        Ok((!lines.is_empty()).then(|| Batch::with_lines(arrays, lines)))
    }
}

impl Decoder for Json {
    fn columns(&self) -> Vec<Column> {
        let column = |key: &Key| Column {
            is_untyped: key.values.are_untyped(),
            ..Column::untyped(&key.name)
        };
        self.keys.iter().map(column).collect()
    }

    fn read(&self, request: Request) -> Result<Batches<'_>> {
        let mut objects = Objects::new(request.file.clone(), self.encoding)?;
        let next = move || self.read_batch(&mut objects, &request).transpose();
        Ok(Box::new(iter::from_fn(next)))
    }
}
