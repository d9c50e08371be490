//! Telling a store from any other folder, and making a new one.

use std::io;
use std::path::Path;
use std::time::Duration;

use zstore_storage::{Error, ErrorKind, Result, message};

use crate::FileId;
use crate::folder::{
    Folder, LOCKS, LOG, PENDING, RECORD_SUFFIX, SEGMENT_SUFFIX, SEGMENTS, STAGES, STORE, optional,
};
use crate::locks::is_lock_name;
use crate::manifest::{Manifest, Role};
use crate::remedies::STORE_FOLDER;
use crate::remote::{PROBE, Remote};

#[derive(PartialEq)]
pub(crate) enum Contents {
    Store,
    /// No folder, an empty one, or what an unfinished creation left.
    Nothing,
    Foreign,
}

pub(crate) fn inspect(folder: &Folder) -> Result<Contents> {
    if let Some(remote) = &folder.remote {
        return inspect_bucket(folder, remote);
    }
    if folder.root.as_os_str().is_empty() {
        // It lists as absent, yet joins as the working folder.
        return Err(Error::usage(message!(
            "the store's path is empty; name a folder with ",
            STORE_FOLDER
        )));
    }
    let Some(names) = list(folder, &folder.root)? else { return Ok(Contents::Foreign) };
    let has = |name| names.iter().any(|other| other == name);
    if has(STORE) && (has(LOG) || has(SEGMENTS)) {
        return Ok(Contents::Store);
    }
    let mut unfinished = true;
    for name in &names {
        let inside = || list(folder, &folder.join(name));
        unfinished &= match name.as_str() {
            LOG | SEGMENTS | STAGES => inside()?.is_some_and(|names| names.is_empty()),
            LOCKS => inside()?.is_some_and(|names| names.iter().all(|name| is_lock_name(name))),
            PENDING => has(LOCKS),
            // The root of a new file system has it.
            "lost+found" => true,
            _ => false,
        };
    }
    if unfinished {
        return Ok(Contents::Nothing);
    }
    let holds = |name, suffix| {
        let names = list(folder, &folder.join(name))?.unwrap_or_default();
        Ok::<_, Error>(names.iter().any(|name| name.ends_with(suffix)))
    };
    let was_store = holds(LOG, RECORD_SUFFIX)? || holds(SEGMENTS, SEGMENT_SUFFIX)?;
    match Manifest::read(folder) {
        // Another process finished creating the store after the folder was listed.
        Ok(_) => Ok(Contents::Store),
        // A later format, which is refused, may have other folders.
        Err(error) if was_store || error.kind() == ErrorKind::Refused => Err(error),
        Err(_) => Ok(Contents::Foreign),
    }
}

fn inspect_bucket(folder: &Folder, remote: &Remote) -> Result<Contents> {
    let keys = Vec::from_iter(remote.list("", None)?.into_iter().map(|object| object.key));
    let is_data = |key: &str| match key.split_once('/') {
        Some((LOG, name)) => name.ends_with(RECORD_SUFFIX),
        Some((SEGMENTS, name)) => name.ends_with(SEGMENT_SUFFIX),
        _ => false,
    };
    if keys.iter().any(|key| key == STORE || is_data(key)) {
        return Manifest::read(folder).map(|_| Contents::Store);
    }
    let is_unfinished = keys.iter().all(|key| key == PROBE);
    Ok(if is_unfinished { Contents::Nothing } else { Contents::Foreign })
}

/// Empty if there is nothing at `path`, and `None` if it is not a folder.
fn list(folder: &Folder, path: &Path) -> Result<Option<Vec<String>>> {
    match folder.fs.list(path) {
        Err(error) if error.kind() == io::ErrorKind::NotADirectory => Ok(None),
        outcome => Ok(Some(optional(outcome, "read", path)?.unwrap_or_default())),
    }
}

/// Safe to race with itself, and to run again after a crash. `STORE` comes last, so a folder that
/// has it is complete; the first writer makes that name durable. `backup_of` is the identity
/// of the store that is about to be copied here.
pub(crate) fn create(folder: &Folder, backup_of: Option<FileId>) -> Result<()> {
    if !folder.is_bucket() {
        create_with_parents(folder, &folder.root)?;
        for name in [LOCKS, LOG, SEGMENTS, STAGES] {
            create_if_absent(folder, &folder.join(name))?;
        }
    }
    let _lock = folder.lock_store(Duration::ZERO)?;
    folder.contend(Duration::ZERO, || {
        if folder.length(&folder.join(STORE))?.is_none() {
            folder.sync(&folder.root)?;
            let manifest = match backup_of {
                Some(identity) => Manifest::new(identity, Role::UnfinishedBackup),
                None => Manifest::new(folder.new_id()?, Role::Original),
            };
            manifest.write(folder)?;
        }
        Ok(())
    })
}

/// Also syncs the parents that exist already: a creator that was killed may have made them.
fn create_with_parents(folder: &Folder, path: &Path) -> Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, ReadOnlyFilesystem};

    let Some(mut parent) = path.parent() else { return Ok(()) };
    create_with_parents(folder, parent)?;
    if folder.length(path)?.is_none() {
        create_if_absent(folder, path)?;
    }
    if parent.as_os_str().is_empty() {
        parent = Path::new(".");
    }
    match folder.fs.sync_folder(parent) {
        // The folders further up may be closed to this user, or on a device that cannot change.
        Err(error)
            if matches!(error.kind(), PermissionDenied | InvalidInput | ReadOnlyFilesystem) =>
        {
            Ok(())
        }
        outcome => outcome.map_err(|error| Error::io("sync", parent, error)),
    }
}

pub(crate) fn create_if_absent(folder: &Folder, path: &Path) -> Result<()> {
    match folder.fs.create_folder(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        outcome => outcome.map_err(|error| Error::io("create", path, error)),
    }
}
