//! A commit in the making: its table locks, its changes and its new files.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use zstore_storage::fs::Lock;
use zstore_storage::{Error, ErrorKind, Reason, Result, format, message};

use crate::commit::{Draft, append};
use crate::files::{Created, Owner};
use crate::folder::{LOCKS, SEGMENTS, TableTag};
use crate::lasting::is_lasting;
use crate::locks::busy;
use crate::manifest::{Manifest, Role};
use crate::overtaken::table_changed;
use crate::record::TableChange;
use crate::remedies::WAIT;
use crate::stage::{Stage, StagedTable};
use crate::state::{LazyTable, State};
use crate::table::UNCOMMITTED;
use crate::{Change, Edit, FileId, Files, Log, Table, View, head};

/// Collects changes to any number of tables and commits them at once, or puts them in a stage.
/// Dropping it discards them, and deletes the files that it created.
pub struct Writer {
    log: Log,
    wait: Duration,
    stage: Option<String>,
    tables: BTreeMap<String, LockedTable>,
    created: Arc<Created>,
    /// The newest commit whose state the caller has been given.
    seen: u64,
    /// The commit that was the newest before it made or chose any segment.
    since: u64,
    /// Whether the store was a backup then. A repeat of that deletes the segments it does not know.
    began_in_backup: bool,
}

struct LockedTable {
    lock: Box<dyn Lock>,
    /// As of the newest commit.
    committed: Option<Arc<LazyTable>>,
    /// As the writer's stage has it, if it does.
    staged: Option<Arc<LazyTable>>,
    /// The change number of the table that the writer, or its stage, started from.
    changed_in: u64,
    /// With this writer's changes applied.
    entries: Arc<Table>,
    exists: bool,
    /// Those changes, as the record will hold them.
    change: Option<(TableChange, Vec<u8>)>,
    /// The keys that they put.
    put: Vec<Vec<u8>>,
    is_loaded: bool,
}

impl Writer {
    pub(crate) fn new(log: Log, stage: Option<String>, wait: Duration) -> Self {
        let (tables, created) = Default::default();
        Self { log, wait, stage, tables, created, seen: 0, since: u64::MAX, began_in_backup: false }
    }

    /// Locks a table, which need not exist, and returns it with this writer's changes applied.
    ///
    /// Lock tables in name order. One that is out of order is tried only once, since two writers
    /// that waited for each other would both fail.
    pub fn lock(&mut self, table: &str) -> Result<Option<Arc<Table>>> {
        if !self.holds(table) {
            let locked = self.acquire(table)?;
            self.created.tables().insert(TableTag::of(table), BTreeSet::new());
            self.tables.insert(table.to_owned(), locked);
        }
        Ok(self.tables[table].exists.then(|| self.entries(table)))
    }

    fn acquire(&mut self, table: &str) -> Result<LockedTable> {
        let in_order = self.tables.keys().next_back().is_none_or(|last| last.as_str() < table);
        let wait = if in_order { self.wait } else { Duration::ZERO };
        let tag = TableTag::of(table);
        let Some(lock) = self.log.folder.lock_table(tag, wait)? else {
            let reason = format!("another writer is using table \"{}\"", table.escape_debug());
            if in_order {
                return Err(busy(&reason));
            }
            let message = message!(
                "{reason}; try again; ",
                WAIT,
                " applies only to tables written in name order"
            );
            return Err(Error::new(ErrorKind::Busy, message));
        };
        self.log.wait_for_repeat(self.wait)?;
        // This write does not depend on it, and after a failure it is still due at the next one.
        let _ = self.log.resume_purge(tag, self.wait);
        // Read after locking: from here on nobody else changes the table, and vacuum deletes none
        // of its files, so they need no pin.
        let (manifest, state, stage) = self.log.newest_with(self.stage.as_deref())?;
        self.began_in_backup |= manifest.role != Role::Original;
        if state.commit == 0 && self.tables.is_empty() {
            // Segments or records that outlived the name `STORE` would be a damaged store.
            self.log.folder.sync(&self.log.folder.root)?;
        }
        let committed = state.tables.get(table).cloned();
        let staged = stage.and_then(|mut stage| stage.tables.remove(table)).map(|t| t.table);
        let start = staged.clone().or_else(|| committed.clone()).unwrap_or_default();
        let (entries, exists, changed_in) = (start.decoded()?, start.exists, start.changed_in);
        self.seen = state.commit;
        self.prepared_since(state.commit);
        let (change, put, is_loaded) = (None, Vec::new(), false);
        Ok(LockedTable {
            lock,
            committed,
            staged,
            changed_in,
            entries,
            exists,
            change,
            put,
            is_loaded,
        })
    }

