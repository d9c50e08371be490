//! `zstore salvage`

use std::path::PathBuf;

use zstore::Result;

use crate::app::App;
use crate::show::summary::Summary;

/// Copy the tables of a store whose log is damaged to a new store
#[derive(clap::Args)]
#[command(after_help = "\
It takes the last commit that can be read, and changes nothing in the damaged store.
Earlier commits, stages and damaged tables are left behind, and so are inboxes if a commit is lost.

Example:
  zstore salvage /data/warehouse-new --store /data/warehouse")]
pub struct Arguments {
    /// A new or empty folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        app.refuse_stage()?;
        let done = app.options().salvage(&app.flags.store, &self.folder)?;
        if done.lost_commits > 0 {
            app.warn(&format!(
                "what was written after commit {} cannot be read; write it again",
                done.from_commit
            ));
        }
        for (table, damage) in &done.lost_tables {
            app.warn(&format!("table `{table}` is left out: {damage}"));
        }
        for table in &done.lost_inboxes {
            app.warn(&format!("the inbox of table `{table}` is left out; send its changes again"));
        }
        let counts =
            [("lost_commits", done.lost_commits), ("lost_tables", done.lost_tables.len() as u64)];
        app.report(Summary::new("salvage", Some(done.commit)).counts(counts))
    }
}
