//! Altering a history table, which for some changes means stating all its facts again.

use std::sync::Arc;

use zstore_storage::{
    Batch, Cell, Field, KeyRange, KeyRanges, Layout, Part, Vector, VectorBuilder, message,
};

use super::columns::{Extra, InputColumns};
use super::pipeline::SortedWrite;
use super::plan::Statement;
use crate::context::Phase;
use crate::history::History;
use crate::history::stored::{add_column, is_live_mark, merge_marks};
use crate::input::Stored;
use crate::remedies::{MAX_UPDATES, TIME_ZONE};
use crate::table::{
    Horizon, OPEN, Schema, TableColumn, Units, check_cap, check_percent, check_shards,
};
use crate::values::Clock;
use crate::{Alter, ColumnType, Error, Reason, Result, Zone};

impl Stored for History {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn visit(&self, field: Field, take: &mut dyn FnMut(Vector) -> Result<()>) -> Result<()> {
        let (parts, key) = (self.stack.keyed_parts(), &self.shape.key_fields);
        for range in KeyRanges::new(&parts, key, self.workers().task_bytes())? {
            take(self.stack.merge_all(key, &range?)?.fetch.vector(field)?)?;
        }
        Ok(())
    }
}

impl History {
    pub fn alter(self, alter: &Alter) -> Result<Self> {
        let (zone, wants_instants) = alter.zone(&self.stored.name, self.clock.zone)?;
        self.alter_in_zone(alter, zone, wants_instants)
    }

    /// Gives a table that has no zone the one that a write needs.
    pub fn with_zone(self, zone: Zone) -> Result<Self> {
        self.alter_in_zone(&Alter::new(), Some(zone), zone.shifts())
    }

    fn alter_in_zone(
        self,
        alter: &Alter,
        zone: Option<Zone>,
        wants_instants: bool,
    ) -> Result<Self> {
        let name = &self.stored.name;
        let (schema, defaults) =
            alter.apply(name, &self.schema, &self.options.key, "part of the key", zone)?;
        let mut options = self.options.clone();
        options.untracked.extend(schema.ids(name, &alter.untracked)?);
        options.untracked.retain(|&id| schema.has(id));
        options.untracked.sort_unstable();
        options.untracked.dedup();
        options.surrogate = options.surrogate.filter(|&id| schema.has(id));
        options.spelling.update(&alter.spelling);
        if let Some(percent) = alter.max_deletes {
            options.max_deletes_percent = Some(check_percent(percent)?);
        }
        if !self.scopes.fit(&schema, &options) {
            let columns = self.schema.names(&self.scopes.columns).join(", ");
            return Err(Error::refused(format!(
                "the scopes of table `{name}` go by {columns}, and a scope column cannot be dropped or untracked"
            )).because(Reason::SchemaMismatch));
        }
        if let Some(percent) = alter.max_updates {
            options.max_updates_percent = Some(check_cap(MAX_UPDATES, percent)?);
        }
        options.shards = alter.shards.map_or(Ok(options.shards), check_shards)?;
        if wants_instants && options.units == Units::WallClock {
            options.units = Units::Instants;
            options.first_start =
                options.first_start.map(|time| options.clock(zone).from_wall(time));
        }
        let reads_as_before = |old: &TableColumn| {
            schema.reads_as(old)
                && options.untracked.contains(&old.id) == self.options.untracked.contains(&old.id)
        };
        let moved = self.sequence_clock(zone);
        let must_rewrite = options.units != self.options.units
            || options.shards != self.options.shards
            || !defaults.is_empty()
            || !self.schema.columns.iter().all(reads_as_before)
            || moved.is_some() && self.sequences.has_times();

        let mut snapshot_instants = self.snapshot_instants.clone();
        if let Some(clock) = moved {
            snapshot_instants.values_mut().for_each(|time| *time = clock.from_wall(*time));
        }
        let mut altered = self.clone();
        altered.clock.zone = zone;
        altered.redefine(schema, options)?;
        let convert = |time: i64, instant: Option<i64>| {
            let instant = instant.map(|wall| moved.map_or(wall, |clock| clock.from_wall(wall)));
            Ok((self.times_in(&altered, &vec![time].into())?.words()[0], instant))
        };
        let scopes = self.scopes_in(&altered, convert)?;
        let moved_horizon =
            |own: Horizon| Horizon { time: self.time_in(&altered, own.time), ..own };
        let horizon = self.horizon.map(moved_horizon);
        if must_rewrite {
            altered.truncate();
        }
        altered.scopes = scopes;
        if must_rewrite {
            let truncates = self.truncates.iter();
            altered.truncates =
                truncates.map(|(&time, own)| (self.time_in(&altered, time), own.clone())).collect();
            altered.sequences = self.sequences.converted(|time| self.time_in(&altered, time));
            let snapshots =
                self.times_in(&altered, &self.snapshots.clone().into())?.words().to_vec();
            let values = altered.shape.values.clone();
            let sorted = self.restate(&altered, move |columns, [versions, marks]| {
                let (rows, mut filled) = (versions.len(), versions.into_columns());
                let mut ids = Vec::new();
                for (column, at) in values.iter().zip(columns.values.clone()) {
                    if let Some(own) = defaults.of(column, rows) {
                        filled[at] = own;
                        ids.push(column.id);
                    }
                }
                [Batch::new(filled), also_stating(columns, marks, &ids)]
            })?;
            altered.write_whole(sorted, snapshots)?;
        }
        altered.snapshot_instants = snapshot_instants;
        altered.horizon = horizon;
        Ok(altered)
    }

