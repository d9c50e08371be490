//! JSON and JSON Lines, with an object for each row.
//!
//! Any object may bring a new key, so opening reads the whole file to find the columns. `objects`
//! streams the objects one at a time, and `values` turns each value into a cell of text. Where the
//! file is one object, `envelope` looks for the rows inside it.

mod envelope;
mod objects;
mod scan;
mod skeleton;
mod values;

use std::collections::HashMap;
use std::iter;
use std::sync::Arc;

use arrow_array::builder::{ArrayBuilder, BooleanBuilder, StringBuilder};
use encoding_rs::Encoding;
use zstore::Result;
use zstore_storage::message;

use self::objects::Objects;
pub(super) use self::objects::{JsonString, JsonText, Object};
pub(super) use self::scan::{integer, is_same, plain_string};
pub(super) use self::skeleton::Skeleton;
use self::values::{Values, is_marker};
pub(super) use self::values::{cell, check_depth, may_be_date};
use super::ReadOptions;
use super::decoder::{Batch, Batches, Column, Decoder, MAX_COLUMNS, Request};
use super::file::FileCursor;
use super::notes::{Notes, Topic};
use super::nulls::NullMarkers;
use super::text::refuse_file;
use crate::Format;
use crate::remedies::INPUT_FORMAT;

/// Keeps a column's bytes well within Arrow's 32-bit offsets.
const MAX_BATCH_BYTES: usize = 32 << 20;

pub(super) struct Json {
    encoding: &'static Encoding,
    null: NullMarkers,
    /// Where the list of rows starts, if it stands inside an object.
    list_offset: Option<usize>,
    is_empty_list: bool,
    keys: Vec<Key>,
    positions: HashMap<String, usize>,
}

#[derive(Default)]
struct Key {
    name: String,
    values: Values,
    last_row: Option<u64>,
}

/// One column of a batch.
struct Cells {
    texts: StringBuilder,
    /// Whether each row lacks the key, up to the last that does.
    missing: BooleanBuilder,
}

impl Cells {
    fn new() -> Self {
        Self {
            texts: StringBuilder::with_capacity(0, 0),
            missing: BooleanBuilder::with_capacity(0),
        }
    }

    /// Passes over the rows before `row` that have no cell yet.
    #[inline]
    fn skip_to(&mut self, row: usize) {
        let (filled, skipped) = (self.texts.len(), row.saturating_sub(self.texts.len()));
        if skipped > 0 {
            self.missing.append_n(filled - self.missing.len(), false);
            self.missing.append_n(skipped, true);
            self.texts.append_nulls(skipped);
        }
    }
}

impl Json {
    pub fn open(
        file: &FileCursor,
        format: Format,
        options: &ReadOptions,
        notes: &Notes,
    ) -> Result<Self> {
        let (json, is_one_object) = Self::surveyed(file, None, options)?;
        if format == Format::Json
            && is_one_object
            && let Some(offset) = json.find_list(file, notes)?
        {
            return Ok(Self::surveyed(file, Some(offset), options)?.0);
        }
        Ok(json)
    }

    /// Also tells whether the file is one object, in no array.
    fn surveyed(
        file: &FileCursor,
        list_offset: Option<usize>,
        options: &ReadOptions,
    ) -> Result<(Self, bool)> {
        let mut json = Self {
            encoding: options.text_encoding()?,
            null: options.null.clone(),
            list_offset,
            is_empty_list: false,
            keys: Vec::new(),
            positions: HashMap::new(),
        };
        let mut objects = json.objects(file)?;
        let mut row = 0;
        while objects.visit(|object| json.survey(object, row))?.is_some() {
            row += 1;
        }
        json.is_empty_list = row == 0 && objects.is_array();
        Ok((json, row == 1 && !objects.is_array()))
    }

    fn objects(&self, file: &FileCursor) -> Result<Objects> {
        let mut objects = Objects::new(file.clone(), self.encoding)?;
        if let Some(offset) = self.list_offset {
            objects.enter_list(offset)?;
        }
        Ok(objects)
    }

    /// Where the rows start in a file's only object, or None if that is a row itself. Refuses a
    /// table in any other shape.
    fn find_list(&self, file: &FileCursor, notes: &Notes) -> Result<Option<usize>> {
        let (name, mut objects, mut lists) = (&file.name, self.objects(file)?, Vec::new());
        objects.visit(|object| {
            lists = envelope::lists(&object);
            Ok(())
        })?;
        let as_row = INPUT_FORMAT.to("jsonl");
        let is_nested = !self.keys.is_empty() && self.keys.iter().all(|key| key.values.has_nested);
        let problem = match &lists[..] {
            [envelope::List { path, address, has_arrays: false }] => {
                let note = message!(
                    "{name}: the rows are those under \"{path}\"; to read the whole object as one row, pass ",
                    as_row
                );
                notes.say_once(Topic::JsonList, note);
                return Ok(Some(objects.offset_of(*address)));
            }
            [] if !is_nested => return Ok(None),
            [] => "of arrays or objects, and no list of rows; write an array with an object for \
                   each row, as pandas does with orient=\"records\""
                .to_owned(),
            _ => {
                let paths: Vec<_> =
                    lists.iter().take(5).map(|list| format!("\"{}\"", list.path)).collect();
                format!(
                    "with lists under {}; give the rows alone, as an array of objects",
                    paths.join(", ")
                )
            }
        };
        Err(refuse_file(
            name,
            message!("is one object {problem}, or read it as one row with ", as_row),
        ))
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

            if !is_marker(value.get(), &self.null) {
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
            builders[column] = Some(Cells::new());
        }
        let mut lines = Vec::new();
        let mut bytes = 0;
        while bytes <= batch_bytes.min(MAX_BATCH_BYTES) {
            let row = lines.len();
            let line = objects.visit(|object| {
                for (place, (name, value)) in object.0.into_iter().enumerate() {
                    let position = self.position(&name.0, place);
                    if let Some(cells) = position.and_then(|at| builders[at].as_mut()) {
                        cells.skip_to(row);
                        let is_null = is_marker(value.get(), &self.null);
                        let json = if is_null { "null" } else { value.get() };
                        cells.texts.append_option(cell(json, decimal_comma)?);
                        bytes += value.get().len();
                    }
                }
                Ok(())
            });
            let Some(line) = line? else { break };
            lines.push(line);
            bytes += 8 + 4 * columns.len();
        }
        let (mut arrays, mut missing) = (Vec::new(), Vec::new());
        for (at, mut cells) in builders.into_iter().flatten().enumerate() {
            cells.skip_to(lines.len());
            arrays.push(Arc::new(cells.texts.finish()) as _);
            if !cells.missing.is_empty() {
                cells.missing.append_n(lines.len() - cells.missing.len(), false);
                missing.push((at, cells.missing.finish()));
            }
        }
        Ok((!lines.is_empty()).then(|| Batch { missing, ..Batch::with_lines(arrays, lines) }))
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

    fn states_no_rows(&self) -> bool {
        self.is_empty_list
    }

    fn holds_json(&self, column: usize) -> bool {
        self.keys.get(column).is_some_and(|key| key.values.has_nested)
    }

    fn read(&self, request: Request) -> Result<Batches<'_>> {
        let mut objects = self.objects(&request.file)?;
        let next = move || self.read_batch(&mut objects, &request).transpose();
        Ok(Box::new(iter::from_fn(next)))
    }
}
