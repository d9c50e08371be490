//! A stream of batches that can be read again, from a copy that grows as the stream is pulled.

use std::env;
use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use zstore::{Error, Input, Result};

/// Like [`Input::stream`], but the batches are kept in a temporary file. So a clone of the input
/// has the same rows when its write is [run again](zstore::Store::retry).
pub fn replayable(stream: impl RecordBatchReader + Send + 'static) -> Result<Input> {
    let file =
        tempfile::tempfile().map_err(|e| Error::io("create a file in", &env::temp_dir(), e))?;
    let schema = stream.schema();
    let stream = Box::new(stream.fuse());
    let copy = Arc::new(Mutex::new(Replay { stream, file, starts: Vec::new(), has_failed: false }));
    Ok(Input::from_passes(schema.clone(), move || {
        let copy = Arc::clone(&copy);
        let batch = move |number| {
            copy.lock().unwrap_or_else(PoisonError::into_inner).batch(number).transpose()
        };
        Some(Box::new(RecordBatchIterator::new((0..).map_while(batch), schema.clone())))
    }))
}

struct Replay {
    stream: Box<dyn Iterator<Item = Result<RecordBatch, ArrowError>> + Send>,
    file: File,
    /// Where each batch is in the file.
    starts: Vec<u64>,
    has_failed: bool,
}

impl Replay {
    fn batch(&mut self, number: usize) -> Result<Option<RecordBatch>, ArrowError> {
        if let Some(&start) = self.starts.get(number) {
            self.file.seek(SeekFrom::Start(start))?;
            return StreamReader::try_new_buffered(&self.file, None)?.next().transpose();
        }
        // A stream that has failed may end quietly, or go on without the rows that it lost.
        if self.has_failed {
            return Err(ArrowError::ExternalError("the stream failed on an earlier pass".into()));
        }
        self.pull().inspect_err(|_| self.has_failed = true)
    }

    fn pull(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let Some(batch) = self.stream.next().transpose()? else { return Ok(None) };
        let start = self.file.seek(SeekFrom::End(0))?;
        let mut writer = StreamWriter::try_new_buffered(&self.file, batch.schema_ref())?;
        writer.write(&batch)?;
        writer.finish()?;
        writer.flush()?;
        self.starts.push(start);
        Ok(Some(batch))
    }
}
