//! Commit records: what one commit did to each table.

use std::path::Path;

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::{Result, damaged_file, format};

use crate::folder::{Folder, required};
use crate::frame::{Frame, Kind, Section, seal};
use crate::{Edit, FileId, Note};

const KIND: &Kind = &Kind { magic: b"ZSTORE\0C", version: 2 };
/// What is written on a disk, where the fields of version 2 have no use.
const FIRST_KIND: &Kind = &Kind { version: 1, ..*KIND };

#[derive(Encode, Decode)]
pub(crate) struct RecordHeader {
    pub number: u64,
    pub time_micros: i64,
    /// The checksum of the record before, which exposes a file from another store or timeline.
    pub previous: u32,
    /// The writer meant to leave a checkpoint of this commit, so it is worth looking for one.
    pub checkpointed: bool,
    /// The file of the stage that the commit publishes.
    pub published: Option<FileId>,
    pub tables: Vec<TableChange>,
}

#[derive(Clone, Encode, Decode)]
pub(crate) struct TableChange {
    pub name: String,
    /// Whether the table exists after the commit.
    pub exists: bool,
    /// Whether every change to it was upkeep.
    pub upkeep: bool,
    pub notes: Vec<Note>,
}

impl TableChange {
    /// Each note with the table's name.
    pub fn into_notes(self) -> impl Iterator<Item = (String, Note)> {
        self.notes.into_iter().map(move |note| (self.name.clone(), note))
    }
}

pub(crate) struct Record {
    pub header: RecordHeader,
    pub checksum: u32,
    /// The edits of each table in the header.
    pub edits: Vec<Section>,
    pub length: u64,
    /// The segments that it gives up for deletion from a bucket.
    pub swept: Vec<FileId>,
}

impl Record {
    /// In a bucket a record has a random id, by which its writer knows it, and what it has swept.
    pub fn encode(
        header: &RecordHeader,
        in_bucket: Option<(FileId, &[FileId])>,
        edits: &[Bytes],
    ) -> Bytes {
        match in_bucket {
            None => seal(FIRST_KIND, header, edits).into(),
            Some(more) => seal(KIND, &(header, more), edits).into(),
        }
    }

    pub fn read(folder: &Folder, number: u64) -> Result<Self> {
        let path = folder.record(number);
        Self::decode(&path, number, required(folder.read(&path), &path)?)
    }

    /// The same through a bucket's cache, which can answer if the `checksum` is known.
    pub fn recall(folder: &Folder, number: u64, checksum: Option<u32>) -> Result<Self> {
        let path = folder.record(number);
        let cached = checksum.and_then(|checksum| folder.recall(&path, checksum));
        let cached = cached.and_then(|bytes| Self::decode(&path, number, bytes).ok());
        if let Some(record) = cached.filter(|record| Some(record.checksum) == checksum) {
            return Ok(record);
        }
        let bytes = required(folder.read(&path), &path)?;
        let record = Self::decode(&path, number, bytes.clone())?;
        folder.keep(&path, record.checksum, &bytes);
        Ok(record)
    }

    pub fn decode(path: &Path, number: u64, bytes: Bytes) -> Result<Self> {
        let length = bytes.len() as u64;
        let take = |version, bytes: &mut &[u8]| -> Option<(RecordHeader, (FileId, Vec<FileId>))> {
            let header = format::take(bytes)?;
            Some((header, if version == 1 { Default::default() } else { format::take(bytes)? }))
        };
        let Frame { header: (header, (_, swept)), checksum, sections } =
            Frame::open_with(KIND, path, bytes, take)?;
        if header.number != number {
            return Err(damaged_file(path, format_args!("it holds commit {}", header.number)));
        }
        if header.tables.len() != sections.len() {
            return Err(damaged_file(path, "its tables and sections do not pair up"));
        }
        for section in &sections {
            section.checked()?;
        }
        Ok(Self { header, checksum, edits: sections, length, swept })
    }

    /// The same record, once every edit has been seen to decode.
    pub fn with_edits_checked(self) -> Result<Self> {
        self.edits.iter().try_for_each(|edits| edits.values::<Edit>().map(drop))?;
        Ok(self)
    }
}