    /// A table with no zone keeps the times that order its facts as they were written. If it is now
    /// to get a `zone` in which those are other instants, this is the clock that finds them.
    fn sequence_clock(&self, zone: Option<Zone>) -> Option<Clock> {
        let zone = zone.filter(|&zone| self.clock.zone.is_none() && zone != Zone::UTC)?;
        Some(Clock::of(ColumnType::Instant(zone), None))
    }

    /// The sequences of the marks at `times`, as `altered` counts them.
    fn sequences_in(&self, altered: &History, times: &Vector, sequences: &Vector) -> Vector {
        let Some(clock) = self.sequence_clock(altered.clock.zone) else { return sequences.clone() };
        let cells = sequences.cells().zip(times.words()).map(|(cell, &time)| match cell {
            Cell::Word(wall) if self.sequences.are_times_at(time) => {
                Cell::Word(clock.from_wall(wall))
            }
            cell => cell,
        });
        Vector::from_cells(Layout::Word, cells)
    }

    /// The same for their rests.
    fn rests_in(&self, altered: &History, times: &Vector, rests: &Vector) -> Result<Vector> {
        let Some(clock) = self.sequence_clock(altered.clock.zone) else { return Ok(rests.clone()) };
        let mut converted = VectorBuilder::new(Layout::Bytes);
        for (cell, &time) in rests.cells().zip(times.words()) {
            let (Cell::Bytes(rest), Some(kind)) = (cell, self.sequences.kind_at(time)) else {
                converted.push(cell);
                continue;
            };
            let rest = kind.convert_rest(rest, |wall| clock.from_wall(wall));
            converted.push(Cell::Bytes(&rest.ok_or_else(|| self.stored.damaged())?));
        }
        Ok(converted.finish())
    }

    /// A time of this table in the units of `altered`.
    fn time_in(&self, altered: &History, time: i64) -> i64 {
        match time == OPEN || altered.options.units == self.options.units {
            true => time,
            false => altered.clock.from_wall(time),
        }
    }

    /// The same for the times of facts, which must all have a place there.
    fn times_in(&self, altered: &History, times: &Vector) -> Result<Vector> {
        if altered.options.units == self.options.units {
            return Ok(times.clone());
        }
        let convert = |&time: &i64| match self.time_in(altered, time) {
            new if time == OPEN || altered.clock.wall(new) == time => Ok(new),
            _ => Err(Error::refused(message!(
                format!(
                    "table `{}` has a fact at {}, a time that clocks in {} skipped; give the \
                     table a ",
                    self.stored.name,
                    self.clock.time(time),
                    altered.clock.zone.unwrap_or(Zone::UTC)
                ),
                TIME_ZONE,
                " with one offset, such as UTC or +01:00, or unload that time"
            ))
            .because(Reason::Misfit)),
        };
        Ok(times.words().iter().map(convert).collect::<Result<Vec<_>>>()?.into())
    }

