//! What makes a partitioned table a series table.

use bincode::{Decode, Encode};
use zstore_storage::message;

use crate::remedies::{DAY_COLUMN, SCHEMA, SERIES, SERIES_TIME};
use crate::table::{Schema, TableColumn, option_differs};
use crate::{Column, ColumnType, Error, Reason, Remedy, Result, TableSpec, Zone};

pub(crate) const FILLED_FROM: &str = "filled_from";

/// As they are stored. Columns are known by their ids.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct SeriesOptions {
    pub time: u32,
    pub series: Vec<u32>,
    pub day: Option<u32>,
    pub filled_from: u32,
}

impl SeriesOptions {
    /// The options that `spec` asks for, if any. `schema` gains the columns that they imply.
    pub fn create(table: &str, spec: &TableSpec, schema: &mut Schema) -> Result<Option<Self>> {
        let Some(time) = &spec.series_time else {
            return match spec.series.is_some() || spec.day_column.is_some() {
                true => {
                    Err(Error::usage(message!(SERIES, " and ", DAY_COLUMN, " need ", SERIES_TIME)))
                }
                false => Ok(None),
            };
        };
        // The rows of another series table bring this column, often with no value to type it by.
        let brought = schema.find(FILLED_FROM).map(|column| column.id);
        schema.columns.retain(|column| Some(column.id) != brought);
        if let Some(day) = spec.day_column.as_ref().filter(|day| schema.find(day).is_none()) {
            schema.add(&Column::new(day, ColumnType::Date))?;
        }
        let time = schema.named(table, time)?.clone();
        let day = spec.day_column.as_ref().map(|day| schema.named(table, day)).transpose()?;
        if !is_time(&time) {
            return Err(wrong_type(SERIES_TIME, &time, "timestamp or date", "timestamp"));
        } else if let Some(day) = day.filter(|day| !is_day(day)) {
            return Err(wrong_type(DAY_COLUMN, day, "date, int or string", "date"));
        }
        let day = day.map(|day| day.id);
        let series = schema.ids(table, spec.series.as_deref().unwrap_or_default())?;
        if day == Some(time.id) || series.iter().any(|&id| id == time.id || Some(id) == day) {
            return Err(Error::usage(message!(
                SERIES_TIME,
                ", ",
                SERIES,
                " and ",
                DAY_COLUMN,
                " need different columns"
            )));
        }
        let filled_from = schema.add(&Column::new(FILLED_FROM, time.column_type))?;
        Ok(Some(Self { time: time.id, series, day, filled_from }))
    }

    /// The columns that the table cannot do without.
    pub fn ids(&self) -> impl Iterator<Item = u32> {
        self.series.iter().copied().chain([self.time, self.filled_from]).chain(self.day)
    }

    /// The columns that hold times, on whose types the stored slots depend.
    pub fn time_ids(&self) -> impl Iterator<Item = u32> + use<> {
        [self.time, self.filled_from].into_iter().chain(self.day)
    }

    /// Whether `schema` has every column, each of a type that serves.
    pub fn fits(&self, schema: &Schema) -> bool {
        self.ids().all(|id| schema.has(id))
            && is_time(schema.by_id(self.time))
            && schema.by_id(self.filled_from).column_type == schema.by_id(self.time).column_type
            && self.day.is_none_or(|day| is_day(schema.by_id(day)))
    }

    /// Refuses a new type for the columns that hold times: stored slots depend on them.
    pub fn check_alter(&self, table: &str, old: &Schema, new: &Schema) -> Result<()> {
        self.time_ids().find(|&id| !new.reads_as(old.by_id(id))).map_or(Ok(()), |id| {
            Err(Error::refused(format!(
                "column `{}` holds the times of series table `{table}`, so its type cannot change",
                new.by_id(id).name
            )))
        })
    }

    /// Makes instants of the columns that hold timestamps of readings.
    pub fn use_instants(&self, schema: &mut Schema, zone: Zone) {
        let times =
            schema.columns.iter_mut().filter(|own| [self.time, self.filled_from].contains(&own.id));
        for column in times.filter(|own| own.column_type.is_timestamp()) {
            column.column_type = ColumnType::Instant(zone);
        }
    }

    /// Moves `filled_from` behind any columns that were added.
    pub fn keep_last(&self, schema: &mut Schema) {
        schema.columns.sort_by_key(|column| column.id == self.filled_from);
    }

    /// Each option that has a value.
    pub fn options(&self, schema: &Schema) -> Vec<(Remedy, String)> {
        let options = [
            (SERIES_TIME, &[self.time][..]),
            (SERIES, &self.series),
            (DAY_COLUMN, self.day.as_slice()),
        ];
        let options = options.into_iter().filter(|(_, ids)| !ids.is_empty());
        options.map(|(option, ids)| (option, schema.names(ids).join(","))).collect()
    }

    /// Refuses a spec that sets any of these options to other than what the table has.
    pub fn check(own: Option<&Self>, table: &str, spec: &TableSpec, schema: &Schema) -> Result<()> {
        let own = own.map(|own| own.options(schema)).unwrap_or_default();
        for (option, given) in [
            (SERIES_TIME, spec.series_time.as_ref().map(std::slice::from_ref)),
            (SERIES, spec.series.as_deref()),
            (DAY_COLUMN, spec.day_column.as_ref().map(std::slice::from_ref)),
        ] {
            let Some(given) = given else { continue };
            let given = schema.names(&schema.ids(table, given)?).join(",");
            let has = own.iter().find(|(name, _)| *name == option).map(|(_, has)| has.as_str());
            if has.unwrap_or_default() != given {
                return Err(option_differs(table, option, has, &given));
            }
        }
        Ok(())
    }
}

fn is_time(column: &TableColumn) -> bool {
    column.column_type.is_timestamp() || column.column_type == ColumnType::Date
}

fn is_day(column: &TableColumn) -> bool {
    matches!(column.column_type, ColumnType::Date | ColumnType::Int | ColumnType::String)
}

fn wrong_type(option: Remedy, column: &TableColumn, needed: &str, usual: &str) -> Error {
    let TableColumn { name, column_type, .. } = column;
    let message = message!(
        option,
        " needs a {needed} column, and `{name}` is {column_type}; give its type with ",
        SCHEMA.to(format!("{name}:{usual}"))
    );
    Error::refused(message).because(Reason::SchemaMismatch).in_column(name)
}
