//! A stage's file: each table that the stage wrote, whole. Every write to a stage makes a new file.

use std::collections::BTreeMap;
use std::sync::Arc;

use bincode::{Decode, Encode};
use zstore_storage::{Error, Reason, Result, damaged_file, message};

use crate::FileId;
use crate::folder::{Folder, required};
use crate::frame::{Frame, Kind, seal};
use crate::record::TableChange;
use crate::remedies::STAGE_LIST;
use crate::state::{LazyTable, State};

const KIND: &Kind = &Kind { magic: b"ZSTORE\0G", version: 1 };

#[derive(Encode, Decode)]
struct Header {
    id: FileId,
    time_micros: i64,
    /// Each with the change number that the table had when the stage first wrote it.
    tables: Vec<(TableChange, u64)>,
}

pub(crate) struct Stage {
    pub id: FileId,
    /// When it was last written.
    pub time_micros: i64,
    pub tables: BTreeMap<String, StagedTable>,
}

#[derive(Clone)]
pub(crate) struct StagedTable {
    /// All the stage's writes to the table, as one.
    pub change: TableChange,
    /// Its `changed_in` is that of the table that the stage started from.
    pub table: Arc<LazyTable>,
}

impl Stage {
    pub fn read(folder: &Folder, id: FileId) -> Result<Self> {
        let path = folder.stage(id);
        let bytes = required(folder.map(&path), &path)?;
        let Frame { header, sections, .. } = Frame::<Header>::open(KIND, &path, bytes)?;
        if header.id != id || header.tables.len() != sections.len() {
            return Err(damaged_file(&path, "it holds another stage"));
        }
        let tables =
            header.tables.into_iter().zip(sections).map(|((change, changed_in), slots)| {
                let table = Arc::new(LazyTable::stored(changed_in, change.exists, slots));
                (change.name.clone(), StagedTable { change, table })
            });
        Ok(Self { id, time_micros: header.time_micros, tables: tables.collect() })
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let staged = || self.tables.values();
        let tables = staged().map(|staged| (staged.change.clone(), staged.table.changed_in));
        let header =
            Header { id: self.id, time_micros: self.time_micros, tables: tables.collect() };
        let sections: Result<Vec<_>> = staged().map(|staged| staged.table.encoded()).collect();
        Ok(seal(KIND, &header, &sections?))
    }

    /// `state`, with the stage's tables in place of its own.
    pub fn over(&self, state: &State) -> State {
        let mut state = state.clone();
        let tables = self.tables.iter().map(|(name, staged)| (name.clone(), staged.table.clone()));
        state.tables.extend(tables);
        state
    }

    /// A table of the stage that a commit has changed since, and the last such commit.
    pub fn conflict(&self, newest: &State) -> Option<(String, u64)> {
        self.tables.iter().find_map(|(name, staged)| {
            let changed_in = newest.tables.get(name).map_or(0, |table| table.changed_in);
            (changed_in != staged.table.changed_in).then(|| (name.clone(), changed_in))
        })
    }
}

pub(crate) fn no_such_stage(name: &str) -> Error {
    let name = name.escape_debug();
    Error::refused(message!("there is no stage `{name}`; ", STAGE_LIST, " lists them"))
        .because(Reason::NotFound)
}
