//! Parquet, with the columns of a row group encoded side by side.
//!
//! The `parquet` crate does the encoding. `types` chooses each column's Parquet type, which differs
//! for Hive, and `footer` adjusts the file's metadata for older readers. `copy` changes one column
//! of a file, and leaves the others encoded.

mod copy;
mod footer;
mod types;

use std::io::Write;
use std::mem;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{
    ArrowColumnChunk, ArrowRowGroupWriterFactory, ArrowWriterOptions, compute_leaves,
};
use parquet::basic::{Compression, Type};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::SchemaDescriptor;
use rayon::prelude::*;

pub(crate) use self::copy::copy_with_last_column;
use self::footer::Output;
pub(crate) use self::types::ParquetTypes;
use super::{Emphasis, Encoder, Failure, Sink};

const GROUP_ROWS: usize = 1 << 18;
const GROUP_BYTES: usize = 48 << 20;
/// A column with more distinct values than fit here is written plain from then on. Finding that
/// out costs a hash of each value, so the limit is low.
const DICTIONARY_BYTES: usize = 128 << 10;

pub(super) struct Parquet<'a> {
    file: SerializedFileWriter<Output<'a>>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    types: ParquetTypes,
    /// The rows of the next row group.
    batches: Vec<RecordBatch>,
    rows: usize,
    bytes: usize,
    /// The last row group, which is written while the next is encoded.
    encoded: Vec<Chunk>,
    group_count: usize,
}

/// One column of a row group.
enum Chunk {
    Encoded(Box<ArrowColumnChunk>),
    /// Timestamps that are encoded as they are written.
    Int96(Vec<ArrayRef>),
}

impl<'a> Parquet<'a> {
    pub fn new(sink: Sink<'a>, schema: &SchemaRef, types: ParquetTypes) -> Result<Self> {
        Self::with_columns(sink, schema, types, types.schema(schema)?)
    }

    fn with_columns(
        sink: Sink<'a>,
        schema: &SchemaRef,
        types: ParquetTypes,
        columns: SchemaDescriptor,
    ) -> Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_created_by(types.writer_name(schema));
        for column in columns.columns().iter().filter(|_| types != ParquetTypes::Compact) {
            if matches!(column.physical_type(), Type::DOUBLE | Type::INT96) {
                let path = column.path().clone();
                properties =
                    properties.set_column_statistics_enabled(path, EnabledStatistics::None);
            }
        }
        let options = ArrowWriterOptions::new()
            .with_properties(properties.build())
            .with_parquet_schema(columns);
        let writer =
            ArrowWriter::try_new_with_options(Output::new(sink), Arc::clone(schema), options)?;
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(Self {
            file,
            factory,
            schema: Arc::clone(schema),
            types,
            batches: Vec::new(),
            rows: 0,
            bytes: 0,
            encoded: Vec::new(),
            group_count: 0,
        })
    }

    fn end_group(&mut self) -> Result<()> {
        let writers = self.factory.create_column_writers(self.group_count)?;
        let (batches, previous) = (mem::take(&mut self.batches), mem::take(&mut self.encoded));
        let leaves = self.file.schema_descr().columns().to_vec();
        let encode = || {
            let columns = writers.into_par_iter().enumerate().with_max_len(1);
            let chunks = columns.map(|(index, mut writer)| {
                if leaves[index].physical_type() == Type::INT96 {
                    let arrays = batches.iter().map(|batch| Arc::clone(batch.column(index)));
                    return Ok(Chunk::Int96(arrays.collect()));
                }
                for batch in &batches {
                    for leaf in compute_leaves(self.schema.field(index), batch.column(index))? {
                        writer.write(&leaf)?;
                    }
                }
                Ok(Chunk::Encoded(Box::new(writer.close()?)))
            });
            chunks.collect::<Result<Vec<_>>>()
        };
        let (written, encoded) = rayon::join(|| append(&mut self.file, previous), encode);
        self.encoded = written.and(encoded)?;
        (self.rows, self.bytes) = (0, 0);
        self.group_count += 1;
        Ok(())
    }
}

fn append(file: &mut SerializedFileWriter<Output<'_>>, chunks: Vec<Chunk>) -> Result<()> {
    if !chunks.is_empty() {
        let mut group = file.next_row_group()?;
        for chunk in chunks {
            match chunk {
                Chunk::Encoded(chunk) => chunk.append_to_row_group(&mut group)?,
                Chunk::Int96(arrays) => {
                    let column = group.next_column()?.expect("each chunk has a column");
                    types::write_int96(&arrays, column)?;
                }
            }
        }
        group.close()?;
    }
    Ok(())
}

impl Encoder for Parquet<'_> {
    fn write(&mut self, batch: &RecordBatch, _: Emphasis<'_>) -> Result<(), Failure> {
        if batch.columns().iter().any(|column| column.data_type().is_nested()) {
            return Err(zstore::Error::usage("a nested column cannot be written").into());
        }
        self.types.check(batch)?;
        let sizes = batch.columns().iter().map(|column| column.to_data().get_slice_memory_size());
        let row_bytes = sizes.flatten().sum::<usize>().div_ceil(batch.num_rows().max(1)).max(1);
        let mut start = 0;
        while start < batch.num_rows() {
            let room = (GROUP_ROWS - self.rows).min((GROUP_BYTES - self.bytes).div_ceil(row_bytes));
            let rows = room.min(batch.num_rows() - start);
            self.batches.push(batch.slice(start, rows));
            self.rows += rows;
            self.bytes += rows * row_bytes;
            start += rows;
            if rows == room {
                self.end_group()?;
            }
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<(), Failure> {
        if self.rows > 0 {
            self.end_group()?;
        }
        append(&mut self.file, self.encoded)?;
        match self.types {
            ParquetTypes::Compact => Ok(self.file.into_inner()?.flush()?),
            _ => Ok(footer::finish_with_usual_orders(self.file)?),
        }
    }
}
