//! A file that gives the same bytes on every pass, or says that it changed.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::SystemTime;

use zstore::{Error, ErrorKind, Reason, Result};

use super::listing::Entry;

pub(super) struct InputFile {
    pub name: Arc<str>,
    place: Place,
    ends_within_a_line: Arc<AtomicBool>,
}

enum Place {
    /// Opened for each pass, since a load may have more files than it may hold descriptors.
    Path(PathBuf, Stamp),
    Spool(Spool),
}

/// The copy of a pipe or an object. Its file has no name, so that no crash leaves it behind.
#[derive(Clone)]
pub(super) struct Spool {
    pub file: Arc<File>,
    pub start: u64,
    pub length: u64,
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    /// Copying tools can put the modification time back, but not these.
    #[cfg(unix)]
    inode_and_change_time: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode_and_change_time: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

impl InputFile {
    pub fn new(entry: &Entry) -> Result<Self> {
        let path = &*entry.path;
        if path == Path::new("-") {
            return Self::spool("standard input".into(), io::stdin().lock());
        }
        let name = path.display().to_string().into();
        if let Some(copy) = &entry.copy {
            return Ok(Self::at(name, Place::Spool(copy.clone())));
        }
        let file = File::open(path).map_err(|error| open_error(path, error))?;
        let metadata = file.metadata().map_err(|error| open_error(path, error))?;
        if !metadata.is_file() {
            return Self::spool(name, file);
        }
        Ok(Self::at(name, Place::Path(path.to_owned(), Stamp::of(&metadata))))
    }

    fn at(name: Arc<str>, place: Place) -> Self {
        Self { name, place, ends_within_a_line: Arc::default() }
    }

    fn spool(name: Arc<str>, mut pipe: impl Read) -> Result<Self> {
        let copy = tempfile::tempfile().and_then(|mut file| {
            let length = io::copy(&mut pipe, &mut file)?;
            Ok(Spool { file: Arc::new(file), start: 0, length })
        });
        let copy = copy.map_err(|error| {
            Error::io(&format!("copy {name} to a file in"), &std::env::temp_dir(), error)
        })?;
        Ok(Self::at(name, Place::Spool(copy)))
    }

    pub fn length(&self) -> u64 {
        match &self.place {
            Place::Path(_, stamp) => stamp.length,
            Place::Spool(spool) => spool.length,
        }
    }

    /// Whether a pass has found that the last line has no end.
    pub fn ends_within_a_line(&self) -> bool {
        self.ends_within_a_line.load(Ordering::Relaxed)
    }

    pub fn open(&self) -> Result<FileCursor> {
        let (file, start) = match &self.place {
            Place::Path(path, _) => {
                (Arc::new(File::open(path).map_err(|e| open_error(path, e))?), 0)
            }
            Place::Spool(spool) => (Arc::clone(&spool.file), spool.start),
        };
        let (name, length) = (Arc::clone(&self.name), self.length());
        let cursor = FileCursor {
            name,
            length,
            file,
            start,
            position: 0,
            bytes_read: Arc::default(),
            ends_within_a_line: Arc::clone(&self.ends_within_a_line),
        };
        self.check_unchanged(&cursor)?;
        Ok(cursor)
    }

    /// Succeeds only if all that `cursor` has read so far is from the file as first seen.
    pub fn check_unchanged(&self, cursor: &FileCursor) -> Result<()> {
        let metadata = cursor.file.metadata().map_err(|error| read_error(&self.name, error))?;
        if matches!(&self.place, Place::Path(_, stamp) if Stamp::of(&metadata) != *stamp) {
            return Err(Error::refused(format!(
                "{} changed while it was being read; try again once it is completely written",
                self.name
            ))
            .in_source(&*self.name));
        }
        Ok(())
    }
}

/// A position in an open file. Clones move on their own, so threads can share one descriptor.
#[derive(Clone)]
pub(super) struct FileCursor {
    pub name: Arc<str>,
    pub length: u64,
    file: Arc<File>,
    /// Where in `file` its bytes start.
    start: u64,
    position: u64,
    bytes_read: Arc<AtomicU64>,
    ends_within_a_line: Arc<AtomicBool>,
}

impl FileCursor {
    pub fn at(&self, position: u64) -> Self {
        Self { position, ..self.clone() }
    }

    /// How much this cursor and its clones have read.
    pub fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    pub fn note_unended_line(&self) {
        self.ends_within_a_line.store(true, Ordering::Relaxed);
    }

    /// The next `count` bytes, or as many as there are.
    pub fn peek(&self, count: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.clone().take(count).read_to_end(&mut bytes).map_err(|e| read_error(&self.name, e))?;
        Ok(bytes)
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.length.saturating_sub(self.position).min(buffer.len() as u64);
        let (buffer, at) =
            (&mut buffer[..left as usize], self.start + self.position.min(self.length));
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, at)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, at)?;
        self.position += count as u64;
        self.bytes_read.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}

impl Seek for FileCursor {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::UnexpectedEof)?;
        Ok(self.position)
    }
}

pub(super) fn open_error(path: &Path, error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => {
            Error::refused(format!("{} does not exist; check the path", path.display()))
                .because(Reason::NotFound)
                .at_path(path)
        }
        _ => Error::io("open", path, error),
    }
}

/// An error that the system did not raise comes from a decompressor, and is the file's fault.
pub(super) fn read_error(name: &str, error: io::Error) -> Error {
    if error.raw_os_error().is_some() {
        return Error::new(ErrorKind::Io, format!("cannot read {name}"))
            .in_source(name)
            .caused_by(error);
    }
    Error::refused(format!("{name} is cut short or corrupt ({error}); fetch it again"))
        .in_source(name)
}
