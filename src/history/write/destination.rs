//! The table that an input goes into: opened or created, with the input's new columns added.

use zstore_storage::{Batch, Vector, message};

use crate::history::History;
use crate::input::{Fitted, Header, Resolved, Stored};
use crate::remedies::KEY;
use crate::table::{Schema, StoredTable, static_type};
use crate::values::{Clock, YEAR_9999, same_name};
use crate::{
    Column, ColumnType, Error, Input, Reason, Result, TableSpec, Time, TimeType, Value, Zone,
};

/// A table that may not exist yet, and the columns of an input for it.
pub(super) struct Destination<'a> {
    stored: StoredTable,
    pub spec: &'a TableSpec,
    pub existing: Option<History>,
    pub header: Header,
    /// The columns that the write gives one value, and so the input may lack.
    constants: Vec<(String, Value)>,
}

impl<'a> Destination<'a> {
    /// `trailing` names the columns that follow the table's own in an input with no header.
    pub fn open(
        stored: StoredTable,
        constants: Vec<(String, Value)>,
        spec: &'a TableSpec,
        input: &Input,
        trailing: impl FnOnce(&History) -> Vec<String>,
    ) -> Result<Self> {
        let existing =
            stored.exists().then(|| History::open_for(stored.clone(), spec)).transpose()?;
        let (mut by_position, zone): (Vec<String>, _) = match &existing {
            Some(history) => {
                let own = history
                    .schema
                    .columns
                    .iter()
                    .filter(|c| Some(c.id) != history.options.surrogate);
                let names = own.map(|column| column.name.clone()).chain(trailing(history));
                (names.collect(), history.clock.zone)
            }
            None if spec.key.is_none() => {
                return Err(Error::refused(message!(
                    format!(
                        "there is no table `{}`; to create it, name its key with ",
                        stored.name
                    ),
                    KEY
                ))
                .because(Reason::NotFound));
            }
            None => {
                (spec.columns.iter().map(|column| column.name().into()).collect(), spec.zone()?)
            }
        };
        if input
            .sources
            .iter()
            .any(|source| (1..by_position.len()).contains(&source.schema().fields().len()))
        {
            by_position.retain(|name| !constants.iter().any(|(own, _)| same_name(own, name)));
        }
        let mut header =
            Header::new(input, &by_position, zone, &stored.context)?.for_write(&stored, spec)?;
        header.gaps.constants = constants.iter().map(|(name, _)| name.clone()).collect();
        Ok(Self { stored, spec, existing, header, constants })
    }

    /// The table with every column that the write will store, and the input's types of the
    /// `probed` columns. A new table whose spec has no time type asks `has_timestamps`.
    pub fn finish(
        self,
        may_add: bool,
        consumed: &[&str],
        probed: &[&str],
        has_timestamps: impl FnOnce(&Header) -> Result<bool>,
    ) -> Result<(History, Header, Vec<Option<ColumnType>>)> {
        let Self { stored, spec, existing, mut header, constants } = self;
        let schema = existing.as_ref().map_or_else(Schema::default, |h| h.schema.clone());
        let key = match &existing {
            Some(history) => {
                history.check_spec(spec, may_add)?;
                schema.names(&history.options.key)
            }
            None => spec.key.clone().unwrap_or_default(),
        };
        key.iter().try_for_each(|name| header.require(name))?;
        let new = header.unknown(&schema, existing.is_some(), consumed)?;
        let table = existing.as_ref().map_or(&schema as &dyn Stored, |history| history);
        let Resolved { mut added, widening, probed } = header.resolve(&new, spec, table, probed)?;
        for (name, value) in constants.iter().filter(|_| existing.is_none() || may_add) {
            if schema.find(name).is_none() && !added.iter().any(|own| same_name(own.name(), name)) {
                added.push(Column::new(name, static_type(value)));
            }
        }
        let history = match existing {
            Some(mut history) => {
                if let Some(widening) = widening {
                    history = history.alter(&widening)?;
                }
                let mut schema = history.schema.clone();
                schema.add_all(&added)?;
                history.redefine(schema, history.options.clone())?;
                history
            }
            None => {
                let time_type = match spec.time_type {
                    Some(time_type) => time_type,
                    None if has_timestamps(&header)? => TimeType::Timestamp,
                    None => TimeType::Date,
                };
                History::with_columns(stored, &spec.clone().time_type(time_type), &added)?
            }
        };
        Ok((history, header, probed))
    }
}

impl History {
    /// The key and value columns, as an input is asked for them.
    pub(in crate::history) fn row_columns(&self) -> Vec<Column> {
        self.shape.row().map(|column| column.column()).collect()
    }

    /// Refuses a row whose whole key is NULL, or which is not of the one shard that is written.
    pub(super) fn check_keys(&self, fitted: &Fitted) -> Result<()> {
        let key = &fitted.columns[..self.shape.key.len()];
        if let Some(shard) = self.stored.only_shard
            && let Some((row, own)) = self.stray(key, shard)
        {
            let key = self.shape.name_key(&Batch::new(key.to_vec()), row);
            let problem = format!("key {key} belongs to shard {own}, not {shard}; send it there");
            return Err(fitted.refuse(row, problem));
        }
        if key.iter().any(|part| part.nulls().is_none()) {
            return Ok(());
        }
        let is_null = |&row: &usize| key.iter().all(|part| part.is_null(row));
        (0..fitted.places.len()).find(is_null).map_or(Ok(()), |row| {
            let key = self.schema.names(&self.options.key).join(", ");
            Err(fitted
                .refuse(row, format!("the key ({key}) is NULL; give the row a key, or remove it")))
        })
    }

    /// In a date table, the instant of a time that has a time of day. It orders that day's loads.
    pub(super) fn instant(&self, time: &Time) -> Result<Option<i64>> {
        if self.clock.time_type != TimeType::Date || time.is_date() {
            return Ok(None);
        }
        Clock::of(self.sequence_time_type(), None).resolve(time).map(Some)
    }

    /// Clocks repeat an hour each autumn, and a sequence must not go back with them.
    pub(super) fn sequence_time_type(&self) -> ColumnType {
        ColumnType::Instant(self.clock.zone.unwrap_or(Zone::UTC))
    }

    /// A column of timestamps as times of this table. Refuses one that cannot be a fact's time.
    pub(super) fn row_times(
        &self,
        fitted: &Fitted,
        (column, name): (usize, &str),
    ) -> Result<Vector> {
        let micros = &fitted.columns[column];
        let times: Vec<i64> = micros.words().iter().map(|&m| self.clock.from_micros(m)).collect();
        let is_bad = |&row: &usize| micros.is_null(row) || self.clock.is_open_end(times[row]);
        match (0..times.len()).find(is_bad) {
            None => Ok(times.into()),
            Some(row) if micros.is_null(row) => Err(fitted
                .refuse(row, format!("column `{name}` is NULL, but every row needs a time"))
                .in_column(name)),
            Some(row) => {
                Err(fitted.refuse(row, format!("column `{name}`: {YEAR_9999}")).in_column(name))
            }
        }
    }
}
