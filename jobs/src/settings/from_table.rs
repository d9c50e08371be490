//! A table of the store as a source.

use zstore::{PartitionSpec, Result};

use super::partition;
use crate::request::{Part, request};
use crate::settings::{DATABASE_OPTIONS, FILE_OPTIONS, NullSettings};

request! {
    /// Which table and partitions to read.
    pub struct FromTableSettings {
        /// Read a table of this store instead of files
        #[arg(long, value_name = "TABLE")]
        pub from_table: Option<String>,
        /// Only COL=VALUE, without that column; repeatable
        #[arg(long, value_name = "SPEC", value_parser = crate::parse::static_part)]
        pub from_partition: Vec<Part>,
    }
    rules [
        Conflicts("from_table", FILE_OPTIONS),
        Conflicts("from_table", DATABASE_OPTIONS),
        Requires("from_partition", "from_table"),
    ]
}

impl FromTableSettings {
    /// The table and its partitions, if they are the source.
    pub(crate) fn named(&self, null: &NullSettings) -> Result<Option<(&str, PartitionSpec)>> {
        let Some(table) = &self.from_table else { return Ok(None) };
        null.refuse_for("a table")?;
        Ok(Some((table, partition::static_spec(&self.from_partition)?)))
    }
}
