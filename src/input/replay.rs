//! A source that can be read once, for a load that must look at some columns first.

use std::fs::File;
use std::io::{BufReader, BufWriter, Seek, SeekFrom};
use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, SchemaRef};

use super::memory::{Stream, cut};
use super::{Input, Source, SourceBatches, SourcePass};
use crate::{Error, ErrorKind, Result};

impl Input {
    /// As [`stream`](Self::stream), for a load that takes every column. A pass that takes fewer is
    /// not its last, and first moves all batches to a temporary file.
    pub(crate) fn replayed(batches: impl RecordBatchReader + Send + 'static) -> Self {
        let source = Replayed { stream: Stream::new(batches), kept: Mutex::new(None) };
        Self::new([Box::new(source) as _])
    }
}

struct Replayed {
    stream: Stream,
    kept: Mutex<Option<Kept>>,
}

/// Each batch is a stream of its own, since their types may differ.
struct Kept {
    file: File,
    starts: Vec<u64>,
}

impl Kept {
    fn push(&mut self, batch: &RecordBatch) -> Result<(), ArrowError> {
        self.starts.push(self.file.stream_position()?);
        let mut writer = StreamWriter::try_new(BufWriter::new(&self.file), batch.schema_ref())?;
        writer.write(batch)?;
        writer.finish()?;
        writer.flush()
    }

    fn batch(&mut self, at: usize) -> Result<Option<RecordBatch>, ArrowError> {
        let Some(&start) = self.starts.get(at) else { return Ok(None) };
        self.file.seek(SeekFrom::Start(start))?;
        StreamReader::try_new(BufReader::new(&self.file), None)?.next().transpose()
    }
}

impl Replayed {
    fn keep(&self, batch_bytes: usize) -> Result<Kept> {
        let failed = |cause: ArrowError| {
            Error::new(ErrorKind::Io, "cannot keep the rows in a temporary file").caused_by(cause)
        };
        let file = tempfile::tempfile().map_err(|cause| failed(cause.into()))?;
        let mut kept = Kept { file, starts: Vec::new() };
        let all = Vec::from_iter(0..self.schema().fields().len());
        for batch in self.stream.read(SourcePass::new(&all, batch_bytes))? {
            kept.push(batch?.rows()).map_err(failed)?;
        }
        Ok(kept)
    }
}

impl Source for Replayed {
    fn name(&self) -> &str {
        self.stream.name()
    }

    fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let lock = move || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if lock().is_none() {
            if pass.columns.len() == self.schema().fields().len() {
                return self.stream.read(pass);
            }
            let kept = self.keep(pass.batch_bytes)?;
            *lock() = Some(kept);
        }
        let batches = (0..usize::MAX).map_while(move |at| lock().as_mut()?.batch(at).transpose());
        Ok(cut(batches, pass.columns.into(), pass.batch_bytes))
    }
}
