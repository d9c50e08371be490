//! The table behind an inbox: checking an entry against its columns on the way in.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use zstore_storage::{Cell, Vector, message};
use zstore_txn::{Journal, Table};

use super::entry::{Entry, Valued};
use super::lineage::{LINEAGE, applied, origin};
use crate::remedies::{ALTER_TIME_ZONE, APPEND};
use crate::table::{Definition, Horizon, Kind, Schema, StoredTable, TableColumn};
use crate::values::{Clock, Misfit, Reading, fit_value};
use crate::{ColumnType, Error, Key, Reason, Result, Time, TimeType, Zone};

#[derive(Clone)]
pub(crate) struct InboxTable {
    pub name: String,
    pub schema: Schema,
    /// Those that an entry gives: all but the surrogate key.
    pub columns: Vec<TableColumn>,
    pub key: Vec<u32>,
    pub clock: Clock,
    pub reading: Reading,
    pub entries: Arc<Table>,
    lineage: u64,
    pub horizon: Option<Horizon>,
    pub applied: u64,
}

impl InboxTable {
    pub fn new(table: &StoredTable) -> Result<Self> {
        let name = table.name.clone();
        let definition = table.definition()?;
        let zone = definition.zone()?;
        let Definition { schema, kind: Kind::History(options), .. } = definition else {
            return Err(Error::refused(message!(
                "table `{name}` is partitioned, and only a history table has an inbox; add \
                 rows with ",
                APPEND
            ))
            .because(Reason::SchemaMismatch));
        };
        options.check(&schema)?;
        let mut columns = schema.columns.clone();
        columns.retain(|column| options.surrogate != Some(column.id));
        let clock = options.clock(zone);
        let reading = Reading::in_zone(clock.zone);
        let lineage = table.entries.counter(LINEAGE);
        let applied = applied(&table.entries, lineage);
        let (key, entries) = (options.key, table.entries.clone());
        Ok(Self {
            name,
            schema,
            columns,
            key,
            clock,
            reading,
            entries,
            lineage,
            horizon: table.horizon()?,
            applied,
        })
    }

    /// Whether an entry was made for this table, and not for another that has had its name.
    pub fn owns(&self, entry: &Entry) -> bool {
        entry.lineage == self.lineage
            || origin(&self.entries, entry.lineage) == origin(&self.entries, self.lineage)
    }

    /// The zone that the table is to get, if it has none: that of the first waiting entry that
    /// needs one.
    pub fn needed_zone(&self, journal: Option<&Journal>) -> Result<Option<Zone>> {
        let Some(journal) = journal.filter(|_| self.clock.zone.is_none()) else { return Ok(None) };
        for stored in journal.entries() {
            let (number, bytes) = stored?;
            let entry = Entry::decode(&bytes, journal.path())?;
            if let Some(zone) =
                entry.zone.as_ref().filter(|_| number > self.applied && self.owns(&entry))
            {
                return zone.parse().map(Some);
            }
        }
        Ok(None)
    }

    /// The table as it will be once it has been given `zone`.
    pub fn with_zone(&self, zone: Zone) -> Self {
        let column_type = match self.clock.time_type {
            TimeType::Timestamp if zone.shifts() => ColumnType::Instant(zone),
            _ => self.clock.column_type(),
        };
        let (clock, reading) = (Clock::of(column_type, Some(zone)), Reading::in_zone(Some(zone)));
        Self { clock, reading, ..self.clone() }
    }

    /// An entry's time, in the table's units.
    pub fn time_of(&self, entry: &Entry) -> i64 {
        match self.clock.column_type() {
            _ if !entry.is_instant => self.clock.from_wall(entry.time_micros),
            ColumnType::Instant(_) => entry.time_micros,
            _ => self.clock.from_wall(instants_in(self.clock.zone).wall(entry.time_micros)),
        }
    }

    /// Where the column of this name stands among those that an entry gives.
    pub fn place_of(&self, name: &str) -> Result<usize> {
        let id = self.schema.named(&self.name, name)?.id;
        self.columns.iter().position(|own| own.id == id).ok_or_else(|| {
            Error::refused(format!(
                "column `{name}` is the table's surrogate key, which is generated; leave it out"
            ))
            .because(Reason::SchemaMismatch)
            .in_column(name)
        })
    }

    pub fn null_key(&self) -> Error {
        let key = self.schema.names(&self.key).join(", ");
        Error::refused(format!("the key ({key}) is NULL; give it a value")).because(Reason::Misfit)
    }

