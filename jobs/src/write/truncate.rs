//! Emptying a table or partitions.

use zstore::{Input, Result};

use super::refuse_rows;
use crate::request::request;
use crate::settings::{DryRunSettings, RemovalSettings};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Empty a table, or some of its partitions
    #[command(after_help = "\
Example:
  zstore truncate sales --partition day=2024-05-11
  zstore truncate sales --where \"day < '2024-01-01'\"")]
    pub struct TruncateRequest {
        /// The table
        pub table: String,
        #[command(flatten)]
        pub partition: RemovalSettings,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
    }
}

impl WriteRequest for TruncateRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let partitions = self.partition.spec()?;
        let prepared = Prepared::new(session, move |txn| {
            let removed = txn.truncate(&self.table, partitions.clone())?;
            Ok(Summary::new(&self.table).did("truncated").counts(removed.counts()))
        });
        Ok(prepared.dry_run(&self.dry_run))
    }
}
