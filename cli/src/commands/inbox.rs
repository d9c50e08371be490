//! `zstore inbox`

use zstore::Result;
use zstore_jobs as jobs;

use super::read;
use crate::app::App;

/// Collect single puts and deletes, and load them as one commit
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  zstore inbox put customers --date today id=42 name=Ada city=
  zstore inbox apply customers")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Put(jobs::InboxPutRequest),
    Delete(jobs::InboxDeleteRequest),
    Show(jobs::InboxShowRequest),
    Apply(jobs::InboxApplyRequest),
    Discard(jobs::InboxDiscardRequest),
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let session = &app.session;
        match &self.action {
            Action::Put(request) => app.report(&request.run(session)?),
            Action::Delete(request) => app.report(&request.run(session)?),
            Action::Show(request) => read::rows(app, &request.rows, || request.run(session)),
            Action::Apply(request) => app.report(&request.run(session)?),
            Action::Discard(request) => app.report(&request.run(session)?),
        }
    }
}
