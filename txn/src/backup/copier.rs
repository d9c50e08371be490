//! Bringing the files of a backup up to date, and mending those that are damaged.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use zstore_storage::fs::Opening;
use zstore_storage::{Error, ErrorKind, Result};

use super::{BackedUp, Journals, Segments};
use crate::folder::{Folder, HEAD, PENDING, SEGMENTS, STORE, TableTag, parse_inbox, required};
use crate::inboxes::Inboxes;
use crate::manifest::{Manifest, Role};
use crate::medium::Added;
use crate::record::Record;
use crate::state::State;
use crate::sweep::Sweep;
use crate::{CheckSegment, FileId, ancestry, checkpoint, head};

pub(super) struct Copier<'a> {
    pub source: &'a Folder,
    pub target: &'a Folder,
    pub done: BackedUp,
    /// In a bucket, the target's `STORE` as this backup has marked it.
    pub marked: Option<Manifest>,
}

impl Copier<'_> {
    /// The newest commit in the target, which must be an earlier state of the source.
    pub fn earlier_commit(&self, source: &Manifest, newest: u64) -> Result<u64> {
        let target = Manifest::read(self.target)?;
        let backed_up = target.role.backed_up().filter(|_| target.identity == source.identity);
        let (earlier, checksum) = backed_up.ok_or_else(|| self.foreign())?;
        // It fails for a store that has been given a backup's `STORE`.
        head::newest(self.target, &target)?;
        if earlier > newest || !ancestry::descends_from(self.source, source, earlier, checksum)? {
            let lacks = if earlier < source.floor { "may never have had" } else { "lacks" };
            return Err(Error::refused(format!(
                "the backup in {} holds commits that this store {lacks}; name another folder",
                self.target.root.display()
            )));
        }
        Ok(earlier)
    }

    /// Makes a backup whose `STORE` is damaged an unfinished one, which is then copied anew. Any
    /// write to it would have left a `HEAD`, and its newest record shows whose backup it is.
    pub fn mend_manifest(&self, source: &Manifest, newest: u64, wait: Duration) -> Result<()> {
        let target = self.target;
        let is_mendable = || {
            Manifest::read(target).is_err_and(|error| error.kind() == ErrorKind::Damaged)
                && target.length(&target.join(HEAD)).is_ok_and(|head| head.is_none())
        };
        if !is_mendable() {
            return Ok(());
        }
        let last = target.list_log().ok().and_then(|listing| listing.records.last().copied());
        let Some(last) = last.filter(|&last| last <= newest) else { return Ok(()) };
        if ancestry::descends_from(self.source, source, last, Record::read(target, last)?.checksum)?
        {
            let _lock = target.lock_store(wait)?;
            if is_mendable() {
                let manifest = Manifest::new(source.identity, Role::UnfinishedBackup);
                target.place(&target.join(STORE), &manifest.encode(target))?;
            }
        }
        Ok(())
    }

    pub fn foreign(&self) -> Error {
        Error::refused(format!(
            "{} is not empty, and is not a backup of this store or has been written to since; \
             name another folder",
            self.target.root.display()
        ))
    }

    pub fn segments(&mut self, segments: &Segments, check: CheckSegment) -> Result<()> {
        let (source, target) = (self.source, self.target);
        for (&table, files) in segments {
            for file in files.values() {
                let mut checked = |folder: &Folder| {
                    let (path, bytes) = folder.map_segment(table, file)?;
                    check(path, bytes.clone(), file.checksum).map(|()| bytes)
                };
                match checked(target).map(drop) {
                    Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Io) => {
                        self.place(&target.segment(table, file.id), &checked(source)?)?;
                    }
                    outcome => outcome?,
                }
            }
        }
        Ok(())
    }

    /// Copies the records and checkpoints from `oldest` on. Returns the checkpoints' commits.
    pub fn log(&mut self, oldest: &State, newest: u64) -> Result<Vec<u64>> {
        let source = self.source;
        for commit in oldest.commit.max(1)..=newest {
            let path = source.record(commit);
            let bytes = required(source.read(&path), &path)?;
            Record::decode(&path, commit, bytes.clone())?;
            self.file(&self.target.record(commit), &bytes)?;
        }
        let mut checkpoints = Vec::from_iter((oldest.commit > 0).then_some(oldest.commit));
        if oldest.commit > 0 {
            self.file(&self.target.checkpoint(oldest.commit), &checkpoint::encode(oldest)?)?;
        }
        let listed = source.list_log()?.checkpoints;
        for commit in
            listed.into_iter().filter(|commit| (oldest.commit + 1..=newest).contains(commit))
        {
            // A writer may have dropped it since.
            let Some(state) = checkpoint::read(source, commit)? else { continue };
            self.file(&self.target.checkpoint(commit), &checkpoint::encode(&state)?)?;
            checkpoints.push(commit);
        }
        Ok(checkpoints)
    }

    /// An inbox that has changed gets a new file, because the `earlier` one belongs with the
    /// earlier commits.
    pub fn inboxes(&mut self, journals: &Journals, earlier: &Inboxes) -> Result<Inboxes> {
        let mut inboxes = Inboxes::new();
        for (table, journal) in journals {
            let is_same = |&id: &FileId| {
                let copy = self.target.open_inbox(table, id, Opening::Read);
                copy.is_ok_and(|copy| copy.is_same(journal))
            };
            let id = match earlier.get(table).copied().filter(is_same) {
                Some(id) => id,
                None => {
                    let (id, bytes) = self.target.copy_inbox(table, journal)?;
                    self.count(bytes);
                    id
                }
            };
            inboxes.insert(table.clone(), id);
        }
        if inboxes != *earlier && !inboxes.is_empty() {
            self.target.settle_inboxes()?;
        }
        Ok(inboxes)
    }

    /// Places a file, unless the target holds just these bytes.
    pub fn file(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        let there = self.target.read(path);
        if there.as_ref().is_ok_and(|bytes| bytes == contents) {
            return Ok(());
        }
        // In a bucket it may be a commit by now, if another backup has finished this one's work.
        if self.target.is_bucket()
            && there.is_err()
            && matches!(self.target.add(path, contents)?, Added::Yes)
        {
            self.count(contents.len() as u64);
            return Ok(());
        }
        self.check_mark()?;
        self.place(path, contents)
    }

    fn place(&mut self, path: &Path, contents: &[u8]) -> Result<()> {
        self.target.place(path, contents).map(|()| self.count(contents.len() as u64))
    }

    fn count(&mut self, bytes: u64) {
        self.done.files += 1;
        self.done.bytes += bytes;
    }

    pub fn sweep(
        &self,
        manifest: &Manifest,
        segments: &Segments,
        checkpoints: &[u64],
    ) -> Result<u64> {
        let target = self.target;
        let mut sweep = Sweep::new(target, false);
        sweep.log(|commit| commit >= manifest.base)?;
        for commit in target.list_log()?.checkpoints {
            if checkpoints.binary_search(&commit).is_err() {
                sweep.delete(&target.checkpoint(commit))?;
            }
        }
        sweep.stages(manifest)?;
        sweep.delete(&target.join(SEGMENTS).join(PENDING))?;
        for (table, id) in target.list_segments()?.segments {
            if !segments.get(&table).is_some_and(|files| files.contains_key(&id)) {
                sweep.delete(&target.segment(table, id))?;
            }
        }
        let listed = manifest.inboxes.iter();
        let listed =
            BTreeSet::from_iter(listed.map(|(name, &id)| target.inbox(TableTag::of(name), id)));
        let files = target.list_inboxes()?;
        for path in files.difference(&listed).filter(|path| parse_inbox(path).is_some()) {
            sweep.delete(path)?;
        }
        // What erase has removed must not come back.
        target.sync(&target.join(SEGMENTS))?;
        if !files.is_empty() {
            target.settle_inboxes()?;
        }
        Ok(sweep.files)
    }
}
