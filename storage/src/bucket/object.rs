//! An object that never changes: read by range through the cache, or written to both.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use tempfile::NamedTempFile;

use super::{Bucket, Cache, Upload, name_of};
use crate::fs::NewFile;
use crate::{Error, Result, damaged_file};

/// Ranges this near each other are fetched as one.
const GAP_BYTES: u64 = 16 << 10;
/// A request grows no larger by joining ranges, so that a long run is fetched side by side.
const REQUEST_BYTES: u64 = 4 << 20;

/// An object of a known length, and the pieces of it that this machine has.
pub struct Object {
    bucket: Arc<dyn Bucket>,
    cache: Arc<Cache>,
    key: String,
    path: PathBuf,
    length: u64,
    /// By start and end. Each is mapped on first use.
    pieces: BTreeMap<(u64, u64), Option<Bytes>>,
    longest_piece: u64,
    missing: Box<dyn Fn() -> Error + Send + Sync>,
}

impl Object {
    /// Makes no request, and ignores what the cache holds. `missing` explains its absence.
    pub fn new(
        bucket: Arc<dyn Bucket>,
        cache: Arc<Cache>,
        key: String,
        length: u64,
        missing: Box<dyn Fn() -> Error + Send + Sync>,
    ) -> Self {
        let path = Path::new(bucket.url()).join(&key);
        Self {
            bucket,
            cache,
            key,
            path,
            length,
            pieces: BTreeMap::new(),
            longest_piece: 0,
            missing,
        }
    }

    /// Has it read from the cache what is there.
    pub fn with_cached(mut self) -> Self {
        for piece in self.cache.pieces(name_of(&self.key)) {
            self.add(piece, None);
        }
        self
    }

    /// All of it, from the bucket, in a temporary file.
    #[allow(clippy::disallowed_types, reason = "it is the cache's")]
    pub fn download(&self) -> Result<Bytes> {
        let failed = |error| Error::io("write to the cache in", self.cache.folder(), error);
        let mut file = tempfile::tempfile_in(self.cache.folder()).map_err(failed)?;
        let starts = (0..self.length).step_by(REQUEST_BYTES as usize);
        let mut ranges = starts.map(|at| at..self.length.min(at + REQUEST_BYTES)).peekable();
        while ranges.peek().is_some() {
            for bytes in self.request(&Vec::from_iter(ranges.by_ref().take(8)))? {
                file.write_all(&bytes).map_err(failed)?;
            }
        }
        crate::fs::map_file(&file).map_err(failed)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn length(&self) -> u64 {
        self.length
    }

    /// Some bytes, if this machine has them. A piece in which they are not sound is discarded.
    pub(crate) fn held(
        &mut self,
        range: &Range<u64>,
        is_sound: impl Fn(&[u8]) -> bool,
    ) -> Option<Bytes> {
        loop {
            let ((start, end), name) = (self.piece_with(range)?, name_of(&self.key));
            let piece = self.pieces.remove(&(start, end))?;
            let piece = piece.or_else(|| self.cache.get(name, &(start..end)));
            let inside = (range.start - start) as usize..(range.end - start) as usize;
            match piece.filter(|piece| is_sound(&piece[inside.clone()])) {
                Some(piece) => {
                    self.pieces.insert((start, end), Some(piece.clone()));
                    return Some(piece.slice(inside));
                }
                None => self.cache.discard(name, &(start..end)),
            }
        }
    }

    /// Fetches those of `ranges` that this machine lacks. They must rise.
    pub(crate) fn fetch(&mut self, ranges: impl IntoIterator<Item = Range<u64>>) -> Result<()> {
        let mut joined: Vec<Range<u64>> = Vec::new();
        let is_lacking = |range: &Range<u64>| !range.is_empty() && self.piece_with(range).is_none();
        for range in ranges.into_iter().filter(is_lacking) {
            match joined.last_mut() {
                Some(last)
                    if (last.end..=last.end + GAP_BYTES).contains(&range.start)
                        && range.end - last.start <= REQUEST_BYTES =>
                {
                    last.end = range.end;
                }
                _ => joined.push(range),
            }
        }
        if !joined.is_empty() {
            for (bytes, range) in self.request(&joined)?.into_iter().zip(joined) {
                let kept = self.cache.put(name_of(&self.key), range.start, &bytes)?;
                self.add(range, Some(kept));
            }
        }
        Ok(())
    }

    fn request(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let parts =
            self.bucket.get_ranges(&self.key, ranges).map_err(|error| match error.kind() {
                io::ErrorKind::NotFound => (self.missing)(),
                _ => Error::io("read", &self.path, error),
            })?;
        let asked = ranges.iter().map(|range| range.end - range.start);
        match parts.iter().map(|part| part.len() as u64).eq(asked) {
            true => Ok(parts),
            false => Err(damaged_file(&self.path, "it is cut short")),
        }
    }

    fn add(&mut self, piece: Range<u64>, bytes: Option<Bytes>) {
        self.longest_piece = self.longest_piece.max(piece.end - piece.start);
        self.pieces.insert((piece.start, piece.end), bytes);
    }

    fn piece_with(&self, range: &Range<u64>) -> Option<(u64, u64)> {
        let before = self.pieces.range(..=(range.start, u64::MAX)).rev().map(|(&piece, _)| piece);
        let mut near = before.take_while(|&(start, _)| range.end - start <= self.longest_piece);
        near.find(|&(_, end)| end >= range.end)
    }
}

/// Starts an object that the cache keeps too. Syncing it makes it appear, and ends it.
pub fn create_object(
    bucket: &dyn Bucket,
    cache: Arc<Cache>,
    key: &str,
) -> io::Result<Box<dyn NewFile>> {
    let (upload, name) = (Some(bucket.upload(key)?), name_of(key).to_owned());
    Ok(Box::new(NewObject { upload, copy: cache.start(&name).ok(), cache, name }))
}

struct NewObject {
    upload: Option<Box<dyn Upload>>,
    /// `None` once the cache has failed, which only means a later fetch.
    copy: Option<NamedTempFile>,
    cache: Arc<Cache>,
    name: String,
}

impl Write for NewObject {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.upload.as_mut().ok_or_else(ended)?.write_all(bytes)?;
        self.copy.take_if(|copy| copy.write_all(bytes).is_err());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl NewFile for NewObject {
    fn sync(&mut self) -> io::Result<()> {
        self.upload.take().ok_or_else(ended)?.finish()?;
        let _ = self.copy.take().map(|copy| self.cache.finish(&self.name, 0, copy));
        Ok(())
    }
}

fn ended() -> io::Error {
    io::Error::other("its upload has ended")
}