    /// A put of a value for every column, but for any `optional` ones, which then keep theirs.
    /// `fit` reads a value as one row of a type.
    pub fn put<T>(
        &self,
        time: &Time,
        values: impl Iterator<Item = (impl AsRef<str>, T)>,
        optional: &[String],
        fit: impl Fn(T, ColumnType, &Reading) -> Result<Vector, Misfit>,
    ) -> Result<Entry> {
        let mut given = Vec::from_iter(self.columns.iter().map(|_| None));
        let mut has_offset = false;
        for (name, value) in values {
            let (name, at) = (name.as_ref(), self.place_of(name.as_ref())?);
            let column = &self.columns[at];
            let value =
                self.valued(time, column, &mut has_offset, |to, reading| fit(value, to, reading))?;
            if given[at].replace(value).is_some() {
                return Err(Error::usage(format!("column `{name}` is given twice"))
                    .because(Reason::Duplicate)
                    .in_column(name));
            }
        }
        let mut values = Vec::new();
        for (column, value) in self.columns.iter().zip(given) {
            let name = &column.name;
            if value.is_none() && optional.contains(name) && !self.key.contains(&column.id) {
                continue;
            }
            let value =
                value.ok_or_else(|| {
                    Error::refused(format!(
                    "column `{name}` is missing, and a put states the whole row; give it a value, \
                     or NULL as in `{name}=`"
                )).because(Reason::SchemaMismatch).in_column(name)
                })?;
            values.push(value);
        }
        let is_partial = values.len() < self.columns.len();
        let (mut key, mut values): (Vec<_>, Vec<_>) =
            values.into_iter().partition(|value| self.key.contains(&value.column.id));
        key.sort_by_key(|part| self.key.iter().position(|&id| id == part.column.id));
        values.retain(|value| is_partial || value.cell() != Cell::Null);
        Ok(Entry { is_partial, ..self.entry(time, key, Some(values), has_offset)? })
    }

    pub fn delete(&self, time: &Time, key: &Key) -> Result<Entry> {
        self.schema.check_key_parts(&self.name, &self.key, key)?;
        let mut has_offset = false;
        let parts = self.key.iter().zip(key.parts()).map(|(&id, value)| {
            let fit = |to, reading: &Reading| fit_value(value, to, reading);
            self.valued(time, self.schema.by_id(id), &mut has_offset, fit)
        });
        let key = parts.collect::<Result<_>>()?;
        self.entry(time, key, None, has_offset)
    }

    /// A value of an entry at `time`. Sets `has_offset` if it has one and the table has no zone.
    /// Such a timestamp is kept as an instant, for the table may yet get any zone.
    fn valued(
        &self,
        time: &Time,
        column: &TableColumn,
        has_offset: &mut bool,
        fit: impl FnOnce(ColumnType, &Reading) -> Result<Vector, Misfit>,
    ) -> Result<Valued> {
        let implied = time.implied_zone().filter(|_| column.column_type == ColumnType::Date);
        let codes = column.typing.codes(column.column_type, self.key.contains(&column.id));
        let reading = Reading { codes, ..Reading::in_zone(self.clock.zone.or(implied)) };
        let fitted = fit(column.column_type, &reading).map_err(|misfit| unfit(column, &misfit))?;
        let mut value = Valued::new(column, fitted.cell(0));
        if self.clock.zone.is_none() && reading.has_met_offset.load(Relaxed) {
            *has_offset = true;
            if column.column_type == ColumnType::Timestamp {
                value.column.column_type = ColumnType::Instant(Zone::UTC);
            }
        }
        Ok(value)
    }

    /// The zone that an entry at `time` needs, as a load would choose it.
    pub fn zone_for(&self, time: &Time, has_offset: bool) -> Result<Option<Zone>> {
        match time.implied_zone() {
            Some(zone)
                if has_offset && zone != Zone::UTC && self.entries.segments().next().is_some() =>
            {
                Err(Error::refused(message!(
                    "the table has no time zone yet, and this entry implies two: UTC by its values \
                     with an offset, and {zone} by its time; say which the table's times are in, \
                     with ",
                    ALTER_TIME_ZONE.on(&self.name).to("ZONE")
                )))
            }
            implied => Ok(implied.or(has_offset.then_some(Zone::UTC))),
        }
    }

    fn entry(
        &self,
        time: &Time,
        key: Vec<Valued>,
        values: Option<Vec<Valued>>,
        has_offset: bool,
    ) -> Result<Entry> {
        if key.iter().all(|part| part.cell() == Cell::Null) {
            return Err(self.null_key());
        }
        let needs_zone = time.implied_zone().is_some() && !time.is_date();
        let (clock, zone) = match self.clock.zone {
            None if needs_zone => (instants_in(None), self.zone_for(time, has_offset)?),
            None => (self.clock, self.zone_for(time, has_offset)?),
            Some(_) => (self.clock, None),
        };
        let units = clock.fact_time(time)?;
        let is_instant = clock.column_type().zone().is_some();
        let time_micros = if is_instant { units } else { clock.wall(units) };
        // A restore may take the table's own zone away again.
        let zone = zone.or(clock.zone.filter(|_| is_instant)).map(|zone| zone.to_string());
        let (is_delete, values) = (values.is_none(), values.unwrap_or_default());
        let entry = Entry {
            lineage: self.lineage,
            time_micros,
            is_delete,
            key,
            values,
            is_instant,
            zone,
            is_partial: false,
        };
        Horizon::check(self.horizon, self.time_of(&entry), &self.name, &self.clock)?;
        Ok(entry)
    }
}

fn instants_in(zone: Option<Zone>) -> Clock {
    Clock::of(ColumnType::Instant(zone.unwrap_or(Zone::UTC)), None)
}

pub(crate) fn unfit(column: &TableColumn, misfit: &Misfit) -> Error {
    let name = &column.name;
    Error::refused(message!("column `{name}`: ", misfit.message()))
        .because(Reason::Misfit)
        .in_column(name)
}
