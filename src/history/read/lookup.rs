//! One key at one time.

use serde::{Deserialize, Serialize};
use zstore_storage::{Batch, Cell, Part};

use crate::history::History;
use crate::history::shards::shard_of;
use crate::history::stored::span_near;
use crate::table::OPEN;
use crate::values::{Reading, fit_value, to_value};
use crate::{ColumnType, Error, Key, Reason, Result, Time, Value};

/// A row, and the half-open interval in which it was valid.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "zstore::Version")]
#[non_exhaustive]
pub struct Version<T> {
    /// The row.
    pub row: T,
    /// Its start, as the table shows it.
    pub valid_from: Time,
    /// The first time at which it no longer held; `None` while it is open.
    pub valid_to: Option<Time>,
}

/// An integer key needs no fitting, and no memory.
enum Sought {
    Word(i64),
    Row(Batch),
}

impl Sought {
    fn shard(&self, count: u32) -> u32 {
        let scratch = &mut Vec::new();
        match self {
            Self::Word(word) => shard_of([Cell::Word(*word)].into_iter(), count, scratch),
            Self::Row(key) => shard_of(key.columns().iter().map(|own| own.cell(0)), count, scratch),
        }
    }
}

impl History {
    /// `key` as one row of the key columns.
    pub(in crate::history) fn fit_key(&self, key: &Key) -> Result<Batch> {
        self.schema.check_key_parts(&self.stored.name, &self.options.key, key)?;
        self.fit_key_parts(key)
    }

    /// The same for as many of the first parts as `key` has.
    pub(super) fn fit_key_parts(&self, key: &Key) -> Result<Batch> {
        let columns = &self.shape.key;
        let reading = Reading::in_zone(self.clock.zone);
        let parts = key.parts().iter().zip(columns).map(|(value, column)| {
            fit_value(value, column.column_type, &reading).map_err(|misfit| {
                let (name, column_type) = (&column.name, column.column_type);
                Error::refused(format!(
                    "`{}` cannot be a key: `{name}` is {column_type}",
                    misfit.value
                ))
                .because(Reason::Misfit)
                .in_column(name)
            })
        });
        parts.collect()
    }

    /// `make` builds the row from a function that reads the value of a column, by its number.
    pub(super) fn get<T>(
        &self,
        key: &Key,
        time: &Time,
        make: impl FnOnce(&mut dyn FnMut(usize) -> Result<Value>) -> Result<T>,
    ) -> Result<Option<Version<T>>> {
        let sought = match (key.parts(), &self.shape.key[..]) {
            (&[Value::Int(word)], [only]) if only.column_type == ColumnType::Int => {
                Sought::Word(word)
            }
            _ => Sought::Row(self.fit_key(key)?),
        };
        let (fields, time) = (&self.shape.key_fields, self.read_time(time)?);
        let first_start = self.options.first_start;
        let shard = self.options.shards.map(|count| sought.shard(count));
        // The oldest parts are the largest, and so the likeliest.
        for versions in &self.stack.versions {
            if shard.is_some_and(|own| own != self.options.shard_of_target(versions.target)) {
                continue;
            }
            if time >= versions.times.end || time < versions.times.start && first_start.is_none() {
                continue;
            }
            let span = match &sought {
                Sought::Word(word) => versions.part.span_of_word(fields[0], *word)?,
                Sought::Row(key) => versions.part.span_of(fields, key)?,
            };
            for position in span_near(&versions.part, span, &(time..=time))?.rev() {
                let block = versions.part.block_of(position);
                // It is mostly the one, so its cells come while its interval is read.
                versions.part.prefetch_row(block, position);
                match versions.interval(block, position, first_start)? {
                    Some(interval) if interval.contains(&time) => {
                        return Ok(Some(Version {
                            row: make(&mut self.cells(&versions.part, block, position))?,
                            valid_from: self.clock.time(interval.start),
                            valid_to: (interval.end != OPEN).then(|| self.clock.time(interval.end)),
                        }));
                    }
                    Some(interval) if interval.end <= time => break,
                    _ => {}
                }
            }
        }
        Ok(None)
    }

    fn cells(
        &self,
        part: &Part,
        block: usize,
        position: u64,
    ) -> impl FnMut(usize) -> Result<Value> {
        part.prefetch_strings(block, position);
        let mut scratch = Vec::with_capacity(256);
        move |at| {
            let column = &self.schema.columns[at];
            let cell = part.cell_in(block, position, column.field(), &mut scratch)?;
            Ok(to_value(cell, column.column_type))
        }
    }
}
