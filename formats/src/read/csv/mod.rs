//! CSV, TSV and Hive's text.
//!
//! Opening a file reads its first rows (`head`), to find the delimiter and the header. A `pass`
//! then cuts the text into chunks of whole records, which threads parse side by side: `marks` finds
//! the delimiters, quotes and line ends, `records` makes cells of them, and `column` copies the
//! cells into Arrow arrays.

mod column;
mod head;
mod marks;
mod pass;
#[doc(hidden)]
pub mod records;

use encoding_rs::Encoding;
use zstore::{Message, Result};
use zstore_storage::message;

use self::column::ColumnBuilder;
use self::head::{HIVE_DELIMITER, Head, Place};
use self::records::{CellKind, CellSpan, Fault, Records, Syntax};
use super::decoder::{Batch, Batches, Column, Decoder, RaggedRow, Request};
use super::file::FileCursor;
use super::text::{MAX_ROW_BYTES, Text, count_line_ends, encoding_problem};
use super::{ReadOptions, header};
use crate::Format;
use crate::remedies::{ALLOW_SHORT_ROWS, DELIMITER};

/// Records are split this many cells at a time, so that they are still cached when copied.
const BLOCK_CELLS: usize = 2048;

pub(super) struct Csv {
    encoding: &'static Encoding,
    syntax: Syntax,
    /// Whether a space after the delimiter belongs to it.
    is_spaced: bool,
    columns: Vec<Column>,
    /// The first row's number of cells. Those past the columns must be blank in every row.
    padded_width: usize,
    rows_start: Place,
    /// The row below the header, which is the real header if a title stands above it.
    second_line: Option<u64>,
    null: Option<String>,
    allow_short_rows: bool,
}

impl Csv {
    pub fn open(file: &FileCursor, format: Format, options: &ReadOptions) -> Result<Self> {
        let text = Text::new(file.clone(), options.text_encoding()?)?;
        let encoding = text.encoding;
        let head = Head::read(&file.name, text, format, options)?;
        let mut widths = head.rows.iter().map(|row| row.cells.len());
        let may_be_short = options.no_header && options.allow_short_rows;
        let padded_width = if may_be_short { widths.max() } else { widths.next() }.unwrap_or(0);
        let (columns, rows_start) = if options.no_header {
            (header::unnamed_columns(&file.name, head.start.line, padded_width)?, head.start)
        } else {
            (header::named_columns(&file.name, &head.rows)?, head.after_first_row)
        };
        Ok(Self {
            encoding,
            syntax: head.syntax,
            is_spaced: head.is_spaced && !options.no_header,
            columns,
            padded_width,
            rows_start,
            second_line: head.rows.get(1).map(|row| row.line),
            null: options.null.clone(),
            allow_short_rows: options.allow_short_rows,
        })
    }

    /// Parses whole records. Gives their rows, with lines counted from 0, and their line count.
    fn parse(
        &self,
        text: &[u8],
        columns: &[usize],
        is_lenient: bool,
    ) -> Result<(Batch, u64), Fault> {
        if let Err(error) = simdutf8::compat::from_utf8(text) {
            let line = count_line_ends(&text[..error.valid_up_to()]);
            return Err(Fault::new(line, encoding_problem(self.encoding)));
        }
        let width = self.columns.len();
        let null = self.null.as_deref().map(str::as_bytes);
        let mut builders: Vec<_> = columns.iter().map(|_| ColumnBuilder::new()).collect();
        let mut records = Records::new(text, self.syntax);
        let mut cells = Vec::with_capacity(BLOCK_CELLS + width);
        let (mut lines, mut ragged) = (Vec::new(), Vec::new());
        while !records.is_done() {
            let is_first_block = records.position == 0;
            cells.clear();
            while !records.is_done() && cells.len() < BLOCK_CELLS {
                let (line, position, row_start) = (records.line, records.position, cells.len());
                records.read(&mut cells)?;
                let row = &cells[row_start..];
                if row.iter().all(|cell| cell.is_blank(text)) && !self.is_stated(row) {
                    cells.truncate(row_start);
                    continue;
                }
                if row.len() != width {
                    if let Err(problem) = self.check_ragged(text, row) {
                        if !is_lenient {
                            return Err(Fault { line, problem, is_ragged: true });
                        }
                        let whole = String::from_utf8_lossy(&text[position..records.position]);
                        let text = whole.trim_end_matches(['\r', '\n']).into();
                        ragged.push(RaggedRow { line, text, reason: problem });
                        cells.truncate(row_start);
                        continue;
                    }
                    cells.resize(row_start + width, CellSpan::MISSING);
                }
                if self.is_spaced {
                    cells[row_start + 1..].iter_mut().for_each(|cell| cell.skip_space(text));
                }
                lines.push(line);
            }
            for (builder, &column) in builders.iter_mut().zip(columns) {
                builder.extend(text, cells.chunks_exact(width).map(|row| row[column]), null);
                if is_first_block {
                    builder.reserve(1.1 * (text.len() as f64 / records.position as f64 - 1.0));
                }
            }
        }
        let arrays = builders.into_iter().map(ColumnBuilder::finish).collect::<Result<_, _>>();
        let arrays = arrays.map_err(|error| Fault::new(0, error.to_string()))?;
        Ok((Batch { ragged, ..Batch::with_lines(arrays, lines) }, records.line))
    }

    /// Whether a row that looks blank has values, given the NULL marker: a quoted empty string,
    /// or the empty marker in a file of one column.
    fn is_stated(&self, row: &[CellSpan]) -> bool {
        self.null.as_ref().is_some_and(|null| {
            row.iter().any(|cell| cell.kind == CellKind::Quoted)
                || null.is_empty() && self.columns.len() == 1
        })
    }

    #[cold]
    fn check_ragged(&self, text: &[u8], row: &[CellSpan]) -> Result<(), Message> {
        let width = self.columns.len();
        let remedy = match row.get(width..) {
            None if self.allow_short_rows => return Ok(()),
            None => message!("pass ", ALLOW_SHORT_ROWS, " to read the missing cells as NULL"),
            Some(_) if row.len() > self.padded_width => {
                message!(
                    "put quotes around a cell that holds the delimiter, or name another with ",
                    DELIMITER
                )
            }
            Some(extra) if extra.iter().all(|cell| cell.is_blank(text)) => return Ok(()),
            Some(_) => "give every column a name in the header".into(),
        };
        Err(message!("the row has ", header::cells(row.len()), " instead of {width}; ", remedy))
    }
}

impl Decoder for Csv {
    fn columns(&self) -> Vec<Column> {
        self.columns.clone()
    }

    fn is_header_rare(&self) -> bool {
        self.syntax.delimiter == HIVE_DELIMITER
    }

    fn read(&self, request: Request) -> Result<Batches<'_>> {
        Ok(Box::new(pass::Pass::new(self, request)?))
    }
}

fn overlong_problem() -> String {
    format!(
        "the row is over the limit of {} MiB; look for a quote that is never closed",
        MAX_ROW_BYTES >> 20
    )
}
