//! Whole keys at a time, for the reads that compare each version with the one before it.

use std::ops::Range;
use std::sync::Arc;

use zstore_storage::{Batch, Vector};

use super::versions::VersionReader;
use crate::Result;
use crate::history::History;
use crate::scan::{Task, Tasks};
use crate::values::RowSet;

/// Versions in order of key and start. No key of them has any in another task.
pub(super) struct Timelines {
    pub keys: Batch,
    /// The columns that were asked for.
    pub values: Batch,
    starts: Vector,
    ends: Vector,
}

impl Timelines {
    pub fn valid(&self, row: usize) -> Range<i64> {
        self.starts.words()[row]..self.ends.words()[row]
    }

    /// Whether there is a version at `row` that starts where the same key's last one ends.
    pub fn continues(&self, row: usize) -> bool {
        (1..self.keys.len()).contains(&row)
            && self.valid(row).start == self.valid(row - 1).end
            && self.keys.compare(row, &self.keys, row - 1).is_eq()
    }

    /// The longest runs of versions that continue each other with equal values.
    pub fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        let repeats =
            |row| self.continues(row) && self.values.compare(row, &self.values, row - 1).is_eq();
        let ends = (1..=self.keys.len()).filter(move |&row| !repeats(row));
        ends.scan(0, |start, end| Some(std::mem::replace(start, end)..end))
    }
}

impl History {
    /// Where the key's parts are among the table's columns.
    pub(super) fn key_places(&self) -> Vec<usize> {
        let place = |id| self.schema.columns.iter().take_while(|column| column.id != id).count();
        self.options.key.iter().copied().map(place).collect()
    }
}

impl VersionReader {
    /// Tasks that read `columns`, and give what `derive` makes of them.
    pub(super) fn timelines(
        &self,
        columns: &[usize],
        derive: impl Fn(Timelines) -> RowSet + Send + Sync + 'static,
    ) -> Result<Tasks> {
        let (key, start) = (self.history.key_places(), self.history.shape.columns.len());
        let wanted = [&[start, start + 1], &key[..], columns].concat();
        let (derive, values) = (Arc::new(derive), 2 + key.len()..wanted.len());
        Ok(Box::new(self.whole_keys(wanted)?.map(move |task| {
            let (task, derive, values) = (task?, derive.clone(), values.clone());
            Ok(Box::new(move || {
                let read = Batch::new(task()?.columns);
                Ok(derive(Timelines {
                    keys: read.project(2..values.start),
                    values: read.project(values),
                    starts: read[0].clone(),
                    ends: read[1].clone(),
                }))
            }) as Task)
        })))
    }
}
