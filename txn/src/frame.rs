//! The envelope of every file of the log: a checksummed header, then checksummed sections.

use std::path::Path;
use std::sync::Arc;

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::{Error, Result, damaged_file, format};

/// The magic, the format version and the length of the header.
const PREFIX_BYTES: usize = 16;

/// One kind of file. Each has a line of versions of its own.
pub(crate) struct Kind {
    pub magic: &'static [u8; 8],
    /// The version that this release writes, and the newest that it reads.
    pub version: u32,
}

/// A fuzzer's changes would otherwise never reach a decoder.
fn checksum_of(bytes: &[u8]) -> u32 {
    if cfg!(fuzzing) { 0 } else { crc32fast::hash(bytes) }
}

/// The bytes of a whole file.
pub(crate) fn seal(kind: &Kind, header: &impl Encode, sections: &[Bytes]) -> Vec<u8> {
    let extents: Vec<(u64, u32)> =
        sections.iter().map(|bytes| (bytes.len() as u64, checksum_of(bytes))).collect();
    let body = format::encode((header, extents));
    let length = u32::try_from(body.len()).unwrap_or(u32::MAX);
    let mut file =
        [kind.magic, &kind.version.to_le_bytes()[..], &length.to_le_bytes(), &body].concat();
    file.extend(checksum_of(&file).to_le_bytes());
    for section in sections {
        file.extend_from_slice(section);
    }
    file
}

/// The length of the prefix, the header and its checksum, as the `start` of a file states it.
pub(crate) fn header_bytes(start: &[u8]) -> usize {
    let stated = start.get(12..).and_then(|rest| rest.first_chunk()).copied().unwrap_or_default();
    (u32::from_le_bytes(stated) as usize).saturating_add(PREFIX_BYTES + 4)
}

/// A file whose header has been checked.
pub(crate) struct Frame<Header> {
    pub header: Header,
    /// Of the header, and so, through the checksums that it lists, of the whole file.
    pub checksum: u32,
    pub sections: Vec<Section>,
}

impl<Header: Decode<()>> Frame<Header> {
    /// For a header that has one layout in all its versions.
    pub fn open(kind: &Kind, path: &Path, file: Bytes) -> Result<Self> {
        Self::open_with(kind, path, file, |_, bytes| format::take(bytes))
    }
}

impl<Header> Frame<Header> {
    /// `take` takes the header of a version off the front of some bytes.
    pub fn open_with(
        kind: &Kind,
        path: &Path,
        file: Bytes,
        take: impl FnOnce(u32, &mut &[u8]) -> Option<Header>,
    ) -> Result<Self> {
        let cut_short = || damaged_file(path, "it is cut short");
        let word = |at: usize| {
            let bytes = file.get(at..).and_then(|rest| rest.first_chunk()).ok_or_else(cut_short)?;
            Ok::<_, Error>(u32::from_le_bytes(*bytes))
        };
        let header_end = PREFIX_BYTES.saturating_add(word(12)? as usize);
        let checksum = word(header_end)?;
        if checksum_of(&file[..header_end]) != checksum {
            return Err(damaged_file(path, "its checksum does not match"));
        }
        if !file.starts_with(kind.magic) {
            return Err(damaged_file(path, "it is another kind of file"));
        }
        let version = word(8)?;
        let is_readable = format::is_readable(path.display(), version, kind.version)?;
        let mut body = &file[PREFIX_BYTES..header_end];
        let (header, extents) = take(version, &mut body)
            .zip(format::decode::<Vec<(u64, u32)>>(body))
            .filter(|_| is_readable)
            .ok_or_else(|| damaged_file(path, "its header cannot be decoded"))?;

        let shared_path: Arc<Path> = path.into();
        let mut rest = file.slice(header_end + 4..);
        let mut sections = Vec::with_capacity(extents.len());
        for (length, checksum) in extents {
            if length > rest.len() as u64 {
                return Err(cut_short());
            }
            let bytes = rest.split_to(length as usize);
            sections.push(Section { path: shared_path.clone(), bytes, checksum });
        }
        if !rest.is_empty() {
            return Err(damaged_file(path, "it has bytes past its end"));
        }
        Ok(Self { header, checksum, sections })
    }
}

/// One table's part of a file. It is checked on use, so that other tables cost nothing.
#[derive(Clone)]
pub(crate) struct Section {
    path: Arc<Path>,
    bytes: Bytes,
    checksum: u32,
}

impl Section {
    pub fn checked(&self) -> Result<&Bytes> {
        if checksum_of(&self.bytes) != self.checksum {
            return Err(self.damaged("a table's checksum does not match"));
        }
        Ok(&self.bytes)
    }

    /// The values that stand end to end in the section.
    pub fn values<T: Decode<()>>(&self) -> Result<Vec<T>> {
        let mut rest = &self.checked()?[..];
        let mut values = Vec::new();
        while !rest.is_empty() {
            let value = format::take(&mut rest);
            values.push(value.ok_or_else(|| self.damaged("a table cannot be decoded"))?);
        }
        Ok(values)
    }

    pub fn damaged(&self, problem: &str) -> Error {
        damaged_file(&self.path, problem)
    }
}
