//! How large a row group is, and how many of its rows fit a batch.

use std::sync::Arc;

use parquet::basic::Type;
use parquet::column::page::{Page, PageReader};
use parquet::errors::Result;
use parquet::file::metadata::{ColumnChunkMetaData, RowGroupMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::read::file::FileCursor;

/// More rows than this make a batch no cheaper.
const MAX_BATCH_ROWS: usize = 1 << 18;

/// About what some columns of a row group take once they are decoded.
pub(super) struct Size {
    pub rows: usize,
    pub bytes: usize,
    /// The bytes of the largest of them.
    pub largest_column: usize,
}

impl Size {
    pub fn of(file: &FileCursor, group: &RowGroupMetaData, columns: &[usize]) -> Result<Self> {
        let rows = usize::try_from(group.num_rows())?;
        let mut sizes = vec![0_usize; columns.len()];
        for (leaf, chunk) in group.columns().iter().enumerate().filter(|_| rows > 0) {
            if let Ok(at) = columns.binary_search(&group.schema_descr().get_column_root_idx(leaf)) {
                sizes[at] = sizes[at].saturating_add(decoded_bytes(file, chunk, rows)?);
            }
        }
        let bytes = sizes.iter().copied().fold(0, usize::saturating_add);
        Ok(Self { rows, bytes, largest_column: sizes.into_iter().max().unwrap_or(0) })
    }

    pub fn batch_rows(&self, batch_bytes: usize) -> usize {
        let rows = self.rows.max(1);
        let most_rows = (batch_bytes / self.bytes.div_ceil(rows).max(1)).clamp(1, MAX_BATCH_ROWS);
        // Batches of one size, with no small one at the end.
        rows.div_ceil(rows.div_ceil(most_rows))
    }
}

fn decoded_bytes(file: &FileCursor, chunk: &ColumnChunkMetaData, rows: usize) -> Result<usize> {
    let values = usize::try_from(chunk.num_values())?;
    let value_bytes = match chunk.column_type() {
        Type::BYTE_ARRAY => 4,
        Type::FIXED_LEN_BYTE_ARRAY => usize::try_from(chunk.column_descr().type_length())?.max(16),
        _ => 8,
    };
    let mut bytes = values.saturating_mul(value_bytes);
    if chunk.column_type() == Type::BYTE_ARRAY {
        bytes = bytes.saturating_add(match chunk.unencoded_byte_array_data_bytes() {
            Some(stated) => usize::try_from(stated)?,
            None => usize::try_from(chunk.uncompressed_size())?
                .max(values.saturating_mul(dictionary_entry_bytes(file, chunk, rows)?)),
        });
    }
    Ok(bytes)
}

/// The mean size of the chunk's dictionary entries. A long string that repeats takes a few bits
/// a row in the file, and its whole length in a batch.
fn dictionary_entry_bytes(
    file: &FileCursor,
    chunk: &ColumnChunkMetaData,
    rows: usize,
) -> Result<usize> {
    let mut pages = SerializedPageReader::new(Arc::new(file.clone()), chunk, rows, None)?;
    if pages.peek_next_page()?.is_some_and(|page| page.is_dict)
        && let Some(Page::DictionaryPage { buf, num_values, .. }) = pages.get_next_page()?
    {
        return Ok(buf.len() / num_values.max(1) as usize);
    }
    Ok(0)
}