    /// The entries of a locked table. One that does not exist may still have counters.
    pub fn entries(&self, table: &str) -> Arc<Table> {
        self.tables.get(table).map(|locked| locked.entries.clone()).unwrap_or_default()
    }

    pub(crate) fn seen(&self) -> u64 {
        self.seen
    }

    /// Whether its changes go to a stage.
    pub fn is_staged(&self) -> bool {
        self.stage.is_some()
    }

    /// Whether this writer has locked a table.
    pub fn holds(&self, table: &str) -> bool {
        self.tables.contains_key(table)
    }

    /// The name of every table, in order, with this writer's changes applied.
    pub fn table_names(&self) -> Result<Vec<String>> {
        let mut names = self.view()?.table_names();
        names.retain(|name| !self.holds(name));
        let own = self.tables.iter().filter(|(_, locked)| locked.exists);
        names.extend(own.map(|(name, _)| name.clone()));
        names.sort_unstable();
        Ok(names)
    }

    /// What this writer sees of the tables that it has not locked.
    pub fn view(&self) -> Result<View> {
        self.log.view_of(self.stage.as_deref(), |_, newest| Ok(newest)).map(|(view, _)| view)
    }

    /// A table's segment files, to read and to add to while this writer holds its lock.
    pub fn files(&self, table: &str) -> Files {
        Files {
            folder: self.log.folder.clone(),
            table: TableTag::of(table),
            owner: Owner::Writer(self.created.clone()),
            newest: self.tables.get(table).and_then(|locked| locked.committed.clone()),
            damage: None,
            commit: self.since,
            since: self.since,
        }
    }

    /// Says that the changes may name segments which were made or chosen before this writer began,
    /// perhaps by another process, and not before `commit` was the newest. In a bucket the commit
    /// fails if a vacuum has given up one of them since.
    pub fn prepared_since(&mut self, commit: u64) {
        self.since = self.since.min(commit);
    }

    /// Applies a change in memory.
    ///
    /// # Panics
    ///
    /// If the table has not been [locked](Self::lock).
    pub fn apply(&mut self, table: &str, change: Change) {
        let locked = self.tables.get_mut(table).expect("a table is locked before it is changed");
        let (summary, edits) = locked.change.get_or_insert_with(|| {
            let name = table.to_owned();
            (TableChange { name, exists: false, upkeep: true, notes: Vec::new() }, Vec::new())
        });
        for edit in change.edits {
            format::append(&edit, edits);
            match &edit {
                Edit::Put(key, _) | Edit::Upkeep(key, _) => {
                    locked.exists |= !is_lasting(key);
                    locked.put.push(key.clone());
                }
                Edit::Delete(_) => {}
                Edit::DropTable => locked.exists = false,
            }
            Arc::make_mut(&mut locked.entries).apply(edit, UNCOMMITTED);
        }
        summary.exists = locked.exists;
        summary.upkeep &= change.upkeep;
        summary.notes.push(change.note);
    }

    /// Has [`Log::noted_load`] give the time of this writer's commit for a locked table, even if
    /// there turns out to be nothing to commit.
    pub fn note_load(&mut self, table: &str) {
        self.tables.entry(table.into()).and_modify(|locked| locked.is_loaded = true);
    }

    /// Makes the changes durable and returns the commit's number. It is `None` if there were no
    /// changes, or if they went to a stage.
    pub fn commit(self) -> Result<Option<u64>> {
        self.finish(None)
    }

