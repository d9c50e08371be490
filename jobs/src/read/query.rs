//! A table's rows or versions.

use zstore::plumbing::message;
use zstore::{Column, Error, Result, Scan, TableKind, Time};

use crate::remedies::{COALESCE, CURRENT, FROM, PARTITION, TO, WHERE};
use crate::request::request;
use crate::settings::{PartitionSettings, ReadSettings};
use crate::{Request, Session};

request! {
    /// Print a table's rows, or every version of a history table
    #[command(after_help = "\
Example:
  zstore query customers --open-end 9999-12-31 --output zipper.csv
  zstore query customers --from 2024-05-01 --to 2024-06-01
  zstore query customers --columns id,tier,valid_from,valid_to --coalesce
  zstore query sales --partition day=2024-05-11")]
    pub struct QueryRequest {
        /// The table
        pub table: String,
        /// Only the versions that are still open
        #[arg(long)]
        pub current: bool,
        /// Only versions that were valid at this time or later
        #[arg(long, value_name = "TIME")]
        pub from: Option<Time>,
        /// Only versions that were valid before this time
        #[arg(long, value_name = "TIME")]
        pub to: Option<Time>,
        /// Merge neighbouring versions that are equal in --columns
        #[arg(long)]
        pub coalesce: bool,
        #[command(flatten)]
        pub partition: PartitionSettings,
        #[command(flatten)]
        pub read: ReadSettings,
    }
    rules [Conflicts("current", &["from", "to"])]
}

impl QueryRequest {
    /// The rows.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        let view = self.read.scan.commit.view(session)?;
        if view.kind(&self.table)? == TableKind::Partitioned || self.partition.is_given() {
            let rows = self.read.scan.partitioned(&view, &self.table, self.partition.spec()?)?;
            self.check_has_no_history_options()?;
            return Ok(self.read.scan.narrow(rows));
        }
        let table = view.history(&self.table)?;
        let scan =
            if self.current { table.current() } else { table.overlapping(self.from, self.to) };
        let scan = match (self.coalesce, &self.read.scan.columns) {
            (false, _) => scan,
            (true, Some(names)) => scan.coalesce(names),
            (true, None) => scan.coalesce(table.columns().iter().map(Column::name)),
        };
        Ok(self.read.scan.narrow(scan))
    }

    fn check_has_no_history_options(&self) -> Result<()> {
        let options = [
            (CURRENT, self.current),
            (FROM, self.from.is_some()),
            (TO, self.to.is_some()),
            (COALESCE, self.coalesce),
        ];
        let table = &self.table;
        options.into_iter().find(|(_, is_given)| *is_given).map_or(Ok(()), |(option, _)| {
            Err(Error::refused(message!(
                option,
                " is for history tables, and `{table}` is partitioned; choose its rows with ",
                PARTITION,
                " or ",
                WHERE
            ))
            .in_table(table))
        })
    }
}
