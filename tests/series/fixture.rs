//! A scratch series table `s`, with times as hours from 1 May 2024, or as the ticks of a place.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use zstore::jiff::civil::{DateTime, date};
use zstore::jiff::{SignedDuration, Timestamp};
use zstore::{
    Append, Column, Fill, FillMethod, FillSummary, Input, Overwrite, PartitionSpec,
    PartitionedTable, Result, Slots, Store, TableSpec, Transaction,
};
use zstore_testkit::{commit, scratch_store};

use super::places::{Place, UTC};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reading {
    pub sensor: i64,
    pub hour: i64,
    pub value: Option<i64>,
    pub zone: i64,
    /// In hours.
    pub cycle: i64,
    pub donor: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    sensor: i64,
    at: Timestamp,
    value: Option<i64>,
    zone: i64,
    cycle: i64,
    filled_from: Option<Timestamp>,
}

pub fn reading(sensor: i64, hour: i64, value: i64) -> Reading {
    Reading { sensor, hour, value: Some(value), zone: 0, cycle: 1, donor: None }
}

pub fn time(hour: i64) -> DateTime {
    date(2024, 5, 1).at(0, 0, 0, 0) + SignedDuration::from_hours(hour)
}

pub fn hour(of: DateTime) -> i64 {
    of.duration_since(time(0)).as_hours()
}

pub fn hours(count: i64) -> Duration {
    Duration::from_secs(count as u64 * 3600)
}

pub fn hourly() -> Slots {
    Slots::every(hours(1))
}

pub fn previous() -> Fill {
    Fill::new(hourly()).method(FillMethod::Previous)
}

pub fn day(text: &str) -> PartitionSpec {
    PartitionSpec::new().value("day", text)
}

pub struct Sensors {
    pub place: Place,
    pub store: Store,
    pub folder: TempDir,
}

impl Sensors {
    pub fn new(partition_by: &[&str], memory_bytes: usize) -> Self {
        Self::at(UTC, partition_by, memory_bytes)
    }

    pub fn at(place: Place, partition_by: &[&str], memory_bytes: usize) -> Self {
        Self::with_zone(place, Some(place.zone), partition_by, memory_bytes)
    }

    pub fn with_zone(
        place: Place,
        zone: Option<&str>,
        partition_by: &[&str],
        memory_bytes: usize,
    ) -> Self {
        let (store, folder) = scratch_store(Store::options().memory(memory_bytes));
        let columns = Column::parse_list("sensor:int,at:timestamp,value:int,zone:int,cycle:int");
        let spec =
            TableSpec::new().columns(columns.unwrap()).partition_by(partition_by.iter().copied());
        let spec = zone.into_iter().fold(spec, TableSpec::time_zone);
        let spec = spec.series_time("at").series(["sensor"]).day_column("day");
        let sensors = Self { place, store, folder };
        sensors.commit(|txn| txn.create_table("s", spec));
        sensors
    }

    pub fn by_day() -> Self {
        Self::new(&["day"], 64 << 20)
    }

    pub fn commit<T>(&self, write: impl FnOnce(&mut Transaction) -> Result<T>) -> T {
        commit(&self.store, write)
    }

    pub fn append(&self, readings: &[Reading]) {
        self.commit(|txn| txn.append("s", Append::default(), input(&self.place, readings)));
    }

    pub fn overwrite(&self, readings: &[Reading]) {
        self.commit(|txn| txn.overwrite("s", Overwrite::default(), input(&self.place, readings)));
    }

    pub fn fill(&self, fill: &Fill) -> FillSummary {
        self.commit(|txn| txn.fill("s", fill.clone()))
    }

    /// The numbers of filled and unfilled gaps.
    pub fn counts(&self, fill: &Fill) -> (u64, u64) {
        let summary = self.fill(fill);
        (summary.filled, summary.unfilled)
    }

    pub fn table(&self) -> PartitionedTable {
        self.store.view().unwrap().partitioned("s").unwrap()
    }

    /// In the table's order.
    pub fn rows(&self) -> Vec<Reading> {
        let reading = |row: Result<Stored>| {
            let Stored { sensor, at, value, zone, cycle, filled_from } = row.unwrap();
            Reading {
                sensor,
                hour: self.place.tick(at),
                value,
                zone,
                cycle: cycle / self.place.seconds(),
                donor: filled_from.map(|time| self.place.tick(time)),
            }
        };
        self.table().scan(PartitionSpec::new()).rows().unwrap().map(reading).collect()
    }

    pub fn sorted_rows(&self) -> Vec<Reading> {
        sorted(self.rows())
    }
}

pub fn sorted(mut rows: Vec<Reading>) -> Vec<Reading> {
    rows.sort();
    rows
}

fn input(place: &Place, readings: &[Reading]) -> Input {
    let stored = |&Reading { sensor, hour, value, zone, cycle, .. }: &Reading| Stored {
        sensor,
        at: place.instant(hour),
        value,
        zone,
        cycle: cycle * place.seconds(),
        filled_from: None,
    };
    Input::rows(&readings.iter().map(stored).collect::<Vec<_>>()).unwrap()
}
