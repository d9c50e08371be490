//! Checking an input's rows against the static values, and writing them.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use zstore_storage::{Cell, Vector, message};

use super::matching::Statics;
use super::{PartitionKey, Partitioned, Piece, Splitter};
use crate::input::{Fitted, Header};
use crate::remedies::PARTITION;
use crate::table::{SeriesOptions, Typing};
use crate::values::to_value;
use crate::{Column, Result, Zone};

impl Partitioned {
    /// Writes the rows of an input. Returns the segment of each partition that it has rows for.
    pub(super) fn write_input(
        &mut self,
        header: &Header,
        statics: &Statics,
    ) -> Result<BTreeMap<PartitionKey, Piece>> {
        let mut splitter = Splitter::new(self, statics.whole_key().is_some());
        let columns = self.columns();
        let statics: Vec<(usize, &Vector)> = (splitter.partition_columns.iter().zip(&statics.0))
            .filter_map(|(&at, value)| Some((at, value.as_ref()?)))
            .collect();
        let series = self.series();
        let is_derived = |at| series.as_ref().is_some_and(|series| series.is_derived(at));
        let is_needed = |&at: &usize| !is_derived(at) && statics.iter().all(|own| own.0 != at);
        let needed: Vec<_> =
            (0..columns.len()).filter(is_needed).map(|at| columns[at].clone()).collect();
        let sources: Vec<usize> = header.sources().collect();
        sources.iter().try_for_each(|&source| header.check_missing(source, &needed))?;
        let mut day_doubt = None;
        header.read(if header.is_sample() { &[] } else { &sources }, &columns, |mut fitted| {
            fitted.check(|_, _| true)?;
            if let Some(series) = &series {
                series.admit(&mut fitted)?;
                day_doubt = day_doubt.take().or_else(|| series.doubt_day(&fitted));
            }
            for &(at, value) in &statics {
                if fitted.has(at) || is_derived(at) {
                    check_static(&fitted, at, &columns[at], value)?;
                }
                fitted.columns[at] = value.take(&vec![0; fitted.places.len()]);
            }
            let slot_lengths = series.as_ref().map(|_| vec![0; fitted.places.len()].into());
            splitter.push(fitted.columns.into_iter().chain(slot_lengths).collect())
        })?;
        day_doubt.iter().for_each(|doubt| header.warn(doubt));
        for (at, _) in statics.iter().filter(|(_, value)| value.cell(0) == Cell::Bytes(b"")) {
            let name = columns[*at].name();
            header.warn(message!(
                PARTITION.to(format!("{name}=")),
                " names the partition of the empty string; if a variable was not set, write \
                 the rows again under the right value"
            ));
        }
        let pieces = splitter.finish()?;
        header.record_typing(&mut self.schema);
        for (at, _) in statics.iter().filter(|(_, value)| !value.is_null(0)) {
            let column = &mut self.schema.columns[*at];
            if column.typing == Typing::Pending {
                column.typing = Typing::Inferred;
            }
        }
        // Stored slots depend on the types of a series' times, so no later load may widen them.
        let times: Vec<_> = self.options.series.iter().flat_map(SeriesOptions::time_ids).collect();
        for column in self.schema.columns.iter_mut().filter(|own| times.contains(&own.id)) {
            if column.typing != Typing::Unrecorded {
                column.typing = Typing::Declared;
            }
        }
        let in_statics = self.reading.has_met_offset.load(Relaxed).then_some(Zone::UTC);
        self.reading.zone = header.zone().or(in_statics);
        Ok(pieces)
    }
}

fn check_static(fitted: &Fitted, at: usize, column: &Column, value: &Vector) -> Result<()> {
    let own = &fitted.columns[at];
    let Some(row) = own.cells().position(|cell| cell != value.cell(0)) else { return Ok(()) };
    let [own, wanted] =
        [own.cell(row), value.cell(0)].map(|cell| to_value(cell, column.column_type()));
    let name = column.name();
    Err(fitted
        .refuse(
            row,
            message!(
                "column `{name}` is `{own}`, but the write is for {name}={wanted}; leave the row \
             out, or take the value from the rows with ",
                PARTITION.to(name)
            ),
        )
        .in_column(name))
}
