//! A table as it stood at a time.

use zstore::{Result, Scan, Time};

use crate::request::request;
use crate::settings::{ReadSettings, switch};
use crate::{Request, Session};

request! {
    /// Print a table as it stood at a time
    #[command(after_help = "\
Example:
  zstore as-of customers 2024-05-10
  zstore as-of customers yesterday --columns id,city --output cities.parquet")]
    pub struct AsOfRequest {
        /// The history table
        pub table: String,
        /// Such as 2024-05-11, '2024-05-11 08:00:00', today, yesterday or now
        #[arg(required = true)]
        pub time: Option<Time>,
        /// Add each version's start and end
        #[arg(long)]
        pub intervals: bool,
        #[command(flatten)]
        pub read: ReadSettings,
    }
    rules [Required("time")]
}

impl AsOfRequest {
    /// The rows.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        let time = self.time.expect("the rules ask for a time");
        let scan = self.read.scan.commit.view(session)?.history(&self.table)?.as_of(time);
        Ok(self.read.scan.narrow(switch(scan, self.intervals, Scan::intervals)))
    }
}
