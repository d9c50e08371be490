//! Parquet, with columns and row groups decoded side by side.
//!
//! The `parquet` crate does the decoding. The files here choose a batch size that keeps to the
//! memory budget, and mend what that crate would misread: the INT96 timestamps and the Julian
//! calendar of Hive and older Spark, and types that Arrow lacks.

mod annotations;
mod calendar;
mod dictionaries;
mod group;
mod int96;
mod rounds;
mod size;
mod writer;

use std::io::{BufReader, Read};

use arrow_schema::{FieldRef, TimeUnit};
use bytes::Bytes;
use parquet::arrow::arrow_reader::ArrowReaderMetadata;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use zstore::{Error, Result};
use zstore_storage::message;

use self::calendar::Calendar;
use self::group::{Fault, RowGroup};
use super::decoder::{Batches, Column, Decoder, Request, unreadable};
use super::file::FileCursor;
use crate::Format;
use crate::remedies::EXCLUDE;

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
        let mut rows_before = 0;
        let groups = (0..self.metadata.metadata().num_row_groups()).map(move |index| {
            let group = RowGroup::open(self, &file, index, &columns, batch_bytes, rows_before)
                .map_err(|error| unreadable(&file.name, Format::Parquet, error))?;
            rows_before = group.end();
            Ok(group)
        });
        Ok(rounds::batches(groups, batch_bytes))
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
