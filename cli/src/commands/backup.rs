//! `zstore backup`

use std::path::PathBuf;

use zstore::Result;

use crate::app::App;
use crate::show::summary::Summary;

/// Copy the store, beside running loads, to another folder
#[derive(clap::Args)]
#[command(after_help = "\
The copy opens as a store, with every retained commit, stage and inbox. A repeat copies what is new \
or damaged there, and deletes what vacuum and erase have removed from the store.

Example:
  zstore backup /mnt/backups/warehouse")]
pub struct Arguments {
    /// A new or empty folder, or an earlier backup of this store
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let done = app.store()?.backup(&self.folder)?;
        let counts = [
            ("files", done.files),
            ("bytes", done.bytes),
            ("deleted", done.deleted),
            ("stages", done.stages),
        ];
        app.report(Summary::upkeep("backup").at_commit(done.commit).did("copied").counts(counts))
    }
}
