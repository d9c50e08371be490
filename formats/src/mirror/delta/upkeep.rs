//! Checkpoints, and clearing what no reader needs any more. Every run does what a killed one left.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::json;
use zstore::{Error, ErrorKind, Result};

use super::actions::now_millis;
use super::checkpoint;
use super::folder::{Folder, LOG, UNFINISHED, version_in};
use super::log::{Log, checkpoint_name, version_of};

const CHECKPOINT_INTERVAL: u64 = 10;

pub(super) fn run(folder: &dyn Folder, log: &mut Log, keep: Duration) -> Result<()> {
    let (version, names) = (log.version.unwrap_or(0), folder.list(LOG)?);
    let before = |floor: u64| {
        let is_before = |name: &&String| version_of(name).is_some_and(|(own, _)| own < floor);
        Vec::from_iter(names.keys().filter(is_before).cloned())
    };
    // The statistics in the log hold keys too, so an erasure ends the table's whole past.
    let is_erasing = !before(log.erased_in()).is_empty();
    let oldest = now_millis().saturating_sub(keep.as_millis().try_into().unwrap_or(i64::MAX));
    log.tombstones.retain(|_, gone| !is_erasing && gone.deletion_timestamp > Some(oldest));
    delete_unneeded(folder, log)?;

    let last = log.checkpoints.last().copied().unwrap_or(0);
    // Old versions go only up to a checkpoint, so keeping none takes one at every version.
    let interval = if keep.is_zero() { 1 } else { CHECKPOINT_INTERVAL };
    if version >= last + interval || last < log.erased_in() {
        let actions = log.state();
        let failed =
            |error| Error::new(ErrorKind::Io, format!("cannot make a checkpoint: {error}"));
        let (bytes, pointer) = (checkpoint::encode(&actions).map_err(failed)?, "_last_checkpoint");
        // The pointer is only a hint. Gone first, it never names a checkpoint that is deleted.
        folder
            .delete(LOG, &Vec::from_iter(names.keys().filter(|name| *name == pointer).cloned()))?;
        folder.place(&checkpoint_name(version), &bytes, true)?;
        let hint = json!({ "version": version, "size": actions.len() }).to_string();
        folder.place(&format!("{LOG}/{pointer}"), hint.as_bytes(), true)?;
        log.checkpoints.push(version);
    }
    let ages = folder.list(LOG)?;
    let is_aged = |&&version: &&u64| {
        ages.get(&checkpoint_name(version)[LOG.len() + 1..]).is_some_and(|&age| age >= keep)
    };
    let aged = log.checkpoints.iter().rfind(is_aged).copied().unwrap_or(0);
    folder.delete(LOG, &before(aged.max(log.erased_in())))
}

/// Deletes the files that neither the table nor a tombstone names, those of killed runs among them.
fn delete_unneeded(folder: &dyn Folder, log: &Log) -> Result<()> {
    let live = log.files.values().map(|add| (&add.path, &add.deletion_vector));
    let mut needed = HashSet::new();
    for (path, vector) in live.chain(log.tombstones.keys().map(|(path, vector)| (path, vector))) {
        needed.insert(path.clone());
        needed.extend(vector.as_ref().and_then(|vector| vector.file_name()));
    }
    let kinds = [("part-", ".parquet"), ("deletion_vector_", ".bin"), (UNFINISHED, "")];
    // Without a lock, another run may be about to commit files of a later version.
    let is_past =
        |id: &str| folder.is_locked() || version_in(id).is_some_and(|own| own < log.next_version());
    let names = folder.list("")?;
    let unneeded = names.keys().filter(|name| {
        let id = kinds.iter().find_map(|(start, end)| name.strip_prefix(start)?.strip_suffix(end));
        id.is_some_and(is_past) && !needed.contains(*name)
    });
    folder.delete("", &Vec::from_iter(unneeded.cloned()))
}
