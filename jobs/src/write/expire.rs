//! Forgetting old versions.

use zstore::{Input, Result, Time};

use super::refuse_rows;
use crate::request::request;
use crate::settings::DryRunSettings;
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Remove the versions that ended long ago
    #[command(after_help = "\
Every answer from that time on stays the same, and a read or a load before it is refused. Earlier \
commits keep the versions until vacuum forgets them.

Example:
  zstore expire customers --before 2024-01-01")]
    pub struct ExpireRequest {
        /// The history table
        pub table: String,
        /// Remove the versions that ended at or before this time
        #[arg(long, value_name = "TIME", required = true)]
        pub before: Option<Time>,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
    }
    rules [Required("before")]
}

impl WriteRequest for ExpireRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let before = self.before.expect("the rules ask for a time");
        let prepared = Prepared::new(session, move |txn| {
            let expired = txn.expire(&self.table, before)?;
            Ok(Summary::new(&self.table).did("expired").counts(expired.counts()))
        });
        Ok(prepared.dry_run(&self.dry_run))
    }
}
