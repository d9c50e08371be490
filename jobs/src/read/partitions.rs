//! A table's partitions.

use zstore::{Result, Scan};

use crate::request::request;
use crate::settings::{CommitSettings, RowSettings};
use crate::{Request, Session};

request! {
    /// List a table's partitions, with size and last commit
    #[command(after_help = "\
Example:
  zstore partitions sales")]
    pub struct PartitionsRequest {
        /// The partitioned table
        pub table: String,
        #[command(flatten)]
        pub commit: CommitSettings,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

impl PartitionsRequest {
    /// A row for each partition.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        Ok(self.commit.view(session)?.partitioned(&self.table)?.partitions())
    }
}
