//! A Parquet file with other values in its last column. The rest is copied, and never decoded.

use std::fs::File;
use std::path::Path;

use arrow_array::ArrayRef;
use arrow_schema::SchemaRef;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::column::writer::ColumnCloseResult;
use parquet::file::metadata::{PageIndexPolicy, ParquetMetaDataReader};

use super::Parquet;
use crate::WriteOptions;
use crate::write::{Encoder, Failure, Sink, Target};

/// Writes `path`. `original` must have been written with this `schema` and these `options`.
pub(crate) fn copy_with_last_column(
    original: &File,
    schema: &SchemaRef,
    last: &ArrayRef,
    path: &Path,
    options: &WriteOptions,
) -> zstore::Result<()> {
    let (target, sink) = Target::create(path, options)?;
    target.finish(copy(original, schema, last, sink, options))
}

fn copy(
    original: &File,
    schema: &SchemaRef,
    last: &ArrayRef,
    sink: Sink,
    options: &WriteOptions,
) -> Result<(), Failure> {
    let reader = ParquetMetaDataReader::new().with_offset_index_policy(PageIndexPolicy::Optional);
    let footer = reader.parse_and_finish(original)?;
    let columns = footer.file_metadata().schema_descr().clone();
    let mut parquet = Parquet::with_columns(sink, schema, options.parquet_types, columns)?;
    let (copied, mut start) = (schema.fields().len() - 1, 0);
    for (number, old) in footer.row_groups().iter().enumerate() {
        let (rows, pages) = (old.num_rows() as usize, footer.page_index_for_row_group(number));
        let mut group = parquet.file.next_row_group()?;
        for (at, chunk) in old.columns().iter().take(copied).enumerate() {
            let written = ColumnCloseResult {
                bytes_written: chunk.compressed_size() as u64,
                rows_written: rows as u64,
                metadata: chunk.clone(),
                bloom_filter: None,
                column_index: None,
                offset_index: pages.offset_index(at).cloned(),
            };
            group.append_column(original, written)?;
        }
        let mut writer = parquet.factory.create_column_writers(number)?.swap_remove(copied);
        for leaf in compute_leaves(schema.field(copied), &last.slice(start, rows))? {
            writer.write(&leaf)?;
        }
        writer.close()?.append_to_row_group(&mut group)?;
        group.close()?;
        start += rows;
    }
    Box::new(parquet).finish()
}
