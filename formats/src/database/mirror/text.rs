//! A batch's values as the text that servers read.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::DataType;
use zstore::plumbing::TextColumn;
use zstore::{Error, Reason, Result};

use crate::mirror::instants_in;
use crate::write::text::text_columns;

/// The columns of a batch, with instants in UTC, which shows no time twice.
pub(super) fn in_utc(batch: &RecordBatch) -> Vec<ArrayRef> {
    batch.columns().iter().map(|column| instants_in(column, None)).collect()
}

/// Appends a value that is not NULL. A boolean is 1 or 0, and bytes are in hex.
pub(super) fn write_value(column: &ArrayRef, text: &TextColumn, row: usize, out: &mut Vec<u8>) {
    match column.as_boolean_opt() {
        Some(values) => out.push(b'0' + u8::from(values.value(row))),
        None => text.write(row, out),
    }
}

/// Appends the rows as `COPY` and `LOAD DATA` both read them. `before_hex` starts each binary value.
pub(super) fn write_lines(batch: &RecordBatch, before_hex: &[u8], out: &mut Vec<u8>) -> Result<()> {
    let columns = in_utc(batch);
    let texts = text_columns(&columns)?;
    for row in 0..batch.num_rows() {
        for (column, text) in columns.iter().zip(&texts) {
            match column.data_type() {
                _ if text.is_null(row) => out.extend_from_slice(b"\\N"),
                DataType::Utf8 => escape(column.as_string::<i32>().value(row).as_bytes(), out),
                DataType::Binary => {
                    out.extend_from_slice(before_hex);
                    text.write(row, out);
                }
                _ => write_value(column, text, row, out),
            }
            out.push(b'\t');
        }
        out.pop();
        out.push(b'\n');
    }
    Ok(())
}

fn escape(text: &[u8], out: &mut Vec<u8>) {
    for &byte in text {
        match byte {
            b'\\' => out.extend_from_slice(b"\\\\"),
            b'\t' => out.extend_from_slice(b"\\t"),
            b'\n' => out.extend_from_slice(b"\\n"),
            b'\r' => out.extend_from_slice(b"\\r"),
            _ => out.push(byte),
        }
    }
}

/// Refuses a batch with a column that `holds` what the database cannot.
pub(super) fn refuse(
    batch: &RecordBatch,
    what: &str,
    holds: impl Fn(&ArrayRef) -> bool,
) -> Result<()> {
    let Some(at) = batch.columns().iter().position(holds) else { return Ok(()) };
    let name = batch.schema_ref().field(at).name();
    let problem = format!("column `{name}` holds {what}, which this database cannot store");
    let error = Error::refused(problem + "; correct the value, or mirror to Delta Lake");
    Err(error.because(Reason::Misfit).in_column(name))
}

pub(super) fn has_float(column: &ArrayRef, is_it: fn(f64) -> bool) -> bool {
    column
        .as_primitive_opt::<Float64Type>()
        .is_some_and(|floats| floats.iter().flatten().any(is_it))
}
