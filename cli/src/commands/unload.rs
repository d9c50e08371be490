//! `zstore unload`

use clap::ArgGroup;
use zstore::{Period, Result, Time};

use crate::app::App;
use crate::flags::{self, DryRunFlag, RangeFlags};
use crate::show::summary::Summary;

/// Withdraw what was loaded for a time or a range
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("period").args(["date", "from"]).required(true),
    after_help = "\
Example:
  zstore unload customers --date 2024-05-11
  zstore unload customers --from 2024-05-01 --to 2024-06-01"
)]
pub struct Arguments {
    /// The history table
    table: String,
    /// The time to withdraw; a bare date means that whole day
    #[arg(long, value_name = "TIME", conflicts_with = "to")]
    date: Option<Time>,
    #[command(flatten)]
    range: RangeFlags,
    /// Refuse to take away more of the current keys, such as 20%
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    max_deletes: Option<f64>,
    #[command(flatten)]
    dry_run: DryRunFlag,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let period = self.date.map(Period::at).or(self.range.period());
        let period = period.expect("the parser asks for a time or a range");
        let (withdrawn, commit) = self.dry_run.change(app, |txn| match self.max_deletes {
            Some(percent) => txn.unload_with_max_deletes(&self.table, period, percent),
            None => txn.unload(&self.table, period),
        })?;
        let summary = Summary::new(&self.table, commit).did("unloaded").counts(withdrawn.counts());
        app.report(summary.dry_run(self.dry_run.is_given))
    }
}
