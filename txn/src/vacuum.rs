//! Forgetting old commits, and deleting the files that nothing needs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::{Error, Result, message, with_remedy};

use crate::folder::{Folder, LOG, PENDING, SEGMENTS, TableTag};
use crate::locks::busy;
use crate::manifest::{Manifest, Role};
use crate::needed::Needed;
use crate::reclaim::Reclaim;
use crate::remedies::{BACKUP, KEEP, RESTORE};
use crate::remote::Remote;
use crate::state::State;
use crate::sweep::Sweep;
use crate::{CheckSegment, FileId, Log, ancestry, checkpoint, head};

/// What a vacuum removed, or would remove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Vacuumed {
    /// Commits that can no longer be read.
    pub commits: u64,
    /// Files deleted.
    pub files: u64,
    /// Their total size.
    pub bytes: u64,
}

impl Log {
    /// Forgets the commits that were superseded more than `keep` ago, up to the oldest one that a
    /// view has pinned. It then deletes the files that only they or discarded stages needed, and
    /// those that crashed writers left. First, `check` is given each segment that has taken the
    /// place of those.
    pub fn vacuum(
        &self,
        keep: Duration,
        dry_run: bool,
        wait: Duration,
        check: CheckSegment,
    ) -> Result<Vacuumed> {
        let folder = &*self.folder;
        let _lock = folder.lock_vacuum(wait)?;
        let sweep = Sweep::new(folder, dry_run);
        let mut vacuum = Vacuum { log: self, folder, wait, sweep, swept_stages: Vec::new() };
        let old = Manifest::read(folder)?;
        if let Some(remote) = &folder.remote {
            return self
                .retry(wait, || folder.unpinned(|| vacuum.bucket(remote, &old, keep, check)));
        }
        let floor = vacuum.raise_floor(&old, keep, check)?;

        // 1. A view pins its record and then reads the floor.
        // 2. Vacuum writes the floor and then looks for pins.
        // So either the view sees the new floor and gives up, or this sees its pin.
        let base = folder.first_pinned(old.base..floor, Duration::ZERO)?.unwrap_or(floor);
        // From disk and not from the cache, so that damage stops the vacuum before it deletes.
        let state = State::read(folder, &old, base)?;
        let mut needed = Needed::from_state(&state)?;
        needed.add_commits(folder, self.newest_commit(&old)?)?;

        vacuum.move_base(&state)?;
        vacuum.sweep.log(|commit| commit >= base)?;
        vacuum.sweep_segments(&mut needed)?;
        let Sweep { files, bytes, .. } = vacuum.sweep;
        Ok(Vacuumed { commits: floor.saturating_sub(old.oldest()), files, bytes })
    }

    /// The commit that was the newest `keep` ago.
    pub(crate) fn wanted_floor(&self, manifest: &Manifest, keep: Duration) -> Result<u64> {
        let newest = self.newest_commit(manifest)?;
        if keep.is_zero() {
            // Even if the clock is behind the newest commit's time.
            return Ok(newest);
        }
        let keep_micros = i64::try_from(keep.as_micros()).unwrap_or(i64::MAX);
        let cutoff = self.folder.fs.now_micros().saturating_sub(keep_micros);
        Ok(self.last_known_at(manifest, newest, cutoff)?.unwrap_or(0))
    }
}

struct Vacuum<'log> {
    log: &'log Log,
    folder: &'log Folder,
    wait: Duration,
    sweep: Sweep<'log>,
    /// A dry run leaves these files in place.
    swept_stages: Vec<FileId>,
}

