//! Replacing a table's segments in every retained commit and stage at once.
//!
//! One commit maps old segments to new ones. The old files are then *purged*, once the views that
//! opened before that commit have ended. A marker file stands for the purge until it is done.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::fs::Lock;
use zstore_storage::{Error, Reason, Result};

use crate::folder::{SEGMENTS, TableTag};
use crate::lasting::BLIND_ERASURES;
use crate::locks::busy;
use crate::manifest::Manifest;
use crate::needed::Needed;
use crate::purge::Purge;
use crate::record::Record;
use crate::stage::Stage;
use crate::state::State;
use crate::sweep::Sweep;
use crate::{Change, FileId, Files, Log, Note, SegmentFile, Table, Writer, head};

/// The file that takes a segment's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The segment, as entries name it.
    pub old: FileId,
    /// The file that holds what is left of its rows.
    pub new: SegmentFile,
    /// Bytes that only the caller understands, for what those entries no longer say rightly.
    pub label: Vec<u8>,
}

/// An erasure in the making. It keeps the table's writers and vacuum out.
pub struct Erasure {
    log: Log,
    table: String,
    wait: Duration,
    writer: Writer,
    _vacuum: Box<dyn Lock>,
}

impl Log {
    /// Starts an erasure from a table, which need not exist in the newest commit.
    pub fn begin_erasure(&self, table: &str, wait: Duration) -> Result<Erasure> {
        let _vacuum = self.folder.lock_vacuum(wait)?;
        let mut writer = self.begin(wait);
        writer.lock(table)?;
        Ok(Erasure { log: self.clone(), table: table.to_owned(), wait, writer, _vacuum })
    }

    /// Commits the fact of an erasure that replaced nothing, since a copy may still have the rows
    /// from a forgotten commit. A copy drops its past at every erasure, so none is needed while all
    /// commits since the last one are retained.
    pub fn record_blind_erasure(
        &self,
        table: &str,
        wait: Duration,
        note: Note,
    ) -> Result<Option<u64>> {
        let floor = Manifest::read(&self.folder)?.floor;
        if floor <= self.view()?.last_erasure(table)?.max(1) {
            return Ok(None);
        }
        let mut writer = self.begin(wait);
        writer.lock(table)?;
        let entries = writer.entries(table);
        let edit = entries.raise(BLIND_ERASURES, entries.counter(BLIND_ERASURES) + 1);
        writer.apply(table, Change { edits: Vec::from_iter(edit), note, upkeep: true });
        writer.commit()
    }

    /// Finishes an erasure that was cut short, if nothing is in the way. The caller holds the
    /// table's lock, and has created no file yet.
    pub(crate) fn resume_purge(&self, table: TableTag, wait: Duration) -> Result<()> {
        if !self.is_in_bucket()
            && self.folder.length(&self.folder.erasing(table))?.is_some()
            && let Ok(_vacuum) = self.folder.lock_vacuum(Duration::ZERO)
        {
            self.purge_unless_read(table, wait, &mut Sweep::new(&self.folder, false))?;
        }
        Ok(())
    }

    /// The caller holds the vacuum's lock and the table's.
    pub(crate) fn purge_unless_read(
        &self,
        table: TableTag,
        wait: Duration,
        sweep: &mut Sweep,
    ) -> Result<()> {
        if self.is_read_unerased(table, Duration::ZERO)? {
            Ok(())
        } else {
            self.purge(table, wait, sweep)
        }
    }

    /// Whether a view that may be reading erased rows is still open after `wait`.
    ///
    /// A view pins its record and then reads the newest replacements. So once a record has been
    /// seen unpinned after the erasure's commit, no view of it needs the old files.
    fn is_read_unerased(&self, table: TableTag, wait: Duration) -> Result<bool> {
        let Manifest { base, floor, .. } = Manifest::read(&self.folder)?;
        let erased_in = self.newest_state()?.tagged(table)?.erased_in();
        Ok(self.folder.first_pinned(base..erased_in.max(floor), wait)?.is_some())
    }

