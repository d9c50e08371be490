//! Removing a table or partitions.

use zstore::{Input, Result};

use super::refuse_rows;
use crate::request::request;
use crate::settings::{DryRunSettings, RemovalSettings};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Remove a table, or some of its partitions
    #[command(after_help = "\
Earlier commits keep the rows until vacuum forgets them. Changes that wait in the table's inbox \
return with `zstore restore`, and never reach a new table of its name.

Example:
  zstore drop sales --partition day=2024-05-11
  zstore drop sales --where \"day < '2024-01-01'\"")]
    pub struct DropRequest {
        /// The table
        pub table: String,
        #[command(flatten)]
        pub partition: RemovalSettings,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
    }
}

impl WriteRequest for DropRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let partitions = self.partition.spec()?;
        let prepared =
            Prepared::new(session, move |txn| {
                let summary = Summary::new(&self.table).did("dropped");
                match self.partition.is_given() {
                    true => Ok(summary
                        .counts(txn.drop_partitions(&self.table, partitions.clone())?.counts())),
                    false => txn.drop_table(&self.table).map(|()| summary),
                }
            });
        Ok(prepared.dry_run(&self.dry_run))
    }
}
