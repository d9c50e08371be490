//! Two history tables, joined on their intervals.

use zstore::{HistoryJoin, Result, Scan, Time};

use crate::request::request;
use crate::settings::{ReadSettings, set, switch};
use crate::{Request, Session};

request! {
    /// Join two history tables on their intervals
    #[command(after_help = "\
Each version of TABLE is cut wherever its row in OTHER changes, and gets NULLs while there is none.

Example:
  zstore join-history customers addresses
  zstore join-history staff teams --on team_id --inner")]
    pub struct JoinHistoryRequest {
        /// The history table whose versions are cut
        pub table: String,
        /// The history table that it refers to
        pub other: String,
        /// The columns that hold the other table's key [default: named as that key]
        #[arg(long, value_name = "COLS", value_delimiter = ',')]
        pub on: Option<Vec<String>>,
        /// Only the times at which both tables have a version
        #[arg(long)]
        pub inner: bool,
        /// Only rows that were valid at this time or later
        #[arg(long, value_name = "TIME")]
        pub from: Option<Time>,
        /// Only rows that were valid before this time
        #[arg(long, value_name = "TIME")]
        pub to: Option<Time>,
        #[command(flatten)]
        pub read: ReadSettings,
    }
}

impl JoinHistoryRequest {
    /// The joined versions.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        let view = self.read.scan.commit.view(session)?;
        let table = view.history(&self.table)?;
        // Any share of one table may refer to all of the other.
        let other = view.share(0, 1)?.history(&self.other)?;
        let join = set(HistoryJoin::new(), self.on.as_ref(), HistoryJoin::on);
        let join = switch(join, self.inner, HistoryJoin::inner).overlapping(self.from, self.to);
        Ok(self.read.scan.narrow(table.join_history(&other, join)?))
    }
}
