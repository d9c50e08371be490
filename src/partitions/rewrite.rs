//! Writing partitions again with the same rows in the same order: to compact them, or to alter
//! their columns.

use std::sync::Arc;

use zstore_storage::{Batch, Field, Selection, Vector, message};

use super::piece_files::NewPiece;
use super::{Partition, PartitionKey, Partitioned, Piece};
use crate::context::Phase;
use crate::input::Stored;
use crate::partitions::series::{MendedRows, SLOT_LENGTH, SeriesColumns};
use crate::remedies::DROP;
use crate::table::{Defaults, Schema, TableColumn, tier_start};
use crate::{Alter, Error, Result};

/// A partition, and the first of its pieces that is to be written again.
type Job = (PartitionKey, Partition, usize);

impl Stored for Partitioned {
    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn visit(&self, field: Field, take: &mut dyn FnMut(Vector) -> Result<()>) -> Result<()> {
        for (_, partition) in self.partitions()? {
            for span in self.spans(partition.pieces) {
                take(span?.vector(field)?)?;
            }
        }
        Ok(())
    }
}

impl Partitioned {
    /// Takes on these partitions, merging the newest segments of each where they have piled up, or
    /// where a quarter of a segment's rows are removed.
    pub fn compact_if_due(&mut self, partitions: Vec<(PartitionKey, Partition)>) -> Result<()> {
        let mut jobs = Vec::new();
        for (key, partition) in partitions {
            let piled = tier_start(&partition.pieces.iter().map(Piece::rows).collect::<Vec<_>>());
            let worn = partition.pieces.iter().position(|p| p.removed_rows() * 4 >= p.stored_rows);
            match piled.into_iter().chain(worn).min() {
                Some(start) => jobs.push((key, partition, start)),
                None => drop(self.changed.insert(key, Some(partition))),
            }
        }
        self.rewrite(self.schema.clone(), Defaults::default(), jobs)
    }

    pub fn compact_all(&mut self) -> Result<()> {
        let mut jobs = self.every_partition()?;
        jobs.retain(|(_, partition, _)| {
            partition.pieces.len() > 1 || partition.pieces.iter().any(|p| p.closures.is_some())
        });
        self.rewrite(self.schema.clone(), Defaults::default(), jobs)
    }

    pub fn alter(mut self, alter: &Alter) -> Result<Self> {
        alter.check_is_for_partitions(&self.stored.name)?;
        let (name, series) = (&self.stored.name, self.options.series.as_ref());
        let role =
            if series.is_some() { "a series or partition column" } else { "a partition column" };
        let (zone, wants_instants) = alter.zone(name, self.reading.zone)?;
        let (mut schema, defaults) =
            alter.apply(name, &self.schema, &self.kept_columns(), role, zone)?;
        self.reading.zone = zone;
        if let Some(series) = series {
            series.keep_last(&mut schema);
            series.check_alter(name, &self.schema, &schema)?;
            if let Some(zone) = zone.filter(|_| wants_instants) {
                series.use_instants(&mut schema, zone);
            }
        }
        if schema.columns.is_empty() {
            return Err(Error::refused(message!("table `{name}` needs a column; use ", DROP)));
        }
        if defaults.is_empty() && self.schema.columns.iter().all(|old| schema.reads_as(old)) {
            self.schema = schema;
            return Ok(self);
        }
        let mut jobs = self.every_partition()?;
        let keys: Vec<_> = jobs.iter().map(|(key, ..)| key.clone()).collect();
        let values =
            self.partition_columns().into_iter().zip(self.values_of(&keys)?.into_columns());
        let values =
            values.map(|(old, values)| old.convert_key(values, schema.by_id(old.id).column_type));
        let values: Vec<Vector> = values.collect::<Result<_>>()?;
        for (row, (key, ..)) in jobs.iter_mut().enumerate() {
            let widened = PartitionKey::new(values.iter().map(|column| column.cell(row)));
            self.changed.insert(std::mem::replace(key, widened), None);
        }
        let old = std::mem::replace(&mut self.schema, schema);
        if let Some((columns, cursor)) = self.new_instants(&old).zip(self.cursor.as_mut()) {
            cursor.use_instants(&columns);
        }
        self.rewrite(old, defaults, jobs)?;
        Ok(self)
    }

    /// The series columns, if their times have become instants since `old`.
    fn new_instants(&self, old: &Schema) -> Option<SeriesColumns> {
        let time = self.options.series.as_ref()?.time;
        self.series().filter(|_| !self.schema.reads_as(old.by_id(time)))
    }

    fn every_partition(&self) -> Result<Vec<Job>> {
        Ok(self.partitions()?.into_iter().map(|(key, partition)| (key, partition, 0)).collect())
    }

    /// The pieces were written with the columns of `old`.
    fn rewrite(&mut self, old: Schema, defaults: Defaults, jobs: Vec<Job>) -> Result<()> {
        let rows = |(_, partition, start): &Job| {
            partition.pieces[*start..].iter().map(Piece::rows).sum::<u64>()
        };
        let mut advance =
            self.stored.context.phase(Phase::Compacting, Some(jobs.iter().map(rows).sum()));
        let (instants, has_slots) = (self.new_instants(&old), self.options.series.is_some());
        let conversion =
            Arc::new(Conversion { old, new: self.schema.clone(), defaults, has_slots, instants });
        let workers = self.stored.context.workers.clone();
        for (key, mut partition, start) in jobs {
            let mut piece = NewPiece::new(self);
            let spans = self.spans(partition.pieces.split_off(start));
            let conversion = conversion.clone();
            for batch in workers.map(spans, move |span| conversion.apply(&span)) {
                let batch = batch?;
                advance(batch.len() as u64)?;
                piece.push(batch)?;
            }
            partition.pieces.extend(piece.close()?.finish()?);
            self.changed.insert(key, Some(partition));
        }
        Ok(())
    }
}

/// How stored rows become rows of the table's present columns.
struct Conversion {
    old: Schema,
    new: Schema,
    defaults: Defaults,
    has_slots: bool,
    instants: Option<SeriesColumns>,
}

impl Conversion {
    fn apply(&self, rows: &Selection) -> Result<Batch> {
        let Some(columns) = &self.instants else {
            return self.read(rows.len(), |field| rows.vector(field));
        };
        let rows = MendedRows::new(rows, columns)?;
        self.read(rows.count(), |field| rows.vector(field))
    }

    fn read(&self, rows: usize, vector: impl Fn(Field) -> Result<Vector>) -> Result<Batch> {
        let column = |new: &TableColumn| {
            self.defaults.of(new, rows).map_or_else(|| self.old.read_as(new, rows, &vector), Ok)
        };
        self.new
            .columns
            .iter()
            .map(column)
            .chain(self.has_slots.then(|| vector(SLOT_LENGTH)))
            .collect()
    }
}
