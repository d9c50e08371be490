//! Withdrawing loads.

use zstore::{Input, Period, Result, Time};

use super::refuse_rows;
use crate::request::{Percent, request};
use crate::settings::{DryRunSettings, RangeSettings};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Withdraw what was loaded for a time or a range
    #[command(
        group = clap::ArgGroup::new("period").args(["date", "from"]).required(true),
        after_help = "\
Example:
  zstore unload customers --date 2024-05-11
  zstore unload customers --from 2024-05-01 --to 2024-06-01"
    )]
    pub struct UnloadRequest {
        /// The history table
        pub table: String,
        /// The time to withdraw; a bare date means that whole day
        #[arg(long, value_name = "TIME")]
        pub date: Option<Time>,
        #[command(flatten)]
        pub range: RangeSettings,
        /// Refuse to take away more of the current keys, such as 20%
        #[arg(long, value_name = "PERCENT")]
        pub max_deletes: Option<Percent>,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
    }
    rules [OneOf(&["date", "from"])]
}

impl WriteRequest for UnloadRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let period = self.date.map(Period::at).or(self.range.period());
        let period = period.expect("the rules ask for a time or a range");
        let prepared = Prepared::new(session, move |txn| {
            let withdrawn = match self.max_deletes {
                Some(cap) => {
                    txn.unload_with_max_deletes(&self.table, period.clone(), cap.into())?
                }
                None => txn.unload(&self.table, period.clone())?,
            };
            Ok(Summary::new(&self.table).did("unloaded").counts(withdrawn.counts()))
        });
        Ok(prepared.dry_run(&self.dry_run))
    }
}
