//! Columns that say when, or in what order, the rows happened, and the zone that they imply.

use std::sync::atomic::Ordering::Relaxed;

use arrow_array::ArrayRef;
use zstore_storage::{Cell, message};

use super::Header;
use crate::context::Phase;
use crate::remedies::TIME_ZONE;
use crate::table::{Kind, StoredTable};
use crate::values::{Clock, Inference, Nanoseconds, Reading, fit_input, fold_name, natural_type};
use crate::{ColumnType, Error, Result, TableSpec, Zone};

impl Header {
    /// Whether a column of times is written as timestamps and not as dates. Type inference cannot
    /// tell, since it takes `20240511080000` for an integer.
    pub fn has_timestamps(&self, name: &str) -> Result<bool> {
        if let Some(own) =
            self.field_type(name).filter(|&own| own == ColumnType::Date || own.is_timestamp())
        {
            return Ok(own.is_timestamp());
        }
        self.any_batch(name, |array, reading, midnights_only| {
            let mut inference = Inference::default();
            let written = match natural_type(array.data_type()) {
                Some(ColumnType::String) => {
                    inference.observe(array, reading);
                    inference.finish(reading)
                }
                typed => typed,
            };
            let is_count = written == Some(ColumnType::Int)
                && reading.type_of_digits().is_some_and(ColumnType::is_timestamp);
            written.is_some_and(ColumnType::is_timestamp) || is_count || !midnights_only
        })
    }

    /// Whether a column of ends has one that a date would cut short. Open ends do not count.
    pub fn has_times_of_day(&self, name: &str) -> Result<bool> {
        self.any_batch(name, |_, _, midnights_only| !midnights_only)
    }

    /// Whether `test(array, its reading, whether its times are all midnights)` holds for any batch of a column.
    fn any_batch(
        &self,
        name: &str,
        test: impl Fn(&ArrayRef, &Reading, bool) -> bool + Sync,
    ) -> Result<bool> {
        /// 2999-01-01. From there on a time is some spelling of an open end.
        const FAR_FUTURE_DAY: i64 = 375_835;
        let clock = Clock::of(ColumnType::Timestamp, None);
        let is_whole_day = |micros: i64| {
            micros % clock.units_per_day() == 0 || clock.day_of(micros) >= FAR_FUTURE_DAY
        };
        let mut advance = self.context.phase(Phase::Inferring, self.work(self.sources()));
        for source in self.sources() {
            let Some(column) = self.index(source, name) else { continue };
            let reading = Reading {
                is_approximate: true,
                nanoseconds: Nanoseconds::Cut,
                ..self.reading(source, name)
            };
            let data_type = self.input.sources[source].schema().field(column).data_type().clone();
            if matches!(
                natural_type(&data_type),
                Some(ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant(_))
            ) && test(&arrow_array::new_empty_array(&data_type), &reading, true)
            {
                return Ok(true);
            }
            if natural_type(&data_type) == Some(ColumnType::Date) {
                continue;
            }
            let inspect = |_: &_, arrays: Vec<Option<&ArrayRef>>| {
                arrays[0].is_some_and(|array| {
                    let (times, _) = fit_input(array, false, ColumnType::Timestamp, &reading);
                    test(array, &reading, times.cells().filter_map(Cell::word).all(is_whole_day))
                })
            };
            let mut is_found = false;
            for batch in self.decoded(source, &[Some(column)], inspect)? {
                let (holds, work) = batch?;
                is_found |= holds;
                // A database keeps its snapshot only through a pass that reaches the end.
                if is_found && self.input.sources[source].can_restart() {
                    break;
                }
                advance(work)?;
            }
            if is_found {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The same input, in which the wanted columns at `index` are a sequence.
    pub fn with_sequence_at(&self, index: std::ops::Range<usize>) -> Self {
        let mut header = self.clone();
        header.sequence_at = index;
        header
    }

    /// The same input, in which the wanted column at `index` says when the rows happened. Such times
    /// are approximate if they are not stored as they are: they choose a day, or a version to join.
    pub fn with_time_at(&self, index: Option<usize>, is_approximate: bool) -> Self {
        let mut header = self.clone();
        header.time_at = index.map(|index| (index, is_approximate));
        header
    }

    /// The same input, for a write with this spec to this table.
    pub fn for_write(mut self, table: &StoredTable, spec: &TableSpec) -> Result<Self> {
        let definition = table.exists().then(|| table.definition()).transpose()?;
        let had_none = definition.as_ref().is_some_and(|own| own.zone.is_none());
        let has_rows = table.entries.segments().next().is_some();
        self.doubted_zone = (self.reading.zone)
            .filter(|&zone| had_none && has_rows && spec.time_zone.is_none() && zone != Zone::UTC);
        let key = match &definition {
            Some(own) => own.schema.names(match &own.kind {
                Kind::History(options) => &options.key,
                Kind::Partitioned(options) => &options.partition_by,
            }),
            None => spec.key.clone().or(spec.partition_by.clone()).unwrap_or_default(),
        };
        if definition.is_none() {
            self.adopt(&key);
        }
        Ok(self.with_key(&key))
    }

    /// The same input, for a table with this key or these partition columns.
    pub fn with_key(mut self, key: &[String]) -> Self {
        self.key = Some(key.iter().map(|name| fold_name(name)).collect());
        self
    }

    /// Refuses offsets in the write that gives the machine's zone to a table with rows. Those may
    /// have had offsets too, which went to UTC, and every such value would then seem to change.
    pub(super) fn check_zone(&self) -> Result<()> {
        self.doubted_zone.filter(|_| self.reading.has_met_offset.load(Relaxed)).map_or(Ok(()), |zone| {
            Err(Error::refused(message!(
                "the table has no time zone yet, and this write implies two: UTC by its times with \
                 an offset, and the machine's by `now` or `today`; say which the table's times are \
                 in, with ", TIME_ZONE.to("UTC"), " or ", TIME_ZONE.to(zone)
            )))
        })
    }

    /// The table's zone, once the input has been read.
    pub fn zone(&self) -> Option<Zone> {
        self.reading.zone.or(self.reading.has_met_offset.load(Relaxed).then_some(Zone::UTC))
    }
}
