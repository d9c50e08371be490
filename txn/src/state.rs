//! Every table as of one commit, rebuilt from a checkpoint and the records after it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use zstore_storage::{Result, damaged_file};

use crate::checkpoint::{self, Backlog};
use crate::folder::{Folder, TableTag, missing};
use crate::frame::Section;
use crate::manifest::Manifest;
use crate::record::Record;
use crate::{FileId, Table};

/// It holds all the bytes that it needs, so it outlives the files that it came from.
#[derive(Clone, Default)]
pub(crate) struct State {
    pub commit: u64,
    pub time_micros: i64,
    /// Of the commit's record.
    pub checksum: u32,
    /// The file of the last stage that was published, and the commit that it became.
    pub last_published: Option<(FileId, u64)>,
    /// Dropped ones too, for their change numbers and their lasting entries.
    pub tables: BTreeMap<String, Arc<LazyTable>>,
    pub backlog: Backlog,
    /// No commit after this one has given up segments for deletion.
    pub swept_in: u64,
}

impl State {
    /// A commit as the disk has it, whatever is in memory.
    pub fn read(folder: &Folder, manifest: &Manifest, commit: u64) -> Result<Arc<Self>> {
        Self::load(&folder.afresh(), manifest, commit, &Arc::default())
    }

    /// Walks back from `commit` to `known` or to a checkpoint, whichever is nearer.
    pub fn load(
        folder: &Folder,
        manifest: &Manifest,
        commit: u64,
        known: &Arc<State>,
    ) -> Result<Arc<Self>> {
        let mut records = Vec::<Record>::new();
        let mut number = commit;
        let mut state = loop {
            if number == known.commit {
                break known.clone();
            }
            if number == 0 {
                break Arc::default();
            }
            let checksum = records.last().map(|next| next.header.previous);
            let record = Record::recall(folder, number, checksum)?;
            if record.header.checkpointed || number == manifest.base {
                match checkpoint::recall(folder, number, record.checksum)? {
                    Some(state) if state.checksum == record.checksum => break Arc::new(state),
                    Some(_) => return Err(checkpoint::mismatch(folder, number)),
                    None if number == manifest.base => {
                        return Err(missing(&folder.checkpoint(number)));
                    }
                    None => {}
                }
            }
            records.push(record);
            number -= 1;
        };
        while let Some(record) = records.pop() {
            Arc::make_mut(&mut state).advance(folder, &record)?;
        }
        Ok(state)
    }

    /// Moves on to the next commit.
    pub fn advance(&mut self, folder: &Folder, record: &Record) -> Result<()> {
        let number = record.header.number;
        if record.header.previous != self.checksum || record.header.time_micros <= self.time_micros
        {
            let problem = format!("it does not follow {}", folder.record(self.commit).display());
            return Err(damaged_file(&folder.record(number), problem));
        }
        for (change, edits) in record.header.tables.iter().zip(&record.edits) {
            let table = Arc::make_mut(self.tables.entry(change.name.clone()).or_default());
            if !change.upkeep || table.exists != change.exists {
                table.changed_in = number;
            }
            table.exists = change.exists;
            table.push(number, edits.clone());
        }
        self.last_published =
            record.header.published.map(|id| (id, number)).or(self.last_published);
        if !record.swept.is_empty() {
            self.swept_in = number;
        }
        self.commit = number;
        self.time_micros = record.header.time_micros;
        self.checksum = record.checksum;
        self.backlog.add(record.length);
        Ok(())
    }

    pub fn table(&self, name: &str) -> Result<Option<Arc<Table>>> {
        self.tables.get(name).filter(|table| table.exists).map(|table| table.decoded()).transpose()
    }

    /// The entries of the table that has this tag, whether or not it exists.
    pub fn tagged(&self, tag: TableTag) -> Result<Arc<Table>> {
        let found = self.tables.iter().find(|(name, _)| TableTag::of(name) == tag);
        found.map_or_else(|| Ok(Arc::default()), |(_, table)| table.decoded())
    }

    /// The commit that a stage's file became, if it was the last to be published.
    pub fn published(&self, stage: FileId) -> Option<u64> {
        self.last_published.filter(|&(id, _)| id == stage).map(|(_, commit)| commit)
    }
}

/// A table that is decoded on first use, so that opening a store does not pay for every table.
#[derive(Clone, Default)]
pub(crate) struct LazyTable {
    /// The last commit that changed an answer.
    pub changed_in: u64,
    pub exists: bool,
    start: Start,
    /// Edits since `start`, each with its commit.
    edits: Vec<(u64, Section)>,
    decoded: OnceLock<Arc<Table>>,
}

#[derive(Clone, Default)]
enum Start {
    #[default]
    Empty,
    Stored(Section),
    Decoded(Arc<Table>),
}

impl LazyTable {
    pub fn stored(changed_in: u64, exists: bool, slots: Section) -> Self {
        Self { changed_in, exists, start: Start::Stored(slots), ..Self::default() }
    }

    pub fn held(changed_in: u64, exists: bool, entries: Arc<Table>) -> Self {
        Self { changed_in, exists, start: Start::Decoded(entries), ..Self::default() }
    }

    fn push(&mut self, commit: u64, edits: Section) {
        if let Some(table) = self.decoded.take() {
            self.start = Start::Decoded(table);
            self.edits.clear();
        }
        self.edits.push((commit, edits));
    }

    pub fn decoded(&self) -> Result<Arc<Table>> {
        if let Some(table) = self.decoded.get() {
            return Ok(table.clone());
        }
        let mut table = match &self.start {
            Start::Empty => Table::default(),
            Start::Stored(slots) => Table::decode(slots.checked()?)
                .ok_or_else(|| slots.damaged("a table cannot be decoded"))?,
            Start::Decoded(table) => Table::clone(table),
        };
        for (commit, edits) in &self.edits {
            for edit in edits.values()? {
                table.apply(edit, *commit);
            }
        }
        Ok(self.decoded.get_or_init(|| Arc::new(table)).clone())
    }

    /// Whether two states of one table, or of none, are the same.
    pub fn is_same(a: Option<&Arc<Self>>, b: Option<&Arc<Self>>) -> Result<bool> {
        let (Some(a), Some(b)) = (a, b) else { return Ok(a.is_none() && b.is_none()) };
        Ok(Arc::ptr_eq(a, b)
            || (a.changed_in, a.exists) == (b.changed_in, b.exists)
                && a.encoded()? == b.encoded()?)
    }

    /// The table's section of a checkpoint.
    pub fn encoded(&self) -> Result<Bytes> {
        if let (Start::Stored(slots), []) = (&self.start, &self.edits[..]) {
            return slots.checked().cloned();
        }
        Ok(self.decoded()?.encode())
    }
}
