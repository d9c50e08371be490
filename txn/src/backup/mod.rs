//! Copying a store to a folder that then opens as one.
//!
//! A backup's `STORE` names its newest commit and is written last, so a repeat that is cut short
//! leaves the earlier backup as it was.

mod copier;
mod objects;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use copier::Copier;
use zstore_storage::{Error, ErrorKind, Result};

use crate::create::{Contents, create, inspect};
use crate::folder::{Folder, LOG, SEGMENTS, STAGES, TableTag};
use crate::locks::busy;
use crate::manifest::{Manifest, Role};
use crate::needed::Needed;
use crate::stage::Stage;
use crate::state::State;
use crate::sweep::Sweep;
use crate::{CheckSegment, FileId, Home, Journal, Log, ReadOldInbox, SegmentFile, ancestry, head};

/// What a backup did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BackedUp {
    /// The newest commit in the copy.
    pub commit: u64,
    /// The stages in it.
    pub stages: u64,
    /// Files copied.
    pub files: u64,
    /// Their total size.
    pub bytes: u64,
    /// Files of the earlier backup that the store no longer needs.
    pub deleted: u64,
}

type Segments = BTreeMap<TableTag, BTreeMap<FileId, SegmentFile>>;

type Journals = BTreeMap<String, Journal>;

impl Log {
    /// Makes `destination` hold the retained commits, the stages and the inboxes, and nothing else.
    /// It must be absent, empty, or a backup of this store that nobody has written to.
    pub fn backup(
        &self,
        destination: impl Into<Home>,
        wait: Duration,
        check: CheckSegment,
        read_old: ReadOldInbox,
    ) -> Result<BackedUp> {
        let target = self.folder.for_copy(destination.into())?;
        self.retry(wait, || self.folder.unpinned(|| self.copy_to(&target, wait, check, read_old)))
    }

    fn copy_to(
        &self,
        target: &Folder,
        wait: Duration,
        check: CheckSegment,
        read_old: ReadOldInbox,
    ) -> Result<BackedUp> {
        let source = &*self.folder;
        // A pin on the oldest commit holds vacuum and erase back from all of them.
        let (manifest, mut journals, newest, _pins) = Manifest::steady(source, |manifest| {
            let pins = manifest.stages.values().map(|&id| self.pin_stage(id));
            let mut pins = pins.collect::<Result<Vec<_>>>()?;
            if self.newest_commit(manifest)? == 0 {
                return Ok((manifest.clone(), Journals::new(), Arc::default(), pins));
            }
            pins.push(self.pin(manifest.oldest())?);
            // Before the commit is chosen, so that an entry which is applied meanwhile is in it.
            let (before, mut journals) = (self.newest_state_under(manifest)?, Journals::new());
            for table in source.tables_with_inboxes(&manifest.inboxes, &before)? {
                let journal = source.read_inbox(
                    &manifest.inboxes,
                    &table,
                    || Ok(before.clone()),
                    read_old,
                )?;
                journals.extend(journal.map(|journal| (table, journal)));
            }
            Ok((manifest.clone(), journals, self.newest_state_under(manifest)?, pins))
        })?;
        // Otherwise a power loss could leave the backup ahead of the store.
        let _ = head::settle(source, newest.commit);
        let oldest = State::read(source, &manifest, manifest.floor)?;
        let mut needed = Needed::from_state(&oldest)?;
        needed.add_commits(source, newest.commit)?;
        needed.add_stages(source, manifest.stages.values().copied())?;
        let segments = needed.tables().map(|table| Ok((table, needed.files(table, &newest)?)));
        let segments: Segments = segments.collect::<Result<_>>()?;

        if target.is_bucket() {
            objects::refuse_waiting(&std::mem::take(&mut journals))?;
        }
        let mut copy = Copier { source, target, done: BackedUp::default(), marked: None };
        copy.mend_manifest(&manifest, newest.commit, wait)?;
        match inspect(target)? {
            Contents::Nothing => create(target, Some(manifest.identity))?,
            Contents::Store if target.root != source.root => {}
            _ => return Err(copy.foreign()),
        }
        // Before the locks too, so that no file is made in another store.
        copy.earlier_commit(&manifest, newest.commit)?;
        target.restrict()?;
        // A store that cannot be written is backed up all the same. Without the note, a repeat is
        // refused once vacuum has passed this commit.
        let _ = ancestry::remember(source, &newest, wait);
        let _locks = (target.lock_vacuum(wait)?, target.lock_store(wait)?);
        let earlier = copy.earlier_commit(&manifest, newest.commit)?;
        if target.has_writer()? {
            let path = target.root.display();
            return Err(Error::new(
                ErrorKind::Busy,
                format!("a writer is using {path}; try again"),
            ));
        }
        let Manifest { base: earlier_base, inboxes: earlier_inboxes, .. } = Manifest::read(target)?;
        // The backup that wrote `STORE` may have died before syncing it.
        target.sync(&target.root)?;
        match target.is_bucket() {
            true => copy.mark(&manifest, newest.commit, wait)?,
            false => Sweep::new(target, false).log(|commit| commit <= earlier)?,
        }

        copy.segments(&segments, check)?;
        let checkpoints = copy.log(&oldest, newest.commit)?;
        for &id in manifest.stages.values() {
            copy.file(&target.stage(id), &Stage::read(source, id)?.encode()?)?;
        }
        let inboxes = copy.inboxes(&journals, &earlier_inboxes)?;
        target.sync(&target.join(SEGMENTS))?;
        target.sync(&target.join(LOG))?;
        target.sync(&target.join(STAGES))?;
        let role = Role::Backup { newest: newest.commit, checksum: newest.checksum };
        let manifest = Manifest { role, base: manifest.floor, inboxes, ..manifest };
        let deleted = match &target.remote {
            Some(remote) => copy.finish_in_bucket(remote, &manifest, &segments, &checkpoints)?,
            None => {
                manifest.clone().write(target)?;
                target.sync(&target.root)?;
                if target.first_pinned(earlier_base..earlier + 1, wait)?.is_some() {
                    return Err(busy(
                        "the backup is complete, but a read of it keeps older files there",
                    ));
                }
                copy.sweep(&manifest, &segments, &checkpoints)?
            }
        };
        let stages =
            manifest.stages.keys().filter_map(|name| manifest.stage(name, &newest)).count();
        Ok(BackedUp { commit: newest.commit, stages: stages as u64, deleted, ..copy.done })
    }
}