    /// Every version and mark, in the columns of `altered`, whose keys may sort differently.
    /// `edit` gets the versions and the marks of some whole keys at a time, in their old order.
    pub(super) fn restate(
        self,
        altered: &History,
        edit: impl Fn(&InputColumns, [Batch; 2]) -> [Batch; 2] + Send + Sync + 'static,
    ) -> Result<SortedWrite> {
        let mut extras = vec![Extra::Time, Extra::End, Extra::Sequence, Extra::Surrogate];
        if self.shape.has_mark_details() {
            extras.extend([Extra::SequenceRest, Extra::Stated]);
        }
        let (columns, mut sorter) = InputColumns::new(altered, &extras, 0);
        let parts = self.stack.keyed_parts();
        let total = parts.iter().map(Part::rows).sum();
        let mut advance = self.stored.context.phase(Phase::Reading, Some(total));
        let ranges = KeyRanges::new(&parts, &self.shape.key_fields, self.workers().task_bytes())?;
        let shared = Arc::new((self, altered.clone(), columns.clone()));
        let read = move |range| {
            let (old, altered, columns) = &*shared;
            Ok(edit(columns, old.restate_range(altered, columns, &range)?))
        };
        let mut row_count = 0;
        for batches in altered.workers().map(ranges, read) {
            for batch in batches? {
                row_count += batch.len() as u64;
                advance(batch.len() as u64)?;
                sorter.push(batch)?;
            }
        }
        Ok(SortedWrite::whole(sorter.finish()?, row_count, columns, Statement::Timelines))
    }

    fn restate_range(
        &self,
        altered: &History,
        columns: &InputColumns,
        range: &KeyRange,
    ) -> Result<[Batch; 2]> {
        let merged = self.stack.merge_all(&self.shape.key_fields, range)?;
        let rows = merged.starts.len();
        let column = |new: &TableColumn| match self.shape.key.iter().find(|old| old.id == new.id) {
            Some(old) => old.convert_key(merged.fetch.vector(old.field())?, new.column_type),
            None => self.schema.read_as(new, rows, |field| merged.fetch.vector(field)),
        };
        let numbers =
            altered.shape.surrogate.map(|field| merged.fetch.vector(field)).transpose()?;
        let row = altered.shape.row().map(column).collect::<Result<_>>()?;
        let (starts, ends) =
            (self.times_in(altered, &merged.starts)?, self.times_in(altered, &merged.ends)?);
        let versions = columns.arrange(row, |extra| match (extra, &numbers) {
            (Extra::Time, _) => starts.clone(),
            (Extra::End, _) => ends.clone(),
            (Extra::Surrogate, Some(numbers)) => numbers.clone(),
            _ => Vector::null(extra.layout(), rows),
        });

        let marks = merge_marks(&self.stack.marks, &self.shape, range)?;
        let live = (0..marks.len() as u32).filter(|&row| is_live_mark(&marks, row as usize));
        let marks = marks.take(&live.collect::<Vec<_>>());
        let (times, sequences) = (&marks[self.shape.key.len()], &marks[self.shape.key.len() + 1]);
        let sequences = self.sequences_in(altered, times, sequences);
        let details = &marks.columns()[self.shape.key.len() + 2..];
        let rests = self
            .shape
            .has_mark_details()
            .then(|| self.rests_in(altered, times, &details[0]))
            .transpose()?;
        let times = self.times_in(altered, times)?;
        let key = self.shape.key.iter().zip(&altered.shape.key).zip(marks.columns());
        let key = key.map(|((old, new), part)| old.convert_key(part.clone(), new.column_type));
        let values =
            altered.shape.value_fields.iter().map(|f| Ok(Vector::null(f.layout, marks.len())));
        let marks = columns.arrange(key.chain(values).collect::<Result<_>>()?, |extra| {
            match (extra, &rests) {
                (Extra::Time, _) => times.clone(),
                (Extra::Sequence, _) => sequences.clone(),
                (Extra::SequenceRest, Some(rests)) => rests.clone(),
                (Extra::Stated, _) => details[1].clone(),
                _ => Vector::null(extra.layout(), marks.len()),
            }
        });
        Ok([versions, marks])
    }
}

/// `marks`, in which each partial fact also states these columns. It has a default in them, as a
/// whole fact has, and would otherwise lose that where the key held nothing before.
fn also_stating(columns: &InputColumns, marks: Batch, ids: &[u32]) -> Batch {
    let Some(at) = columns.place(Extra::Stated).filter(|_| !ids.is_empty()) else { return marks };
    let mut sets = VectorBuilder::new(Layout::Bytes);
    for cell in marks[at].cells() {
        let Cell::Bytes(set) = cell else {
            sets.push(cell);
            continue;
        };
        let mut set = set.to_vec();
        ids.iter().for_each(|&id| add_column(&mut set, id));
        sets.push(Cell::Bytes(&set));
    }
    let mut marks = marks.into_columns();
    marks[at] = sets.finish();
    Batch::new(marks)
}
