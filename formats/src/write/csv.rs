//! CSV and TSV. NULL is never quoted, and a value that could be taken for it always is.

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Schema};

use super::text::{Layout, text_columns};
use super::{Failure, WriteOptions};
use crate::backslashes::{Backslashes, DUMP_NULL, look_of};
use crate::names::repeats_names;

/// What a reader may take for a delimiter where nothing else tells it: in the header, and in a
/// file of one column.
const ANY_DELIMITER: &[u8] = b",\t;|";

pub(super) struct Csv {
    delimiter: u8,
    names: Vec<String>,
    null: Vec<u8>,
    /// Whether a row of only NULLs starts with `\N`. Readers skip a line that shows nothing.
    marks_null_rows: bool,
}

impl Csv {
    pub fn new(delimiter: u8, schema: &Schema, options: &WriteOptions) -> Self {
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        let null = options.null.clone().unwrap_or_default().into_bytes();
        Self { delimiter, names, null, marks_null_rows: options.null.is_none() }
    }

    fn delimiters(&self) -> &[u8] {
        if self.names.len() == 1 { ANY_DELIMITER } else { std::slice::from_ref(&self.delimiter) }
    }

    /// Whether a reader would take the cell for a dump's NULL, or for one with escapes.
    fn is_like_dump(&self, cell: &[u8]) -> bool {
        let may_be_dump =
            self.delimiter == b'\t' || self.marks_null_rows || self.null == DUMP_NULL.as_bytes();
        cell == DUMP_NULL.as_bytes() || may_be_dump && look_of(cell) == Some(Backslashes::Escapes)
    }

    /// One search of a whole column mostly spares the search of each cell.
    fn may_have_marks(&self, column: &dyn Array) -> bool {
        match column.data_type() {
            DataType::Utf8 => {
                let strings = column.as_string::<i32>();
                let offsets = strings.value_offsets();
                let bytes = &strings.values()[offsets[0] as usize..offsets[strings.len()] as usize];
                has_marks(bytes, self.delimiters()) || memchr::memchr(b'\\', bytes).is_some()
            }
            other => !other.is_primitive(),
        }
    }
}

impl Layout for Csv {
    fn header(&self) -> Vec<u8> {
        let mut out = Vec::new();
        for (index, name) in self.names.iter().enumerate() {
            if index > 0 {
                out.push(self.delimiter);
            }
            let start = out.len();
            out.extend_from_slice(name.as_bytes());
            if name.is_empty() || has_marks(name.as_bytes(), ANY_DELIMITER) {
                quote(&mut out, start);
            }
        }
        out.push(b'\n');
        out
    }

    fn render(&self, rows: &RecordBatch, _: bool, out: &mut Vec<u8>) -> Result<(), Failure> {
        let searched = rows.columns().iter().map(|column| self.may_have_marks(column));
        let columns: Vec<_> = text_columns(rows.columns())?.into_iter().zip(searched).collect();
        let header = self.header();
        for row in 0..rows.num_rows() {
            let (row_start, mut last_start) = (out.len(), out.len());
            for (column, is_searched) in &columns {
                let start = out.len();
                last_start = start;
                if column.is_null(row) {
                    out.extend_from_slice(&self.null);
                } else {
                    column.write(row, out);
                    let cell = &out[start..];
                    // A row of only spaces would be read as a blank line.
                    if cell.iter().all(|byte| matches!(byte, b' ' | b'\t' | 0x1a))
                        || cell == self.null
                        || *is_searched
                            && (has_marks(cell, self.delimiters()) || self.is_like_dump(cell))
                    {
                        quote(out, start);
                    }
                }
                out.push(self.delimiter);
            }
            if !columns.is_empty() {
                if self.marks_null_rows && out.len() - row_start == columns.len() {
                    out.splice(row_start..row_start, DUMP_NULL.bytes());
                }
                out.pop();
            }
            // A reader skips a line that repeats the header.
            if columns.len() > 1
                && repeats_names(&out[row_start..], &header[..header.len() - 1])
                && out.get(last_start) != Some(&b'"')
            {
                quote(out, last_start);
            }
            out.push(b'\n');
        }
        Ok(())
    }

    fn footer(&self) -> &'static [u8] {
        b""
    }
}

fn has_marks(text: &[u8], delimiters: &[u8]) -> bool {
    memchr::memchr3(b'"', b'\n', b'\r', text).is_some()
        || delimiters.iter().any(|&delimiter| memchr::memchr(delimiter, text).is_some())
}

/// Puts `out[start..]` in quotes, in place.
fn quote(out: &mut Vec<u8>, start: usize) {
    let end = out.len();
    let quotes = out[start..].iter().filter(|&&byte| byte == b'"').count();
    out.resize(end + quotes + 2, b'"');
    let mut target = out.len() - 1;
    for source in (start..end).rev() {
        let byte = out[source];
        let copies = if byte == b'"' { 2 } else { 1 };
        out[target - copies..target].fill(byte);
        target -= copies;
    }
    out[start] = b'"';
}
