//! What a backup does in another way where its destination is a bucket.
//!
//! A mark in `STORE` takes the place of the destination's locks. It keeps writers out until a repeat
//! finishes. A second repeat takes over by marking `STORE` again, and the first then stops.

use std::collections::HashSet;
use std::time::Duration;

use zstore_storage::{Error, Result, message};

use super::copier::Copier;
use super::{Journals, Segments};
use crate::folder::{LOG, SEGMENTS, STAGES};
use crate::locks::busy;
use crate::manifest::Manifest;
use crate::remedies::INBOX_APPLY;
use crate::remote::Remote;

/// A bucket holds no inbox, so one in which changes wait cannot be copied there.
pub(super) fn refuse_waiting(journals: &Journals) -> Result<()> {
    match journals.iter().find(|(_, journal)| journal.entries().next().is_some()) {
        None => Ok(()),
        Some((table, _)) => Err(Error::refused(message!(
            "changes wait in the inbox of table `{table}`, and a bucket holds no inbox; first run ",
            INBOX_APPLY.on(table)
        ))
        .in_table(table)),
    }
}

impl Copier<'_> {
    /// Marks the target as being copied to.
    pub fn mark(&mut self, source: &Manifest, newest: u64, wait: Duration) -> Result<()> {
        let marked = self.target.contend(wait, || {
            let mut manifest = Manifest::read(self.target)?;
            // It reads `STORE` later than the line above, so the write fails if that has changed.
            self.earlier_commit(source, newest)?;
            manifest.revision.is_copying = true;
            manifest.write(self.target)
        })?;
        self.marked = Some(marked);
        Ok(())
    }

    /// Call it between seeing a file and replacing or deleting it.
    pub fn check_mark(&self) -> Result<()> {
        match &self.marked {
            Some(marked) if Manifest::read(self.target)? != *marked => {
                Err(busy(&format!("another backup is writing to {}", self.target.root.display())))
            }
            _ => Ok(()),
        }
    }

    /// Writes `STORE`, deletes what it does not need, and lifts the mark. Returns how many files.
    pub fn finish_in_bucket(
        &mut self,
        remote: &Remote,
        manifest: &Manifest,
        segments: &Segments,
        checkpoints: &[u64],
    ) -> Result<u64> {
        let target = self.target;
        let newest = manifest.role.backed_up().map_or(0, |(newest, _)| newest);
        let records = (manifest.oldest()..=newest).map(|commit| target.record(commit));
        let files = segments
            .iter()
            .flat_map(|(&table, files)| files.keys().map(move |&id| target.segment(table, id)));
        let paths = records
            .chain(checkpoints.iter().map(|&commit| target.checkpoint(commit)))
            .chain(manifest.stages.values().map(|&id| target.stage(id)))
            .chain(files);
        let kept: HashSet<_> = paths.map(|path| remote.key(&path)).collect();
        let mut unneeded = Vec::new();
        for folder in [LOG, STAGES, SEGMENTS] {
            let keys = remote.list(folder, None)?.into_iter().map(|file| file.key);
            unneeded.extend(keys.filter(|key| !kept.contains(key)));
        }
        let Manifest { revision, tag, .. } = self.marked.take().expect("it has been marked");
        let mut manifest = Manifest { revision, tag, ..manifest.clone() }.write(target)?;
        remote.delete(&unneeded)?;
        manifest.revision.is_copying = false;
        manifest.write(target)?;
        Ok(unneeded.len() as u64)
    }
}
