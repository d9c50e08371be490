//! The commands whose answer is neither rows nor only a summary.

use zstore::{Error, ErrorKind, Result};
use zstore_jobs::{DescribeRequest, ExportRequest, ScriptRequest, VerifyRequest};

use crate::app::App;
use crate::show::profile;

pub fn describe(app: &App, request: &DescribeRequest) -> Result<()> {
    let profile = request.run(&app.session)?;
    if app.json { app.print_json(&profile) } else { app.print(&profile::text(&profile)) }
}

pub fn script(app: &App, request: &ScriptRequest) -> Result<()> {
    let sql = request.run(&app.session)?;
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
