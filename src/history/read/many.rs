//! Many keys at one time, in one pass over each part.

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use zstore_storage::{Batch, Cell, Vector, VectorBuilder, sorted_order};

use super::Version;
use super::probe::{Found, PROBE_BYTES};
use crate::history::History;
use crate::history::stored::Fetch;
use crate::structs::from_row;
use crate::table::OPEN;
use crate::values::{MICROS_PER_DAY, to_value};
use crate::{ColumnType, Key, Result, Time, Value};

/// Fewer keys are not worth waking another thread for.
const TASK_KEYS: usize = 128;

impl History {
    pub(super) fn get_many<T: DeserializeOwned + Send>(
        &self,
        keys: impl Iterator<Item = Key>,
        time: &Time,
    ) -> Result<Vec<Option<Version<T>>>> {
        let (keys, time, workers) = (self.fit_keys(keys)?, self.read_time(time)?, self.workers());
        let order = sorted_order(&keys);
        let affordable = workers.task_bytes() / PROBE_BYTES;
        let task_keys =
            order.len().div_ceil(workers.threads()).max(TASK_KEYS).min(affordable.max(1));
        let find = |listed: &[u32]| self.get_sorted(&keys.take(listed), time);
        let found: Result<Vec<_>> = match order.len() <= task_keys {
            true => order.chunks(task_keys).map(find).collect(),
            false => workers.install(|| order.par_chunks(task_keys).map(find).collect()),
        };
        let mut versions = Vec::from_iter(order.iter().map(|_| None));
        for (&at, version) in order.iter().zip(found?.into_iter().flatten()) {
            versions[at as usize] = version;
        }
        Ok(versions)
    }

    fn fit_keys(&self, keys: impl Iterator<Item = Key>) -> Result<Batch> {
        let fields = self.shape.key_fields.iter();
        let mut columns: Vec<_> = fields.map(|field| VectorBuilder::new(field.layout)).collect();
        for key in keys {
            match (key.parts(), &self.shape.key[..]) {
                (&[Value::Int(word)], [only]) if only.column_type == ColumnType::Int => {
                    columns[0].push(Cell::Word(word));
                }
                _ => {
                    let fitted = self.fit_key(&key)?;
                    columns
                        .iter_mut()
                        .zip(fitted.columns())
                        .for_each(|(all, part)| all.push(part.cell(0)));
                }
            }
        }
        Ok(columns.into_iter().map(VectorBuilder::finish).collect())
    }

    /// `keys` are sorted, and may repeat.
    fn get_sorted<T: DeserializeOwned>(
        &self,
        keys: &Batch,
        time: i64,
    ) -> Result<Vec<Option<Version<T>>>> {
        let micros = if self.has_dates() { time * MICROS_PER_DAY } else { time };
        let versions = self.probe(keys, &vec![micros; keys.len()].into())?;
        let addresses = versions.iter().flatten().map(|found| found.address as i64);
        let fetch = Fetch::new(&self.stack, addresses.collect());
        // Only the columns that the struct has are decoded.
        let mut decoded: Vec<Option<Vector>> = vec![None; self.schema.columns.len()];
        let (mut found, mut rows) = (Vec::with_capacity(versions.len()), fetch.rows().into_iter());
        for version in versions {
            let Some((Found { valid, .. }, row)) =
                version.and_then(|version| Some((version, rows.next()?)))
            else {
                found.push(None);
                continue;
            };
            let row = from_row(&self.shape.columns, self.clock.zone, |at| {
                let column = &self.schema.columns[at];
                let values = match &mut decoded[at] {
                    Some(values) => values,
                    none => none.insert(fetch.decode(column.field())?),
                };
                Ok(to_value(values.cell(row as usize), column.column_type))
            })?;
            let valid_to = (valid.end != OPEN).then(|| self.clock.time(valid.end));
            found.push(Some(Version { row, valid_from: self.clock.time(valid.start), valid_to }));
        }
        Ok(found)
    }
}
