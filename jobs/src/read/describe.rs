//! A table's columns, options, size and dates.

use zstore::{Result, TableKind};

use crate::request::request;
use crate::settings::CommitSettings;
use crate::{Calendar, Profile, Request, Session};

request! {
    /// Show a table's columns, options, size, loaded dates and holes
    #[command(after_help = "\
Example:
  zstore describe customers")]
    pub struct DescribeRequest {
        /// The table
        pub table: String,
        #[command(flatten)]
        pub commit: CommitSettings,
    }
}

impl DescribeRequest {
    /// All that is known of the table.
    pub fn run(&self, session: &Session) -> Result<Profile> {
        self.check()?;
        let view = self.commit.view(session)?;
        let description = view.describe(&self.table)?;
        let history = (description.kind == TableKind::History)
            .then(|| view.history(&self.table))
            .transpose()?;
        let (days, scopes) = match history {
            Some(history) => (history.loaded_days()?, history.loaded_scopes()?),
            None => Default::default(),
        };
        let calendar = Calendar::new(days.iter().map(|day| (day.date, day.has_snapshot)));
        Ok(Profile::new(&self.table, description, calendar, scopes))
    }
}
