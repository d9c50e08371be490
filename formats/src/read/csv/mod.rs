//! CSV, TSV and Hive's text.
//!
//! Opening a file reads its first rows (`head`), to find the delimiter and the header. A `pass`
//! then cuts the text into chunks of whole records, which threads parse side by side (`chunk`):
//! `marks` finds the delimiters, quotes and line ends, `records` makes cells of them, and `column`
//! makes Arrow arrays of the cells: of text, or of the numbers and times that a load wants of them.
//! `splitter` leaves out the records that are no rows, and `escapes` is for the backslashes of
//! database dumps.

mod chunk;
mod column;
mod escapes;
mod head;
mod marks;
mod pass;
#[doc(hidden)]
pub mod records;
mod splitter;

use std::sync::Arc;

use encoding_rs::Encoding;
use zstore::Result;
use zstore::plumbing::Canonical;

use self::escapes::Masker;
use self::head::{HIVE_DELIMITER, Head, Place};
use self::records::Syntax;
use super::ReadOptions;
use super::decoder::{Batches, Column, Decoder, Request};
use super::file::FileCursor;
use super::notes::Notes;
use super::nulls::NullMarkers;
use super::shape::header;
use super::shape::repeats::Repeats;
use super::text::{MAX_ROW_BYTES, Text};
use crate::Format;
use crate::backslashes::{Backslashes, DUMP_NULL};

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
    repeats: Repeats,
    quotes_freely: bool,
    null: NullMarkers,
    backslashes: Option<Backslashes>,
    notes: Arc<Notes>,
    allow_short_rows: bool,
}

impl Csv {
    pub fn open(
        file: &FileCursor,
        format: Format,
        options: &ReadOptions,
        notes: &Arc<Notes>,
    ) -> Result<Self> {
        let text = open_text(file.clone(), options.text_encoding()?, options.backslashes)?;
        let encoding = text.encoding;
        let mut head = Head::read(&file.name, text, format, options)?;
        let mut null = options.null.clone();
        if let Some(first) = head.rows.first_mut() {
            head.header_row.report(&file.name, first.line, notes)?;
            if options.reads_escapes() {
                first.cells.iter_mut().for_each(|name| *name = escapes::unescape(name));
                // In a dump, an empty cell is the empty string.
                null.add(DUMP_NULL.into());
            }
        }
        let mut widths = head.rows.iter().map(|row| row.cells.len());
        let may_be_short = options.no_header && options.allow_short_rows;
        let padded_width = if may_be_short { widths.max() } else { widths.next() }.unwrap_or(0);
        let (columns, rows_start) = if options.no_header {
            (header::unnamed_columns(&file.name, head.start.line, padded_width)?, head.start)
        } else {
            (header::named_columns(&file.name, &head.rows)?, head.after_first_row)
        };
        header::note_values(&file.name, &columns, head.syntax.delimiter == HIVE_DELIMITER, notes);
        Ok(Self {
            encoding,
            repeats: match options.no_header {
                true => Repeats::default(),
                false => Repeats::new(columns.len(), head.first_line, &head.titles),
            },
            syntax: head.syntax,
            is_spaced: head.is_spaced && !options.no_header,
            columns,
            padded_width,
            rows_start,
            second_line: head.rows.get(1).map(|row| row.line),
            quotes_freely: head.quotes_freely,
            null,
            backslashes: options.backslashes,
            notes: Arc::clone(notes),
            allow_short_rows: options.allow_short_rows,
        })
    }
}

fn open_text(
    file: FileCursor,
    encoding: &'static Encoding,
    backslashes: Option<Backslashes>,
) -> Result<Text> {
    let text = Text::new(file, encoding)?;
    Ok(if backslashes == Some(Backslashes::Escapes) { text.through(Masker::new) } else { text })
}

impl Decoder for Csv {
    fn columns(&self) -> Vec<Column> {
        self.columns.clone()
    }

    fn delimiter(&self) -> Option<u8> {
        Some(self.syntax.delimiter)
    }

    fn read(&self, request: Request) -> Result<Batches<'_>> {
        self.read_canonical(request, &[])
    }

    fn read_canonical(
        &self,
        request: Request,
        columns: &[(usize, Canonical)],
    ) -> Result<Batches<'_>> {
        Ok(Box::new(pass::Pass::new(self, request, columns)?))
    }
}

fn overlong_problem() -> String {
    format!(
        "the row is over the limit of {} MiB; look for a quote that is never closed",
        MAX_ROW_BYTES >> 20
    )
}
