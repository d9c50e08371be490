//! Merging a table's files.

use zstore::{Input, Result};

use super::refuse_rows;
use crate::request::request;
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Merge a table's files, to make it smaller and faster
    #[command(after_help = "\
Writes also do this as needed. No answer changes. The old files stay until vacuum forgets their \
commits.

Example:
  zstore compact customers")]
    pub struct CompactRequest {
        /// The table [default: every table]
        pub table: Option<String>,
    }
}

impl WriteRequest for CompactRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        refuse_rows(supplied)?;
        Ok(Prepared::new(session, move |txn| {
            match &self.table {
                Some(table) => txn.compact(table)?,
                None => txn.tables()?.iter().try_for_each(|table| txn.compact(table))?,
            }
            let summary = Summary::new(self.table.as_deref().unwrap_or("all tables"));
            Ok(summary.did("compacted").if_unchanged("compact already"))
        }))
    }
}