    /// Deletes every file of the table that no new view can need: besides the replaced ones,
    /// those of crashed writers and discarded stages may hold the erased rows too.
    fn purge(&self, table: TableTag, wait: Duration, sweep: &mut Sweep) -> Result<()> {
        let folder = &*self.folder;
        let (manifest, newest) = (Manifest::read(folder)?, self.newest_state()?);
        let oldest = State::read(folder, &manifest, manifest.floor)?;
        let mut needed = Needed::from_state(&oldest)?;
        needed.add_commits(folder, newest.commit)?;
        {
            let _lock = folder.lock_store(wait)?;
            // What makes a file unneeded must not be lost while its deletion survives.
            head::settle(folder, newest.commit)?;
            folder.sync(&folder.root)?;
            let manifest = Manifest::read(folder)?;
            sweep.stages(&manifest)?;
            needed
                .add_stages(folder, manifest.stages.into_values().chain(folder.list_stages()?))?;
        }
        let files = needed.files(table, &newest)?;
        for (owner, id) in folder.list_segments()?.segments {
            if owner == table && !files.contains_key(&id) {
                sweep.delete(&folder.segment(table, id))?;
            }
        }
        // Otherwise a power loss could bring the files back without the marker.
        folder.sync(&folder.join(SEGMENTS))?;
        folder.remove(&folder.erasing(table))
    }
}

impl Erasure {
    /// The table's segment files, to read and to add to.
    pub fn files(&self) -> Files {
        self.writer.files(&self.table)
    }

    /// Calls `visit` with the table as each stage has it, and then as each retained commit left
    /// it, oldest first.
    pub fn visit(&self, visit: &mut dyn FnMut(Arc<Table>) -> Result<()>) -> Result<()> {
        self.log.folder.unpinned(|| self.visit_all(visit))
    }

    fn visit_all(&self, visit: &mut dyn FnMut(Arc<Table>) -> Result<()>) -> Result<()> {
        let folder = &*self.log.folder;
        let (manifest, stages) = Manifest::steady(folder, |manifest| {
            let stages = manifest.stages.values().map(|&id| Stage::read(folder, id));
            Ok((manifest.clone(), stages.collect::<Result<Vec<_>>>()?))
        })?;
        let staged = stages.iter().filter_map(|stage| stage.tables.get(&self.table));
        for staged in staged.filter(|staged| staged.table.exists) {
            visit(staged.table.decoded()?)?;
        }
        let mut state = State::read(folder, &manifest, manifest.floor)?;
        state.table(&self.table)?.map_or(Ok(()), &mut *visit)?;
        for commit in manifest.floor + 1..=self.log.newest_commit(&manifest)? {
            let record = Record::read(folder, commit)?;
            Arc::make_mut(&mut state).advance(folder, &record)?;
            if record.header.tables.iter().any(|change| change.name == self.table) {
                state.table(&self.table)?.map_or(Ok(()), &mut *visit)?;
            }
        }
        Ok(())
    }

    /// Commits `replacements`, if there are any, tells `committed` the number, and deletes the old
    /// files. `visited` is every segment that [`visit`](Self::visit) showed.
    pub fn finish(
        mut self,
        replacements: &[Replacement],
        visited: &HashSet<FileId>,
        note: Note,
        committed: impl FnOnce(u64),
    ) -> Result<()> {
        let (folder, tag) = (&*self.log.folder, TableTag::of(&self.table));
        // The commit syncs the marker's name together with those of the new segments.
        if !folder.is_bucket() {
            let marker = folder.erasing(tag);
            folder.overwrite(&marker, &[]).map_err(|error| Error::io("create", &marker, error))?;
        }
        if !replacements.is_empty() {
            // A forgotten commit or a discarded stage was not visited, and must not come back.
            folder.sync(&folder.root)?;
            let table = self.writer.entries(&self.table);
            let edits = table.replace(replacements, |id| visited.contains(&id));
            self.writer.apply(&self.table, Change { edits, note, upkeep: true });
        }
        // This frees the table: a writer that waits for it may hold one of the older views.
        let (seen, commit) = (self.writer.seen(), self.writer.commit());
        let commit = commit.map(|number| number.map_or((), committed));
        if let Some(remote) = &folder.remote {
            let purge = Purge { log: &self.log, remote, table: &self.table, wait: self.wait };
            return purge.after(commit, seen, visited);
        }
        commit?;
        if self.log.is_read_unerased(tag, self.wait)? {
            return Err(unfinished("a read of an earlier commit is still open"));
        }
        let lock = folder.lock_table(tag, self.wait)?;
        let _lock = lock.ok_or_else(|| unfinished("another writer is using the table"))?;
        self.log.purge(tag, self.wait, &mut Sweep::new(folder, false))
    }
}

fn unfinished(reason: &str) -> Error {
    busy(&format!("no new read shows what was erased, but its files remain because {reason}"))
        .because(Reason::Unfinished)
}
