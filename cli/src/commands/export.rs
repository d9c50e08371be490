//! `zstore export`

use std::path::PathBuf;

use zstore::{PartitionSpec, Result, TableKind, View};
use zstore_formats::Export;

use crate::app::App;
use crate::flags::{ScanFlags, switch};
use crate::show::summary::Summary;

/// Write a table as Hive-style Parquet folders
#[derive(clap::Args)]
#[command(after_help = "\
Spark, Trino and DuckDB read them, and with --for-hive so does Hive. A history table gives every \
version, with its start and end.

Example:
  zstore export orders lake/orders
  zstore export customers lake/customers --partition-by country")]
pub struct Arguments {
    /// The table
    table: String,
    /// A new or empty folder, or an earlier export, which is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Make COL=VALUE folders for these columns, or none for '' [default: the table's partition columns]
    #[arg(long, value_name = "COLS", value_delimiter = ',')]
    partition_by: Option<Vec<String>>,
    /// Write timestamps as INT96, which Hive needs and other programs may misread
    #[arg(long)]
    for_hive: bool,
    #[command(flatten)]
    read: ScanFlags,
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let view = self.read.view(app)?;
        let scan = match view.kind(&self.table)? {
            TableKind::History => view.history(&self.table)?.versions(),
            _ => self.read.partitioned(&view, &self.table, PartitionSpec::new())?,
        };
        if self.read.count {
            return self.read.print_count(app, scan);
        }
        let export = Export::new().partition_by(self.partition_by(&view)?).memory(app.flags.memory);
        let export = switch(export, self.for_hive, Export::for_hive);
        let exported = export.write(self.read.narrow(scan), &self.folder)?;
        let counts = [("rows", exported.rows), ("files", exported.files)];
        app.report(Summary::upkeep(&self.table).did("exported").counts(counts))
    }

    /// By default, those of the table's partition columns that are exported.
    fn partition_by(&self, view: &View) -> Result<Vec<String>> {
        if let Some(names) = &self.partition_by {
            return Ok(names.iter().filter(|name| !name.is_empty()).cloned().collect());
        }
        if view.kind(&self.table)? == TableKind::History {
            return Ok(Vec::new());
        }
        let mut own = view.partitioned(&self.table)?.partition_by();
        if let Some(shown) = &self.read.columns {
            own.retain(|own| {
                shown.iter().any(|name| name.trim().to_lowercase() == own.to_lowercase())
            });
        }
        Ok(own)
    }
}
