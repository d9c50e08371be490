//! What the real disk does in the way of Windows. It follows the system's documentation, and no
//! test runs it.
//!
//! The standard library opens every file with `FILE_SHARE_DELETE`, and renames and deletes by the
//! rules of POSIX where it must, so an open file can lose its name as it does on Unix. It gives no
//! count of hard links, and a new file takes its access rights from its folder.

#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "this is the seam")]

use std::fs::{self, File, OpenOptions};
use std::io::{self, Read};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;

pub(super) fn file_options(_denied: u32) -> OpenOptions {
    File::options()
}

pub(super) fn create_folder(folder: &Path, _denied: u32) -> io::Result<()> {
    fs::create_dir(folder)
}

/// `CreateFileW` opens a folder only with this flag, and `FlushFileBuffers` needs write access.
pub(super) fn open_folder(folder: &Path) -> io::Result<File> {
    File::options().write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(folder)
}

/// Locks bind readers too, so a read would fail while somebody looks for pins on the file with an
/// exclusive lock. A shared one waits that instant out.
pub(super) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.lock_shared()?;
    let read = file.read_to_end(&mut bytes);
    file.unlock().and(read).map(|_| bytes)
}

pub(super) fn names(_file: &File) -> u64 {
    1
}

pub(super) fn is_named(_file: &File, _path: &Path) -> io::Result<bool> {
    Ok(true)
}

pub(super) fn denied_bits(_store: &Path, _copy: &Path) -> io::Result<u32> {
    Ok(0)
}

pub(super) fn restrict(_folder: &Path, _denied: u32) -> io::Result<()> {
    Ok(())
}
