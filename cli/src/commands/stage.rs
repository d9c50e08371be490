//! `zstore stage`

use zstore::Result;
use zstore_jobs as jobs;

use super::read;
use crate::app::App;

/// List, publish or discard the writes made with --stage
#[derive(clap::Args)]
#[command(after_help = "\
A write with --stage NAME goes to that stage, and only a read with it sees that.

Example:
  zstore stage publish night")]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    List(jobs::StageListRequest),
    Publish(jobs::StagePublishRequest),
    Discard(jobs::StageDiscardRequest),
}

impl Arguments {
    pub fn run(&self, app: &App) -> Result<()> {
        let session = &app.session;
        match &self.action {
            Action::List(request) => read::list(app, &request.rows, || request.run(session)),
            Action::Publish(request) => app.report(&request.run(session)?),
            Action::Discard(request) => app.report(&request.run(session)?),
        }
    }
}
