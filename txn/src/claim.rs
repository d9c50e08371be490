//! Making a backup a store of its own at its first write, so that no repeat overwrites that write.

use std::time::Duration;

use zstore_storage::{Error, ErrorKind, Result, message};

use crate::folder::{Folder, HEAD, LOG};
use crate::manifest::{Manifest, Role};
use crate::remedies::BACKUP;
use crate::sweep::Sweep;
use crate::{Log, head};

impl Log {
    /// A writer takes its table's lock and then waits here for the store's; a repeat takes the
    /// store's and then looks for tables' locks. So a backup never changes under a writer.
    pub(crate) fn wait_for_repeat(&self, wait: Duration) -> Result<()> {
        if !self.folder.is_bucket() && Manifest::read(&self.folder)?.role != Role::Original {
            self.folder.lock_store(wait)?;
        }
        Ok(())
    }
}

/// Returns `STORE` as it then is. The caller holds the store's lock, has read `manifest` under it,
/// and is about to write.
pub(crate) fn claim(folder: &Folder, manifest: Manifest) -> Result<Manifest> {
    if manifest.role == Role::Original {
        // `HEAD` comes last, so without it a claim may have died before its sync.
        if !folder.is_bucket()
            && folder.length(&folder.join(HEAD))?.is_none()
            && head::newest(folder, &manifest)? > 0
        {
            folder.sync(&folder.root)?;
        }
        return Ok(manifest);
    }
    if manifest.revision.is_copying {
        let message = message!(
            format!(
                "a backup to {} is running or was cut short; finish it, or run ",
                folder.root.display()
            ),
            BACKUP,
            " from there to a new place and write to that"
        );
        return Err(Error::new(ErrorKind::Busy, message));
    }
    let newest = head::newest(folder, &manifest)?;
    // In a bucket a finished backup has no later record, and one that appears is a rival's commit.
    if !folder.is_bucket() {
        Sweep::new(folder, false).log(|commit| commit <= newest)?;
    }
    folder.sync(&folder.join(LOG))?;
    let manifest = Manifest { identity: folder.new_id()?, role: Role::Original, ..manifest };
    let manifest = manifest.write(folder)?;
    folder.sync(&folder.root)?;
    head::write(folder, newest);
    Ok(manifest)
}
