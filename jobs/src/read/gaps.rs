//! The missing slots of a series.

use zstore::{Coverage, Result, Scan};

use crate::request::request;
use crate::settings::{CommitSettings, RowSettings, SlotSettings};
use crate::{Request, Session};

request! {
    /// List the runs of missing slots in a series table
    #[command(after_help = "\
A terminal gets a strip for each series, unless --format table asks for the runs.

Example:
  zstore gaps radar --every 5m --from yesterday --to today")]
    pub struct GapsRequest {
        /// The series table
        pub table: String,
        #[command(flatten)]
        pub commit: CommitSettings,
        #[command(flatten)]
        pub slots: SlotSettings,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

impl GapsRequest {
    /// A row for each run of missing slots.
    pub fn run(&self, session: &Session) -> Result<Scan> {
        self.check()?;
        self.commit.view(session)?.partitioned(&self.table)?.gaps(self.slots.slots())
    }

    /// How full each series is, in at most `bins` spans of time.
    pub fn coverage(&self, session: &Session, bins: usize) -> Result<Coverage> {
        self.check()?;
        self.commit.view(session)?.partitioned(&self.table)?.coverage(self.slots.slots(), bins)
    }
}
