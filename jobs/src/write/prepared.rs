//! A write that is checked and has its sources open, and the two ways to run it.

use zstore::plumbing::message;
use zstore::{Error, Input, Result, Transaction};

use crate::remedies::DRY_RUN;
use crate::settings::DryRunSettings;
use crate::{Request, Session, Summary};

/// A request that writes in a transaction.
pub trait WriteRequest: Request {
    /// Checks the request and opens its sources, which touches no store. Rows that are `supplied`
    /// take the place of the sources.
    fn prepare<'a>(&'a self, session: &'a Session, supplied: Option<Input>)
    -> Result<Prepared<'a>>;

    /// Reads the request's own sources, and makes one commit.
    fn run(&self, session: &Session) -> Result<Summary> {
        self.prepare(session, None)?.commit()
    }
}

type Work<'a> = Box<dyn Fn(&mut Transaction) -> Result<Summary> + 'a>;

/// A write that is ready to run.
#[must_use = "nothing is written until `commit` or `apply` is called"]
pub struct Prepared<'a> {
    session: &'a Session,
    work: Work<'a>,
    may_create_store: bool,
    is_dry_run: bool,
}

impl<'a> Prepared<'a> {
    pub(crate) fn new(
        session: &'a Session,
        work: impl Fn(&mut Transaction) -> Result<Summary> + 'a,
    ) -> Self {
        Self { session, work: Box::new(work), may_create_store: false, is_dry_run: false }
    }

    pub(crate) fn may_create_store(self) -> Self {
        Self { may_create_store: true, ..self }
    }

    pub(crate) fn dry_run(self, settings: &DryRunSettings) -> Self {
        Self { is_dry_run: settings.dry_run, ..self }
    }

    /// Runs it in a transaction of its own, which is committed unless this is a dry run. In a
    /// bucket it is [run again](zstore::Store::retry) if it loses a race, and reads its input again.
    pub fn commit(self) -> Result<Summary> {
        let Self { session, work, may_create_store, is_dry_run } = self;
        if is_dry_run {
            return session.dry_run(work).map(|summary| summary.dry_run(true).in_stage_of(session));
        }
        let store = if may_create_store { session.open_for_write()? } else { session.open()? };
        store.retry(|| {
            let mut txn = session.begin(&store)?;
            let summary = work(&mut txn)?;
            Ok(summary.committed(session.commit(txn)?, session))
        })
    }

    /// Runs it in the caller's transaction on the session's store. Once that is committed,
    /// [`Summary::committed`] completes the summary. After an error, drop the transaction: the
    /// table may be written and the file of rejects not.
    pub fn apply(self, txn: &mut Transaction) -> Result<Summary> {
        if self.is_dry_run {
            return Err(Error::usage(message!(
                "one write of a transaction cannot be undone; leave out ",
                DRY_RUN,
                ", and discard the transaction"
            )));
        }
        (self.work)(txn)
    }
}

/// For the writes that have no input.
pub(crate) fn refuse_rows(supplied: Option<Input>) -> Result<()> {
    supplied.map_or(Ok(()), |_| Err(Error::usage("this request reads no rows, so supply none")))
}
