//! Writing a table as Parquet folders.

use std::path::PathBuf;

use zstore::plumbing::same_name;
use zstore::{PartitionSpec, Result, TableKind, View};
use zstore_bucket::S3;
use zstore_formats::Export;

use crate::remedies::EXPORT;
use crate::request::request;
use crate::settings::{ScanSettings, WrittenFile, set, switch};
use crate::{Request, Session, Summary};

request! {
    /// Write a table as Hive-style Parquet folders
    #[command(after_help = "\
Spark, Trino and DuckDB read them, and with --for-hive so does Hive. A history table gives every \
version, with its start and end.

Example:
  zstore export orders lake/orders
  zstore export customers lake/customers --partition-by country")]
    pub struct ExportRequest {
        /// The table
        pub table: String,
        /// A new or empty folder, or an earlier export, which is replaced
        #[arg(value_name = "DIR")]
        pub folder: PathBuf,
        /// Make COL=VALUE folders for these columns, or none for '' [default: the table's partition columns]
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub partition_by: Option<Vec<String>>,
        /// Write timestamps as INT96, which Hive needs and other programs may misread
        #[arg(long)]
        pub for_hive: bool,
        #[command(flatten)]
        pub read: ScanSettings,
    }
}

impl ExportRequest {
    /// Writes the folders. With `count`, it only counts their `rows`.
    pub fn run(&self, session: &Session) -> Result<Summary> {
        self.check()?;
        if S3::is_url(&self.folder) {
            WrittenFile::new(EXPORT, &self.folder)
                .check_spares("the store", &session.settings().store)?;
        }
        let view = self.read.commit.view(session)?;
        let scan = match view.kind(&self.table)? {
            TableKind::History => view.history(&self.table)?.versions(),
            _ => self.read.partitioned(&view, &self.table, PartitionSpec::new())?,
        };
        if self.read.count {
            return Ok(
                Summary::upkeep(&self.table).counts([("rows", self.read.narrow(scan).count()?)])
            );
        }
        let export =
            Export::new().partition_by(self.partition_by(&view)?).memory(session.memory_bytes());
        let export = switch(export, self.for_hive, Export::for_hive);
        // A stage's rows are no commit's.
        let commit = session.settings().stage.is_none().then(|| view.commit());
        let export = set(export, commit, Export::at_commit);
        let exported = export.write(self.read.narrow(scan), &self.folder)?;
        let counts = [("rows", exported.rows), ("files", exported.files)];
        let summary = set(Summary::upkeep(&self.table), commit, Summary::at_commit);
        Ok(summary.did("exported").counts(counts).in_stage_of(session))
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
            own.retain(|own| shown.iter().any(|name| same_name(name, own)));
        }
        Ok(own)
    }
}
