//! Writing, listing, publishing and discarding stages.
//!
//! `STORE` names each stage's file. A view pins that file and then reads `STORE` again; a writer
//! changes `STORE` and then looks for a pin. So a file that is in use stays, until a later vacuum.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::claim::claim;
use crate::commit::{Draft, follow};
use crate::folder::{Folder, STAGES};
use crate::locks::busy;
use crate::manifest::Manifest;
use crate::overtaken::outrun;
use crate::remedies::{STAGE_DISCARD, STAGE_LIST};
use crate::stage::{Stage, StagedTable, no_such_stage};
use crate::state::State;
use crate::{Change, Edit, FileId, Log, Note, head};

/// One line of the list of stages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StageListing {
    /// The stage's name.
    pub name: String,
    /// When it was last written, in microseconds since 1970 in UTC.
    pub time_micros: i64,
    /// Each change with the name of its table: by table, and then in the order applied.
    pub notes: Vec<(String, Note)>,
    /// A table that has changed since the stage wrote it, and the commit that changed it.
    pub conflict: Option<(String, u64)>,
}

impl Log {
    /// The stages, in name order.
    pub fn stages(&self) -> Result<Vec<StageListing>> {
        Manifest::steady(&self.folder, |manifest| {
            let newest = self.newest_state_under(manifest)?;
            let mut listings = Vec::new();
            for name in manifest.stages.keys() {
                let Some(id) = manifest.stage(name, &newest) else { continue };
                let stage = Stage::read(&self.folder, id)?;
                let (time_micros, conflict) = (stage.time_micros, stage.conflict(&newest));
                let notes =
                    stage.tables.into_values().flat_map(|t| t.change.into_notes()).collect();
                listings.push(StageListing { name: name.clone(), time_micros, notes, conflict });
            }
            Ok(listings)
        })
    }

    /// Makes a stage one commit and removes it. Returns `None` if it holds no change.
    pub fn publish(&self, name: &str, wait: Duration) -> Result<Option<u64>> {
        self.retry(wait, || self.publish_once(name, wait))
    }

    fn publish_once(&self, name: &str, wait: Duration) -> Result<Option<u64>> {
        let mut writer = self.begin(wait);
        let (stage, newest) = loop {
            let (stage, newest) = Manifest::steady(&self.folder, |manifest| {
                let &id = manifest.stages.get(name).ok_or_else(|| no_such_stage(name))?;
                let newest = self.newest_state_under(manifest)?;
                Ok((Stage::read(&self.folder, id)?, newest))
            })?;
            // Only what was read under the tables' locks counts.
            if stage.tables.keys().all(|table| writer.holds(table)) {
                break (stage, newest);
            }
            writer = self.begin(wait);
            stage.tables.keys().try_for_each(|table| writer.lock(table).map(drop))?;
        };
        // With a commit, an earlier call was cut short between committing and removing the stage.
        let commit = newest.published(stage.id);
        if commit.is_some() || stage.tables.is_empty() {
            return self.remove_stage(name, Some(stage.id), wait).map(|_| commit);
        }
        if let Some((table, commit)) = stage.conflict(&newest) {
            let message = message!(
                "stage `{name}` cannot be published: commit {commit} has changed table \
                 `{table}` since the stage wrote it; the stage is kept: remove it with ",
                STAGE_DISCARD,
                ", and write it again"
            );
            return Err(Error::new(ErrorKind::Conflict, message).in_table(table));
        }
        for (table, StagedTable { change, table: staged }) in stage.tables {
            let mut edits = writer.entries(&table).edits_to(&*staged.decoded()?);
            edits.extend((!change.exists).then_some(Edit::DropTable));
            for note in change.notes {
                let edits = std::mem::take(&mut edits);
                writer.apply(&table, Change { edits, note, upkeep: change.upkeep });
            }
        }
        let commit = writer.finish(Some(stage.id))?;
        // The commit stands either way, and says that the stage is gone.
        let _ = self.remove_stage(name, Some(stage.id), wait);
        Ok(commit)
    }

    /// Removes a stage. Vacuum then frees its segments.
    pub fn discard(&self, name: &str, wait: Duration) -> Result<()> {
        if self.remove_stage(name, None, wait)? { Ok(()) } else { Err(no_such_stage(name)) }
    }

    /// Removes a stage, unless its file is not `expected`. Returns whether it was unpublished.
    fn remove_stage(&self, name: &str, expected: Option<FileId>, wait: Duration) -> Result<bool> {
        let folder = &*self.folder;
        let _lock = folder.lock_store(wait)?;
        folder.contend(wait, || {
            let manifest = Manifest::read(folder)?;
            let listed = manifest.stages.get(name).copied();
            let Some(id) = listed.filter(|&id| expected.unwrap_or(id) == id) else {
                return Ok(false);
            };
            let mut manifest = claim(folder, manifest)?;
            let newest = self.newest_state()?;
            self.void_promise(&manifest, &newest)?;
            manifest.stages.remove(name);
            // The stage must not vanish while the commit that published it can still be lost.
            head::settle(folder, newest.commit)?;
            record_stages(folder, manifest, &format!("removing stage `{name}`"))?;
            retire(folder, id);
            Ok(newest.published(id).is_none())
        })
    }

