//! What the real disk does in the way of Unix: modes, hard links and syncing a folder.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is the seam")]

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};

const GROUP: u32 = 0o070;
const OTHERS: u32 = 0o007;
const READ: u32 = 0o4;
const ENTER: u32 = 0o1;

pub(super) fn file_options(denied: u32) -> OpenOptions {
    let mut options = File::options();
    options.mode(0o666 & !denied);
    options
}

pub(super) fn create_folder(folder: &Path, denied: u32) -> io::Result<()> {
    DirBuilder::new().mode(0o777 & !denied).create(folder)
}

pub(super) fn open_folder(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
}

/// The number of its hard links.
pub(super) fn names(file: &File) -> u64 {
    file.metadata().map_or(1, |file| file.nlink())
}

/// Whether `path` still leads to `file`.
pub(super) fn is_named(file: &File, path: &Path) -> io::Result<bool> {
    let open = file.metadata()?;
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        named => Ok(named?.ino() == open.ino()),
    }
}

/// The mode bits that nothing in `copy` may have: those of its group, or of all other users, if
/// any of them is kept from any part of `store`.
pub(super) fn denied_bits(store: &Path, copy: &Path) -> io::Result<u32> {
    let (store, home) = (fs::canonicalize(store)?, nearest_folder(copy)?);
    // The folder or the process may decide a new file's group, so ask the system.
    let group = tempfile::tempfile_in(&home).and_then(|file| file.metadata()).map(|new| new.gid());
    let group = group.ok();
    let denied_by = |original: &Metadata, needed: u32| {
        let lacking = !original.mode() & (needed << 3 | needed);
        match (lacking & GROUP == 0, lacking & OTHERS == 0) {
            (true, true) => 0,
            (true, false) if Some(original.gid()) == group => OTHERS,
            _ => GROUP | OTHERS,
        }
    };

    let mut denied = 0;
    // A folder above both guards the copy too.
    for above in store.ancestors().skip(1).filter(|above| !home.starts_with(above)) {
        denied |= denied_by(&fs::metadata(above)?, ENTER);
    }
    let mut paths = vec![(store, 0)];
    while let Some((path, depth)) = paths.pop().filter(|_| denied != GROUP | OTHERS) {
        // A writer may have deleted it since.
        let Ok(original) = fs::metadata(&path) else { continue };
        denied |= denied_by(&original, if original.is_dir() { READ | ENTER } else { READ });
        if original.is_dir() && depth < 2 {
            let inside = fs::read_dir(&path).into_iter().flatten().flatten();
            let own = inside.filter(|entry| entry.file_name() != "lost+found");
            paths.extend(own.map(|entry| (entry.path(), depth + 1)));
        }
    }
    Ok(denied)
}

/// Takes the `denied` bits from a folder that exists.
pub(super) fn restrict(folder: &Path, denied: u32) -> io::Result<()> {
    let mode = fs::metadata(folder)?.mode();
    if mode & denied == 0 {
        return Ok(());
    }
    fs::set_permissions(folder, fs::Permissions::from_mode(mode & !denied))
}

/// The real path of `path`, or of the nearest folder above it that exists.
fn nearest_folder(path: &Path) -> io::Result<PathBuf> {
    let found = path::absolute(path)?.ancestors().find_map(|above| fs::canonicalize(above).ok());
    found.ok_or_else(|| io::ErrorKind::NotFound.into())
}
