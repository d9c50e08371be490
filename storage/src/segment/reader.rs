//! Opening a segment.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bytes::Bytes;

use super::remote::{self, Remote};
use super::{Part, Tag, footer};
use crate::Result;
use crate::bucket::Object;

/// A finished segment. Opening reads only the footer.
#[derive(Clone, Debug)]
pub struct Segment {
    parts: Vec<Part>,
}

impl Segment {
    /// Opens the segment in `file`, whose footer must have this checksum. Errors call it `path`.
    pub fn open(path: PathBuf, file: Bytes, checksum: u32) -> Result<Self> {
        let footers = footer::decode(&path, &file, file.len() as u64, checksum)?;
        let path: Arc<Path> = path.into();
        let parts =
            footers.into_iter().map(|part| Part::new(path.clone(), file.clone(), None, part));
        Ok(Self { parts: parts.collect() })
    }

    /// The same for a segment in a bucket.
    pub fn open_object(mut object: Object, checksum: u32) -> Result<Self> {
        let path: Arc<Path> = object.path().into();
        let tail = remote::tail(&mut object, checksum)?;
        let footers = footer::decode(&path, &tail, object.length(), checksum)?;
        let object = Arc::new(Mutex::new(object));
        let parts = footers.into_iter().map(|part| {
            Part::new(path.clone(), Bytes::new(), Some(Remote::new(object.clone(), &part)), part)
        });
        Ok(Self { parts: parts.collect() })
    }

    /// The checksum that `file`'s footer has, right or wrong. It lets a fuzzer reach the decoders.
    pub fn footer_checksum(file: &[u8]) -> Option<u32> {
        footer::locate(file).map(crc32fast::hash)
    }

    /// Every part. None is empty.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    /// The part with this tag, if any rows were written to it.
    pub fn part(&self, tag: Tag) -> Option<&Part> {
        self.parts.iter().find(|part| part.tag() == tag)
    }

    /// Checks every checksum, decodes every value and compares it with its block's statistics.
    pub fn verify(&self) -> Result<()> {
        self.parts.iter().try_for_each(Part::verify)
    }
}
