//! One key's versions.

use zstore::{Column, Result, Scan, Spelling};

use crate::request::request;
use crate::settings::{KeyParts, ReadSettings};
use crate::{Request, Session};

request! {
    /// Print one key's versions; on a terminal, as a timeline
    #[command(after_help = "\
The timeline starts with the columns that changed, and marks each cell that differs from the \
version above: in color, or else with a *.

Example:
  zstore history customers 42
  zstore history prices EU 42")]
    pub struct HistoryRequest {
        /// The history table
        pub table: String,
        #[command(flatten)]
        pub key: KeyParts,
        #[command(flatten)]
        pub read: ReadSettings,
    }
}

/// One key's versions, and what tells how each follows from the one before.
pub struct KeyHistory {
    /// The rows and columns that were asked for.
    pub versions: Scan,
    /// Every version whole, with exclusive ends, and NULL for an open one.
    pub plain: Scan,
    /// The columns that loads give values to.
    pub loaded_columns: Vec<Column>,
}

impl HistoryRequest {
    /// The versions.
    pub fn run(&self, session: &Session) -> Result<KeyHistory> {
        self.check()?;
        let table = self.read.scan.commit.view(session)?.history(&self.table)?;
        let versions = table.versions_of(self.key.values());
        Ok(KeyHistory {
            plain: versions.clone().spelling(Spelling::new().open_end("").inclusive_end(false)),
            versions: self.read.scan.narrow(versions),
            loaded_columns: table.loaded_columns(),
        })
    }
}
