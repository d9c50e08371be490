//! The end of an erasure in a bucket: deleting the old files, once the grace has passed.

use std::collections::HashSet;
use std::time::Duration;

use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::folder::{SEGMENT_SUFFIX, TableTag, parse_segment};
use crate::manifest::Manifest;
use crate::needed::Needed;
use crate::reclaim::{Reclaim, list_segments, spare};
use crate::remedies::GRACE;
use crate::remote::Remote;
use crate::state::State;
use crate::{FileId, Log};

/// A server gives its times in whole seconds.
const CLOCK_STEP: Duration = Duration::from_secs(1);

pub(crate) struct Purge<'a> {
    pub log: &'a Log,
    pub remote: &'a Remote,
    pub table: &'a str,
    pub wait: Duration,
}

impl Purge<'_> {
    /// Follows an erasure's `commit`. It began at commit `seen`, and has `visited` these segments.
    pub fn after(&self, commit: Result<()>, seen: u64, visited: &HashSet<FileId>) -> Result<()> {
        let (folder, tag) = (&self.log.folder, TableTag::of(self.table));
        // Whatever the outcome, since the erasure itself has read the rows into the cache.
        self.remote.cache.forget(|name| {
            !name.ends_with(SEGMENT_SUFFIX) || parse_segment(name).is_some_and(|own| own.0 == tag)
        })?;
        commit?;
        folder.unpinned(|| self.check_all_visited(seen, visited))?;
        let mut left = folder.unpinned(|| self.delete())?;
        if !left.is_empty() && self.remote.grace <= self.wait {
            std::thread::sleep(self.remote.grace + CLOCK_STEP);
            left = &left & &folder.unpinned(|| self.delete())?;
        }
        if left.is_empty() {
            return Ok(());
        }
        let seconds = self.remote.grace.as_secs();
        let message = message!(
            "no new read shows what was erased, but its files are spared for {seconds} seconds, for \
             reads and writes that may be running; erase it again after that, or now with ",
            GRACE.to("0s")
        );
        Err(Error::new(ErrorKind::Busy, message).because(Reason::Unfinished))
    }

    /// A stage is no commit, so one may have been written from the old segments meanwhile.
    fn check_all_visited(&self, seen: u64, visited: &HashSet<FileId>) -> Result<()> {
        let (folder, mut new) = (&*self.log.folder, Needed::after(seen));
        // A stage's writer that has not seen the erasure must now start over.
        Manifest::renew(folder, self.wait)?;
        Manifest::steady(folder, |now| new.add_stages(folder, now.stages.values().copied()))?;
        new.add_commits(folder, self.log.newest_number()?)?;
        let named = new.files(TableTag::of(self.table), &State::default())?;
        match named.keys().all(|id| visited.contains(id)) {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Conflict,
                "the table was written during the erase, which may have missed that; erase it again",
            )
            .because(Reason::Overtaken)),
        }
    }

    /// Returns the table's files that no new view can need, and that have been spared.
    fn delete(&self) -> Result<HashSet<FileId>> {
        let (folder, tag) = (&*self.log.folder, TableTag::of(self.table));
        let floor = Manifest::read(folder)?.floor;
        let mut reclaim = Reclaim::new(self.log, self.remote, self.wait, false)?;
        let mut left = list_segments(self.remote, Some(tag))?;
        reclaim.segments(reclaim.newest_before(Duration::ZERO).min(floor), Some(tag))?;
        let there = list_segments(self.remote, Some(tag))?.into_iter().map(|(_, id, _)| id);
        let there: HashSet<_> = there.collect();
        left.retain(|(_, id, _)| there.contains(id));

        let (mut needed, newest) = Manifest::steady(folder, |manifest| {
            let mut needed = Needed::from_state(&*self.log.state(manifest, manifest.floor)?)?;
            needed.add_stages(folder, manifest.stages.values().copied())?;
            Ok((needed, self.log.newest_state_under(manifest)?))
        })?;
        needed.add_commits(folder, newest.commit)?;
        spare(&mut left, &needed, &newest)?;
        Ok(left.into_iter().map(|(_, id, _)| id).collect())
    }
}
