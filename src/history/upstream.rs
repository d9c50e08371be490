//! What a table remembers of the source that it is kept in step with.
//!
//! It is an entry like any other, so it is committed with the rows, and goes back with a restore.

use std::time::Duration;

use bincode::{Decode, Encode};
use zstore_txn::{Edit, Table};

use super::History;
use crate::table::{StoredTable, encode_entry};
use crate::values::Clock;
use crate::{ColumnType, Result, Time, Zone};

const KEY: &[u8] = b"w";

#[derive(Clone, Default, PartialEq, Encode, Decode)]
pub(super) struct Upstream {
    /// The name of the source whose columns the table follows.
    pub source: Option<String>,
    pub watermark: Option<Watermark>,
}

/// How far incremental loads have read.
#[derive(Clone, PartialEq, Encode, Decode)]
pub(super) struct Watermark {
    /// The id of the column of times.
    column: u32,
    /// Its latest value, in microseconds as the table's clocks show it.
    wall: i64,
    /// The ids of the table's columns. Rows that were read before one was added lack its values.
    columns: Vec<u32>,
}

impl Upstream {
    pub fn of(stored: &StoredTable) -> Result<Self> {
        stored.entries.get(KEY).map_or(Ok(Self::default()), |entry| stored.decode(entry))
    }

    pub fn edit(&self, old: &Table) -> Option<Edit> {
        let entry = (*self != Self::default()).then(|| encode_entry(self, vec![]));
        (old.get(KEY) != entry.as_ref())
            .then(|| entry.map_or(Edit::Delete(KEY.into()), |entry| Edit::Put(KEY.into(), entry)))
    }
}

impl History {
    /// The clock in which a column of times is read, in a date table too.
    pub(super) fn fine_clock(&self) -> Clock {
        Clock::of(self.clock.timestamp_type(), self.clock.zone)
    }

    /// The watermark in units of the [fine clock](Self::fine_clock), if it still speaks of every
    /// column, and is for the `column` of times that is named.
    pub(super) fn watermark(&self, column: Option<&str>) -> Option<i64> {
        let mark = self.upstream.watermark.as_ref()?;
        let is_for = |name| self.schema.find(name).is_some_and(|own| own.id == mark.column);
        let is_whole = self.schema.columns.iter().all(|own| mark.columns.contains(&own.id));
        (is_whole && column.is_none_or(is_for)).then(|| self.fine_clock().from_wall(mark.wall))
    }

    pub(super) fn watermark_time(&self) -> Option<Time> {
        self.watermark(None).map(|units| self.fine_clock().time(units))
    }

    /// The time from which to read by `column`. `None` stands for all rows.
    pub(super) fn read_from(&self, column: &str, lookback: Duration) -> Option<Time> {
        let units =
            self.watermark(Some(column))?.checked_sub(lookback.as_micros().try_into().ok()?)?;
        // No server needs to be told of a time before 1970, and some would not take it.
        let wall = self.fine_clock().wall((units > 0).then_some(units)?);
        Some(Clock::of(ColumnType::Timestamp, self.clock.zone.or(Some(Zone::UTC))).time(wall))
    }

    /// Notes that the rows up to `latest`, in units of the fine clock, have been read.
    pub(super) fn raise_watermark(&mut self, column: &str, latest: i64) {
        let latest = self.watermark(Some(column)).map_or(latest, |old| old.max(latest));
        self.upstream.watermark = self.schema.find(column).map(|column| Watermark {
            column: column.id,
            wall: self.fine_clock().wall(latest),
            columns: self.schema.columns.iter().map(|own| own.id).collect(),
        });
    }
}
