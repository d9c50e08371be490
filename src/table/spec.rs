//! What the caller asks of a new table.

use serde::de::DeserializeOwned;

use super::{Schema, TableColumn};
use crate::values::same_name;
use crate::{Column, Error, Result, Spelling, Time, TimeType, Zone};

/// A table's columns and options. With a key it is a history table, and without one, partitioned.
///
/// A write that carries a spec creates the table if it is missing, and takes the columns that the
/// spec leaves out from its input. Where the table exists, whatever the spec sets must agree with it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableSpec {
    pub(crate) columns: Vec<Column>,
    pub(crate) key: Option<Vec<String>>,
    pub(crate) partition_by: Option<Vec<String>>,
    pub(crate) series_time: Option<String>,
    pub(crate) series: Option<Vec<String>>,
    pub(crate) day_column: Option<String>,
    pub(crate) time_type: Option<TimeType>,
    pub(crate) time_zone: Option<String>,
    /// The zone that the write's own times need.
    implied_zone: Option<Zone>,
    pub(crate) untracked: Option<Vec<String>>,
    pub(crate) first_start: Option<Time>,
    pub(crate) surrogate_key: Option<String>,
    pub(crate) spelling: Spelling,
    pub(crate) max_deletes: Option<f64>,
}

impl TableSpec {
    /// A spec that sets nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// A history table with this key, whose columns are the fields of `T`.
    pub fn history<T: DeserializeOwned>(
        key: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        Ok(Self::new().columns(crate::structs::columns_of::<T>()?).key(key))
    }

    /// A partitioned table with these partition columns, whose columns are the fields of `T`.
    pub fn partitioned<T: DeserializeOwned>(
        partition_by: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        Ok(Self::new().columns(crate::structs::columns_of::<T>()?).partition_by(partition_by))
    }

    /// The columns, in order.
    pub fn columns(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        self.columns = columns.into_iter().collect();
        self
    }

