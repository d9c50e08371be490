//! What a sync does after its commit.

use zstore::Reason;
use zstore::plumbing::message;

use super::report::Step;
use super::{SyncConfig, SyncReport};
use crate::Session;

pub(super) fn run(session: &Session, config: &SyncConfig, report: &mut SyncReport) {
    match config.vacuum.0.as_ref().map(|vacuum| vacuum.run(session)) {
        None => {}
        Some(Ok(summary)) => {
            report.steps.push(Step { step: "vacuum", table: None, summary: summary.part() })
        }
        Some(Err(error)) => {
            let error = error.reworded(|said| message!("the tables are synced, but: ", said));
            report.failure = Some(error.because(Reason::Unfinished));
        }
    }
}
