//! What every read of a table takes: which rows, and where they go.

use zstore::{Error, Filter, PartitionSpec, Result, Scan, Spelling, View};

use crate::request::request;
use crate::settings::{CommitSettings, RowSettings, SpellingSettings, set, switch};

request! {
    /// Which commit, rows and columns to read.
    pub struct ScanSettings {
        /// Only these columns, in this order
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub columns: Option<Vec<String>>,
        /// Only the rows that meet a SQL condition, such as "age >= 18 AND city = 'Oslo'"
        #[arg(long, value_name = "CONDITION", allow_hyphen_values = true)]
        pub r#where: Option<Filter>,
        /// At most this many rows
        #[arg(long, value_name = "N")]
        pub limit: Option<u64>,
        /// Print only the number of rows
        #[arg(long)]
        pub count: bool,
        /// Allow the rows in any order, which is faster
        #[arg(long)]
        pub unordered: bool,
        #[command(flatten)]
        pub commit: CommitSettings,
        #[command(flatten)]
        pub spelling: SpellingSettings,
    }
}

impl ScanSettings {
    /// The rows of a partitioned table, which has no starts and ends to spell.
    pub(crate) fn partitioned(
        &self,
        view: &View,
        table: &str,
        partitions: PartitionSpec,
    ) -> Result<Scan> {
        let rows = view.partitioned(table)?.scan(partitions);
        match self.spelling.spelling() == Spelling::new() {
            true => Ok(rows),
            false => Err(Error::refused(format!(
                "a spelling option is for history tables, and `{table}` is partitioned; leave it out"
            ))),
        }
    }

    pub(crate) fn narrow(&self, scan: Scan) -> Scan {
        let scan = set(scan, self.columns.as_ref(), Scan::columns);
        let scan = set(scan, self.r#where.clone(), Scan::filter);
        let scan = set(scan, self.limit, Scan::limit);
        switch(scan, self.unordered, Scan::unordered).spelling(self.spelling.spelling())
    }
}

request! {
    /// A scan, and how the front end is to write or count its rows.
    pub struct ReadSettings {
        #[command(flatten)]
        pub scan: ScanSettings,
        #[command(flatten)]
        pub rows: RowSettings,
    }
    rules [Conflicts("count", &["output", "format"])]
}
