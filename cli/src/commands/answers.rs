//! The commands whose answer is neither rows nor only a summary.

use zstore::{Error, ErrorKind, Result};
use zstore_jobs::{
    DescribeRequest, ExportRequest, ScriptRequest, StatusRequest, SyncRequest, VerifyRequest,
};

use crate::app::App;
use crate::show::rows::Destination;
use crate::show::{pager, profile};

pub fn describe(app: &App, request: &DescribeRequest) -> Result<()> {
    let profile = request.run(&app.session)?;
    pager::allow();
    if app.json { app.print_json(&profile) } else { app.print(&profile::text(&profile)) }
}

pub fn script(app: &App, request: &ScriptRequest) -> Result<()> {
    let sql = request.run(&app.session)?;
    pager::allow();
    match app.json {
        true => app.print_json(&serde_json::json!({ "sql": sql })),
        false => app.print(sql.trim_end()),
    }
}

pub fn export(app: &App, request: &ExportRequest) -> Result<()> {
    let summary = request.run(&app.session)?;
    match summary.count("rows").filter(|_| request.read.count) {
        Some(rows) => app.print(&rows.to_string()),
        None => app.report(&summary),
    }
}

pub fn verify(app: &App, request: &VerifyRequest) -> Result<()> {
    let damage: Vec<_> = request.run(&app.session)?.iter().map(crate::exit::text).collect();
    let printed = if app.json {
        app.print_json(&serde_json::json!({ "damage": damage }))
    } else if damage.is_empty() && !app.quiet {
        app.print("no damage found")
    } else {
        Ok(())
    };
    // Damage outranks a closed pipe, which would exit with 0.
    match damage.is_empty() {
        true => printed,
        false => Err(Error::new(ErrorKind::Damaged, damage.join("\n       "))),
    }
}

pub fn sync(app: &App, request: &SyncRequest) -> Result<()> {
    let report = request.run(&app.session)?;
    let printed = app.print_outcome(&report, &report.text(), report.total.is_dry_run());
    report.failure.map_or(printed, Err)
}

pub fn status(app: &App, request: &StatusRequest) -> Result<()> {
    let destination = Destination::new(app, &request.rows)?;
    let status = request.run(&app.session)?;
    let printed = destination.write_list(app, status.rows);
    status.verdict.and(printed)
}
