//! Keeping a table in step with a database's, in up to three steps of one load.
//!
//! 1. `drift` gives the table the columns and types that its source has now.
//! 2. The rows are loaded. An incremental load asks only for those from the table's watermark on.
//! 3. `keys` finds what a watermark cannot show: the keys that only one side has.

mod drift;
mod keys;

use std::time::Duration;

use zstore_storage::message;

use super::load::{Load, LoadSummary, SyncOptions};
use super::pipeline::ChangeSink;
use crate::history::History;
use crate::input::Header;
use crate::remedies::{HARD_DELETES, INCREMENTAL, LOOKBACK, REPLACE};
use crate::table::StoredTable;
use crate::{ColumnType, Error, Input, Result, Time, TimeType};

/// The latest of a load's times that is not in the future. A row that is dated years ahead must
/// not become the watermark, or no change would be read until then.
pub(super) struct LatestTime {
    now: i64,
    pub seen: Option<i64>,
}

impl LatestTime {
    pub fn observe(&mut self, times: &[i64]) {
        self.seen = self.seen.max(times.iter().copied().filter(|&time| time <= self.now).max());
    }
}

impl Load {
    /// A [change log](Self::change_log) of a source whose `column` says when each row last changed.
    ///
    /// The table stores that column, and commits its latest time as a *watermark*. The next such
    /// load asks its [source](crate::Source::since) only for the rows from then on, that time
    /// included. It reads them all again once the table has gained a column, or been rewritten.
    pub fn incremental(column: impl Into<String>) -> Self {
        let mut load = Self::change_log(column);
        load.sync.is_incremental = true;
        load
    }

    /// Starts an [incremental](Self::incremental) load this much before the watermark, for the rows
    /// whose transactions committed after later ones.
    pub fn lookback(mut self, lookback: Duration) -> Self {
        self.sync.lookback = Some(lookback);
        self
    }

    /// After an [incremental](Self::incremental) load, reads the source's keys alone, and deletes
    /// the table's other keys at `time`, behind a snapshot's guards. A row that the table still
    /// lacks is loaded at that time too.
    pub fn hard_deletes(mut self, time: impl Into<Time>) -> Self {
        self.sync.deletes_at = Some(time.into());
        self
    }

    /// Makes the table follow the columns of a typed source. New ones are added, with their
    /// defaults in older versions, and types that no caller declared change with the source's. A
    /// start or an end whose name the source has gets another. An empty snapshot is accepted while
    /// the table is empty too.
    pub fn follow_source(mut self) -> Self {
        self.sync.follows_source = true;
        self
    }

    /// Returns the table as the load leaves it, unless the load had nothing to say.
    pub(crate) fn run(
        &self,
        stored: StoredTable,
        input: &Input,
        mut changes: ChangeSink,
    ) -> Result<(Option<History>, LoadSummary)> {
        self.check_sync()?;
        if !self.sync.is_on() {
            return self.run_rows(stored, input, changes);
        }
        let (mut load, mut input, mut table) = (self.clone(), input.clone(), stored.clone());
        if self.sync.follows_source {
            input.add_columns = true;
            table = load.follow(table, &input)?;
        }
        if self.sync.deletes_at.is_some() {
            // It is for the keys: no newer rows are no news.
            load.on_empty = None;
        }
        let newer = load.narrow(&table, &input)?;
        let (history, mut summary) = load.run_rows(table, &newer, changes.as_deref_mut())?;
        let Some(mut history) = history else { return Ok((None, summary)) };
        if let Some(time) = self.sync.deletes_at.filter(|_| stored.exists()) {
            history = self.match_keys(history, &input, time, &mut summary, changes)?;
        }
        if self.sync.follows_source {
            history.upstream.source = input.source_names().into_iter().next();
        }
        // Its edits are then those of all the steps.
        history.stored = stored;
        Ok((Some(history), summary))
    }

    pub(super) fn incremental_column(&self) -> Option<&str> {
        self.time_column().filter(|_| self.sync.is_incremental)
    }

    /// The time at which an incremental load reads its source.
    pub(super) fn read_time(&self, history: &History) -> Result<Option<i64>> {
        let time = self.sync.deletes_at.unwrap_or_else(Time::now);
        self.sync.is_incremental.then(|| history.clock.resolve(&time)).transpose()
    }

    pub(super) fn latest_time(&self, history: &History) -> Result<Option<LatestTime>> {
        let start =
            || Ok(LatestTime { now: history.fine_clock().resolve(&"now".parse()?)?, seen: None });
        self.sync.is_incremental.then(start).transpose()
    }

    /// The rows that an incremental load needs. It also settles the time type of a new table, which
    /// must not depend on the first rows.
    fn narrow(&mut self, table: &StoredTable, input: &Input) -> Result<Input> {
        let Some(column) = self.incremental_column().map(String::from) else {
            return Ok(input.clone());
        };
        let history = table.exists().then(|| History::open(table.clone())).transpose()?;
        let header = header(table, history.as_ref(), input)?;
        let Some(history) = history else {
            let has_dates = header.declared_type(&column) == Some(ColumnType::Date);
            let time_type = if has_dates { TimeType::Date } else { TimeType::Timestamp };
            self.write.spec.time_type.get_or_insert(time_type);
            return Ok(input.clone());
        };
        let has_new_column =
            input.add_columns && header.names().any(|name| history.schema.find(name).is_none());
        match history.read_from(&column, self.sync.lookback.unwrap_or_default()) {
            Some(time) if !has_new_column => header.input_since(&column, time),
            _ => Ok(input.clone()),
        }
    }

    pub(super) fn check_sync(&self) -> Result<()> {
        let SyncOptions { is_incremental, lookback, deletes_at, .. } = self.sync;
        Err(Error::usage(match is_incremental {
            true if self.replaces => {
                message!(
                    REPLACE,
                    " cannot go with ",
                    INCREMENTAL,
                    ", which reads only the newer rows"
                )
            }
            false if lookback.is_some() => message!(LOOKBACK, " needs ", INCREMENTAL),
            false if deletes_at.is_some() => message!(HARD_DELETES, " needs ", INCREMENTAL),
            _ => return Ok(()),
        }))
    }
}

/// The input's columns, under the names that the table gives them if it exists.
fn header(table: &StoredTable, history: Option<&History>, input: &Input) -> Result<Header> {
    let own = history.into_iter().flat_map(|history| history.shape.row());
    let names = Vec::from_iter(own.map(|column| column.name.clone()));
    Header::new(input, &names, history.and_then(|history| history.clock.zone), &table.context)
}

impl History {
    /// The table as a further step of the same write finds it.
    fn for_next_step(&self) -> StoredTable {
        self.stored.after(self.edits())
    }
}
