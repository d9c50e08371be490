//! The list of commits.

use zstore::jiff::Timestamp;
use zstore::{Commit, Result, TableChange};
use zstore_formats::Format;

use crate::request::request;
use crate::settings::RowSettings;
use crate::{Listed, Listing, Request, Session};

/// The counts with a column of their own. All others share one, so the columns never change.
const COUNT_COLUMNS: [&str; 4] = ["inserted", "updated", "deleted", "unchanged"];

request! {
    /// List the commits, newest first, with a row for each table
    #[command(after_help = "\
Example:
  zstore log customers --limit 5")]
    pub struct LogRequest {
        /// Only this table
        pub table: Option<String>,
        /// Only the newest N commits
        #[arg(long, value_name = "N")]
        pub limit: Option<usize>,
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

/// All that one commit did to one table.
pub struct LogEntry {
    /// The commit's number.
    pub commit: u64,
    /// When it was made.
    pub time: Timestamp,
    /// The sum of its writes to the table.
    pub change: TableChange,
}

impl LogRequest {
    /// A row for each entry, to be written in `format`. Its sources are a list in JSON, and else one text.
    pub fn run(&self, session: &Session, format: Format) -> Result<Listed> {
        let listing = match format {
            Format::Json | Format::JsonLines => {
                listing().texts("sources", |entry| &entry.change.sources)
            }
            _ => listing().text("sources", |entry| list(&entry.change.sources, ", ")),
        };
        Ok(listing.rows(self.entries(session)?))
    }

    /// The entries, newest first.
    pub fn entries(
        &self,
        session: &Session,
    ) -> Result<impl Iterator<Item = Result<LogEntry>> + Send + use<>> {
        self.check()?;
        let (store, wanted) = (session.store()?, self.table.clone());
        let commits = store.log()?.map(move |commit| {
            let is_wanted =
                |entry: &LogEntry| wanted.iter().all(|table| *table == entry.change.table);
            match commit {
                Ok(commit) => entries(commit).into_iter().filter(is_wanted).map(Ok).collect(),
                Err(error) => vec![Err(error)],
            }
        });
        let mut commits = commits.filter(|entries: &Vec<_>| !entries.is_empty()).peekable();
        if let (Some(table), None) = (&self.table, commits.peek()) {
            // Either vacuum forgot its commits, or the name is mistyped.
            store.view()?.describe(table)?;
        }
        Ok(commits.take(self.limit.unwrap_or(usize::MAX)).flatten())
    }
}

impl LogEntry {
    /// Its time, to the microsecond.
    pub fn time(&self) -> String {
        format!("{:.6}", self.time)
    }

    /// The columns that every list of entries starts with.
    pub fn first_columns() -> Listing<LogEntry> {
        Listing::<LogEntry>::new()
            .number("commit", |entry| Some(entry.commit))
            .text("time", |entry| Some(entry.time()))
            .text("table", |entry| Some(entry.change.table.clone()))
            .text("operation", |entry| Some(entry.change.operation.clone()))
    }
}

fn listing() -> Listing<LogEntry> {
    let mut listing = LogEntry::first_columns();
    for column in COUNT_COLUMNS {
        listing = listing.number(column, move |entry| {
            entry.change.counts.iter().find(|(name, _)| name == column).map(|(_, count)| *count)
        });
    }
    listing.text("other_counts", |entry| {
        let others = entry.change.counts.iter().filter(|c| !COUNT_COLUMNS.contains(&&*c.0));
        list(&others.map(|(name, count)| format!("{name}={count}")).collect::<Vec<_>>(), " ")
    })
}

fn list(items: &[String], between: &str) -> Option<String> {
    (!items.is_empty()).then(|| items.join(between))
}

/// Sums a commit's writes to each table, as in `create+load`.
fn entries(Commit { number, time, changes, .. }: Commit) -> Vec<LogEntry> {
    let mut sums: Vec<TableChange> = Vec::new();
    for change in changes {
        let Some(sum) = sums.iter_mut().find(|sum| sum.table == change.table) else {
            sums.push(change);
            continue;
        };
        if !sum.operation.split('+').any(|operation| operation == change.operation) {
            sum.operation += &format!("+{}", change.operation);
        }
        for (name, count) in change.counts {
            match sum.counts.iter_mut().find(|(other, _)| *other == name) {
                Some((_, total)) => *total = total.saturating_add(count),
                None => sum.counts.push((name, count)),
            }
        }
        sum.sources.extend(change.sources);
    }
    sums.into_iter().map(|change| LogEntry { commit: number, time, change }).collect()
}
