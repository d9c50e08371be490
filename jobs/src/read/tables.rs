//! The list of tables.

use zstore::{Description, Result};

use crate::request::request;
use crate::settings::{CommitSettings, RowSettings};
use crate::{Listed, Listing, Request, Session};

request! {
    /// List the tables
    #[command(after_help = "\
Example:
  zstore tables --store /data/warehouse")]
    pub struct TablesRequest {
        #[command(flatten)]
        pub commit: CommitSettings,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

impl TablesRequest {
    /// A row for each table.
    pub fn run(&self, session: &Session) -> Result<Listed> {
        self.check()?;
        let view = self.commit.view(session)?;
        let tables = view.tables().into_iter().map(move |name| Ok((view.describe(&name)?, name)));
        let listing = Listing::<(Description, String)>::new()
            .text("table", |(_, name)| Some(name.clone()))
            .text("kind", |(table, _)| Some(table.kind.to_string()))
            .text("key", |(table, _)| (!table.key.is_empty()).then(|| table.key.join(",")))
            .number("rows", |(table, _)| Some(table.rows))
            .number("bytes", |(table, _)| Some(table.bytes));
        Ok(listing.rows(tables))
    }
}
