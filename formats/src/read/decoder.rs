//! What each format's reader provides.

use std::error::Error as StdError;
use std::sync::Arc;
use std::{io, iter};

use arrow_array::{ArrayRef, BooleanArray};
use arrow_schema::{DataType, Field, FieldRef};
use zstore::plumbing::Canonical;
use zstore::{Error, ErrorKind, Message, Result};
use zstore_storage::message;

use super::file::FileCursor;
use super::shape::header::TextRow;
use super::text::refuse_file;
use crate::Format;
use crate::remedies::INPUT_FORMAT;

/// The most columns that a file may have, which is also the most that a sheet has.
pub(super) const MAX_COLUMNS: usize = 16_384;

pub(super) type Batches<'a> = Box<dyn Iterator<Item = Result<Batch>> + Send + 'a>;

/// What opening a file learned of it. It holds no descriptor.
pub(super) trait Decoder: Send + Sync {
    /// Where one has text for bytes, its arrays are [spelled](super::logical::spelled) once read.
    fn columns(&self) -> Vec<Column>;

    /// Whether a file with no columns says that it has no rows, as `[]` does.
    fn states_no_rows(&self) -> bool {
        false
    }

    /// That of delimited text.
    fn delimiter(&self) -> Option<u8> {
        None
    }

    /// Whether a column has nested values as JSON text.
    fn holds_json(&self, _column: usize) -> bool {
        false
    }

    /// One pass. The caller stops at the first error.
    fn read(&self, request: Request) -> Result<Batches<'_>>;

    /// As [`Source::read_canonical`](zstore::Source::read_canonical).
    fn read_canonical(&self, request: Request, _: &[(usize, Canonical)]) -> Result<Batches<'_>> {
        self.read(request)
    }
}

/// A [`SourcePass`](zstore::SourcePass) over one open file, without its folders' columns.
#[derive(Clone)]
pub(super) struct Request {
    pub file: FileCursor,
    pub columns: Vec<usize>,
    pub batch_bytes: usize,
    pub is_lenient: bool,
    pub decimal_comma: bool,
}

#[derive(Clone)]
pub(super) struct Column {
    pub field: FieldRef,
    pub is_untyped: bool,
    pub is_named: bool,
}

impl Column {
    pub fn typed(field: &FieldRef) -> Self {
        Self { field: Arc::clone(field), is_untyped: false, is_named: true }
    }

    pub fn untyped(name: &str) -> Self {
        let field = Arc::new(Field::new(name, DataType::Utf8, true));
        Self { field, is_untyped: true, is_named: true }
    }
}

pub(super) struct Batch {
    pub rows: usize,
    pub columns: Vec<ArrayRef>,
    pub lines: Option<Vec<u64>>,
    pub ragged: Vec<RaggedRow>,
    /// In a format that may end in totals, the last few rows, ragged ones too, with all their cells.
    pub last_rows: Vec<TextRow>,
    /// For each of `columns` that some row lacks, its place and those rows.
    pub missing: Vec<(usize, BooleanArray)>,
    /// The columns of the file that are given as the words of their canonical text.
    pub words: Vec<usize>,
}

/// A row that was left out. A strict pass gives only those that may be a footer.
pub(super) struct RaggedRow {
    pub line: u64,
    pub text: String,
    pub reason: Message,
}

impl Batch {
    pub fn new(rows: usize, columns: Vec<ArrayRef>) -> Self {
        Self {
            rows,
            columns,
            lines: None,
            ragged: Vec::new(),
            last_rows: Vec::new(),
            missing: Vec::new(),
            words: Vec::new(),
        }
    }

    /// Drops the rows from `line` on.
    pub fn end_before(&mut self, line: u64) {
        self.rows =
            self.lines.as_ref().map_or(self.rows, |own| own.partition_point(|&at| at < line));
        self.ragged.retain(|row| row.line < line);
        self.columns.iter_mut().for_each(|column| *column = column.slice(0, self.rows));
        self.lines.iter_mut().for_each(|lines| lines.truncate(self.rows));
    }

    pub fn with_lines(columns: Vec<ArrayRef>, lines: Vec<u64>) -> Self {
        let batch = Self::new(lines.len(), columns);
        Self { lines: Some(lines), ..batch }
    }
}

/// A library's complaint about a binary file, which is a refusal unless the system failed a read.
pub(super) fn unreadable(
    name: &str,
    format: Format,
    cause: impl Into<Box<dyn StdError + Send + Sync>>,
) -> Error {
    let cause = cause.into();
    let system_failed = iter::successors(Some(&*cause as &dyn StdError), |&error| error.source())
        .filter_map(|error| error.downcast_ref::<io::Error>())
        .any(|error| error.raw_os_error().is_some() && error.kind() != io::ErrorKind::InvalidInput);
    if system_failed {
        return Error::new(ErrorKind::Io, format!("cannot read {name}"))
            .in_source(name)
            .caused_by(cause);
    }
    refuse_file(
        name,
        message!(
            "cannot be read as {format} ({cause}); fetch it again, or name its format with ",
            INPUT_FORMAT
        ),
    )
}
