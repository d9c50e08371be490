//! Filling the gaps of a series.

use std::time::Duration;

use zstore::{Fill, FillMethod, Input, Result};

use super::refuse_rows;
use crate::request::request;
use crate::settings::{DryRunSettings, SlotSettings, set, switch};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Fill the gaps of a series table, by default from a week earlier
    #[command(after_help = "\
Without --from and --to, it goes on from where the last such fill stopped.

Example:
  zstore fill radar --every-column cycle --lag 7d,14d --new-id id
  zstore fill meters --every 1h --method linear --max-gap 3")]
    pub struct FillRequest {
        /// The series table
        pub table: String,
        #[command(flatten)]
        pub slots: SlotSettings,
        /// Also fill the days on which a series has no reading
        #[arg(long)]
        pub include_idle: bool,
        /// Copy from a lag earlier (lag), from the row before (previous), or interpolate (linear)
        #[arg(long, value_parser = crate::parse::choice::<FillMethod>(), hide_possible_values = true)]
        pub method: FillMethod = "lag",
        /// How far back the lag method looks, each in turn [default: 7d]
        #[arg(long, value_name = "DURATIONS", value_delimiter = ',', allow_hyphen_values = true)]
        #[arg(value_parser = zstore::parse_duration)]
        pub lag: Option<Vec<Duration>>,
        /// Also copy from filled rows
        #[arg(long)]
        pub chain: bool,
        /// Leave runs of more than this many slots between real rows
        #[arg(long, value_name = "N")]
        pub max_gap: Option<u64>,
        /// Give each filled row a new UUID in this column
        #[arg(long, value_name = "COL")]
        pub new_id: Option<String>,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
    }
}

impl WriteRequest for FillRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        let prepared = Prepared::new(session, move |txn| {
            let filled = txn.fill(&self.table, self.fill())?;
            Ok(Summary::new(&self.table).counts(filled.counts()).warn(&filled.warnings))
        });
        Ok(prepared.dry_run(&self.dry_run))
    }
}

impl FillRequest {
    fn fill(&self) -> Fill {
        let fill = Fill::new(self.slots.slots()).method(self.method);
        let fill = set(fill, self.lag.clone(), Fill::lags);
        let fill = set(fill, self.max_gap, Fill::max_gap);
        let fill = set(fill, self.new_id.as_ref(), Fill::new_id);
        switch(switch(fill, self.chain, Fill::chain), self.include_idle, Fill::include_idle)
    }
}
