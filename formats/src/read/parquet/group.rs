//! The batches of one row group, each with its columns decoded side by side.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ArrayRef;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use rayon::prelude::*;
use zstore::{Error, Reason, Result};
use zstore_storage::message;

use super::size::Size;
use super::{Parquet, calendar, int96};
use crate::Format;
use crate::read::decoder::{Batch, unreadable};
use crate::read::file::FileCursor;
use crate::remedies::EXCLUDE;

/// Making a reader walks the whole schema, so the columns of a wide file share readers.
const MAX_READERS: usize = 64;

/// It yields nothing after an error.
pub(super) struct RowGroup<'a> {
    pub size: Size,
    parquet: &'a Parquet,
    file: Arc<str>,
    columns: Vec<usize>,
    parts: Vec<Part>,
    /// The rows that are left, counted from the start of the file.
    rows: Range<usize>,
    batch_rows: usize,
}

impl<'a> RowGroup<'a> {
    pub fn open(
        parquet: &'a Parquet,
        file: &FileCursor,
        index: usize,
        columns: &[usize],
        batch_bytes: usize,
        rows_before: usize,
    ) -> Result<Self, ParquetError> {
        let Parquet { metadata, int96, has_int96, .. } = parquet;
        let size = Size::of(file, metadata.metadata().row_group(index), columns)?;
        let batch_rows = size.batch_rows(batch_bytes);
        let reader = |metadata: &ArrowReaderMetadata, columns: &[usize]| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), columns.to_vec()))
                .with_row_groups(vec![index])
                .with_batch_size(batch_rows)
                .build()
        };
        let runs = columns.chunk_by(|&left, &right| !has_int96[left] && !has_int96[right]);
        let parts = runs.flat_map(|run| run.chunks(columns.len().div_ceil(MAX_READERS)));
        let parts = parts.map(|part| match int96 {
            Some([seconds, nanoseconds]) if has_int96[part[0]] => Ok(Part::Int96 {
                name: metadata.schema().field(part[0]).name().clone(),
                readers: Box::new([
                    reader(metadata, part)?,
                    reader(seconds, part)?,
                    reader(nanoseconds, part)?,
                ]),
            }),
            _ => Ok(Part::Plain(Box::new(reader(metadata, part)?))),
        });
        Ok(Self {
            parts: parts.collect::<Result<_, ParquetError>>()?,
            rows: rows_before..rows_before.saturating_add(size.rows),
            file: file.name.clone(),
            columns: columns.to_vec(),
            size,
            parquet,
            batch_rows,
        })
    }

    /// The number of rows in the file up to this group's end.
    pub fn end(&self) -> usize {
        self.rows.end
    }

    fn decode(&mut self, count: usize) -> Result<Batch> {
        let Parquet { fields, calendars, .. } = self.parquet;
        let rows = FileRows { file: &self.file, before: self.rows.start, count };
        let parts = self.parts.par_iter_mut().with_max_len(1);
        let arrays = parts.map(|part| part.read(&rows)).collect::<Result<Vec<_>>>()?;
        let arrays = arrays.iter().flatten().zip(&self.columns).map(|(array, &column)| {
            calendar::to_gregorian(array, &mut calendars[column].iter())
                .map_err(|fault| rows.refuse(fields[column].name(), fault))
        });
        Ok(Batch::new(count, arrays.collect::<Result<_>>()?))
    }
}

impl Iterator for RowGroup<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        let count = Some(self.batch_rows.min(self.rows.len())).filter(|&count| count > 0)?;
        let batch = self.decode(count);
        self.rows.start = if batch.is_ok() { self.rows.start + count } else { self.rows.end };
        Some(batch)
    }
}

/// Neighbouring columns that one thread decodes.
enum Part {
    Plain(Box<ParquetRecordBatchReader>),
    /// One column, in microseconds, seconds and nanoseconds.
    Int96 {
        name: String,
        readers: Box<[ParquetRecordBatchReader; 3]>,
    },
}

impl Part {
    fn read(&mut self, rows: &FileRows<'_>) -> Result<Vec<ArrayRef>> {
        let file = rows.file;
        let read = |reader: &mut ParquetRecordBatchReader| match reader.next() {
            Some(Ok(batch)) if batch.num_rows() == rows.count => Ok(batch.columns().to_vec()),
            Some(Err(error)) => Err(unreadable(file, Format::Parquet, error)),
            _ => Err(unreadable(file, Format::Parquet, "a column has the wrong number of rows")),
        };
        match self {
            Self::Plain(reader) => read(reader),
            Self::Int96 { name, readers } => {
                let (seconds, nanoseconds) = (read(&mut readers[1])?, read(&mut readers[2])?);
                int96::check(&seconds[0], &nanoseconds[0])
                    .map_err(|fault| rows.refuse(name, fault))?;
                read(&mut readers[0])
            }
        }
    }
}

/// Which rows of which file a batch has.
struct FileRows<'a> {
    file: &'a str,
    before: usize,
    count: usize,
}

impl FileRows<'_> {
    fn refuse(&self, column: &str, Fault { row, problem }: Fault) -> Error {
        let place = match row {
            Some(row) => format!("row {}", self.before + row + 1),
            None => format!("rows {} to {}", self.before + 1, self.before + self.count),
        };
        let message = message!(
            self.file,
            ", {place}, column {column}: {problem}, or leave the column out with ",
            EXCLUDE
        );
        let error =
            Error::refused(message).because(Reason::Misfit).in_source(self.file).in_column(column);
        match row {
            Some(row) => error.at_row((self.before + row + 1) as u64),
            None => error,
        }
    }
}

/// A value that cannot be read.
pub(super) struct Fault {
    /// Its row in the batch, unless the value is nested.
    pub row: Option<usize>,
    /// What is wrong, and the remedy.
    pub problem: &'static str,
}

impl Fault {
    pub fn at(row: usize, problem: &'static str) -> Self {
        Self { row: Some(row), problem }
    }

    pub fn nested(self) -> Self {
        Self { row: None, ..self }
    }
}
