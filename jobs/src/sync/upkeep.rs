//! What follows a sync's loads: retention in their commit, and then mirrors and vacuum.

use std::path::Path;

use zstore::jiff::Timestamp;
use zstore::plumbing::message;
use zstore::{Error, ErrorKind, Reason, Result, Time, Transaction};
use zstore_formats::DatabaseSource;

use super::config::{MirrorSection, with_password};
use super::plan::Plan;
use super::report::Step;
use super::{SyncConfig, SyncReport};
use crate::{MirrorRequest, Session, Summary};

/// In `[retention]`, the tables that have no line of their own.
pub(super) const OTHER_TABLES: &str = "*";

/// Expires each table's versions up to a midnight, so that a second run on one day changes nothing.
pub(super) fn expire(plan: &Plan, config: &SyncConfig, txn: &mut Transaction) -> Result<Vec<Step>> {
    let (now, mut steps) = (Timestamp::now(), Vec::new());
    let line = |table: &str| config.retention.iter().find(|own| own.0 == table).map(|own| own.1);
    for (name, load) in &plan.loads {
        let Some(keep) = line(name).or(line(OTHER_TABLES)) else { continue };
        let Some(table) = txn.outline(name)? else { continue };
        // A date that is mistyped as a far later one must not expire the whole history.
        let clock = |time: Time| time.as_at(now, table.zone).datetime();
        let before =
            clock(load.time).min(clock("now".parse::<Time>()?)).saturating_sub(keep).date();
        let summary = Summary::new(name).counts(txn.expire(name, before)?.counts());
        steps.push(Step::new("expire", Some(name.as_str()), summary));
    }
    Ok(steps)
}

/// A mirror that fails does not hold back the others. It does hold back vacuum, which could forget
/// the commit that it has to go on from.
pub(super) fn run(session: &Session, config: &SyncConfig, report: &mut SyncReport) {
    let synced = Vec::from_iter(report.tables.iter().map(|own| own.table.clone()));
    let mut failures: Vec<(String, Error)> = Vec::new();
    'mirrors: for section in &config.mirrors.0 {
        for table in section.chosen_tables(&synced) {
            match section.request(&table).and_then(|request| request.run(session)) {
                Ok(summary) => {
                    report.steps.push(Step::new("mirror", Some(table.as_str()), summary))
                }
                Err(error) => {
                    let kind = error.kind();
                    failures.push((format!("mirror {table}"), error));
                    match kind {
                        ErrorKind::Cancelled => break 'mirrors,
                        // Each of the target's tables would wait for the same timeout.
                        ErrorKind::Io => continue 'mirrors,
                        _ => {}
                    }
                }
            }
        }
    }
    if let Some(vacuum) = config.vacuum.0.as_ref().filter(|_| failures.is_empty()) {
        match vacuum.run(session) {
            Ok(summary) => report.steps.push(Step::new("vacuum", None, summary)),
            Err(error) => failures.push(("vacuum".into(), error)),
        }
    }
    let mut all = message!("the tables are synced, but the job did not finish");
    for (step, error) in &failures {
        all.push(message!("\n  {step}: ", error.message()));
    }
    let first = failures.into_iter().next();
    report.failure = first.map(|(_, error)| error.reworded(|_| all).because(Reason::Unfinished));
}

impl MirrorSection {
    fn chosen_tables(&self, synced: &[String]) -> Vec<String> {
        if !self.mirror.table.is_empty() {
            return vec![self.mirror.table.clone()];
        }
        if self.tables.is_empty() { synced.to_vec() } else { self.tables.clone() }
    }

    /// The mirror of one of its tables.
    fn request(&self, table: &str) -> Result<MirrorRequest> {
        let own = &self.mirror;
        let target = if DatabaseSource::is_url(&own.target) {
            with_password(&own.target, self.password_env.as_ref())?
        } else if !own.table.is_empty() {
            own.target.clone()
        } else if table.starts_with('.') || table.contains(['/', '\\', ':']) {
            return Err(Error::refused(
                "its name cannot be a folder's; give it a mirror of its own, with `table`",
            ));
        } else {
            // With a separator at its end, it is a folder whatever the table is called.
            Path::new(&own.target).join(table).join("").display().to_string()
        };
        let target_table = own.target_table.as_ref().map(|name| name.replace("{table}", table));
        Ok(MirrorRequest { table: table.into(), target, target_table, ..own.clone() })
    }

    /// Refuses, before anything is read, what would fail for every table.
    pub(super) fn check_settings(&self) -> Result<()> {
        let own = &self.mirror;
        let has_one_name = own.target_table.as_ref().is_some_and(|name| !name.contains("{table}"));
        let problem = if own.target.is_empty() {
            "`target` is missing"
        } else if !own.table.is_empty() && !self.tables.is_empty() {
            "give `table` or `tables`, and not both"
        } else if has_one_name && own.table.is_empty() && self.tables.len() != 1 {
            "`target_table` needs {table} in it, to give each table a name of its own"
        } else {
            return with_password(&own.target, self.password_env.as_ref()).map(drop);
        };
        Err(Error::usage(format!("[[mirrors]]: {problem}")))
    }
}
