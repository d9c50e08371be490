//! The file of an inbox: numbered entries, each with a checksum, that are only ever added at its end.
//!
//! Two *marks* near its start say how far the file had been acknowledged. A bad entry before that
//! point is damage. One after it is a write that was cut short, and ends the file.

mod writer;

use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
pub use writer::JournalWriter;
use zstore_storage::fs::OpenFile;
use zstore_storage::{Error, Result, damaged_file, format, message, with_remedy};

use crate::FileId;
use crate::frame::{Frame, Kind, header_bytes, seal};
use crate::remedies::INBOX_DISCARD_YES;

const KIND: &Kind = &Kind { magic: b"ZSTORE\0I", version: 1 };
/// More than the header and the marks take, in any version.
const START_BYTES: u64 = 4096;
const MARK_BYTES: usize = 12;
/// An entry's checksum, length and number.
const PREFIX_BYTES: usize = 16;
const BUFFER_BYTES: usize = 1 << 16;

/// An entry's number and its bytes.
pub type Numbered = (u64, Vec<u8>);

/// An inbox's entries at one moment. No later write changes them.
#[derive(Clone)]
pub struct Journal {
    file: Arc<dyn OpenFile>,
    path: PathBuf,
    /// The numbers up to this one had been given when the file was made.
    taken: u64,
    /// Where the marks are. The entries follow them.
    marks_at: u64,
    /// The lengths that they hold, or 0.
    marks: [u64; 2],
    length: u64,
}

impl Journal {
    /// Writes an empty `file`, and does not sync it. The numbers of `entries` rise, up to `taken`
    /// at most. `path` is for errors.
    pub fn write(
        file: Arc<dyn OpenFile>,
        path: &Path,
        id: FileId,
        taken: u64,
        entries: impl Iterator<Item = Result<Numbered>>,
    ) -> Result<Self> {
        let failed = |error| Error::io("write", path, error);
        let header = seal(KIND, &(id, taken), &[]);
        let start = header.len() + 2 * MARK_BYTES;
        let mut body = BufWriter::with_capacity(BUFFER_BYTES, Cursor(file.clone(), start as u64));
        for entry in entries {
            let (number, bytes) = entry?;
            body.write_all(&sealed(number, &bytes)).map_err(failed)?;
        }
        body.flush().map_err(failed)?;
        let (marks_at, length) = (header.len() as u64, body.get_ref().1);
        file.write_at(0, &[header, mark(length), mark(length)].concat()).map_err(failed)?;
        Ok(Self { file, path: path.to_owned(), taken, marks_at, marks: [length; 2], length })
    }

    /// Reads only the start. It needs no lock, even while entries are being added.
    pub(crate) fn open(file: Arc<dyn OpenFile>, path: &Path, id: FileId) -> Result<Self> {
        let failed = |error| Error::io("read", path, error);
        let mut start = Vec::with_capacity(START_BYTES as usize);
        Cursor(file.clone(), 0).take(START_BYTES).read_to_end(&mut start).map_err(failed)?;
        // After the marks, so that it is not behind them.
        let length = file.length().map_err(failed)?;
        let (header, rest) = start.split_at(header_bytes(&start).min(start.len()));
        let frame = Frame::<(FileId, u64)>::open(KIND, path, Bytes::copy_from_slice(header));
        let (own_id, taken) = frame.map_err(inbox_remedy)?.header;
        if own_id != id {
            return Err(damaged(path, "it holds another inbox"));
        }
        let marks = [0, MARK_BYTES].map(|at| {
            let stored = rest.get(at..at + MARK_BYTES)?;
            Some(u64::from_le_bytes(*stored.first_chunk()?)).filter(|&end| mark(end) == stored)
        });
        let (marks_at, marks) = (header.len() as u64, marks.map(Option::unwrap_or_default));
        let journal = Self { file, path: path.to_owned(), taken, marks_at, marks, length };
        // Only one mark is ever being written.
        if !(journal.entries_at()..=length).contains(&journal.acknowledged()) {
            return Err(damaged(path, "its end is lost"));
        }
        Ok(journal)
    }

