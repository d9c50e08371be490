//! Copying the store.

use std::path::PathBuf;

use zstore::Result;
use zstore_bucket::locate;

use crate::request::request;
use crate::{Request, Session, Summary};

request! {
    /// Copy the store, beside running loads, to another folder or a bucket
    #[command(after_help = "\
The copy opens as a store, with every retained commit, stage and inbox. A repeat copies what is new \
or damaged there, and deletes what vacuum and erase have removed from the store.

Example:
  zstore backup /mnt/backups/warehouse")]
    pub struct BackupRequest {
        /// A new or empty folder, or an earlier backup of this store
        #[arg(value_name = "DIR")]
        pub folder: PathBuf,
    }
}

impl BackupRequest {
    /// Makes or refreshes the copy.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        let done = session.store()?.backup(locate(&self.folder)?)?;
        let counts = [
            ("files", done.files),
            ("bytes", done.bytes),
            ("deleted", done.deleted),
            ("stages", done.stages),
        ];
        Ok(Summary::upkeep("backup").at_commit(done.commit).did("copied").counts(counts))
    }
}
