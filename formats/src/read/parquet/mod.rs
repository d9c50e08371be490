//! Parquet, with the columns of a row group decoded side by side.
//!
//! The `parquet` crate does the decoding. The files here choose a batch size that keeps to the
//! memory budget, and mend what that crate would misread: the INT96 timestamps and the Julian
//! calendar of Hive and older Spark, and types that Arrow lacks.

mod annotations;
mod calendar;
mod dictionaries;
mod int96;
mod size;
mod writer;

use std::io::{BufReader, Read};
use std::iter;

use arrow_array::ArrayRef;
use arrow_schema::{FieldRef, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;
use zstore::{Error, Reason, Result};
use zstore_storage::message;

use self::calendar::Calendar;
use super::decoder::{Batch, Batches, Column, Decoder, Request, unreadable};
use super::file::FileCursor;
use crate::Format;
use crate::remedies::EXCLUDE;

/// Making a reader walks the whole schema, so the columns of a wide file share readers.
const MAX_READERS: usize = 64;

pub(super) struct Parquet {
    metadata: ArrowReaderMetadata,
    fields: Vec<FieldRef>,
    /// The same file with its INT96 columns in seconds and in nanoseconds, if it has any.
    int96: Option<[ArrowReaderMetadata; 2]>,
    has_int96: Vec<bool>,
    /// For each column, those of its leaves.
    calendars: Vec<Vec<Calendar>>,
}

impl Parquet {
    pub fn open(file: &FileCursor) -> Result<Self> {
        let open = || {
            let (metadata, leaves) = annotations::load(file)?;
            let mut metadata = dictionaries::keep_coded(metadata)?;
            let (has_int96, mut int96) = (int96::columns(&metadata), None);
            if has_int96.contains(&true) {
                let in_unit = |unit| int96::in_unit(&metadata, unit);
                int96 = Some([in_unit(TimeUnit::Second)?, in_unit(TimeUnit::Nanosecond)?]);
                metadata = in_unit(TimeUnit::Microsecond)?;
            }
            let fields = annotations::fields(metadata.schema(), &leaves);
            let calendars = calendar::of_columns(metadata.metadata().file_metadata());
            Ok(Self { metadata, fields, int96, has_int96, calendars })
        };
        open().map_err(|error: ParquetError| unreadable(&file.name, Format::Parquet, error))
    }

    fn row_group(
        &self,
        file: &FileCursor,
        index: usize,
        columns: &[usize],
        batch_bytes: usize,
    ) -> Result<RowGroup, ParquetError> {
        let group = self.metadata.metadata().row_group(index);
        let rows_left = usize::try_from(group.num_rows())?;
        let batch_rows = size::batch_rows(file, group, columns, batch_bytes)?;
        let reader = |metadata: &ArrowReaderMetadata, columns: &[usize]| {
            ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone())
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), columns.to_vec()))
                .with_row_groups(vec![index])
                .with_batch_size(batch_rows)
                .build()
        };
        let is_int96 = |&column: &usize| self.has_int96[column];
        let runs = columns.chunk_by(|left, right| !is_int96(left) && !is_int96(right));
        let parts = runs.flat_map(|run| run.chunks(columns.len().div_ceil(MAX_READERS)));
        let parts = parts.map(|part| match &self.int96 {
            Some([seconds, nanoseconds]) if is_int96(&part[0]) => Ok(Part::Int96 {
                name: self.metadata.schema().field(part[0]).name().clone(),
                readers: Box::new([
                    reader(&self.metadata, part)?,
                    reader(seconds, part)?,
                    reader(nanoseconds, part)?,
                ]),
            }),
            _ => Ok(Part::Plain(Box::new(reader(&self.metadata, part)?))),
        });
        Ok(RowGroup { parts: parts.collect::<Result<_, ParquetError>>()?, rows_left, batch_rows })
    }

    /// Decodes the next `rows` of `columns`, which are those of `group`.
    fn batch(&self, group: &mut RowGroup, columns: &[usize], rows: &FileRows<'_>) -> Result<Batch> {
        let parts = group.parts.par_iter_mut().with_max_len(1);
        let arrays = parts.map(|part| part.read(rows)).collect::<Result<Vec<_>>>()?;
        let arrays = arrays.iter().flatten().zip(columns).map(|(array, &column)| {
            calendar::to_gregorian(array, &mut self.calendars[column].iter())
                .map_err(|fault| rows.refuse(self.fields[column].name(), fault))
        });
        Ok(Batch::new(rows.count, arrays.collect::<Result<_>>()?))
    }
}

impl Decoder for Parquet {
    fn columns(&self) -> Vec<Column> {
        self.fields.iter().map(Column::typed).collect()
    }

    fn read(&self, Request { file, columns, batch_bytes, .. }: Request) -> Result<Batches<'_>> {
        let roots = self.metadata.parquet_schema().root_schema().get_fields();
        let mut read = columns.iter().filter_map(|&column| roots.get(column));
        if let Some(root) = read.find(|root| annotations::has_variant(root)) {
            let (name, column) = (&*file.name, root.name());
            let message = message!(
                "{name}: column `{column}` holds the type VARIANT, which cannot be read; write it \
                 as JSON, or leave it out with ",
                EXCLUDE
            );
            return Err(Error::refused(message).in_source(name).in_column(column));
        }
        let mut indexes = 0..self.metadata.metadata().num_row_groups();
        let mut group = RowGroup { parts: Vec::new(), rows_left: 0, batch_rows: 0 };
        let mut rows_before = 0;
        Ok(Box::new(iter::from_fn(move || {
            while group.rows_left == 0 {
                group = match self.row_group(&file, indexes.next()?, &columns, batch_bytes) {
                    Ok(group) => group,
                    Err(error) => return Some(Err(unreadable(&file.name, Format::Parquet, error))),
                };
            }
            let count = group.batch_rows.min(group.rows_left);
            let rows = FileRows { file: &file.name, before: rows_before, count };
            group.rows_left -= count;
            rows_before += count;
            Some(self.batch(&mut group, &columns, &rows))
        })))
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
struct Fault {
    /// Its row in the batch, unless the value is nested.
    row: Option<usize>,
    /// What is wrong, and the remedy.
    problem: &'static str,
}

impl Fault {
    fn at(row: usize, problem: &'static str) -> Self {
        Self { row: Some(row), problem }
    }

    fn nested(self) -> Self {
        Self { row: None, ..self }
    }
}

struct RowGroup {
    parts: Vec<Part>,
    rows_left: usize,
    batch_rows: usize,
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

impl Length for FileCursor {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for FileCursor {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        // Only page headers are read this way.
        Ok(BufReader::with_capacity(512, self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.length.saturating_sub(start) {
            return Err(ParquetError::EOF("a page lies past the end of the file".into()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
