//! `zstore alter`

use clap::ArgGroup;
use zstore::{Alter, Column, Error, Result};

use crate::app::App;
use crate::flags::{self, Columns, SpellingFlags, set};
use crate::show::summary::Summary;

/// Change a table's columns or options
#[derive(clap::Args)]
#[command(
    group = ArgGroup::new("change").required(true).multiple(true).args([
        "drop", "rename", "retype", "add", "untracked", "max_deletes", "time_zone",
        "start_column", "end_column", "open_end", "inclusive_end",
    ]),
    override_usage = "zstore alter <TABLE> <OPTION>...",
    after_help = "\
Several changes make one commit, and apply in the order of this list.

Example:
  zstore alter customers --add email:string --rename tel=phone
  zstore alter customers --drop fax --yes"
)]
pub struct Arguments {
    /// The table
    table: String,
    /// Drop columns and their history; needs --yes
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    drop: Vec<String>,
    /// Rename a column
    #[arg(long, value_name = "OLD=NEW", value_parser = flags::pair)]
    rename: Vec<(String, String)>,
    /// Widen a column, where no value loses anything
    #[arg(long = "type", value_name = "COL:TYPE", value_parser = Column::parse_list)]
    retype: Vec<Columns>,
    /// Add a column, which is NULL in older rows
    #[arg(long, value_name = "COL:TYPE", value_parser = Column::parse_list)]
    add: Vec<Columns>,
    /// Keep only the latest values of these columns too; needs --yes
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    untracked: Vec<String>,
    /// Refuse any load that deletes more of the keys than this, such as 20%
    #[arg(long, value_name = "PERCENT", value_parser = flags::percent)]
    max_deletes: Option<f64>,
    /// Give the table its zone, and hold its own times as instants
    #[arg(long, value_name = "ZONE", allow_hyphen_values = true)]
    time_zone: Option<String>,
    /// Agree to lose history
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    spelling: SpellingFlags,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let lost = [self.drop.as_slice(), &self.untracked].concat();
        if !lost.is_empty() && !self.yes {
            return Err(Error::usage(format!(
                "this discards the history of `{}`, and merges the versions that then no longer \
                 differ; add --yes to go ahead",
                lost.join("`, `")
            )));
        }
        let ((), commit) = app.change(|txn| txn.alter(&self.table, self.alter()))?;
        let may_have_changed = commit.is_some() || app.flags.stage.is_some();
        let outcome = if may_have_changed { "altered" } else { "nothing to change" };
        app.report(Summary::new(&self.table, commit).did(outcome))
    }

    fn alter(&self) -> Alter {
        let alter = self.drop.iter().fold(Alter::new(), Alter::drop_column);
        let alter =
            self.rename.iter().fold(alter, |alter, (old, new)| alter.rename_column(old, new));
        let retype = |alter: Alter, to: &Column| alter.change_type(to.name(), to.column_type());
        let alter = self.retype.iter().flatten().fold(alter, retype);
        let alter = self.add.concat().into_iter().fold(alter, Alter::add_column);
        let alter = set(alter, self.max_deletes, Alter::max_deletes);
        let alter = set(alter, self.time_zone.as_ref(), Alter::time_zone);
        alter.untrack(&self.untracked).spelling(self.spelling.spelling())
    }
}
