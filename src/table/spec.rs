//! What the caller asks of a new table.

use serde::de::DeserializeOwned;
use zstore_storage::message;

use super::{Schema, TableColumn, Typing};
use crate::remedies::{
    ALTER, CREATE_KEY, DAY_COLUMN, FIRST_START, KEY, LOAD, MAX_DELETES, MAX_UPDATES, PARTITION_BY,
    QUERY, SCHEMA, SERIES, SERIES_TIME, SHARDS, SURROGATE_KEY, TIME_TYPE, TIME_ZONE, UNTRACKED,
};
use crate::values::same_name;
use crate::{
    Alter, Column, ColumnType, Error, Reason, Remedy, Result, Spelling, Time, TimeType, Zone,
};

/// A table's columns and options. With a key it is a history table, and without one, partitioned.
///
/// A write that carries a spec creates the table if it is missing, and takes the columns that the
/// spec leaves out from its input. Where the table exists, whatever the spec sets must agree with it.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableSpec {
    pub(crate) columns: Vec<Column>,
    /// The columns whose types are only what their fields suggest.
    suggested: Vec<String>,
    pub(crate) key: Option<Vec<String>>,
    pub(crate) partition_by: Option<Vec<String>>,
    pub(crate) series_time: Option<String>,
    pub(crate) series: Option<Vec<String>>,
    pub(crate) day_column: Option<String>,
    pub(crate) time_type: Option<TimeType>,
    pub(crate) time_zone: Option<String>,
    /// The zone that the write's own times need.
    pub(crate) implied_zone: Option<Zone>,
    pub(crate) untracked: Option<Vec<String>>,
    pub(crate) first_start: Option<Time>,
    pub(crate) surrogate_key: Option<String>,
    pub(crate) spelling: Spelling,
    pub(crate) max_deletes: Option<f64>,
    pub(crate) max_updates: Option<f64>,
    pub(crate) shards: Option<u32>,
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
        Ok(Self::of_fields::<T>()?.key(key))
    }

    /// A partitioned table with these partition columns, whose columns are the fields of `T`.
    pub fn partitioned<T: DeserializeOwned>(
        partition_by: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        Ok(Self::of_fields::<T>()?.partition_by(partition_by))
    }

    fn of_fields<T: DeserializeOwned>() -> Result<Self> {
        let columns = crate::structs::columns_of::<T>()?;
        let suggested = columns.iter().map(|column| column.name().into()).collect();
        Ok(Self { columns, suggested, ..Self::new() })
    }

    /// Sets the type of one column, such as `decimal(12,2)` for a price. One that the spec lacks is
    /// added as the last.
    pub fn column_type(mut self, name: &str, column_type: ColumnType) -> Self {
        self.suggested.retain(|own| !same_name(own, name));
        match self.columns.iter_mut().find(|column| same_name(column.name(), name)) {
            Some(column) => *column = Column::new(column.name(), column_type),
            None => self.columns.push(Column::new(name, column_type)),
        }
        self
    }

    /// The columns, in order.
    pub fn columns(mut self, columns: impl IntoIterator<Item = Column>) -> Self {
        (self.columns, self.suggested) = (columns.into_iter().collect(), Vec::new());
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

    /// Refuses any load that updates more than this percentage of the keys.
    pub fn max_updates(mut self, percent: f64) -> Self {
        self.max_updates = Some(percent);
        self
    }

    /// Keeps the keys in this many shards, which [separate processes](crate::SplitPlan) can write
    /// and read. It changes no answer.
    pub fn shards(mut self, count: u32) -> Self {
        self.shards = Some(count);
        self
    }

    /// The same spec, for a write that has these times.
    pub(crate) fn for_times(mut self, times: impl IntoIterator<Item = Time>) -> Self {
        let implied = || times.into_iter().find_map(|time| time.implied_zone());
        self.implied_zone = self.implied_zone.or_else(implied);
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

    /// What gives its types to the columns of `schema` that have none yet.
    pub(crate) fn first_types(&self, schema: &Schema) -> Option<Alter> {
        let pending = schema.columns.iter().filter(|column| column.typing == Typing::Pending);
        let declared = pending.filter_map(|column| self.column(&column.name));
        declared
            .fold(Alter::new(), |alter, own| alter.retype(own.clone(), Typing::Declared))
            .if_any()
    }

    pub(crate) fn check_is_history(&self) -> Result<()> {
        let partitioned_options = [
            (PARTITION_BY, self.partition_by.is_some()),
            (SERIES_TIME, self.series_time.is_some()),
            (SERIES, self.series.is_some()),
            (DAY_COLUMN, self.day_column.is_some()),
        ];
        partitioned_options.into_iter().find(|&(_, is_set)| is_set).map_or(Ok(()), |(option, _)| {
            Err(Error::usage(message!("a history table has a key, and no ", option)))
        })
    }

    pub(crate) fn check_is_partitioned(&self) -> Result<()> {
        let history_options = [
            (KEY, self.key.is_some()),
            (TIME_TYPE, self.time_type.is_some()),
            (UNTRACKED, self.untracked.is_some()),
            (FIRST_START, self.first_start.is_some()),
            (SURROGATE_KEY, self.surrogate_key.is_some()),
            (MAX_DELETES, self.max_deletes.is_some()),
            (MAX_UPDATES, self.max_updates.is_some()),
            (SHARDS, self.shards.is_some()),
        ];
        history_options
            .into_iter()
            .chain(self.spelling.options())
            .find(|&(_, is_set)| is_set)
            .map_or(Ok(()), |(option, _)| {
                Err(Error::usage(message!(
                    option,
                    " is for history tables, which ",
                    CREATE_KEY,
                    " or ",
                    LOAD,
                    " makes"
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
            if own.column_type.on_wall_clock() != column.column_type().on_wall_clock()
                && !(self.suggested.iter().any(|name| name == column.name())
                    && serves_field(own.column_type, column.column_type()))
            {
                let has = format!("{}:{}", own.name, own.column_type);
                let given = column.column_type().to_string();
                return Err(option_differs(table, SCHEMA, Some(&has), &given).in_column(&own.name));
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
            ))
            .because(Reason::SchemaMismatch)
            .in_table(table)
            .in_column(name))
        })
    }
}

/// Whether a column that exists will do for a field that suggests another type.
fn serves_field(column: ColumnType, field: ColumnType) -> bool {
    use ColumnType::{Date, Decimal, Instant, Int, String, Timestamp};
    matches!(
        (column, field),
        (Decimal { .. }, Int | Decimal { .. })
            | (Timestamp | Instant(_), Date)
            // Tables have had strings for the times and decimals of other crates.
            | (String, Date | Timestamp | Instant(_) | Decimal { scale: 1.., .. })
    )
}

pub(crate) fn option_differs(table: &str, option: Remedy, has: Option<&str>, given: &str) -> Error {
    let has = match has {
        Some(has) => option.to(has).into(),
        None => message!("no ", option),
    };
    let message = message!(
        "table `{table}` has ",
        has,
        ", not {given}; leave the option out, or use ",
        ALTER,
        " where it can change"
    );
    Error::refused(message).because(Reason::SchemaMismatch).in_table(table)
}

/// Refuses a zone other than the one that a table has.
pub(super) fn check_zone(table: &str, has: Option<Zone>, given: Zone) -> Result<()> {
    has.filter(|&has| has != given).map_or(Ok(()), |has| {
        let message = message!(
            "table `{table}` has ",
            TIME_ZONE.to(has),
            ", not {given}, and a table keeps its zone; leave the option out, or write the table \
             out with ",
            QUERY,
            " and make a new one of that"
        );
        Err(Error::refused(message).because(Reason::SchemaMismatch).in_table(table))
    })
}
