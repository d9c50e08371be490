//! A stream that can be read again, from a copy that grows as the stream is pulled.

use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, SchemaRef};
use bytes::Bytes;
use zstore_storage::fs::{FileSystem, OsFileSystem, ScratchFile};
use zstore_txn::Files;

use super::memory::{Stream, cut, unreadable};
use super::{Input, Source, SourceBatches, SourcePass};
use crate::{Error, ErrorKind, Result};

impl Input {
    /// As [`stream`](Self::stream), but the batches are kept in a temporary file. So a clone of the
    /// input has the same rows when its write is [run again](crate::Store::retry).
    pub fn replayable(batches: impl RecordBatchReader + Send + 'static) -> Self {
        let source = Replayed { stream: Stream::new(batches), load: None, spool: Mutex::default() };
        Self { is_arrow: true, ..Self::new([Box::new(source) as _]) }
    }

    /// The same for one load, whose last pass takes every column. Nothing is kept unless a pass
    /// that takes fewer comes first.
    pub(crate) fn replayed(batches: impl RecordBatchReader + Send + 'static, files: Files) -> Self {
        let (stream, spool) = (Stream::new(batches), Mutex::default());
        Self::new([Box::new(Replayed { stream, load: Some(files), spool }) as _])
    }
}

struct Replayed {
    stream: Stream,
    /// The temporary space of its one load, if it has only one.
    load: Option<Files>,
    spool: Mutex<Option<Spool>>,
}

impl Replayed {
    fn spool(&self) -> MutexGuard<'_, Option<Spool>> {
        self.spool.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn scratch(&self) -> Result<Box<dyn ScratchFile>> {
        if let Some(files) = &self.load {
            return files.scratch();
        }
        let folder = std::env::temp_dir();
        let file = OsFileSystem.scratch(&folder);
        file.map_err(|error| Error::io("create a temporary file in", &folder, error))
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
        let mut spool = self.spool();
        if spool.is_none() {
            if self.load.is_some() && pass.columns.len() == self.schema().fields().len() {
                return self.stream.read(pass);
            }
            let file = self.scratch()?;
            *spool = Some(Spool::new(self.stream.take()?, file));
        }
        let (columns, batch_bytes) = (pass.columns.to_vec(), pass.batch_bytes);
        let mut next = Some(0_usize);
        let batches = std::iter::from_fn(move || {
            let number = next?;
            let batch = self.spool().as_mut()?.batch(number).transpose()?;
            next = batch.is_ok().then_some(number + 1);
            Some(batch)
        });
        Ok(Box::new(batches.flat_map(move |batch| -> SourceBatches<'static> {
            match batch {
                Ok(batch) => cut(std::iter::once(Ok(batch)), columns.clone(), batch_bytes),
                Err(error) => Box::new(std::iter::once(Err(error))),
            }
        })))
    }
}

/// Each batch is kept as an Arrow stream of its own, since their types may differ.
struct Spool {
    rest: Box<dyn RecordBatchReader + Send>,
    /// `None` once the stream has ended, and all of it is in `kept`.
    file: Option<Box<dyn ScratchFile>>,
    kept: Bytes,
    /// Where each batch starts, and where the next one would.
    starts: Vec<usize>,
    has_failed: bool,
}

impl Spool {
    fn new(rest: Box<dyn RecordBatchReader + Send>, file: Box<dyn ScratchFile>) -> Self {
        Self { rest, file: Some(file), kept: Bytes::new(), starts: vec![0], has_failed: false }
    }

    fn batch(&mut self, number: usize) -> Result<Option<RecordBatch>> {
        // A stream that has failed may end quietly, or go on without the rows that it lost.
        if self.has_failed {
            return Err(Error::refused("cannot read the input: it failed on an earlier pass"));
        }
        let is_new = number + 1 == self.starts.len();
        let batch = if is_new { self.pull() } else { self.read_back(number) };
        self.has_failed = batch.is_err();
        batch
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>> {
        let Some(mut file) = self.file.take() else { return Ok(None) };
        let Some(batch) = self.rest.next().transpose().map_err(unreadable)? else {
            if self.starts.len() > 1 {
                self.kept = file.into_map().map_err(|cause| not_kept(cause.into()))?;
            }
            return Ok(None);
        };
        let mut writer =
            StreamWriter::try_new(Vec::<u8>::new(), batch.schema_ref()).map_err(not_kept)?;
        writer.write(&batch).map_err(not_kept)?;
        let bytes = writer.into_inner().map_err(not_kept)?;
        file.write_all(&bytes).map_err(|cause| not_kept(cause.into()))?;
        let end = self.starts[self.starts.len() - 1] + bytes.len();
        self.starts.push(end);
        self.file = Some(file);
        Ok(Some(batch))
    }

    /// The file can be read only once it is whole.
    fn read_back(&mut self, number: usize) -> Result<Option<RecordBatch>> {
        while self.pull()?.is_some() {}
        let bytes = &self.kept[self.starts[number]..];
        StreamReader::try_new(bytes, None).map_err(not_kept)?.next().transpose().map_err(not_kept)
    }
}

fn not_kept(cause: ArrowError) -> Error {
    Error::new(ErrorKind::Io, "cannot keep the rows in a temporary file").caused_by(cause)
}
