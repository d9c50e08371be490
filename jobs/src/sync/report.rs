//! What a sync did.

use serde::Serialize;
use zstore::plumbing::{Outline, message};
use zstore::{Error, Message};

use crate::Summary;
use crate::text::escape;

const COUNTS: [&str; 4] = ["inserted", "updated", "deleted", "unchanged"];

/// What a sync did. It serialises as the object of a write, with a list of tables and one of steps.
#[derive(Debug, Serialize)]
pub struct SyncReport {
    /// The commit, and the sums of the tables' counts.
    #[serde(flatten)]
    pub total: Summary,
    /// In the order of their names.
    pub tables: Vec<SyncedTable>,
    pub(super) steps: Vec<Step>,
    /// What went wrong after the commit, which stands.
    #[serde(skip)]
    pub failure: Option<Error>,
}

/// One table of a [`SyncReport`].
#[derive(Debug, Serialize)]
pub struct SyncedTable {
    /// Its name.
    pub table: String,
    /// Its load.
    #[serde(flatten)]
    pub summary: Summary,
    /// Such as `created`, or `added email:string`.
    pub schema_changes: Vec<String>,
}

/// Upkeep that followed the loads.
#[derive(Debug, Serialize)]
pub(super) struct Step {
    pub step: &'static str,
    pub table: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
}

impl Step {
    pub fn new(step: &'static str, table: Option<&str>, summary: Summary) -> Self {
        Self { step, table: table.map(String::from), summary: summary.part() }
    }
}

impl SyncReport {
    /// `end` says how the transaction ended.
    pub(super) fn new(
        tables: Vec<SyncedTable>,
        steps: Vec<Step>,
        end: impl FnOnce(Summary) -> Summary,
    ) -> Self {
        let sum = |name| (name, tables.iter().filter_map(|own| own.summary.count(name)).sum());
        let total = end(Summary::new("all tables").counts(COUNTS.map(sum)));
        Self { total, tables, steps, failure: None }
    }

    /// For people: a line for each table and each of its schema changes, the total, and the steps.
    pub fn text(&self) -> Message {
        let mut text = Message::default();
        for table in &self.tables {
            text.push(message!(table.summary.text(), "\n"));
            table
                .schema_changes
                .iter()
                .for_each(|own| text.push(message!("  ", escape(own), "\n")));
        }
        text.push(self.total.text());
        for Step { step, table, summary } in &self.steps {
            let before = if table.is_some() { format!("{step} ") } else { String::new() };
            text.push(message!("\n", before, summary.text()));
        }
        text
    }
}

impl SyncedTable {
    pub(super) fn new(
        table: &str,
        summary: Summary,
        before: Option<Outline>,
        after: Option<Outline>,
    ) -> Self {
        let schema_changes = match (before, after) {
            (_, None) => Vec::new(),
            (None, Some(after)) => {
                let usual = ["valid_from", "valid_to"].map(String::from);
                ["created".into()].into_iter().chain(renamed(&usual, &after.intervals)).collect()
            }
            (Some(before), Some(after)) => changed(&before, &after)
                .chain(renamed(&before.intervals, &after.intervals))
                .collect(),
        };
        Self { table: table.into(), summary: summary.part(), schema_changes }
    }
}

fn changed<'a>(before: &'a Outline, after: &'a Outline) -> impl Iterator<Item = String> + 'a {
    after.columns.iter().filter_map(|column| {
        let (name, to) = (column.name(), column.column_type());
        match before.columns.iter().find(|old| old.name() == name).map(|old| old.column_type()) {
            None => Some(format!("added {name}:{to}")),
            Some(from) => (from != to).then(|| format!("changed {name} from {from} to {to}")),
        }
    })
}

fn renamed<'a>(before: &'a [String], after: &'a [String]) -> impl Iterator<Item = String> + 'a {
    let names = ["start", "end"].into_iter().zip(before.iter().zip(after));
    names
        .filter(|(_, (old, new))| old != new)
        .map(|(role, (_, new))| format!("named a version's {role} {new}"))
}
