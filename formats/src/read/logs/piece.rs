//! Parsed rows, kept until the load reads them: in memory if they all fit, or else in a file.

use std::fs::File;
use std::io::{self, BufReader, BufWriter, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow_array::{
    ArrayRef, BinaryArray, BooleanArray, RecordBatch, StringArray, TimestampMicrosecondArray,
    UInt32Array,
};
use arrow_buffer::{BooleanBuffer, OffsetBuffer};
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::ArrowError;
use zstore::{Error, Result};

/// A piece's arrays start with each row's time, operation and position, as a source's columns do.
pub(super) const LOG_COLUMNS: usize = 3;
/// Then come its line, and whether the columns that it lacks stay as they were.
pub(super) const LINES: usize = 3;
pub(super) const KEEPS: usize = 4;
/// Each of the piece's columns has an array of text, and one of its unchanged cells if it has any.
pub(super) const CELLS: usize = 5;

/// What a row has beside its values and its position.
pub(super) struct RowStamp {
    pub micros: i64,
    /// Counted from 0 at the start of its chunk.
    pub line: u32,
    /// `c`, `u` or `d`.
    pub operation: u8,
    /// Whether the columns that it lacks stay as they were.
    pub keeps: bool,
}

/// The arrays that come before a piece's [`CELLS`].
pub(super) fn stamp_arrays(rows: &[RowStamp], positions: BinaryArray) -> [ArrayRef; CELLS] {
    let times = TimestampMicrosecondArray::from_iter_values(rows.iter().map(|row| row.micros));
    let letters = Vec::from_iter(rows.iter().map(|row| row.operation));
    let offsets = OffsetBuffer::from_repeated_length(1, rows.len());
    let keeps = BooleanBuffer::collect_bool(rows.len(), |row| rows[row].keeps);
    [
        Arc::new(times.with_timezone_utc()),
        Arc::new(StringArray::new(offsets, letters.into(), None)),
        Arc::new(positions),
        Arc::new(UInt32Array::from_iter_values(rows.iter().map(|row| row.line))),
        Arc::new(BooleanArray::new(keeps, None)),
    ]
}

/// Some rows that follow each other in a file.
pub(super) struct Piece {
    pub columns: Vec<PieceColumn>,
    pub rows: usize,
    pub times: RangeInclusive<i64>,
    /// Whether any row keeps the columns that it lacks.
    pub keeps: bool,
}

pub(super) struct PieceColumn {
    /// Among the columns of its chunk, and later among those of the whole log.
    pub place: usize,
    pub has_unchanged: bool,
}

/// The number of a piece in its [`Spool`].
pub(super) struct Kept(usize);

enum Stored {
    /// With no arrays once it is released.
    InMemory(Mutex<Vec<ArrayRef>>),
    AtOffset(u64),
}

pub(super) struct Spool {
    /// The bytes that may still be kept in memory.
    room: usize,
    pieces: Vec<Stored>,
    /// It has no name, so that no crash leaves it behind.
    file: Option<Mutex<File>>,
}

impl Spool {
    pub fn new(room: usize) -> Self {
        Self { room, pieces: Vec::new(), file: None }
    }

    pub fn keep(&mut self, arrays: Vec<ArrayRef>) -> Result<Kept> {
        let bytes = arrays.iter().map(|array| array.get_array_memory_size()).sum();
        let kept = Kept(self.pieces.len());
        self.pieces.push(Stored::InMemory(arrays.into()));
        match self.room.checked_sub(bytes).filter(|_| self.file.is_none()) {
            Some(room) => self.room = room,
            None => self.spill().map_err(|error| failed("write", error))?,
        }
        Ok(kept)
    }

    /// Leaves no piece in memory, since the sort of so long a log will need it.
    fn spill(&mut self) -> Result<(), ArrowError> {
        let first = if self.file.is_some() { self.pieces.len() - 1 } else { 0 };
        for at in first..self.pieces.len() {
            if let Stored::InMemory(arrays) = &mut self.pieces[at] {
                let arrays = std::mem::take(&mut *lock(arrays));
                self.pieces[at] = Stored::AtOffset(self.write(arrays)?);
            }
        }
        Ok(())
    }

    fn write(&mut self, arrays: Vec<ArrayRef>) -> Result<u64, ArrowError> {
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(tempfile::tempfile()?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offset = file.stream_position()?;
        let batch = RecordBatch::try_from_iter(arrays.into_iter().map(|array| ("", array)))?;
        let mut writer = StreamWriter::try_new(BufWriter::new(file), batch.schema_ref())?;
        writer.write(&batch)?;
        writer.finish()?;
        writer.flush()?;
        Ok(offset)
    }

    pub fn fetch(&self, kept: &Kept) -> Result<Vec<ArrayRef>> {
        match &self.pieces[kept.0] {
            Stored::InMemory(arrays) => Some(lock(arrays).clone())
                .filter(|arrays| !arrays.is_empty())
                .ok_or_else(|| Error::usage("the messages have been loaded already")),
            Stored::AtOffset(offset) => self.read(*offset).map_err(|error| failed("read", error)),
        }
    }

    /// Frees the memory of a piece that will not be fetched again.
    pub fn release(&self, kept: &Kept) {
        if let Stored::InMemory(arrays) = &self.pieces[kept.0] {
            lock(arrays).clear();
        }
    }

    fn read(&self, offset: u64) -> Result<Vec<ArrayRef>, ArrowError> {
        let ended = || io::Error::from(io::ErrorKind::UnexpectedEof);
        let file = self.file.as_ref().ok_or_else(ended)?;
        let mut file = lock(file);
        file.seek(SeekFrom::Start(offset))?;
        let batch = StreamReader::try_new(BufReader::new(&mut *file), None)?.next();
        Ok(batch.ok_or_else(ended)??.columns().to_vec())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn failed(verb: &str, error: ArrowError) -> Error {
    let error = match error {
        ArrowError::IoError(_, error) => error,
        other => io::Error::other(other),
    };
    Error::io(&format!("{verb} a temporary file in"), &std::env::temp_dir(), error)
}
