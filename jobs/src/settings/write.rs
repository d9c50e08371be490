//! What a load, an overwrite and an append share.

use zstore::plumbing::message;
use zstore::{Input, Result, Transaction};

use crate::remedies::LOAD_ID;
use crate::request::request;
use crate::settings::{DryRunSettings, RejectsSettings, WriteSourceSettings};
use crate::{Prepared, Session, Summary};

request! {
    /// The settings of every write that has an input.
    pub struct WriteSettings {
        /// Do nothing if the table has seen this token
        #[arg(long, value_name = "TOKEN")]
        pub load_id: Option<String>,
        #[command(flatten)]
        pub dry_run: DryRunSettings,
        #[command(flatten)]
        pub input: WriteSourceSettings,
        #[command(flatten)]
        pub rejects: RejectsSettings,
    }
}

/// What a write of an input came to.
pub(crate) struct Written {
    pub summary: Summary,
    pub rejected: u64,
    pub already_loaded: bool,
}

impl WriteSettings {
    /// Opens the input, and readies `write` for it.
    pub(crate) fn prepare<'a>(
        &'a self,
        session: &'a Session,
        supplied: Option<Input>,
        write: impl Fn(&mut Transaction, Input) -> Result<Written> + 'a,
    ) -> Result<Prepared<'a>> {
        self.prepare_opened(session, self.input.open(session, &self.input.null, supplied)?, write)
    }

    /// As [`prepare`](Self::prepare), for an input that these settings have opened.
    pub(crate) fn prepare_opened<'a>(
        &'a self,
        session: &'a Session,
        input: Input,
        write: impl Fn(&mut Transaction, Input) -> Result<Written> + 'a,
    ) -> Result<Prepared<'a>> {
        let store = &session.settings().store;
        if let Some(rejects) = self.rejects.written_file() {
            self.input.source.check_spared_by(&rejects)?;
            rejects.check_spares("the store", store)?;
        }
        let prepared = Prepared::new(session, move |txn| {
            Ok(self.summary(self.rejects.collect(store, input.clone(), |input| write(txn, input))?))
        });
        Ok(prepared.may_create_store().dry_run(&self.dry_run))
    }

    pub(crate) fn summary(
        &self,
        Written { summary, rejected, already_loaded }: Written,
    ) -> Summary {
        let note = message!("the table has seen this ", LOAD_ID, ", so nothing was read");
        let summary = summary.counts(self.rejects.is_given().then_some(("rejected", rejected)));
        summary.note("already_loaded", already_loaded, note)
    }
}
