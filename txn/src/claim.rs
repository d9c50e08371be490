//! Making a backup a store of its own at its first write, so that no repeat overwrites that write.

use std::time::Duration;

use zstore_storage::Result;

use crate::folder::{Folder, HEAD, LOG};
use crate::manifest::{Manifest, Role};
use crate::sweep::Sweep;
use crate::{Log, head};

impl Log {
    /// A writer takes its table's lock and then waits here for the store's; a repeat takes the
    /// store's and then looks for tables' locks. So a backup never changes under a writer.
    pub(crate) fn wait_for_repeat(&self, wait: Duration) -> Result<()> {
        if Manifest::read(&self.folder)?.role != Role::Original {
            self.folder.lock_store(wait)?;
        }
        Ok(())
    }
}

/// Returns `STORE` as it then is. The caller holds the store's lock, and is about to write.
pub(crate) fn claim(folder: &Folder) -> Result<Manifest> {
    let manifest = Manifest::read(folder)?;
    if manifest.role == Role::Original {
        // `HEAD` comes last, so without it a claim may have died before its sync.
        if folder.length(&folder.join(HEAD))?.is_none() && head::newest(folder, &manifest)? > 0 {
            folder.sync(&folder.root)?;
        }
        return Ok(manifest);
    }
    let newest = head::newest(folder, &manifest)?;
    Sweep::new(folder, false).log(|commit| commit <= newest)?;
    folder.sync(&folder.join(LOG))?;
    let manifest = Manifest { identity: folder.new_id()?, role: Role::Original, ..manifest };
    manifest.write(folder)?;
    folder.sync(&folder.root)?;
    head::write(folder, newest);
    Ok(manifest)
}
