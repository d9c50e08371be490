//! Whether the jobs that load a store are alive.

use std::collections::BTreeSet;
use std::time::Duration;

use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::types::Date32Type;
use zstore::jiff::civil::{Date, date};
use zstore::jiff::{SignedDuration, Timestamp};
use zstore::{Error, PartitionedTable, Result, TableActivity, TableKind, View};

use crate::request::request;
use crate::settings::RowSettings;
use crate::{Calendar, Listed, Listing, Request, Session};

request! {
    /// Show when each table was last loaded, and fail if one is stale
    #[command(after_help = "\
A load that changed nothing counts too.

Example:
  zstore status --max-age 26h")]
    pub struct StatusRequest {
        /// Only these tables
        #[arg(value_name = "TABLE")]
        pub tables: Vec<String>,
        /// Exit with 1 if a table has had no load for longer, such as 26h
        #[arg(long, value_name = "DURATION", value_parser = zstore::parse_duration)]
        pub max_age: Option<Duration>,
        /// Count the bytes that a vacuum with this --keep would free
        #[arg(long, value_name = "DURATION", value_parser = zstore::parse_duration)]
        pub keep: Duration = "30d",
        #[command(flatten)]
        pub rows: RowSettings,
    }
}

/// What a [`StatusRequest`] finds.
pub struct Status {
    /// A row for each table.
    pub rows: Listed,
    /// An error that names the stale tables, if there are any.
    pub verdict: Result<()>,
}

struct TableStatus {
    name: String,
    activity: TableActivity,
    calendar: Calendar,
    watermark: Option<String>,
    /// Unknown without a greatest age.
    is_stale: Option<bool>,
}

impl StatusRequest {
    /// It waits for no writer.
    pub fn run(&self, session: &Session) -> Result<Status> {
        self.check()?;
        let store = session.store()?;
        let (view, now) = (store.view()?, Timestamp::now());
        let names = if self.tables.is_empty() { view.tables() } else { self.tables.clone() };
        let activities = store.activity(&names, self.keep)?;
        let status = |(name, activity): (String, TableActivity)| {
            let age = activity.last_load.map(|time| now.duration_since(time));
            let is_over =
                |most| age.is_none_or(|age| Duration::try_from(age).is_ok_and(|age| age > most));
            let (calendar, watermark) = dates(&view, &name)?;
            Ok(TableStatus {
                is_stale: self.max_age.map(is_over),
                name,
                activity,
                calendar,
                watermark,
            })
        };
        let tables = names.into_iter().zip(activities).map(status).collect::<Result<Vec<_>>>()?;
        Ok(Status {
            verdict: self.verdict(&tables),
            rows: listing().rows(tables.into_iter().map(Ok)),
        })
    }

    fn verdict(&self, tables: &[TableStatus]) -> Result<()> {
        let Some(most) = self.max_age else { return Ok(()) };
        let stale = tables.iter().filter(|table| table.is_stale == Some(true));
        let stale = Vec::from_iter(stale.map(|table| table.name.as_str()));
        let most = SignedDuration::try_from(most).unwrap_or(SignedDuration::MAX);
        match stale.first() {
            Some(first) => {
                let names = stale.join("`, `");
                Err(Error::refused(format!(
                    "no load has succeeded in the last {most:#} for `{names}`"
                ))
                .in_table(*first))
            }
            // A job whose first run fails leaves just this.
            None if tables.is_empty() => {
                Err(Error::refused("no load has succeeded: the store has no tables"))
            }
            None => Ok(()),
        }
    }
}

/// A table's dates, and its watermark.
fn dates(view: &View, name: &str) -> Result<(Calendar, Option<String>)> {
    if view.kind(name)? != TableKind::History {
        let days = partition_days(&view.partitioned(name)?)?;
        return Ok((Calendar::new(days.iter().map(|&day| (day, false))), None));
    }
    let table = view.history(name)?;
    let days = table.loaded_days()?;
    let calendar = Calendar::new(days.iter().map(|day| (day.date, day.has_snapshot)));
    Ok((calendar, table.watermark().map(|time| time.to_string())))
}

/// The values of its first partition column that has dates.
fn partition_days(table: &PartitionedTable) -> Result<BTreeSet<Date>> {
    let mut days = BTreeSet::new();
    for batch in table.partitions().batches()? {
        let batch = batch?;
        let dates =
            batch.columns().iter().find_map(|column| column.as_primitive_opt::<Date32Type>());
        let day = |days: i32| {
            date(1970, 1, 1).saturating_add(SignedDuration::from_hours(i64::from(days) * 24))
        };
        days.extend(dates.into_iter().flatten().flatten().map(day));
    }
    Ok(days)
}

fn listing() -> Listing<TableStatus> {
    Listing::<TableStatus>::new()
        .text("table", |table| Some(table.name.clone()))
        .text("last_load", |table| table.activity.last_load.map(|time| format!("{time:.0}")))
        .flag("stale", |table| table.is_stale)
        .text("newest_date", |table| table.calendar.newest().map(|date| date.to_string()))
        .number("missing_days", |table| Some(table.calendar.missing_days()))
        .text("watermark", |table| table.watermark.clone())
        .number("waiting_changes", |table| Some(table.activity.waiting_changes))
        .number("reclaimable_bytes", |table| Some(table.activity.reclaimable_bytes))
}