impl Vacuum<'_> {
    /// The base trails the floor by the grace, where on a disk it trails by the pins.
    fn bucket(
        &self,
        remote: &Remote,
        first: &Manifest,
        keep: Duration,
        check: CheckSegment,
    ) -> Result<Vacuumed> {
        let (folder, old) = (self.folder, Manifest::read(self.folder)?);
        if old.role != Role::Original {
            return Err(Error::refused(message!(
                format!("{} is a backup; vacuum its store, and run ", folder.root.display()),
                BACKUP,
                " again"
            )));
        }
        let floor = self.raise_floor(&old, keep, check)?;
        let mut reclaim = Reclaim::new(self.log, remote, self.wait, self.sweep.dry_run)?;
        let base = reclaim.newest_before(keep).min(floor).max(old.base);
        if base > old.base && !self.sweep.dry_run {
            checkpoint::write(folder, &*State::read(folder, &old, base)?)?;
            folder.contend(self.wait, || {
                let now = Manifest::read(folder)?;
                Manifest { base: base.max(now.base), ..now }.write(folder)
            })?;
        }
        reclaim.segments(base, None)?;
        reclaim.log(base)?;
        let Reclaim { files, bytes, .. } = reclaim;
        Ok(Vacuumed { commits: floor.saturating_sub(first.oldest()), files, bytes })
    }

    fn raise_floor(&self, old: &Manifest, keep: Duration, check: CheckSegment) -> Result<u64> {
        let wanted = self.log.wanted_floor(old, keep)?;
        let floor =
            self.folder.first_pinned(old.oldest()..wanted, Duration::ZERO)?.unwrap_or(wanted);
        if floor <= old.oldest() {
            return Ok(old.floor);
        }
        if !self.sweep.dry_run {
            self.check_floor(old, floor, check)?;
            let _lock = self.folder.lock_store(self.wait)?;
            head::settle(self.folder, floor)?;
            ancestry::confirm(self.folder, old.oldest()..floor)?;
            self.folder.contend(self.wait, || {
                let now = Manifest::read(self.folder)?;
                Manifest { floor: floor.max(now.floor), ..now }.write(self.folder)
            })?;
        }
        Ok(floor)
    }

    /// The older commits may be the last good ones, so they are kept unless this one is sound.
    /// A segment that the old floor has too is not read: no older commit has a better copy.
    fn check_floor(&self, old: &Manifest, floor: u64, check: CheckSegment) -> Result<()> {
        let needed_at = |commit| Needed::from_state(&*State::read(self.folder, old, commit)?);
        let (needed, newest) = (needed_at(floor)?, self.log.newest_state()?);
        // A vacuum is the way past an old floor that is damaged.
        let earlier = needed_at(old.floor).or_else(|_| Needed::from_state(&State::default()))?;
        for table in needed.tables() {
            let earlier = earlier.files(table, &newest)?;
            let files = needed.files(table, &newest)?;
            for file in files.values().filter(|file| !earlier.contains_key(&file.id)) {
                let mapped = self.folder.map_segment(table, file);
                mapped.and_then(|(path, bytes)| check(path, bytes, file.checksum)).map_err(
                    |error| {
                        with_remedy(
                            error,
                            message!(
                                "vacuum has kept the earlier commits: restore the file from a \
                                 backup, or its table with ",
                                RESTORE,
                                ", and then vacuum with ",
                                KEEP.to("0s")
                            ),
                        )
                    },
                )?;
            }
        }
        Ok(())
    }

    fn move_base(&mut self, base: &State) -> Result<()> {
        let folder = self.folder;
        let _lock = folder.lock_store(self.wait)?;
        let (old, newest) = (Manifest::read(folder)?, self.log.newest_state()?);
        // A publishing that was cut short has left its stage listed.
        let mut manifest = old.without_published(&newest);
        for parent in [folder.root.clone(), folder.join(LOG), folder.join(SEGMENTS)] {
            self.sweep.delete(&parent.join(PENDING))?;
        }
        if !self.sweep.dry_run {
            if manifest != old {
                head::settle(folder, newest.commit)?;
            }
            if base.commit > manifest.base {
                checkpoint::write(folder, base)?;
                folder.sync(&folder.join(LOG))?;
                manifest.base = base.commit;
            }
            if manifest != old {
                manifest = manifest.write(folder)?;
            }
            // Even if the base has not moved: whoever wrote the file may have died before this sync.
            folder.sync(&folder.root)?;
        }
        self.swept_stages = self.sweep.stages(&manifest)?;
        Ok(())
    }

    fn sweep_segments(&mut self, needed: &mut Needed) -> Result<()> {
        // No erasure runs beside a vacuum, so these replacements are the last.
        let newest = self.catch_up(needed)?;
        let mut tables = BTreeMap::<TableTag, Vec<FileId>>::new();
        let listed = self.folder.list_segments()?;
        tables.extend(listed.erasing.iter().map(|&table| (table, Vec::new())));
        for (table, id) in listed.segments {
            tables.entry(table).or_default().push(id);
        }
        let mut skipped = false;
        for (table, ids) in tables {
            let is_erasing = listed.erasing.contains(&table) && !self.sweep.dry_run;
            let files = needed.files(table, &newest)?;
            if !is_erasing && ids.iter().all(|id| files.contains_key(id)) {
                continue;
            }
            // Such a file may be a running load's. Once the lock is free, that load has either
            // committed it or given it up.
            let wait = if skipped { Duration::ZERO } else { self.wait };
            let Some(_lock) = self.folder.lock_table(table, wait)? else {
                skipped = true;
                continue;
            };
            if is_erasing {
                self.log.purge_unless_read(table, self.wait, &mut self.sweep)?;
                continue;
            }
            self.catch_up(needed)?;
            let files = needed.files(table, &newest)?;
            for id in ids.into_iter().filter(|id| !files.contains_key(id)) {
                self.sweep.delete(&self.folder.segment(table, id))?;
            }
        }
        if skipped {
            return Err(busy("vacuum left the files of a table that another writer is using"));
        }
        Ok(())
    }

    /// Adds the newest commits and every stage file, listed or not: a view may be reading it.
    fn catch_up(&self, needed: &mut Needed) -> Result<Arc<State>> {
        // The lock keeps a stage from moving to a new file, or into a commit, meanwhile.
        let _lock = self.folder.lock_store(self.wait)?;
        let newest = self.log.newest_state()?;
        needed.add_commits(self.folder, newest.commit)?;
        let listed = Manifest::read(self.folder)?.stages.into_values();
        let present = self.folder.list_stages()?.into_iter();
        let kept = listed.chain(present).filter(|id| !self.swept_stages.contains(id));
        needed.add_stages(self.folder, kept)?;
        Ok(newest)
    }
}
