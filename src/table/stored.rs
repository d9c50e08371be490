//! A table as the log holds it: entries, and the segment files that they name.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use bincode::{BorrowDecode, Decode, Encode};
use zstore_storage::fs::NewFile;
use zstore_storage::{Batch, Field, Segment, SegmentWriter, Sorter, Tag, format};
use zstore_txn::{Edit, Entry, FileId, Files, SegmentFile, Table};

use super::Definition;
use crate::context::Context;
use crate::{Error, ErrorKind, Result};

/// One table in a view, or under a writer's lock.
#[derive(Clone)]
pub(crate) struct StoredTable {
    pub name: String,
    pub entries: Arc<Table>,
    pub context: Context,
    /// Set for a write of one shard, whose segments are then the only ones among the entries.
    pub only_shard: Option<u32>,
    files: Files,
}

pub(crate) fn encode_entry(value: impl Encode, segments: Vec<SegmentFile>) -> Entry {
    Entry { value: format::encode(value), segments }
}

impl StoredTable {
    pub fn new(name: &str, entries: Arc<Table>, files: Files, context: Context) -> Self {
        Self { name: name.into(), entries, context, only_shard: None, files }
    }

    /// The table between two steps of one write.
    pub fn after(&self, edits: Vec<Edit>) -> Self {
        Self { entries: Arc::new(self.entries.after(edits)), ..self.clone() }
    }

    /// The table without those of its entries under `prefix` that are not `kept`, by their places
    /// among these and the rest of their keys.
    pub fn keeping(&self, prefix: &[u8], kept: impl Fn(usize, &[u8]) -> bool) -> Self {
        let keys = self.entries.with_prefix(prefix).map(|(key, _)| key).enumerate();
        let gone = keys.filter(|(at, key)| !kept(*at, &key[prefix.len()..]));
        self.after(gone.map(|(_, key)| Edit::Delete(key.into())).collect())
    }

    /// Stands for all its entries, to tell whether it has changed.
    pub fn digest(&self) -> u64 {
        let entries = self.entries.with_prefix(&[]);
        entries.fold(0, |before, entry| super::digest(&format::encode((before, entry))))
    }

    /// Takes on files that another process has written, for a writer's commit to name.
    pub fn adopt(&self, files: impl IntoIterator<Item = SegmentFile>) -> Result<()> {
        self.files.adopt(&Vec::from_iter(files))
    }

    /// No table yet, for working rows. Its files are deleted when the write ends.
    pub fn scratch(&self) -> Self {
        Self { entries: Arc::default(), ..self.clone() }
    }

    pub fn exists(&self) -> bool {
        self.entries.get(Definition::KEY).is_some()
    }

    /// Read it before any other entry: it refuses a table that a later release wrote.
    pub fn definition(&self) -> Result<Definition> {
        let entry = self.entries.get(Definition::KEY).ok_or_else(|| self.damaged())?;
        format::decode_versioned(format_args!("table `{}`", self.name), &entry.value)?
            .ok_or_else(|| self.damaged())
    }

    /// The entry that holds `definition`. One that has not changed keeps its bytes, of whatever
    /// version, so that a write which changes nothing makes no commit.
    pub fn definition_entry(&self, definition: &Definition) -> Entry {
        let is_same = self.definition().is_ok_and(|stored| stored == *definition);
        let kept = self.entries.get(Definition::KEY).filter(|_| is_same);
        kept.cloned().unwrap_or_else(|| definition.entry())
    }

    pub fn decode<'a, T: BorrowDecode<'a, ()>>(&self, entry: &'a Entry) -> Result<T> {
        format::decode(&entry.value).ok_or_else(|| self.damaged())
    }

    /// For entries that passed their checksum and still make no sense.
    pub fn damaged(&self) -> Error {
        let name = &self.name;
        let problem = format!("the log's record of table `{name}` is unreadable");
        Error::new(ErrorKind::Damaged, problem + "; recover the store from a backup").in_table(name)
    }

    pub fn size_bytes(&self) -> u64 {
        self.entries.segments().map(|file| file.length).sum()
    }

    pub fn open_segment(&self, file: &SegmentFile) -> Result<Segment> {
        self.files.open(&self.files.resolve(file)?)
    }

    /// The label of the file that erase has put in a segment's place, if it has.
    pub fn erased_label<T: Decode<()>>(&self, file: &SegmentFile) -> Result<Option<T>> {
        let Some(replacement) = self.files.replacement(file.id)? else { return Ok(None) };
        let label = format::take(&mut &replacement.label[..]);
        label.map(Some).ok_or_else(|| self.damaged())
    }

    /// Makes a segment of another table one of this one, and checks it on the way.
    pub fn copy_segment(&self, from: &StoredTable, file: &SegmentFile) -> Result<SegmentFile> {
        let file = from.files.resolve(file)?;
        let (source, bytes) = from.files.map(&file)?;
        Segment::open(source, bytes.clone(), file.checksum)?.verify()?;
        let (id, path, mut copy) = self.files.create()?;
        let written = copy.write_all(&bytes).and_then(|()| copy.flush());
        written.map_err(|cause| Error::io("write", &path, cause))?;
        copy.sync().map_err(|cause| Error::io("sync", &path, cause))?;
        Ok(SegmentFile { id, ..file })
    }

    pub fn new_segment(&self) -> NewSegment {
        NewSegment { table: self.clone(), started: None }
    }

    pub fn sorter(&self, fields: &[Field], sort_columns: usize) -> Sorter {
        let files = self.files.clone();
        Sorter::new(&self.context.workers, fields, sort_columns, move || files.scratch())
    }
}

/// A segment file that is created when its first row arrives.
pub(crate) struct NewSegment {
    table: StoredTable,
    started: Option<Started>,
}

type Started = (FileId, PathBuf, SegmentWriter<Box<dyn NewFile>>);

impl NewSegment {
    pub fn push(&mut self, tag: Tag, fields: &[Field], batch: Batch) -> Result<()> {
        if batch.is_empty() {
            return Ok(());
        }
        let (_, _, writer) = match &mut self.started {
            Some(started) => started,
            None => {
                let (id, path, file) = self.table.files.create()?;
                let writer = SegmentWriter::new(path.clone(), file, &self.table.context.workers);
                self.started.insert((id, path, writer))
            }
        };
        writer.push(tag, fields, batch)
    }

    /// Starts encoding the last rows in the background.
    pub fn close_blocks(&mut self) -> Result<()> {
        self.started.as_mut().map_or(Ok(()), |(_, _, writer)| writer.close_blocks())
    }

    /// Finishes and syncs the file, if there is one.
    pub fn finish(self) -> Result<Option<SegmentFile>> {
        let Some((id, path, writer)) = self.started else { return Ok(None) };
        let (mut file, written) = writer.finish()?;
        file.sync().map_err(|cause| Error::io("sync", &path, cause))?;
        Ok(Some(SegmentFile { id, length: written.length, checksum: written.checksum }))
    }
}