    /// The key columns, which make this a history table.
    pub fn key(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.key = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// The partition columns, which are among the table's columns.
    pub fn partition_by(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.partition_by = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// The time of each reading, which makes a partitioned table a series table. It gains a last
    /// column `filled_from`.
    pub fn series_time(mut self, column: impl Into<String>) -> Self {
        self.series_time = Some(column.into());
        self
    }

    /// The columns that identify a sensor. Without them, a series table is one series.
    pub fn series(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.series = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// A series table's column for the day of each reading, derived where the input lacks it.
    pub fn day_column(mut self, column: impl Into<String>) -> Self {
        self.day_column = Some(column.into());
        self
    }

    /// The type of starts and ends. By default that of the first time loaded, or `date`.
    pub fn time_type(mut self, time_type: TimeType) -> Self {
        self.time_type = Some(time_type);
        self
    }

    /// The zone of the table's times, such as `Asia/Shanghai`. Without this, the first write that needs
    /// a zone fixes it: the machine's for `now` or `today`, and UTC for a time with an offset.
    pub fn time_zone(mut self, zone: impl Into<String>) -> Self {
        self.time_zone = Some(zone.into());
        self
    }

    /// Columns that change in place and open no version.
    pub fn untracked(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.untracked = Some(columns.into_iter().map(Into::into).collect());
        self
    }

    /// The time at which each key's earliest version is shown, and read, as starting.
    pub fn first_start(mut self, time: impl Into<Time>) -> Self {
        self.first_start = Some(time.into());
        self
    }

    /// Adds a first column with this name that numbers the versions.
    pub fn surrogate_key(mut self, name: impl Into<String>) -> Self {
        self.surrogate_key = Some(name.into());
        self
    }

    /// How starts and ends are named and written.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    /// Refuses any load that deletes more than this percentage of the keys.
    pub fn max_deletes(mut self, percent: f64) -> Self {
        self.max_deletes = Some(percent);
        self
    }

    /// The same spec, for a write that has these times.
    pub(crate) fn for_times(mut self, times: impl IntoIterator<Item = Time>) -> Self {
        self.implied_zone = times.into_iter().find_map(|time| time.implied_zone());
        self
    }

    /// The zone for a table that has none.
    pub(crate) fn zone(&self) -> Result<Option<Zone>> {
        let given = self.time_zone.as_deref().map(str::parse).transpose()?;
        Ok(given.or(self.implied_zone).or_else(|| self.first_start?.implied_zone()))
    }

    pub(crate) fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| same_name(column.name(), name))
    }

    pub(crate) fn check_is_history(&self) -> Result<()> {
        let partitioned_options = [
            ("--partition-by", self.partition_by.is_some()),
            ("--series-time", self.series_time.is_some()),
            ("--series", self.series.is_some()),
            ("--day-column", self.day_column.is_some()),
        ];
        partitioned_options.into_iter().find(|&(_, is_set)| is_set).map_or(Ok(()), |(flag, _)| {
            Err(Error::usage(format!("a history table has a key, and no {flag}")))
        })
    }

    pub(crate) fn check_is_partitioned(&self) -> Result<()> {
        let history_options = [
            ("--key", self.key.is_some()),
            ("--time-type", self.time_type.is_some()),
            ("--untracked", self.untracked.is_some()),
            ("--first-start", self.first_start.is_some()),
            ("--surrogate-key", self.surrogate_key.is_some()),
            ("a spelling flag", self.spelling != Spelling::new()),
            ("--max-deletes", self.max_deletes.is_some()),
        ];
        history_options.into_iter().find(|&(_, is_set)| is_set).map_or(Ok(()), |(flag, _)| {
            Err(Error::usage(format!(
                "{flag} is for history tables, which `create --key` or `load` makes"
            )))
        })
    }

    /// Refuses types or a zone other than the table's. `may_add` allows columns that it lacks.
    pub(crate) fn check_columns_and_zone(
        &self,
        table: &str,
        schema: &Schema,
        zone: Option<Zone>,
        may_add: bool,
    ) -> Result<()> {
        for column in self.columns.iter().filter(|c| !may_add || schema.find(c.name()).is_some()) {
            let own = schema.named(table, column.name())?;
            if own.column_type.on_wall_clock() != column.column_type().on_wall_clock() {
                let has = format!("{}:{}", own.name, own.column_type);
                let given = column.column_type().to_string();
                return Err(option_differs(table, "schema", Some(&has), &given));
            }
        }
        self.time_zone.as_ref().map_or(Ok(()), |given| check_zone(table, zone, given.parse()?))
    }

    /// Refuses to create a table again without all of its `columns`.
    pub(crate) fn check_names_all<'a>(
        &self,
        table: &str,
        mut columns: impl Iterator<Item = &'a TableColumn>,
    ) -> Result<()> {
        columns.find(|column| self.column(&column.name).is_none()).map_or(Ok(()), |column| {
            let name = &column.name;
            Err(Error::refused(format!(
                "table `{table}` exists already, and also has a column `{name}`"
            )))
        })
    }
}

pub(crate) fn option_differs(table: &str, flag: &str, has: Option<&str>, given: &str) -> Error {
    Error::refused(format!(
        "table `{table}` has {}, not {given}; leave the option out, or use `zstore alter` where it \
         can change",
        has.map_or_else(|| format!("no --{flag}"), |has| format!("--{flag} {has}")),
    ))
}

/// Refuses a zone other than the one that a table has.
pub(super) fn check_zone(table: &str, has: Option<Zone>, given: Zone) -> Result<()> {
    has.filter(|&has| has != given).map_or(Ok(()), |has| {
        Err(Error::refused(format!(
            "table `{table}` has --time-zone {has}, not {given}, and a table keeps its zone; leave \
             the option out, or write the table out with `zstore query` and make a new one of that"
        )))
    })
}
