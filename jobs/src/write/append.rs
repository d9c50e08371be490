//! Adding rows to partitions.

use zstore::{Append, AppendSummary, Input, Result};

use crate::request::request;
use crate::settings::Written;
use crate::settings::{PartitionWriteSettings, set};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

request! {
    /// Add rows to a partitioned table
    #[command(after_help = "\
Example:
  zstore append sales batch-7.csv --partition day --load-id batch-7")]
    pub struct AppendRequest {
        #[command(flatten)]
        pub target: PartitionWriteSettings,
    }
}

impl WriteRequest for AppendRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        let PartitionWriteSettings { table, write, .. } = &self.target;
        write.prepare(session, supplied, move |txn, input| {
            Ok(self.written(&txn.append(table, self.append(), input)?))
        })
    }
}

impl AppendRequest {
    pub(super) fn append(&self) -> Append {
        let append = Append::new(self.target.partitions()).table(self.target.table_spec());
        set(append, self.target.write.load_id.as_ref(), Append::load_id)
    }

    pub(super) fn written(&self, done: &AppendSummary) -> Written {
        let summary = Summary::new(&self.target.table).did("appended").counts(done.counts());
        Written { summary, rejected: done.rejected, already_loaded: done.already_loaded }
    }
}
