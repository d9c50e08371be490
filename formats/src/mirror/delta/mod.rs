//! A mirror in a Delta Lake table.
//!
//! The log is written here, from the protocol's text, and not by `delta_kernel`. The kernel adds
//! about 90 crates to the build, with every cloud's client and a C library, and commits deletion
//! vectors only through its unstable interface. A mirror is its table's one writer, so it
//! needs five actions and one kind of checkpoint.
//!
//! The `folder` is on a `disk` or in a `bucket`.
//! `log` reads and extends the log, and `upkeep` clears what has aged. `versions` decides which of
//! a history table's files change, and `rewrite` replaces those, with their new `ends`. A
//! partitioned table has files for each partition. `files` writes Parquet, with `statistics`,
//! and `vectors` writes deletion vectors.

mod actions;
mod bucket;
mod checkpoint;
mod disk;
mod ends;
mod files;
mod folder;
mod identity;
mod log;
mod rewrite;
mod schema;
mod statistics;
mod upkeep;
mod vectors;
mod versions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Instant;

use zstore::plumbing::{ChangedPartitions, Course, Difference, Feed};
use zstore::{Error, ErrorKind, Result, Store};

use self::actions::{Action, Add};
use self::bucket::InBucket;
use self::disk::OnDisk;
use self::files::{Layout, NewFiles};
use self::folder::Folder;
use self::log::{Log, newest_version};
use self::versions::Follower;
use super::{Mirror, MirrorSummary, busy, check_follows};
use crate::bucket_or_path;

const PARTITION_TAG: &str = "zstore.partition";

/// The files that a commit takes out of the table, and those that it puts in.
#[derive(Default)]
struct Edit {
    removed: Vec<Add>,
    added: Vec<Add>,
}

pub(super) fn mirror(
    options: &Mirror,
    store: &Store,
    table: &str,
    path: &Path,
) -> Result<MirrorSummary> {
    let folder: &dyn Folder = match bucket_or_path(path)? {
        Some(bucket) => &InBucket::claim(bucket)?,
        None => &OnDisk::lock(path, store.folder(), options.wait)?,
    };
    let start = Instant::now();
    loop {
        let seen = newest_version(folder)?;
        let error = match write_version(options, store, table, folder) {
            Ok((summary, mut log)) => {
                return upkeep::run(folder, &mut log, options.keep).map(|()| summary);
            }
            Err(error) => error,
        };
        // A run that gets ahead may also delete files that this one reads.
        let is_overtaken = !folder.is_locked()
            && error.kind() != ErrorKind::Cancelled
            && newest_version(folder).is_ok_and(|newest| newest != seen);
        if !is_overtaken {
            return Err(error);
        }
        if start.elapsed() >= options.wait {
            return Err(busy());
        }
    }
}

/// Brings the table up to the store's newest commit, with one more version if it needs one.
fn write_version(
    options: &Mirror,
    store: &Store,
    table: &str,
    folder: &dyn Folder,
) -> Result<(MirrorSummary, Log)> {
    // In this order, the log is never ahead of the feed.
    let (mut log, feed) = (Log::read(folder)?, Feed::new(store, table)?);
    let mut summary = MirrorSummary { commit: feed.position.commit, ..Default::default() };
    let (course, is_erased) = course(&feed, &log)?;
    let (mut edit, mut live) = (Edit::default(), Vec::from_iter(log.files.values().cloned()));
    let difference = match course {
        Some(Course::Continue { difference, .. }) => *difference,
        restart => {
            if let Some(Course::Restart(why)) = restart {
                summary.rewritten = Some(why);
            }
            edit.removed = std::mem::take(&mut live);
            summary.deleted = edit.removed.iter().map(Add::live_rows).sum();
            feed.whole()?
        }
    };
    let mut actions = schema::definition(&feed, &log, options.deletion_vectors)?;
    let layout = Layout::new(folder, &feed, log.next_version());
    match difference {
        Difference::Versions(changes) => {
            let mut follower = Follower::new(&layout, &feed, live, options.deletion_vectors);
            changes.batches()?.try_for_each(|batch| follower.push(&batch?, &mut summary))?;
            follower.finish(&mut edit)?;
        }
        Difference::Partitions(changed) => {
            replace_partitions(&layout, &changed, live, &mut edit, &mut summary)?;
        }
    }
    actions.extend(edit.removed.into_iter().map(Action::removing));
    actions.extend(edit.added.into_iter().map(Action::Add));
    if !actions.is_empty() || log.position().as_ref() != Some(&feed.position) {
        feed.view().check_cancelled()?;
        log.commit(folder, actions, &feed.position, is_erased)?;
        // A run that stalled can create an entry that others have made, passed and cleared away.
        if newest_version(folder)? != log.version {
            return Err(busy());
        }
    }
    Ok((summary, log))
}

/// How to go on, unless the table is new, and whether its past may hold an erased key.
fn course(feed: &Feed, log: &Log) -> Result<(Option<Course>, bool)> {
    const REMEDY: &str = "mirror to a new or empty folder";
    let held = match (log.version, log.position()) {
        (None, _) => return Ok((None, false)),
        (_, Some(held)) => held,
        _ => return Err(Error::refused(format!("no mirror made its Delta table; {REMEDY}"))),
    };
    check_follows(feed, &held, REMEDY.into())?;
    let (course, is_erased) = (feed.course(&held)?, feed.has_erased_since(&held)?);
    let course = match course {
        Course::Diverged => return Ok((Some(Course::Restart(Course::DIVERGED)), true)),
        _ if is_erased => Course::Restart("a key was erased"),
        _ if !log.is_own() => Course::Restart("another program has written to it"),
        // To rename a column in place would take column mapping, which fewer readers have.
        Course::Continue { places, .. } if !schema::keeps_names(feed, log, &places) => {
            Course::Restart("a column was renamed")
        }
        course => course,
    };
    Ok((Some(course), is_erased))
}

/// Delta's own partition values are text, in which an empty string is NULL. So the columns stay in
/// the files, where statistics let readers skip them, and a tag names each file's partition.
fn replace_partitions(
    layout: &Layout,
    changed: &ChangedPartitions,
    live: Vec<Add>,
    edit: &mut Edit,
    summary: &mut MirrorSummary,
) -> Result<()> {
    let mut names = BTreeSet::new();
    for (key, rows) in changed.each() {
        let name = hex::encode(key);
        let mut files =
            NewFiles::new(layout, BTreeMap::from([(PARTITION_TAG.into(), name.clone())]));
        for batch in rows.batches()? {
            let batch = batch?;
            summary.inserted += batch.num_rows() as u64;
            files.push(&batch)?;
        }
        edit.added.extend(files.finish()?);
        names.insert(name);
    }
    for file in live.into_iter().filter(|file| names.contains(file.tag(PARTITION_TAG))) {
        summary.deleted += file.live_rows();
        edit.removed.push(file);
    }
    Ok(())
}
