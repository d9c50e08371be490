//! A source that can be read once, for a load that must look at some columns first.

use std::io::{BufWriter, Cursor};
use std::sync::OnceLock;

use arrow_array::RecordBatchReader;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, SchemaRef};
use bytes::Bytes;
use zstore_txn::Files;

use super::memory::{Stream, cut};
use super::{Input, Source, SourceBatches, SourcePass};
use crate::{Error, ErrorKind, Result};

impl Input {
    /// As [`stream`](Self::stream), for a load that takes every column. A pass that takes fewer is
    /// not its last, and first moves all batches to a temporary file.
    pub(crate) fn replayed(batches: impl RecordBatchReader + Send + 'static, files: Files) -> Self {
        let source = Replayed { stream: Stream::new(batches), files, kept: OnceLock::new() };
        Self::new([Box::new(source) as _])
    }
}

struct Replayed {
    stream: Stream,
    files: Files,
    /// Each batch is an Arrow stream of its own, since their types may differ.
    kept: OnceLock<Bytes>,
}

impl Replayed {
    fn keep(&self, batch_bytes: usize) -> Result<Bytes> {
        let failed = |cause: ArrowError| {
            Error::new(ErrorKind::Io, "cannot keep the rows in a temporary file").caused_by(cause)
        };
        let mut file = self.files.scratch()?;
        let all = Vec::from_iter(0..self.schema().fields().len());
        for batch in self.stream.read(SourcePass::new(&all, batch_bytes))? {
            let batch = batch?;
            let writer =
                StreamWriter::try_new(BufWriter::new(&mut file), batch.rows().schema_ref());
            let written = writer.and_then(|mut writer| {
                writer.write(batch.rows()).and_then(|()| writer.finish())?;
                writer.flush()
            });
            written.map_err(failed)?;
        }
        file.into_map().map_err(|cause| failed(cause.into()))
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
        let kept = match self.kept.get() {
            Some(kept) => kept,
            None if pass.columns.len() == self.schema().fields().len() => {
                return self.stream.read(pass);
            }
            None => {
                let kept = self.keep(pass.batch_bytes)?;
                self.kept.get_or_init(|| kept)
            }
        };
        let mut rest = Cursor::new(&kept[..]);
        let batches = std::iter::from_fn(move || {
            (rest.position() < kept.len() as u64).then(|| {
                let stream = StreamReader::try_new(&mut rest, None)?;
                Ok(stream.collect::<Result<Vec<_>, ArrowError>>()?.remove(0))
            })
        });
        Ok(cut(batches, pass.columns.into(), pass.batch_bytes))
    }
}
