//! Every request, under the name of its command.

use std::sync::LazyLock;

use clap::{Args, Command};
use zstore::{Error, Result, Transaction};
use zstore_formats::Format;
use zstore_jobs::{self as jobs, Request, Session, SqlPlan, WriteRequest};

use crate::answer::{Answer, Reply};
use crate::call::parse;
use crate::input::Supplied;
use crate::join;

pub static ALL: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        write::<jobs::LoadRequest>("load"),
        write::<jobs::UnloadRequest>("unload"),
        write::<jobs::ImportRequest>("import"),
        write::<jobs::OverwriteRequest>("overwrite"),
        write::<jobs::AppendRequest>("append"),
        write::<jobs::CreateRequest>("create"),
        write::<jobs::AlterRequest>("alter"),
        write::<jobs::TruncateRequest>("truncate"),
        write::<jobs::DropRequest>("drop"),
        write::<jobs::FillRequest>("fill"),
        write::<jobs::RestoreRequest>("restore"),
        write::<jobs::ExpireRequest>("expire"),
        write::<jobs::CompactRequest>("compact"),
        other("as-of", jobs::AsOfRequest::run),
        other("query", jobs::QueryRequest::run),
        other("history", jobs::HistoryRequest::run),
        other("diff", jobs::DiffRequest::run),
        other("transitions", jobs::TransitionsRequest::run),
        other("join-history", jobs::JoinHistoryRequest::run),
        entry("join", |request, job| join::run(request, job.session, job.supplied)),
        other("sql", sql),
        other("changes", jobs::ChangesRequest::run),
        other("mirror", jobs::MirrorRequest::run),
        other("partitions", jobs::PartitionsRequest::run),
        other("gaps", jobs::GapsRequest::run),
        other("export", jobs::ExportRequest::run),
        other("script", jobs::ScriptRequest::run),
        other("tables", jobs::TablesRequest::run),
        other("describe", jobs::DescribeRequest::run),
        other("log", |request: &jobs::LogRequest, session| request.run(session, Format::Arrow)),
        other("sync", jobs::SyncRequest::run),
        other("status", jobs::StatusRequest::run),
        other("stage list", jobs::StageListRequest::run),
        other("stage publish", jobs::StagePublishRequest::run),
        other("stage discard", jobs::StageDiscardRequest::run),
        other("inbox put", jobs::InboxPutRequest::run),
        other("inbox delete", jobs::InboxDeleteRequest::run),
        other("inbox show", jobs::InboxShowRequest::run),
        other("inbox apply", jobs::InboxApplyRequest::run),
        other("inbox discard", jobs::InboxDiscardRequest::run),
        other("erase", jobs::EraseRequest::run),
        other("vacuum", jobs::VacuumRequest::run),
        other("verify", jobs::VerifyRequest::run),
        other("backup", jobs::BackupRequest::run),
        other("salvage", jobs::SalvageRequest::run),
    ]
});

/// What a request runs with, besides its options.
pub struct Job<'a> {
    pub session: &'a Session,
    pub supplied: Option<Supplied>,
    /// The caller's, for a write that is not to make a commit of its own.
    pub txn: Option<&'a mut Transaction>,
}

type Run = dyn Fn(&str, Job<'_>) -> Result<Answer> + Send + Sync;

pub struct Entry {
    pub name: &'static str,
    /// Adds its help and its options to a command.
    pub define: fn(Command) -> Command,
    pub returns: &'static str,
    /// Whether it can be part of a transaction.
    pub is_write: bool,
    /// Takes the options as JSON.
    pub run: Box<Run>,
}

pub fn find(name: &str) -> Result<&'static Entry> {
    let found = ALL.iter().find(|entry| entry.name == name);
    found.ok_or_else(|| Error::usage(format!("there is no request `{name}`")))
}

fn entry<R: Request + Args, A: Reply>(
    name: &'static str,
    run: impl Fn(&R, Job<'_>) -> Result<A> + Send + Sync + 'static,
) -> Entry {
    let run = Box::new(move |options: &str, job: Job<'_>| run(&parse(options)?, job)?.reply());
    Entry { name, define: R::augment_args, returns: A::TYPE, is_write: false, run }
}

fn write<R: WriteRequest + Args + 'static>(name: &'static str) -> Entry {
    let run = |request: &R, job: Job<'_>| {
        let may_repeat = job.txn.is_none() && job.session.settings().is_in_bucket();
        let input = job.supplied.map(|rows| rows.into_input(may_repeat));
        let prepared = request.prepare(job.session, input)?;
        match job.txn {
            Some(txn) => prepared.apply(txn),
            None => prepared.commit(),
        }
    };
    Entry { is_write: true, ..entry(name, run) }
}

fn other<R: Request + Args + 'static, A: Reply + 'static>(
    name: &'static str,
    run: fn(&R, &Session) -> Result<A>,
) -> Entry {
    entry(name, move |request: &R, job| run(request, job.session))
}

fn sql(request: &jobs::SqlRequest, session: &Session) -> Result<Answer> {
    match request.plan(session)? {
        SqlPlan::Query(rows) => rows.reply(),
        SqlPlan::Insert(insert) => insert.commit()?.reply(),
    }
}
