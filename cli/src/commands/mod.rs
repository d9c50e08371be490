//! The commands. Each is a request of `zstore-jobs`, and a way to show what it returns.

mod answers;
mod completions;
mod inbox;
mod log;
mod read;
mod stage;

use zstore::Result;
use zstore_jobs::{self as jobs, WriteRequest};

use crate::app::App;

/// The headings of help, each with the first of its commands.
pub const GROUPS: [(&str, &str); 8] = [
    ("Load history", "load"),
    ("Ask questions", "as-of"),
    ("Write partitions and series", "overwrite"),
    ("Manage tables", "tables"),
    ("Feed other systems", "export"),
    ("Follow commits", "status"),
    ("Keep the store", "expire"),
    ("Other", "completions"),
];

/// In the order that help lists them.
#[derive(clap::Subcommand)]
pub enum Command {
    Load(Box<jobs::LoadRequest>),
    Sync(Box<jobs::SyncRequest>),
    Unload(jobs::UnloadRequest),
    Import(Box<jobs::ImportRequest>),
    Inbox(inbox::Arguments),
    AsOf(jobs::AsOfRequest),
    Query(jobs::QueryRequest),
    History(jobs::HistoryRequest),
    Diff(jobs::DiffRequest),
    Transitions(jobs::TransitionsRequest),
    Join(Box<jobs::JoinRequest>),
    JoinHistory(jobs::JoinHistoryRequest),
    Sql(jobs::SqlRequest),
    Overwrite(Box<jobs::OverwriteRequest>),
    Append(Box<jobs::AppendRequest>),
    Partitions(jobs::PartitionsRequest),
    Gaps(jobs::GapsRequest),
    Fill(jobs::FillRequest),
    Tables(jobs::TablesRequest),
    Describe(jobs::DescribeRequest),
    Create(Box<jobs::CreateRequest>),
    Alter(jobs::AlterRequest),
    Truncate(jobs::TruncateRequest),
    Drop(jobs::DropRequest),
    Export(jobs::ExportRequest),
    Mirror(jobs::MirrorRequest),
    Changes(jobs::ChangesRequest),
    Script(jobs::ScriptRequest),
    Status(jobs::StatusRequest),
    Log(jobs::LogRequest),
    Stage(stage::Arguments),
    Restore(jobs::RestoreRequest),
    Expire(jobs::ExpireRequest),
    Erase(jobs::EraseRequest),
    Compact(jobs::CompactRequest),
    Vacuum(jobs::VacuumRequest),
    Verify(jobs::VerifyRequest),
    Backup(jobs::BackupRequest),
    Salvage(jobs::SalvageRequest),
    Completions(completions::Arguments),
}

impl Command {
    pub fn run(&self, app: &App) -> Result<()> {
        let session = &app.session;
        match self {
            Self::Load(request) => app.report(&request.run(session)?),
            Self::Sync(request) => answers::sync(app, request),
            Self::Unload(request) => app.report(&request.run(session)?),
            Self::Import(request) => app.report(&request.run(session)?),
            Self::Overwrite(request) => app.report(&request.run(session)?),
            Self::Append(request) => app.report(&request.run(session)?),
            Self::Create(request) => app.report(&request.run(session)?),
            Self::Alter(request) => app.report(&request.run(session)?),
            Self::Truncate(request) => app.report(&request.run(session)?),
            Self::Drop(request) => app.report(&request.run(session)?),
            Self::AsOf(request) => read::scan(app, &request.read, || request.run(session)),
            Self::Query(request) => read::scan(app, &request.read, || request.run(session)),
            Self::History(request) => read::history(app, request),
            Self::Diff(request) => read::diff(app, request),
            Self::Transitions(request) => read::transitions(app, request),
            Self::JoinHistory(request) => read::scan(app, &request.read, || request.run(session)),
            Self::Changes(request) => read::scan(app, &request.read, || request.run(session)),
            Self::Join(request) => read::join(app, request),
            Self::Sql(request) => read::sql(app, request),
            Self::Partitions(request) => read::rows(app, &request.rows, || request.run(session)),
            Self::Gaps(request) => read::gaps(app, request),
            Self::Fill(request) => app.report(&request.run(session)?),
            Self::Export(request) => answers::export(app, request),
            Self::Mirror(request) => app.report(&request.run(session)?),
            Self::Script(request) => answers::script(app, request),
            Self::Tables(request) => read::list(app, &request.rows, || request.run(session)),
            Self::Describe(request) => answers::describe(app, request),
            Self::Status(request) => answers::status(app, request),
            Self::Log(request) => log::print(app, request),
            Self::Stage(command) => command.run(app),
            Self::Inbox(command) => command.run(app),
            Self::Restore(request) => app.report(&request.run(session)?),
            Self::Expire(request) => app.report(&request.run(session)?),
            Self::Erase(request) => app.report(&request.run(session)?),
            Self::Compact(request) => app.report(&request.run(session)?),
            Self::Vacuum(request) => app.report(&request.run(session)?),
            Self::Verify(request) => answers::verify(app, request),
            Self::Backup(request) => app.report(&request.run(session)?),
            Self::Salvage(request) => app.report(&request.run(session)?),
            Self::Completions(command) => command.run(),
        }
    }
}