    /// Where it is, for messages.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The entries, oldest first. An error ends them.
    pub fn entries(&self) -> impl Iterator<Item = Result<Numbered>> + Send + use<> {
        let at = self.entries_at();
        let reader = BufReader::with_capacity(BUFFER_BYTES, Cursor(self.file.clone(), at));
        let mut reading = Some(Reading { journal: self.clone(), reader, at, last: 0 });
        std::iter::from_fn(move || {
            let mut unfinished = reading.take()?;
            let entry = unfinished.next_entry().transpose()?;
            reading = entry.is_ok().then_some(unfinished);
            Some(entry)
        })
    }

    /// The highest number that has been given. It checks every entry.
    pub fn last(&self) -> Result<u64> {
        self.entries().try_fold(self.taken, |last, entry| Ok(last.max(entry?.0)))
    }

    /// Whether both are sound, and hold the same.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        let mut others = other.entries();
        let is_next = |own: Result<Numbered>| matches!((own, others.next()), (Ok(own), Some(Ok(other))) if own == other);
        self.entries().all(is_next) && others.next().is_none()
    }

    fn entries_at(&self) -> u64 {
        self.marks_at + 2 * MARK_BYTES as u64
    }

    fn acknowledged(&self) -> u64 {
        self.marks[0].max(self.marks[1])
    }
}

struct Reading {
    journal: Journal,
    reader: BufReader<Cursor>,
    at: u64,
    last: u64,
}

impl Reading {
    fn next_entry(&mut self) -> Result<Option<Numbered>> {
        let at = self.at;
        match self.sound_entry().map_err(|error| Error::io("read", &self.journal.path, error))? {
            None if at < self.journal.acknowledged() => Err(damaged(
                &self.journal.path,
                format_args!("the entry at byte {at} is unreadable"),
            )),
            entry => Ok(entry),
        }
    }

    fn sound_entry(&mut self) -> io::Result<Option<Numbered>> {
        let Some(room) = (self.journal.length - self.at).checked_sub(PREFIX_BYTES as u64) else {
            return Ok(None);
        };
        let (mut checksum, mut length, mut number) = ([0; 4], [0; 4], [0; 8]);
        for field in [&mut checksum[..], &mut length, &mut number] {
            self.reader.read_exact(field)?;
        }
        let (length, number) = (u32::from_le_bytes(length), u64::from_le_bytes(number));
        if u64::from(length) > room.min(format::DECODE_LIMIT_BYTES as u64) || number <= self.last {
            return Ok(None);
        }
        let mut bytes = vec![0; length as usize];
        self.reader.read_exact(&mut bytes)?;
        if prefix(number, &bytes)[..4] != checksum {
            return Ok(None);
        }
        (self.at, self.last) = (self.at + (PREFIX_BYTES + bytes.len()) as u64, number);
        Ok(Some((number, bytes)))
    }
}

/// A file, and the place of the next read or write.
struct Cursor(Arc<dyn OpenFile>, u64);

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(self.1, buffer).inspect(|&count| self.1 += count as u64)
    }
}

impl Write for Cursor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write_at(self.1, bytes)?;
        self.1 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn prefix(number: u64, entry: &[u8]) -> [u8; PREFIX_BYTES] {
    let (mut prefix, mut checksum) = ([0; PREFIX_BYTES], crc32fast::Hasher::new());
    prefix[4..8].copy_from_slice(&(entry.len() as u32).to_le_bytes());
    prefix[8..].copy_from_slice(&number.to_le_bytes());
    checksum.update(&prefix[4..]);
    checksum.update(entry);
    prefix[..4].copy_from_slice(&checksum.finalize().to_le_bytes());
    prefix
}

fn sealed(number: u64, entry: &[u8]) -> Vec<u8> {
    [&prefix(number, entry), entry].concat()
}

fn mark(length: u64) -> Vec<u8> {
    let length = length.to_le_bytes();
    [&length[..], &crc32fast::hash(&length).to_le_bytes()].concat()
}

/// The error for a damaged file or folder of an inbox.
pub fn damaged(path: &Path, problem: impl std::fmt::Display) -> Error {
    inbox_remedy(damaged_file(path, problem))
}

fn inbox_remedy(error: Error) -> Error {
    with_remedy(
        error,
        message!(
            "copy it out of the store if you want to keep it, run ",
            INBOX_DISCARD_YES.on("TABLE"),
            ", and send its entries again"
        ),
    )
}
