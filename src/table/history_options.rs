//! The options of a history table.

use bincode::{Decode, Encode};
use zstore_storage::message;

use super::spelling::TableSpelling;
use crate::remedies::{
    END_COLUMN, FIRST_START, INCLUSIVE_END, KEY, MAX_DELETES, MAX_UPDATES, OPEN_END, SHARDS,
    START_COLUMN, SURROGATE_KEY, TIME_TYPE, UNTRACKED,
};
use crate::table::Schema;
use crate::values::Clock;
use crate::{ColumnType, Error, Remedy, Result, TableSpec, TimeType, Zone};

/// As they are stored. Columns are known by their ids.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct HistoryOptions {
    pub key: Vec<u32>,
    pub units: Units,
    pub untracked: Vec<u32>,
    pub first_start: Option<i64>,
    pub surrogate: Option<u32>,
    pub spelling: TableSpelling,
    pub max_deletes_percent: Option<f64>,
    pub max_updates_percent: Option<f64>,
    /// How many there are, where that is more than one.
    pub shards: Option<u32>,
}

/// What starts and ends count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) enum Units {
    #[default]
    Days,
    WallClock,
    Instants,
}

pub(crate) fn check_percent(percent: f64) -> Result<f64> {
    check_cap(MAX_DELETES, percent)
}

pub(crate) fn check_cap(option: Remedy, percent: f64) -> Result<f64> {
    match (0.0..=100.0).contains(&percent) {
        true => Ok(percent),
        false => Err(Error::usage(message!(option, " takes a percentage from 0% to 100%"))),
    }
}

const MOST_SHARDS: u32 = 65_536;

/// A number of shards, as it is stored.
pub(crate) fn check_shards(count: u32) -> Result<Option<u32>> {
    match (1..=MOST_SHARDS).contains(&count) {
        true => Ok((count > 1).then_some(count)),
        false => Err(Error::usage(message!(SHARDS, " takes a number from 1 to {MOST_SHARDS}"))),
    }
}

impl HistoryOptions {
    pub fn shard_count(&self) -> u32 {
        self.shards.unwrap_or(1).max(1)
    }

    pub fn time_type(&self) -> TimeType {
        if self.units == Units::Days { TimeType::Date } else { TimeType::Timestamp }
    }

    /// The clock of a table with these options and this zone.
    pub fn clock(&self, zone: Option<Zone>) -> Clock {
        let column_type = match self.units {
            Units::Days => ColumnType::Date,
            Units::WallClock => ColumnType::Timestamp,
            Units::Instants => ColumnType::Instant(zone.unwrap_or(Zone::UTC)),
        };
        Clock::of(column_type, zone)
    }

    /// Takes on whatever `spec` sets.
    pub fn update(
        &mut self,
        table: &str,
        spec: &TableSpec,
        schema: &Schema,
        zone: Option<Zone>,
    ) -> Result<()> {
        if let Some(key) = &spec.key {
            self.key = schema.ids(table, key)?;
        }
        if let Some(time_type) = spec.time_type.filter(|&to| to != self.time_type()) {
            self.units = match time_type {
                TimeType::Date => Units::Days,
                TimeType::Timestamp if zone.is_some_and(Zone::shifts) => Units::Instants,
                TimeType::Timestamp => Units::WallClock,
            };
        }
        if let Some(untracked) = &spec.untracked {
            self.untracked = schema.ids(table, untracked)?;
            self.untracked.sort_unstable();
        }
        if let Some(time) = &spec.first_start {
            self.first_start = Some(self.clock(zone).resolve(time)?);
        }
        if let Some(name) = &spec.surrogate_key {
            self.surrogate = Some(schema.named(table, name)?.id);
        }
        if let Some(percent) = spec.max_deletes {
            self.max_deletes_percent = Some(check_percent(percent)?);
        }
        if let Some(percent) = spec.max_updates {
            self.max_updates_percent = Some(check_cap(MAX_UPDATES, percent)?);
        }
        if let Some(count) = spec.shards {
            self.shards = check_shards(count)?;
        }
        self.spelling.update(&spec.spelling);
        Ok(())
    }

    /// Refuses options that contradict each other or the columns.
    pub fn check(&self, schema: &Schema) -> Result<()> {
        self.shards.map(check_shards).transpose()?;
        let roles = || self.key.iter().chain(&self.untracked).chain(&self.surrogate);
        if self.key.is_empty() || !roles().all(|&id| schema.has(id)) {
            return Err(Error::usage(message!(
                "a history table needs a key: give ",
                KEY.to("COLUMNS")
            )));
        }
        if let Some(&id) = roles().find(|&id| roles().filter(|&other| other == id).count() > 1) {
            return Err(Error::refused(format!(
                "column `{}` can be only one of key, untracked and surrogate key",
                schema.by_id(id).name
            )));
        }
        if self.surrogate.is_some_and(|id| schema.by_id(id).column_type != ColumnType::Int) {
            return Err(Error::refused("a surrogate key is an int, and its type cannot change"));
        }
        self.spelling.check(schema.columns.iter().map(|column| column.name.as_str()))
    }

    /// Each option, with its value as text.
    pub fn describe(&self, schema: &Schema, clock: &Clock) -> Vec<(Remedy, Option<String>)> {
        let list = |ids: &[u32]| (!ids.is_empty()).then(|| schema.names(ids).join(","));
        vec![
            (KEY, list(&self.key)),
            (TIME_TYPE, Some(self.time_type().to_string())),
            (UNTRACKED, list(&self.untracked)),
            (FIRST_START, self.first_start.map(|time| clock.time(time).to_string())),
            (SURROGATE_KEY, list(self.surrogate.as_slice())),
            (START_COLUMN, Some(self.spelling.start_column.clone())),
            (END_COLUMN, Some(self.spelling.end_column.clone())),
            (OPEN_END, self.spelling.open_end.clone()),
            (INCLUSIVE_END, self.spelling.inclusive_end.then(|| "true".into())),
            (MAX_DELETES, self.max_deletes_percent.map(|percent| format!("{percent}%"))),
            (MAX_UPDATES, self.max_updates_percent.map(|percent| format!("{percent}%"))),
            (SHARDS, self.shards.map(|count| count.to_string())),
        ]
    }
}
