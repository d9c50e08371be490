//! An Excel workbook of one sheet. A value that a sheet would change is written as text.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};

use arrow_array::cast::AsArray;
use arrow_array::types::Date32Type;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Schema, TimeUnit};
use rust_xlsxwriter::{Format, Workbook, XlsxError};
use unicode_width::UnicodeWidthStr;
use zstore::jiff::civil::{DateTime, date};
use zstore::{Error, Message, Reason};
use zstore_storage::message;

use super::text::text_columns;
use super::{Emphasis, Encoder, Failure, Sink, WriteOptions};
use crate::backslashes::DUMP_NULL;
use crate::remedies::{COLUMNS, LIMIT, WHERE};

const MAX_ROWS: u32 = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
/// Excel keeps this many significant digits of a number.
const MAX_DIGITS: usize = 15;
/// The sheet's number for 1970-01-01, and the days that it counts rightly: it takes 1900 for a
/// leap year, and ends with 9999.
const UNIX_EPOCH_DAY: f64 = 25_569.0;
const SOUND_DAYS: std::ops::Range<f64> = 61.0..2_958_466.0;

pub(super) struct Xlsx<'a> {
    sink: Sink<'a>,
    /// It keeps its rows in a temporary file.
    workbook: Workbook,
    columns: Vec<(String, Format)>,
    null: Option<String>,
    rows: u32,
}

impl<'a> Xlsx<'a> {
    pub fn new(sink: Sink<'a>, schema: &Schema, options: &WriteOptions) -> Result<Self, Failure> {
        if schema.fields().len() > MAX_COLUMNS {
            return Err(too_large(&format!("{MAX_COLUMNS} columns"), COLUMNS).into());
        }
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet_with_constant_memory()?;
        sheet.set_freeze_panes(1, 0)?;
        let mut columns = Vec::new();
        for (index, field) in (0..).zip(schema.fields()) {
            let (pattern, width) = match field.data_type() {
                DataType::Int64 => ("0".into(), 12),
                DataType::Decimal128(_, scale @ 1..=30) => {
                    (format!("0.{}", "0".repeat(*scale as usize)), 14)
                }
                DataType::Date32 => ("yyyy-mm-dd".into(), 12),
                DataType::Timestamp(..) => ("yyyy-mm-dd hh:mm:ss".into(), 20),
                _ => ("General".into(), 14),
            };
            sheet.set_column_width(index, (field.name().width() + 2).clamp(width, 60) as f64)?;
            sheet.write_string_with_format(0, index, field.name(), &Format::new().set_bold())?;
            columns.push((field.name().clone(), Format::new().set_num_format(pattern)));
        }
        Ok(Self { sink, workbook, columns, null: options.null.clone(), rows: 0 })
    }

    fn write_rows(&mut self, batch: &RecordBatch) -> Result<(), Failure> {
        if batch.num_rows() > (MAX_ROWS - self.rows) as usize {
            return Err(
                too_large(&format!("{MAX_ROWS} rows"), message!(LIMIT, " or ", WHERE)).into()
            );
        }
        let sheet = self.workbook.worksheet_from_index(0)?;
        let texts = text_columns(batch.columns())?;
        let mut bytes = Vec::new();
        for row in 0..batch.num_rows() {
            self.rows += 1;
            // Readers skip a row that shows nothing.
            if self.null.is_none() && !texts.is_empty() && texts.iter().all(|own| own.is_null(row))
            {
                sheet.write_string(self.rows, 0, DUMP_NULL)?;
            }
            for (index, (name, format)) in self.columns.iter().enumerate() {
                let (array, line, place) = (batch.column(index), self.rows, index as u16);
                if texts[index].is_null(row) {
                    if let Some(null) = &self.null {
                        sheet.write_string(line, place, null)?;
                    }
                    continue;
                }
                bytes.clear();
                texts[index].write(row, &mut bytes);
                let text = str::from_utf8(&bytes)?;
                let written = match (array.as_boolean_opt(), number(array, row, text)) {
                    (Some(booleans), _) => sheet.write_boolean(line, place, booleans.value(row)),
                    (_, Some(number)) => {
                        sheet.write_number_with_format(line, place, number, format)
                    }
                    // A string cell is never a formula, whatever it starts with.
                    _ => sheet.write_string(line, place, text),
                };
                if let Err(XlsxError::MaxStringLengthExceeded) = written {
                    let limit = format!("32767 characters in a cell (row {line}, column {name})");
                    let error = too_large(&limit, COLUMNS).because(Reason::Misfit);
                    return Err(error.at_row(line.into()).in_column(name.to_string()).into());
                }
                written?;
            }
        }
        Ok(())
    }
}

impl Encoder for Xlsx<'_> {
    fn write(&mut self, batch: &RecordBatch, _: Emphasis<'_>) -> Result<(), Failure> {
        guarded(|| self.write_rows(batch))
    }

    fn finish(mut self: Box<Self>) -> Result<(), Failure> {
        guarded(|| Ok(self.workbook.save_to_writer(&mut self.sink)?))?;
        Ok(self.sink.flush()?)
    }
}

/// The library panics when it cannot write its temporary file, and gives the cause only as text.
fn guarded(step: impl FnOnce() -> Result<(), Failure>) -> Result<(), Failure> {
    panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|payload| {
        let code = payload.downcast_ref::<String>().and_then(|message| {
            message.split_once("Os { code: ")?.1.split(',').next()?.parse().ok()
        });
        let Some(code) = code else { panic::resume_unwind(payload) };
        let (folder, cause) = (std::env::temp_dir(), io::Error::from_raw_os_error(code));
        Err(Error::io("keep the sheet's rows in", &folder, cause).into())
    })
}

/// The value as the sheet's kind of number, if that gives it back exactly.
fn number(array: &dyn Array, row: usize, text: &str) -> Option<f64> {
    let day = |days: f64| Some(UNIX_EPOCH_DAY + days).filter(|day| SOUND_DAYS.contains(day));
    match array.data_type() {
        DataType::Float64 => text.parse().ok().filter(|number: &f64| number.is_finite()),
        DataType::Int64 | DataType::Decimal128(..) => {
            let digits = if text.contains('.') { text.trim_end_matches('0') } else { text };
            let digits = digits.trim_start_matches(['-', '0', '.']);
            let count = digits.bytes().filter(u8::is_ascii_digit).count();
            text.parse().ok().filter(|_| count <= MAX_DIGITS)
        }
        DataType::Date32 => day(array.as_primitive::<Date32Type>().value(row).into()),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            // A fraction or an offset would be lost.
            let wall = DateTime::strptime("%F %T", text).ok()?;
            day(wall.duration_since(date(1970, 1, 1).into()).as_secs_f64() / 86_400.0)
        }
        _ => None,
    }
}

fn too_large(limit: &str, remedy: impl Into<Message>) -> Error {
    Error::refused(message!(
        "a sheet holds at most {limit}; narrow the result with ",
        remedy,
        ", or write CSV or Parquet"
    ))
}
