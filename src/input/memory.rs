//! Arrow batches as sources.

use std::sync::{Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use arrow_select::concat::concat_batches;

use super::{Source, SourceBatch, SourceBatches, SourcePass};
use crate::{Error, Result};

const NAME: &str = "the input";
const FEW_ROWS: usize = 256;

/// One or more batches with one schema.
pub(super) struct InMemory(pub Vec<RecordBatch>);

impl Source for InMemory {
    fn name(&self) -> &str {
        NAME
    }

    fn schema(&self) -> SchemaRef {
        self.0[0].schema()
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn work(&self) -> Option<u64> {
        Some(self.0.iter().map(|batch| batch.num_rows() as u64).sum())
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        Ok(cut(self.0.iter().cloned().map(Ok), pass.columns.into(), pass.batch_bytes))
    }
}

pub(super) struct Stream {
    schema: SchemaRef,
    batches: Mutex<Option<Box<dyn RecordBatchReader + Send>>>,
}

impl Stream {
    pub fn new(batches: impl RecordBatchReader + Send + 'static) -> Self {
        let schema = batches.schema();
        let batches: Box<dyn RecordBatchReader + Send> = Box::new(batches);
        Self { schema, batches: Mutex::new(Some(batches)) }
    }

    /// Its batches, which it gives only once.
    pub fn take(&self) -> Result<Box<dyn RecordBatchReader + Send>> {
        let batches = self.batches.lock().unwrap_or_else(PoisonError::into_inner).take();
        batches.ok_or_else(|| {
            Error::usage(
                "a stream can be read only once; give times and sequences Arrow types, not text, and \
                 open it anew for a write that is run again",
            )
        })
    }
}

impl Source for Stream {
    fn name(&self) -> &str {
        NAME
    }

    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        Ok(cut(self.take()?, pass.columns.into(), pass.batch_bytes))
    }
}

pub(super) fn unreadable(cause: ArrowError) -> Error {
    Error::refused("cannot read the input").caused_by(cause)
}

/// The `columns` of `batches`, in batches that are neither tiny nor far over `batch_bytes`.
pub(super) fn cut<'a>(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'a,
    columns: Vec<usize>,
    batch_bytes: usize,
) -> SourceBatches<'a> {
    let batches = batches.map(move |batch| batch?.project(&columns));
    Box::new(gathered(batches, batch_bytes).flat_map(move |batch| match batch {
        Err(cause) => vec![Err(unreadable(cause))],
        Ok(batch) => {
            let rows = batch.num_rows();
            let step = (rows / size_bytes(&batch).div_ceil(batch_bytes).max(1)).max(1);
            let slices = (0..rows).step_by(step).map(|at| batch.slice(at, step.min(rows - at)));
            slices.map(|slice| Ok(SourceBatch::new(slice))).collect()
        }
    }))
}

/// Joins neighbouring batches of few rows. A write counts the memory of its rows, and each batch
/// costs it that of several more.
fn gathered(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>>,
    batch_bytes: usize,
) -> impl Iterator<Item = Result<RecordBatch, ArrowError>> {
    let mut batches = batches.fuse().filter(|own| !matches!(own, Ok(own) if own.num_rows() == 0));
    let next_group = move || {
        let (mut group, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while rows < FEW_ROWS && bytes < batch_bytes {
            match batches.next() {
                Some(Ok(batch)) => {
                    (rows, bytes) = (rows + batch.num_rows(), bytes + size_bytes(&batch));
                    group.push(batch);
                }
                Some(Err(cause)) => return Some(vec![Err(cause)]),
                None => break,
            }
        }
        // One that has filled the group alone is not worth a copy.
        let large =
            group.pop_if(|own| own.num_rows() >= FEW_ROWS || size_bytes(own) >= batch_bytes);
        // Dictionaries may have too many values between them.
        let joined = group.get(1).and_then(|own| concat_batches(&own.schema(), &group).ok());
        let group = joined.map_or(group, |joined| vec![joined]).into_iter().chain(large);
        Some(Vec::from_iter(group.map(Ok))).filter(|group| !group.is_empty())
    };
    std::iter::from_fn(next_group).flatten()
}

/// What its own rows take, which in a slice is far less than its buffers.
fn size_bytes(batch: &RecordBatch) -> usize {
    let of_column = |array: &ArrayRef| match array.data_type() {
        DataType::Utf8View => array.as_string_view().total_buffer_bytes_used() + 16 * array.len(),
        DataType::BinaryView => array.as_binary_view().total_buffer_bytes_used() + 16 * array.len(),
        _ => array.to_data().get_slice_memory_size().unwrap_or(array.get_array_memory_size()),
    };
    batch.columns().iter().map(of_column).sum()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::Int64Array;
    use arrow_array::types::Int64Type;

    use super::*;

    #[test]
    fn batches_are_joined_and_cut_by_the_size_of_their_own_rows() {
        let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..100_000));
        let whole = RecordBatch::try_from_iter([("n", numbers)]).unwrap();
        let ones = (0..300).map(|at| whole.slice(at, 1));
        let slices = ones.chain([whole.slice(300, 0), whole.slice(300, 2000)]).map(Ok);
        let batches = Vec::from_iter(cut(slices, vec![0], 8000).map(|own| own.unwrap().rows));
        assert_eq!(
            Vec::from_iter(batches.iter().map(RecordBatch::num_rows)),
            [256, 44, 1000, 1000]
        );
        let values = batches.iter().flat_map(|own| own.column(0).as_primitive::<Int64Type>());
        assert!(values.eq((0..2300).map(Some)));
    }
}
