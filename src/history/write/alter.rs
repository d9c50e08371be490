//! Altering a history table, which for some changes means stating all its facts again.

use std::sync::Arc;

use zstore_storage::{Batch, Cell, KeyRange, KeyRanges, Layout, Part, Vector, message};

use super::columns::{Extra, InputColumns};
use super::pipeline::SortedWrite;
use super::plan::Statement;
use crate::context::Phase;
use crate::history::History;
use crate::history::stored::{is_live_mark, merge_marks};
use crate::remedies::TIME_ZONE;
use crate::table::{OPEN, TableColumn, Units, check_percent};
use crate::values::Clock;
use crate::{Alter, ColumnType, Error, Reason, Result, Zone};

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
        if must_rewrite {
            altered.truncate();
            altered.sequences = self.sequences.converted(|time| self.time_in(&altered, time));
            let snapshots =
                self.times_in(&altered, &self.snapshots.clone().into())?.words().to_vec();
            let values = altered.shape.values.clone();
            let sorted = self.restate(&altered, move |columns, [versions, marks]| {
                let (rows, mut filled) = (versions.len(), versions.into_columns());
                for (column, at) in values.iter().zip(columns.values.clone()) {
                    defaults.of(column, rows).into_iter().for_each(|own| filled[at] = own);
                }
                [Batch::new(filled), marks]
            })?;
            altered.write_with_snapshots(sorted, snapshots, None)?;
        }
        altered.snapshot_instants = snapshot_instants;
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
        let extras = [Extra::Time, Extra::End, Extra::Sequence, Extra::Surrogate];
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
            _ => Vector::null(Layout::Word, rows),
        });

        let marks = merge_marks(&self.stack.marks, &self.shape, range)?;
        let live = (0..marks.len() as u32).filter(|&row| is_live_mark(&marks, row as usize));
        let marks = marks.take(&live.collect::<Vec<_>>());
        let (times, sequences) = (&marks[self.shape.key.len()], &marks[self.shape.key.len() + 1]);
        let sequences = self.sequences_in(altered, times, sequences);
        let times = self.times_in(altered, times)?;
        let key = self.shape.key.iter().zip(&altered.shape.key).zip(marks.columns());
        let key = key.map(|((old, new), part)| old.convert_key(part.clone(), new.column_type));
        let values =
            altered.shape.value_fields.iter().map(|f| Ok(Vector::null(f.layout, marks.len())));
        let marks =
            columns.arrange(key.chain(values).collect::<Result<_>>()?, |extra| match extra {
                Extra::Time => times.clone(),
                Extra::Sequence => sequences.clone(),
                _ => Vector::null(Layout::Word, marks.len()),
            });
        Ok([versions, marks])
    }
}
