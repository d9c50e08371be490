//! Arrow batches as sources.

use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::{Source, SourceBatch, SourceBatches, SourcePass};
use crate::{Error, Result};

const NAME: &str = "the input";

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

pub(super) fn cut<'a>(
    batches: impl Iterator<Item = Result<RecordBatch, ArrowError>> + Send + 'a,
    columns: Vec<usize>,
    batch_bytes: usize,
) -> SourceBatches<'a> {
    Box::new(batches.flat_map(move |batch| match batch.and_then(|batch| batch.project(&columns)) {
        Err(cause) => vec![Err(unreadable(cause))],
        Ok(batch) => {
            let rows = batch.num_rows();
            let step = (rows / batch.get_array_memory_size().div_ceil(batch_bytes).max(1)).max(1);
            let slices = (0..rows).step_by(step).map(|at| batch.slice(at, step.min(rows - at)));
            slices.map(|slice| Ok(SourceBatch::new(slice))).collect()
        }
    }))
}
