//! Where written bytes go.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tempfile::NamedTempFile;
use zstore_bucket::S3;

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
pub(super) enum Replacement {
    File { file: NamedTempFile, target: PathBuf },
    Object { file: File, target: S3 },
}

impl Replacement {
    pub fn commit(self) -> io::Result<()> {
        match self {
            Self::File { file, target } => {
                // Without this, a power loss could leave the name with neither the old nor the new bytes.
                file.as_file().sync_all()?;
                Ok(file.persist(target).map(drop)?)
            }
            Self::Object { mut file, target } => {
                file.rewind()?;
                target.upload_from("", &mut file)
            }
        }
    }
}

/// Opens the file that is to become the object at `url`.
pub(super) fn create_object(url: &Path, target: S3) -> io::Result<(File, Option<Replacement>)> {
    let names_only_the_bucket = url.iter().count() < 3;
    if names_only_the_bucket || url.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let file = tempfile::tempfile()?;
    Ok((file.try_clone()?, Some(Replacement::Object { file, target })))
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
    Ok((file.as_file().try_clone()?, Some(Replacement::File { file, target })))
}
