//! Many writes as one commit.

use std::sync::Mutex;

use pyo3::prelude::*;
use zstore::{Error, Result};
use zstore_jobs::Summary;

use crate::answer::Answer;
use crate::call::{Call, Report, locked, report};
use crate::errors::OrRaise;
use crate::input::Input;
use crate::process::Owned;
use crate::requests::{self, Job};

/// The writes so far, and their summaries.
type Open = (zstore::Transaction, Vec<Summary>);

/// A transaction. Each write takes it and gives it back, so one that fails discards it.
#[pyclass(frozen, module = "zstore._native")]
pub struct Transaction {
    call: Call,
    open: Owned<Mutex<Option<Open>>>,
}

#[pymethods]
impl Transaction {
    #[new]
    fn new(py: Python<'_>, call: &Call) -> PyResult<Self> {
        let session = call.session.clone();
        let txn = call.attend(py, true, move || session.begin(&session.open_for_write()?))?;
        Ok(Self { call: call.clone(), open: Owned::new(Mutex::new(Some((txn, Vec::new())))) })
    }

    /// Runs a write, and returns its summary as JSON and as text.
    fn run(
        &self,
        py: Python<'_>,
        command: &str,
        options: String,
        input: Option<&Input>,
    ) -> PyResult<Report> {
        let (mut txn, mut summaries) = self.take().or_raise(py)?;
        let (entry, session) = (requests::find(command).or_raise(py)?, self.call.session.clone());
        let supplied = input.map(Input::take).transpose().or_raise(py)?;
        self.call.note_secrets(&options);
        let (txn, summary) = self.call.attend(py, true, move || {
            let job = Job { session: &session, supplied, txn: Some(&mut txn) };
            match entry.is_write.then(|| (entry.run)(&options, job)).transpose()? {
                Some(Answer::Summary(summary)) => Ok((txn, *summary)),
                _ => Err(Error::usage("this request cannot be part of a transaction")),
            }
        })?;
        self.call.warn_of(py, &summary)?;
        let reported = report(&summary);
        summaries.push(summary);
        *locked(self.open.get().or_raise(py)?) = Some((txn, summaries));
        Ok(reported)
    }

    /// Returns the commit, if one was made, and each write's summary as it now reads.
    fn commit(&self, py: Python<'_>) -> PyResult<(Option<u64>, Vec<Report>)> {
        let ((txn, summaries), session) = (self.take().or_raise(py)?, self.call.session.clone());
        let commit = self.call.attend(py, false, move || session.commit(txn))?;
        let completed = |summary: Summary| report(&summary.committed(commit, &self.call.session));
        Ok((commit, summaries.into_iter().map(completed).collect()))
    }

    /// Drops the writes, unless that has happened.
    fn discard(&self, py: Python<'_>) {
        py.detach(|| drop(self.take()));
    }
}

impl Transaction {
    fn take(&self) -> Result<Open> {
        locked(self.open.get()?).take().ok_or_else(|| {
            Error::usage(
                "this transaction has ended, or was discarded when one of its writes failed; start \
                 another",
            )
        })
    }
}
