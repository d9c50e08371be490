//! Deleting from a bucket, for vacuum and erase.
//!
//! Nobody can be seen at work there. So whatever has been in use within the *grace*, by the server's
//! clock, is spared. No commit depends on that clock: see [`overtaken`](crate::overtaken).

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::bucket::{Listed, name_of};
use zstore_storage::{ErrorKind, Result};

use crate::commit::{Draft, append};
use crate::folder::{
    CHECKPOINT_SUFFIX, Folder, LOG, RECORD_SUFFIX, SEGMENTS, STAGES, TableTag, parse_commit,
    parse_segment, parse_stage,
};
use crate::manifest::{Manifest, Role};
use crate::needed::Needed;
use crate::remote::Remote;
use crate::state::State;
use crate::{FileId, Log};

pub(crate) struct Reclaim<'log> {
    log: &'log Log,
    folder: &'log Folder,
    remote: &'log Remote,
    wait: Duration,
    dry_run: bool,
    /// When the grace began. What was written until then is *ripe*.
    cutoff_micros: i64,
    log_files: Vec<Listed>,
    pub files: u64,
    pub bytes: u64,
}

type Segments = Vec<(TableTag, FileId, Listed)>;

impl<'log> Reclaim<'log> {
    pub fn new(
        log: &'log Log,
        remote: &'log Remote,
        wait: Duration,
        dry_run: bool,
    ) -> Result<Self> {
        let cutoff_micros = match remote.grace.is_zero() {
            true => i64::MAX,
            false => earlier(remote.now_micros()?, remote.grace),
        };
        let (folder, log_files) = (&*log.folder, remote.list(LOG, None)?);
        Ok(Self {
            log,
            folder,
            remote,
            wait,
            dry_run,
            cutoff_micros,
            log_files,
            files: 0,
            bytes: 0,
        })
    }

    /// The commit that was the newest at `time` before the grace began, or 0.
    pub fn newest_before(&self, time: Duration) -> u64 {
        let then = earlier(self.cutoff_micros, time);
        let old = self.log_files.iter().filter(|file| file.written_micros <= then);
        old.filter_map(|file| parse_commit(name_of(&file.key), RECORD_SUFFIX)).max().unwrap_or(0)
    }

    /// Deletes the records and checkpoints below the base, which `STORE` already names.
    pub fn log(&mut self, base: u64) -> Result<()> {
        let is_below = |file: &&Listed| {
            let commit = |suffix| parse_commit(name_of(&file.key), suffix);
            commit(RECORD_SUFFIX).or(commit(CHECKPOINT_SUFFIX)).is_some_and(|commit| commit < base)
        };
        self.delete(self.log_files.iter().filter(is_below).cloned().collect())
    }

    /// Deletes the ripe segments, of one table or of all, that no stage needs and no commit `from`
    /// this one on, which is not above the floor.
    pub fn segments(&mut self, from: u64, table: Option<TableTag>) -> Result<()> {
        let mut doomed = list_segments(self.remote, table)?;
        doomed.retain(|(.., file)| self.is_ripe(file));
        let gone = self.stages()?;
        let manifest = Manifest::read(self.folder)?;
        let oldest = State::read(self.folder, &manifest, from.max(manifest.base))?;
        let mut needed = Needed::from_state(&oldest)?;
        let newest = self.catch_up(&mut needed, &gone)?;
        spare(&mut doomed, &needed, &newest)?;
        // A reader that began within the grace may not know of the erasures since.
        let settled = self.newest_before(Duration::ZERO).max(manifest.base);
        spare(&mut doomed, &needed, &*self.log.state(&manifest, settled)?)?;
        // A commit would claim a backup, whose repeats delete what it does not need.
        if doomed.is_empty() || manifest.role != Role::Original {
            return Ok(());
        }
        if !self.dry_run {
            // From these two writes on, no commit and no stage can come to need one of them.
            let swept = doomed.iter().map(|&(_, id, _)| id).collect();
            append(self.log, Draft { swept, ..Draft::default() }, self.wait, &mut |_, _| Ok(()))?;
            Manifest::renew(self.folder, self.wait)?;
            let newest = self.catch_up(&mut needed, &gone)?;
            spare(&mut doomed, &needed, &newest)?;
        }
        self.delete(doomed.into_iter().map(|(.., file)| file).collect())
    }

    /// Deletes the ripe stage files that `STORE` does not list, and returns them.
    fn stages(&mut self) -> Result<HashSet<FileId>> {
        let ripe = self.remote.list(STAGES, None)?.into_iter().filter(|file| self.is_ripe(file));
        let mut doomed: BTreeMap<_, _> =
            ripe.filter_map(|file| Some((parse_stage(name_of(&file.key))?, file))).collect();
        let manifest = Manifest::read(self.folder)?;
        doomed.retain(|&id, _| !manifest.lists(id) && manifest.role == Role::Original);
        if !doomed.is_empty() && !self.dry_run {
            // A writer that has placed one and not listed it yet must now start over.
            let manifest = Manifest::renew(self.folder, self.wait)?;
            doomed.retain(|&id, _| !manifest.lists(id));
        }
        let gone = doomed.keys().copied().collect();
        self.delete(doomed.into_values().collect()).map(|()| gone)
    }

    /// Stages come before commits, because publishing moves segments that way.
    fn catch_up(&self, needed: &mut Needed, gone: &HashSet<FileId>) -> Result<Arc<State>> {
        Manifest::steady(self.folder, |now| {
            needed.add_stages(self.folder, now.stages.values().copied())
        })?;
        for id in self.folder.list_stages()?.into_iter().filter(|id| !gone.contains(id)) {
            // One that is not listed is kept only for its readers, and may go at any time.
            match needed.add_stages(self.folder, [id].into_iter()) {
                Err(error) if error.kind() == ErrorKind::Damaged => {}
                outcome => outcome?,
            }
        }
        let newest = self.log.newest_state()?;
        needed.add_commits(self.folder, newest.commit).map(|()| newest)
    }

    fn is_ripe(&self, file: &Listed) -> bool {
        file.written_micros <= self.cutoff_micros
    }

    fn delete(&mut self, files: Vec<Listed>) -> Result<()> {
        self.files += files.len() as u64;
        self.bytes += files.iter().map(|file| file.length).sum::<u64>();
        let keys = Vec::from_iter(files.into_iter().map(|file| file.key));
        if self.dry_run { Ok(()) } else { self.remote.delete(&keys) }
    }
}

/// The segments of one table, or of all, by table.
pub(crate) fn list_segments(remote: &Remote, table: Option<TableTag>) -> Result<Segments> {
    let named = |file: Listed| parse_segment(name_of(&file.key)).map(|(tag, id)| (tag, id, file));
    let all = remote.list(SEGMENTS, None)?.into_iter().filter_map(named);
    Ok(all.filter(|(own, ..)| table.is_none_or(|table| table == *own)).collect())
}

/// Takes out of `doomed` the files that are needed, given the replacements in `state`.
pub(crate) fn spare(doomed: &mut Segments, needed: &Needed, state: &State) -> Result<()> {
    let mut spared = HashSet::new();
    for files in doomed.chunk_by(|a, b| a.0 == b.0) {
        spared.extend(needed.files(files[0].0, state)?.into_keys());
    }
    doomed.retain(|(_, id, _)| !spared.contains(id));
    Ok(())
}

fn earlier(micros: i64, by: Duration) -> i64 {
    micros.saturating_sub(i64::try_from(by.as_micros()).unwrap_or(i64::MAX))
}
