//! Adding rows to partitions.

use zstore::{Append, Input, Result};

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
        let append = Append::new(self.target.partitions()).table(self.target.table_spec());
        let append = set(append, write.load_id.as_ref(), Append::load_id);
        write.prepare(session, supplied, move |txn, input| {
            let done = txn.append(table, append, input)?;
            let summary = Summary::new(table).did("appended").counts(done.counts());
            Ok(Written { summary, rejected: done.rejected, already_loaded: done.already_loaded })
        })
    }
}
