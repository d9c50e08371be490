//! Replacing partitions.

use zstore::plumbing::message;
use zstore::{Input, Message, OnEmpty, Overwrite, OverwriteSummary, Result};

use crate::remedies::ON_EMPTY;
use crate::request::request;
use crate::settings::Written;
use crate::settings::{PartitionWriteSettings, set, switch};
use crate::text::{counted, escape};
use crate::{Prepared, Request, Session, Summary, WriteRequest};

/// The warning names only the last few partitions, which are usually the newest.
const NAMED_PARTITIONS: usize = 10;

request! {
    /// Replace partitions with an input's rows, in one atomic swap
    #[command(after_help = "\
An input with no rows empties the partition where every partition column has a value. Otherwise \
it changes nothing, and a warning says so.

Example:
  zstore overwrite sales today.csv --partition day=2024-05-11
  zstore overwrite sales may.parquet --partition day --on-empty fail")]
    pub struct OverwriteRequest {
        /// For an input with no rows: keep or clear the partitions that match, or fail
        #[arg(long, value_name = "ACTION", value_parser = crate::parse::choice::<OnEmpty>())]
        #[arg(hide_possible_values = true)]
        pub on_empty: Option<OnEmpty>,
        /// Also drop the partitions that are not in the input, within --partition and --where
        #[arg(long)]
        pub prune: bool,
        #[command(flatten)]
        pub target: PartitionWriteSettings,
    }
}

impl WriteRequest for OverwriteRequest {
    fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
    ) -> Result<Prepared<'a>> {
        self.check()?;
        let PartitionWriteSettings { table, write, .. } = &self.target;
        write.prepare(session, supplied, move |txn, input| {
            Ok(self.written(&txn.overwrite(table, self.overwrite(), input)?))
        })
    }
}

impl OverwriteRequest {
    pub(super) fn overwrite(&self) -> Overwrite {
        let overwrite = Overwrite::new(self.target.partitions()).table(self.target.table_spec());
        let overwrite = set(overwrite, self.on_empty, Overwrite::on_empty);
        let overwrite = set(overwrite, self.target.write.load_id.as_ref(), Overwrite::load_id);
        switch(overwrite, self.prune, Overwrite::prune)
    }

    pub(super) fn written(&self, done: &OverwriteSummary) -> Written {
        let summary = overwritten(&self.target.table, done);
        Written { summary, rejected: done.rejected, already_loaded: done.already_loaded }
    }
}

pub(crate) fn overwritten(table: &str, done: &OverwriteSummary) -> Summary {
    let warning = done.kept_by_default.as_deref().map(no_rows_warning);
    Summary::new(table).counts(done.counts()).warn(warning)
}

fn no_rows_warning(kept: &[String]) -> Message {
    let mut warning =
        "the input has no rows, so it names no partition and nothing changed".to_owned();
    if kept.is_empty() {
        let (keep, fail) = (ON_EMPTY.to("keep"), ON_EMPTY.to("fail"));
        return message!(warning, "; ", keep, " accepts that, and ", fail, " refuses it");
    }
    warning += &format!("; the old rows stay in {}:", counted(kept.len() as u64, "partitions"));
    let (earlier, named) = kept.split_at(kept.len().saturating_sub(NAMED_PARTITIONS));
    if !earlier.is_empty() {
        warning += &format!("\n  ({} not shown)", earlier.len());
    }
    warning.extend(named.iter().map(|name| format!("\n  {}", escape(name))));
    message!(
        warning,
        "\n",
        ON_EMPTY.to("clear"),
        " empties them, keep accepts this, and fail refuses it"
    )
}
