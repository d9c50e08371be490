//! The segments that a run of commits and some stages refer to.

use std::collections::{BTreeMap, HashMap, HashSet};

use zstore_storage::Result;

use crate::folder::{Folder, TableTag};
use crate::record::Record;
use crate::stage::Stage;
use crate::state::{LazyTable, State};
use crate::{Edit, FileId, SegmentFile};

pub(crate) struct Needed {
    /// As entries name them, before any replacement.
    tables: BTreeMap<TableTag, HashMap<FileId, SegmentFile>>,
    through: u64,
    stages: HashSet<FileId>,
}

impl Needed {
    pub fn from_state(state: &State) -> Result<Self> {
        let mut needed = Self::after(state.commit);
        state.tables.iter().try_for_each(|(name, table)| needed.add_table(name, table))?;
        Ok(needed)
    }

    /// Nothing, until the commits after this one are added.
    pub fn after(commit: u64) -> Self {
        Self { tables: BTreeMap::new(), through: commit, stages: HashSet::new() }
    }

    /// Adds the commits up to `newest`.
    pub fn add_commits(&mut self, folder: &Folder, newest: u64) -> Result<()> {
        while self.through < newest {
            self.through += 1;
            let record = Record::read(folder, self.through)?;
            for (change, edits) in record.header.tables.iter().zip(record.edits) {
                // A segment that one write of a commit added and another removed has no file.
                let mut put = HashMap::new();
                for edit in edits.values()? {
                    match edit {
                        Edit::Put(key, entry) | Edit::Upkeep(key, entry) => {
                            drop(put.insert(key, entry))
                        }
                        Edit::Delete(key) => drop(put.remove(&key)),
                        Edit::DropTable => put.clear(),
                    }
                }
                self.add(&change.name, put.values().flat_map(|entry| &entry.segments));
            }
        }
        Ok(())
    }

    pub fn add_stages(&mut self, folder: &Folder, ids: impl Iterator<Item = FileId>) -> Result<()> {
        for id in ids {
            if !self.stages.contains(&id) {
                for (name, staged) in Stage::read(folder, id)?.tables {
                    self.add_table(&name, &staged.table)?;
                }
                self.stages.insert(id);
            }
        }
        Ok(())
    }

    pub fn tables(&self) -> impl Iterator<Item = TableTag> {
        self.tables.keys().copied()
    }

    /// The files that hold a table's needed segments, given the replacements in `newest`.
    pub fn files(&self, table: TableTag, newest: &State) -> Result<BTreeMap<FileId, SegmentFile>> {
        let replacements = newest.tagged(table)?;
        let named = self.tables.get(&table).into_iter().flat_map(HashMap::values);
        named.map(|&file| replacements.resolve(file).map(|file| (file.id, file))).collect()
    }

    fn add_table(&mut self, name: &str, table: &LazyTable) -> Result<()> {
        self.add(name, table.decoded()?.segments());
        Ok(())
    }

    fn add<'a>(&mut self, table: &str, files: impl Iterator<Item = &'a SegmentFile>) {
        let known = self.tables.entry(TableTag::of(table)).or_default();
        known.extend(files.map(|file| (file.id, *file)));
    }
}
