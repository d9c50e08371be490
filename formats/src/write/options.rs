//! What a caller can say about output.

use std::path::PathBuf;

use zstore::{Error, Result};
use zstore_storage::message;

use super::ParquetTypes;
use crate::Format;
use crate::remedies::NULL;

/// How to write rows.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriteOptions {
    pub(super) null: Option<String>,
    pub(super) color: bool,
    pub(super) width: Option<usize>,
    pub(super) has_whole_cells: bool,
    pub(super) store: Option<PathBuf>,
    pub(super) is_arrow_file: bool,
    pub(super) parquet_types: ParquetTypes,
}

impl WriteOptions {
    /// Plain output, of any width.
    pub fn new() -> Self {
        Self::default()
    }

    /// The text of a NULL cell. Formats that have a NULL of their own refuse it.
    pub fn null(mut self, text: impl Into<String>) -> Self {
        self.null = Some(text.into());
        self
    }

    /// Whether the output may have a terminal's color codes. Only a table uses them.
    pub fn color(mut self, color: bool) -> Self {
        self.color = color;
        self
    }

    /// The width of the terminal. A table that is wider shortens its longest text with `…`, or if that
    /// is not enough, prints each row as a block of named values.
    pub fn width(mut self, columns: usize) -> Self {
        self.width = Some(columns);
        self
    }

    /// Whether a table that is too wide goes straight to blocks, and shortens no text.
    pub fn whole_cells(mut self, whole: bool) -> Self {
        self.has_whole_cells = whole;
        self
    }

    /// Makes a file no more readable than the store in this folder, such as
    /// [`Store::folder`](zstore::Store::folder).
    pub fn private_as(mut self, store: impl Into<PathBuf>) -> Self {
        self.store = Some(store.into());
        self
    }

    pub(crate) fn parquet_types(mut self, types: ParquetTypes) -> Self {
        self.parquet_types = types;
        self
    }

    pub(super) fn validate(&self, format: Format) -> Result<()> {
        if format.is_change_log() {
            return Err(Error::usage(format!("{format} is a format of input only")));
        }
        let Some(null) = &self.null else { return Ok(()) };
        let delimiter = match format {
            Format::Table | Format::Xlsx => return Ok(()),
            Format::Csv => ',',
            Format::Tsv => '\t',
            _ => {
                return Err(Error::usage(message!(
                    NULL,
                    " does not apply to {format} output, which has its own NULL; leave it out"
                )));
            }
        };
        if null.contains([delimiter, '"', '\n', '\r']) {
            return Err(Error::usage(message!(
                NULL,
                " cannot hold the delimiter, a quote or a line end"
            )));
        }
        Ok(())
    }
}
