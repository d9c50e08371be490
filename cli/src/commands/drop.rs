//! `zstore drop`

use zstore::{Result, Transaction};

use crate::app::App;
use crate::flags::{DryRunFlag, PartitionFlag};
use crate::show::summary::Summary;

/// Remove a table, or some of its partitions
#[derive(clap::Args)]
#[command(after_help = "\
Earlier commits keep the rows until vacuum forgets them. Changes that wait in the table's inbox \
return with `zstore restore`, and never reach a new table of its name.

Example:
  zstore drop sales --partition day=2024-05-11")]
pub struct Arguments {
    /// The table
    table: String,
    #[command(flatten)]
    partition: PartitionFlag,
    #[command(flatten)]
    dry_run: DryRunFlag,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let remove = |txn: &mut Transaction| match self.partition.is_given() {
            true => txn.drop_partitions(&self.table, self.partition.spec()).map(Some),
            false => txn.drop_table(&self.table).map(|()| None),
        };
        let (removed, commit) = self.dry_run.change(app, remove)?;
        let counts = removed.iter().flat_map(|removed| removed.counts());
        let summary = Summary::new(&self.table, commit).did("dropped").counts(counts);
        app.report(summary.dry_run(self.dry_run.is_given))
    }
}