    /// `STORE`, the newest state, and a stage as of the same moment if it exists.
    pub(crate) fn newest_with(
        &self,
        stage: Option<&str>,
    ) -> Result<(Manifest, Arc<State>, Option<Stage>)> {
        Manifest::steady(&self.folder, |manifest| {
            let newest = self.newest_state_under(manifest)?;
            let id = stage.and_then(|name| manifest.stage(name, &newest));
            Ok((manifest.clone(), newest, id.map(|id| Stage::read(&self.folder, id)).transpose()?))
        })
    }

    /// Where a publishing may be about to commit, takes its number with an empty commit, and has the
    /// caller start over. `newest` was read after `manifest`.
    fn void_promise(&self, manifest: &Manifest, newest: &State) -> Result<()> {
        if !self.is_in_bucket() || manifest.revision.promised <= newest.commit {
            return Ok(());
        }
        follow(self, manifest, newest, &Draft::default()).and_then(|_| Err(outrun()))
    }

    /// Puts tables into a stage, which it creates if need be. Each comes with whether it was read
    /// from the stage. The caller holds their locks, and has made their new segments durable.
    pub(crate) fn write_stage(
        &self,
        name: &str,
        written: &[(StagedTable, bool)],
        wait: Duration,
        mut check: impl FnMut(&Manifest, &State, Option<&Stage>) -> Result<()>,
    ) -> Result<()> {
        let _lock = self.folder.lock_store(wait)?;
        self.folder.contend(wait, || {
            let (manifest, newest, old) = self.newest_with(Some(name))?;
            check(&manifest, &newest, old.as_ref())?;
            self.void_promise(&manifest, &newest)?;
            self.replace_stage(name, written, manifest, &newest, old)
        })
    }

    fn replace_stage(
        &self,
        name: &str,
        written: &[(StagedTable, bool)],
        manifest: Manifest,
        newest: &State,
        old: Option<Stage>,
    ) -> Result<()> {
        let folder = &*self.folder;
        head::settle(folder, newest.commit)?;
        if old.is_some() && written.is_empty() {
            // A retry may have found its work done by a writer that died before its last sync.
            return folder.sync(&folder.root);
        }
        let mut tables = old.map_or_else(BTreeMap::new, |stage| stage.tables);
        for (mut new, was_staged) in written.iter().cloned() {
            match tables.remove(&new.change.name) {
                Some(StagedTable { change: earlier, .. }) => {
                    new.change.upkeep &= earlier.upkeep;
                    new.change.notes.splice(..0, earlier.notes);
                }
                None if was_staged => {
                    let message = format!("stage `{name}` was discarded during this write to it");
                    return Err(Error::new(ErrorKind::Conflict, message));
                }
                None => {}
            }
            tables.insert(new.change.name.clone(), new);
        }
        let stage = Stage { id: folder.new_id()?, time_micros: folder.fs.now_micros(), tables };
        let mut manifest = claim(folder, manifest)?;
        let replaced = manifest.stages.insert(name.to_owned(), stage.id);
        folder
            .place(&folder.stage(stage.id), &stage.encode()?)
            .and_then(|()| folder.sync(&folder.join(STAGES)))
            .inspect_err(|_| retire(folder, stage.id))?;
        record_stages(folder, manifest, &format!("the write to stage `{name}`"))?;
        replaced.inspect(|&id| retire(folder, id));
        Ok(())
    }
}

/// Makes a `STORE` with other stages durable. `change` says what has happened to them.
#[track_caller]
fn record_stages(folder: &Folder, manifest: Manifest, change: &str) -> Result<()> {
    let unknown = |error: Error| {
        if error.reason() == Some(Reason::Overtaken) {
            return error;
        }
        let message = message!(
            "the outcome of {change} is unknown; check ",
            STAGE_LIST,
            " before trying again"
        );
        Error::new(ErrorKind::Io, message).because(Reason::OutcomeUnknown).caused_by(error)
    };
    manifest.write(folder).map_err(unknown)?;
    folder.sync(&folder.root).map_err(unknown)
}

/// Readies `STORE` for a commit that publishes the stage file `id`, under the store's lock.
/// The log remembers only the last stage that it published, so none before may still be listed.
pub(crate) fn prepare_publishing(
    folder: &Folder,
    manifest: &Manifest,
    newest: &State,
    id: FileId,
) -> Result<()> {
    if !manifest.lists(id) {
        let problem = "the stage was written or discarded while it was being published";
        return Err(match folder.is_bucket() {
            true => Error::new(ErrorKind::Conflict, problem).because(Reason::Overtaken),
            false => busy(problem),
        });
    }
    let mut cleared = manifest.without_published(newest);
    if folder.is_bucket() {
        // It takes the lock's place until the commit.
        cleared.revision.promised = newest.commit + 1;
    }
    if cleared != *manifest || folder.is_bucket() {
        cleared.write(folder)?;
    }
    // Even if nothing was cleared: whoever wrote the file last may have died before this sync.
    folder.sync(&folder.root)
}

/// Deletes a stage's file that `STORE` does not name. One that is in use is left to vacuum.
fn retire(folder: &Folder, id: FileId) {
    let path = folder.stage(id);
    if folder.is_bucket() {
        // Its age now counts from here, so that vacuum spares its readers for the grace.
        let _ = folder.read(&path).and_then(|bytes| folder.overwrite(&path, &bytes));
    } else if folder.is_pinned(&path, Duration::ZERO).is_ok_and(|is_pinned| !is_pinned) {
        let _ = folder.remove(&path);
    }
}
