//! Who may read a copy of a store's rows. Files and folders get their permissions as they are
//! created, since whoever opens one keeps it open through any later change.

use std::fs::{DirBuilder, File, Metadata};
use std::io;
use std::path::Path;

use tempfile::TempDir;
use zstore::{Error, Result};

/// The permission bits that a copy may have.
#[derive(Clone, Copy)]
#[cfg_attr(not(unix), expect(dead_code, reason = "only Unix has these bits"))]
pub(crate) struct Access(u32);

impl Access {
    pub const ANYONE: Self = Self(0o7777);
}

/// A folder that only its owner may read, for files on their way to or from a bucket.
pub(crate) fn scratch_folder() -> Result<TempDir> {
    let parent = std::env::temp_dir();
    let created = Access(0o700).create_temporary_folder("zstore-", &parent);
    created.map_err(|error| Error::io("create a folder in", &parent, error))
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};

    use super::*;

    const GROUP: u32 = 0o070;
    const OTHERS: u32 = 0o007;
    const READ_AND_ENTER: u32 = 0o555;

    impl Access {
        /// For what is created in `folder`: nothing for those who may not read `store`.
        pub fn of_store(store: &Path, folder: &Path) -> io::Result<Self> {
            let store = match fs::metadata(store) {
                // A dry run needs no store.
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::ANYONE),
                other => other?,
            };
            let is_shut_out = |class: u32| !store.mode() & class & READ_AND_ENTER != 0;
            // Which group a new file gets depends on the system, the folder and the process.
            let has_same_group = || {
                Ok::<_, io::Error>(tempfile::tempfile_in(folder)?.metadata()?.gid() == store.gid())
            };
            let withheld = match (is_shut_out(GROUP), is_shut_out(OTHERS)) {
                (false, false) => 0,
                (false, true) if has_same_group()? => OTHERS,
                _ => GROUP | OTHERS,
            };
            Ok(Self(Self::ANYONE.0 & !withheld))
        }

        /// Also no more than what it replaces allows, except to its owner.
        pub fn replacing(self, old: Option<&Metadata>) -> Self {
            Self(old.map_or(self.0, |old| self.0 & (old.mode() | 0o700)))
        }

        pub fn create_file(self, path: &Path) -> io::Result<File> {
            File::options().write(true).create_new(true).mode(self.0 & 0o666).open(path)
        }

        pub fn create_folder(self, path: &Path) -> io::Result<()> {
            DirBuilder::new().mode(self.0 & 0o777).create(path)
        }

        pub fn create_temporary_folder(self, prefix: &str, parent: &Path) -> io::Result<TempDir> {
            let permissions = Permissions::from_mode(self.0 & 0o777);
            tempfile::Builder::new().prefix(prefix).permissions(permissions).tempdir_in(parent)
        }

        /// Those of `old` that are allowed.
        pub fn permissions(self, old: &Metadata) -> Permissions {
            Permissions::from_mode(old.mode() & self.0)
        }
    }
}

/// Elsewhere a file takes the access list of its folder.
#[cfg(not(unix))]
impl Access {
    pub fn of_store(_: &Path, _: &Path) -> io::Result<Self> {
        Ok(Self::ANYONE)
    }

    pub fn replacing(self, _: Option<&Metadata>) -> Self {
        self
    }

    pub fn create_file(self, path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    pub fn create_folder(self, path: &Path) -> io::Result<()> {
        DirBuilder::new().create(path)
    }

    pub fn create_temporary_folder(self, prefix: &str, parent: &Path) -> io::Result<TempDir> {
        TempDir::with_prefix_in(prefix, parent)
    }

    pub fn permissions(self, old: &Metadata) -> std::fs::Permissions {
        old.permissions()
    }
}
