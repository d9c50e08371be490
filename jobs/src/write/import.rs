//! Adopting a zipper table.

use zstore::{Import, ImportSummary, Input, Result, Time};

use crate::request::request;
use crate::settings::{TableSettings, WriteSourceSettings, set, switch};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Adopt an existing zipper table, with its spelling
    #[command(after_help = "\
Example:
  zstore import customers zipper.csv --key id \\
      --start-column start_date --end-column end_date --open-end 9999-12-31")]
    pub struct ImportRequest {
        /// The history table to make
        pub table: String,
        /// When the source was exported; earlier loads then cannot change that state
        #[arg(long, value_name = "TIME")]
        pub date: Option<Time>,
        /// Cut overlapped rows short, and drop those that end before they start
        #[arg(long)]
        pub repair: bool,
        #[command(flatten)]
        pub input: WriteSourceSettings,
        #[command(flatten)]
        pub options: TableSettings,
    }
}

impl WriteRequest for ImportRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        let input = self.input.open(session, &self.input.null, supplied)?;
        let prepared = Prepared::new(session, move |txn| {
            Ok(self.summary(&txn.import(&self.table, self.import(), input.clone())?))
        });
        Ok(prepared.may_create_store())
    }
}

impl ImportRequest {
    pub(super) fn import(&self) -> Import {
        let import = set(Import::new(self.options.spec()), self.date, Import::exported_at);
        switch(import, self.repair, Import::repair)
    }

    pub(super) fn summary(&self, imported: &ImportSummary) -> Summary {
        Summary::new(&self.table).did("imported").counts(imported.counts())
    }
}