    /// `published` is the file of the stage that the changes come from.
    pub(crate) fn finish(mut self, published: Option<FileId>) -> Result<Option<u64>> {
        let folder = &self.log.folder;
        let mut unused = self.created.tables().clone();
        let mut has_new_files = false;
        for (name, locked) in &self.tables {
            let Some(ids) = unused.get_mut(&TableTag::of(name)) else { continue };
            for file in locked.put.iter().flat_map(|key| locked.entries.files_of(key)) {
                has_new_files |= ids.remove(&file.id);
            }
        }
        if has_new_files {
            folder.sync(&folder.join(SEGMENTS))?;
        }

        if let Some((name, _)) = self.tables.iter().find(|(_, table)| table.lock.is_deleted()) {
            let message = format!(
                "the lock file of table `{name}` was deleted during this write, which has changed \
                 nothing; run it again, and leave `{LOCKS}` alone: a lock ends with its process"
            );
            return Err(Error::new(ErrorKind::Conflict, message));
        }

        let outcome = self.record(published);
        let folder = &self.log.folder;
        match outcome {
            Ok(number) => {
                *self.created.tables() = unused;
                for (name, locked) in self.tables.iter().filter(|_| self.stage.is_none()) {
                    match locked.exists {
                        true if locked.is_loaded => folder.note_load(name),
                        false if locked.committed.is_some() => folder.forget_load(name),
                        _ => {}
                    }
                }
                Ok(number)
            }
            Err(error) => {
                if error.reason() == Some(Reason::OutcomeUnknown) {
                    // The record may be in the log, so every file that it refers to must stay.
                    self.created.tables().clear();
                }
                Err(error)
            }
        }
    }

    /// Writes the record, or the stage.
    fn record(&mut self, published: Option<FileId>) -> Result<Option<u64>> {
        let changes = Vec::from_iter(self.tables.values_mut().map(|table| table.change.take()));
        let changed = changes.into_iter().zip(self.tables.values());
        let changed = Vec::from_iter(changed.filter_map(|(change, table)| Some((change?, table))));
        let mut since = self.since;
        let mut check = |manifest: &Manifest, newest: &State, stage: Option<&Stage>| {
            self.check_not_overtaken(manifest, newest, stage, &mut since)
        };
        if let Some(stage) = &self.stage {
            let staged = changed.into_iter().map(|((change, _), locked)| {
                let entries = locked.entries.clone();
                let table = Arc::new(LazyTable::held(locked.changed_in, locked.exists, entries));
                (StagedTable { change, table }, locked.staged.is_some())
            });
            let staged = Vec::from_iter(staged);
            return self.log.write_stage(stage, &staged, self.wait, check).map(|()| None);
        }
        if changed.is_empty() {
            if self.log.is_in_bucket() && self.tables.len() > 1 {
                // The tables were read at different times, and must have stood so together.
                let (manifest, newest, _) = self.log.newest_with(None)?;
                check(&manifest, &newest, None)?;
            }
            // A retry may have found its work done by a writer that died before its last sync.
            return head::settle(&self.log.folder, self.seen).map(|()| None);
        }
        let (tables, edits) =
            changed.into_iter().map(|((change, edits), _)| (change, Bytes::from(edits))).unzip();
        let draft = Draft { tables, edits, published, swept: Vec::new() };
        append(&self.log, draft, self.wait, &mut |manifest, newest| check(manifest, newest, None))
            .map(Some)
    }

    /// What the tables' locks make sure of on a disk: that the tables are as they were read, and
    /// that the segments are there. The commits up to `since` have been checked.
    fn check_not_overtaken(
        &self,
        manifest: &Manifest,
        newest: &State,
        stage: Option<&Stage>,
        since: &mut u64,
    ) -> Result<()> {
        if !self.log.is_in_bucket() {
            return Ok(());
        }
        let mut files = HashSet::new();
        for (name, locked) in &self.tables {
            let staged = stage.and_then(|stage| stage.tables.get(name)).map(|own| &own.table);
            // A table that has left the stage is no race to run again: the stage reports it.
            if !LazyTable::is_same(locked.committed.as_ref(), newest.tables.get(name))?
                || staged.is_some() && !LazyTable::is_same(locked.staged.as_ref(), staged)?
            {
                return Err(table_changed(name));
            }
            let committed = locked.committed.clone().unwrap_or_default().decoded()?;
            for file in locked.put.iter().flat_map(|key| locked.entries.files_of(key)) {
                files.insert(committed.resolve(file)?.id);
            }
        }
        self.log.folder.check_not_swept(manifest, newest, *since, &files)?;
        if self.began_in_backup {
            self.log.folder.check_present(&files)?;
        }
        *since = newest.commit;
        Ok(())
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let folder = &self.log.folder;
        for (table, ids) in std::mem::take(&mut *self.created.tables()) {
            for id in ids {
                // What cannot be deleted now is left to vacuum.
                let _ = folder.remove(&folder.segment(table, id));
            }
        }
    }
}

impl fmt::Debug for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("locked", &self.tables.keys()).finish_non_exhaustive()
    }
}
