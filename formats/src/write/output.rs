//! Where written bytes go.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tempfile::NamedTempFile;

use super::Access;

/// A writer that remembers its first failure, which the libraries above it wrap or turn to text.
/// It then takes bytes and drops them: the zip library tries again, and would print that it failed.
pub(super) struct Sink<'a> {
    pub writer: Box<dyn Write + Send + 'a>,
    pub failure: Arc<OnceLock<io::Error>>,
}

impl Sink<'_> {
    fn note(&self, error: io::Error) -> io::Error {
        let kind = error.kind();
        if kind != io::ErrorKind::Interrupted {
            _ = self.failure.set(error);
        }
        kind.into()
    }
}

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.failure.get().is_some() {
            return Ok(bytes.len());
        }
        self.writer.write(bytes).map_err(|error| self.note(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        if self.failure.get().is_some() {
            return Ok(());
        }
        self.writer.flush().map_err(|error| self.note(error))
    }
}

/// A file that takes its target's place when it is whole, and is removed if dropped before.
pub(super) struct Replacement {
    file: NamedTempFile,
    target: PathBuf,
}

impl Replacement {
    pub fn commit(self) -> io::Result<()> {
        // Without this, a power loss could leave the name with neither the old nor the new bytes.
        self.file.as_file().sync_all()?;
        self.file.persist(self.target)?;
        Ok(())
    }
}

/// Opens the file to write for `path`: its replacement, or itself if it is a device or a pipe.
/// A replacement is no more readable than `store`.
pub(super) fn create(path: &Path, store: Option<&Path>) -> io::Result<(File, Option<Replacement>)> {
    let existing = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        other => Some(other?),
    };
    // These name a descriptor. A file behind it belongs to the shell, which may be appending.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"]
        .iter()
        .any(|name| path.starts_with(name));
    if is_descriptor || existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Ok((File::options().append(true).open(path)?, None));
    }
    // A link stays, and what it points to is replaced.
    let target = if existing.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = target.parent().unwrap_or(&target);
    let access = store.map_or(Ok(Access::ANYONE), |store| Access::of_store(store, folder))?;
    let access = access.replacing(existing.as_ref());
    // Readers of a folder pass over names that start with a dot.
    let file = tempfile::Builder::new()
        .prefix(".zstore-")
        .make_in(folder, |name| access.create_file(name))?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(access.permissions(&metadata))?;
    }
    Ok((file.as_file().try_clone()?, Some(Replacement { file, target })))
}
