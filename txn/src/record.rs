//! Commit records: what one commit did to each table.

use std::path::Path;

use bincode::{Decode, Encode};
use bytes::Bytes;
use zstore_storage::{Result, damaged_file};

use crate::folder::{Folder, required};
use crate::frame::{Frame, Kind, Section, seal};
use crate::{Edit, FileId, Note};

const KIND: &Kind = &Kind { magic: b"ZSTORE\0C", version: 1 };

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
}

impl Record {
    pub fn encode(header: &RecordHeader, edits: &[Bytes]) -> Bytes {
        seal(KIND, header, edits).into()
    }

    pub fn read(folder: &Folder, number: u64) -> Result<Self> {
        let path = folder.record(number);
        Self::decode(&path, number, required(folder.fs.read(&path), &path)?.into())
    }

    pub fn decode(path: &Path, number: u64, bytes: Bytes) -> Result<Self> {
        let length = bytes.len() as u64;
        let Frame { header, checksum, sections } = Frame::<RecordHeader>::open(KIND, path, bytes)?;
        if header.number != number {
            return Err(damaged_file(path, format_args!("it holds commit {}", header.number)));
        }
        if header.tables.len() != sections.len() {
            return Err(damaged_file(path, "its tables and sections do not pair up"));
        }
        for section in &sections {
            section.checked()?;
        }
        Ok(Self { header, checksum, edits: sections, length })
    }

    /// The same record, once every edit has been seen to decode.
    pub fn with_edits_checked(self) -> Result<Self> {
        self.edits.iter().try_for_each(|edits| edits.values::<Edit>().map(drop))?;
        Ok(self)
    }
}
