//! `zstore log`

use std::iter;

use zstore::{Result, TableChange};
use zstore_formats::Format;
use zstore_jobs::text::{counted, escape};
use zstore_jobs::{LogEntry, LogRequest};

use crate::app::App;
use crate::show::paragraph::{paragraph, table_width};
use crate::show::rows::Destination;
use crate::show::terminal;

/// The columns that people get. Where a terminal is too narrow for them, the last two go below.
const SHOWN_COLUMNS: [&str; 6] = ["commit", "time", "table", "operation", "counts", "sources"];
/// This many entries decide whether it is, as they would set the table's widths.
const MEASURED_ENTRIES: usize = 1000;

pub fn print(app: &App, request: &LogRequest) -> Result<()> {
    let destination = Destination::new(app, &request.rows)?;
    if destination.format != Format::Table {
        let rows = request.run(&app.session, destination.format)?;
        return destination.write_list(app, rows);
    }
    let mut entries = request.entries(&app.session)?;
    let first: Vec<LogEntry> = entries.by_ref().take(MEASURED_ENTRIES).collect::<Result<_>>()?;
    let header = iter::once(SHOWN_COLUMNS.map(String::from));
    let needed = table_width(header.chain(first.iter().map(shown)));
    let mut entries = first.into_iter().map(Ok).chain(entries);
    match terminal::width().filter(|&width| destination.file.is_none() && width <= needed) {
        None => {
            let listing =
                LogEntry::first_columns().text("counts", counts).text("sources", first_source);
            destination.write_list(app, listing.rows(entries))
        }
        Some(width) => entries.try_for_each(|entry| {
            let cells = shown(&entry?);
            let (headings, details) = cells.split_at(cells.len() - 2);
            app.print(&paragraph(headings, details, width))
        }),
    }
}

/// Those that are not zero.
fn counts(entry: &LogEntry) -> Option<String> {
    let counts = entry.change.counts.iter().filter(|(_, count)| *count > 0);
    let counts = Vec::from_iter(counts.map(|(name, count)| counted(*count, name)));
    (!counts.is_empty()).then(|| counts.join(", "))
}

fn first_source(entry: &LogEntry) -> Option<String> {
    let (first, others) = entry.change.sources.split_first()?;
    Some(format!("{first}{}", if others.is_empty() { "" } else { ", …" }))
}

/// A text for each of [`SHOWN_COLUMNS`].
fn shown(entry: &LogEntry) -> [String; 6] {
    let TableChange { table, operation, .. } = &entry.change;
    let [counts, source] = [counts(entry), first_source(entry)].map(Option::unwrap_or_default);
    [&entry.commit.to_string(), &entry.time(), table, operation, &counts, &source]
        .map(|text| escape(text))
}
