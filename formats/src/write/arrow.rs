//! Arrow IPC, as a stream or a file.

use std::io::BufWriter;

use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::Schema;

use super::{Emphasis, Encoder, Failure, Sink, WriteOptions};

/// The small buffer gathers headers and padding; columns are larger, and pass it by.
pub(super) enum Arrow<'a> {
    Stream(StreamWriter<BufWriter<Sink<'a>>>),
    File(FileWriter<BufWriter<Sink<'a>>>),
}

impl<'a> Arrow<'a> {
    pub fn new(sink: Sink<'a>, schema: &Schema, options: &WriteOptions) -> Result<Self, Failure> {
        Ok(match options.is_arrow_file {
            true => Self::File(FileWriter::try_new_buffered(sink, schema)?),
            false => Self::Stream(StreamWriter::try_new_buffered(sink, schema)?),
        })
    }
}

impl Encoder for Arrow<'_> {
    fn write(&mut self, batch: &RecordBatch, _: Emphasis<'_>) -> Result<(), Failure> {
        Ok(match self {
            Self::Stream(writer) => writer.write(batch),
            Self::File(writer) => writer.write(batch),
        }?)
    }

    fn finish(self: Box<Self>) -> Result<(), Failure> {
        Ok(match *self {
            Self::Stream(mut writer) => writer.finish().and_then(|()| writer.flush()),
            Self::File(mut writer) => writer.finish().and_then(|()| writer.flush()),
        }?)
    }
}
