//! Removing a new store that nothing was written to, while nobody else has it open.
//!
//! Whoever opens a store that has no commit holds a shared lock on its folder. The creator removes
//! the store only under the exclusive lock, so a rival either keeps it alive or finds it gone and
//! creates it again. Where folders cannot be locked, nothing is removed.

#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "only a real disk needs it"
)]

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::folder::{LOCKS, LOG, SEGMENTS, STAGES, STORE};

/// A removal takes milliseconds. A lock that lasts longer is another program's, such as `flock`'s,
/// and keeps removals out just as well.
const WAIT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(1);

/// Keeps a store that has no commit from being removed.
#[derive(Debug)]
pub struct FolderHold {
    path: PathBuf,
    folder: File,
    /// The folders that were made for it, innermost first.
    made: Vec<PathBuf>,
    removes_unused: bool,
}

impl FolderHold {
    /// Holds a folder, which it makes first if it `may_create`. It is `None` where that fails:
    /// opening the store then tells why.
    pub fn take(path: &Path, may_create: bool) -> Option<Self> {
        let (path, start) = (std::path::absolute(path).ok()?, Instant::now());
        let mut made = Vec::new();
        while start.elapsed() < WAIT {
            // With the dot only a folder opens, and never a pipe that would block.
            match File::open(path.join(".")) {
                Ok(folder) => match folder.try_lock_shared() {
                    Ok(()) if is_at(&folder, &path) => {
                        return Some(Self { path, folder, made, removes_unused: false });
                    }
                    Ok(()) | Err(TryLockError::WouldBlock) => std::thread::sleep(POLL),
                    Err(TryLockError::Error(_)) => return None,
                },
                Err(error) if may_create && error.kind() == io::ErrorKind::NotFound => {
                    made =
                        path.ancestors().take_while(|own| !own.exists()).map(Into::into).collect();
                    fs::create_dir_all(&path).ok()?;
                }
                Err(_) => return None,
            }
        }
        None
    }

    /// If the folder has no store yet, has dropping this remove the one that it is about to get,
    /// unless something has been written to that by then, or another handle holds it.
    pub fn remove_if_unused(&mut self) {
        self.removes_unused = matches!(self.path.join(STORE).try_exists(), Ok(false));
    }

    fn remove(&self) -> io::Result<()> {
        self.folder.try_lock()?;
        let is_empty = |name| self.path.join(name).read_dir().map(|mut all| all.next().is_none());
        let mut is_unused = is_at(&self.folder, &self.path);
        for entry in self.path.read_dir()? {
            is_unused &= match entry?.file_name().to_str() {
                Some(STORE | LOCKS | "lost+found") => true,
                Some(name @ (LOG | SEGMENTS | STAGES)) => is_empty(name.to_owned())?,
                _ => false,
            };
        }
        if !is_unused {
            return Ok(());
        }
        // From here on, a crash leaves what an unfinished creation does.
        fs::remove_file(self.path.join(STORE))?;
        self.folder.sync_all()?;
        fs::remove_dir_all(self.path.join(LOCKS))?;
        let inside = [LOG, SEGMENTS, STAGES].map(|name| self.path.join(name));
        inside.iter().chain(&self.made).try_for_each(fs::remove_dir)
    }
}

impl Drop for FolderHold {
    fn drop(&mut self) {
        if self.folder.unlock().is_ok() && self.removes_unused {
            // What stays is a sound store with no tables.
            let _ = self.remove();
            let _ = self.folder.unlock();
        }
    }
}

/// Whether an open folder has not been removed since it was opened.
#[cfg(unix)]
fn is_at(folder: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let identity = |found: io::Result<fs::Metadata>| found.ok().map(|own| (own.dev(), own.ino()));
    identity(folder.metadata()).is_some_and(|own| Some(own) == identity(fs::metadata(path)))
}

#[cfg(not(unix))]
fn is_at(_: &File, path: &Path) -> bool {
    path.exists()
}
