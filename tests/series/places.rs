//! Zones in the days around a change of their clocks, with times as ticks from a midnight.

use std::time::Duration;

use zstore::jiff::{SignedDuration, Timestamp};

/// A tick is an hour, or half of one where clocks change by that.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub zone: &'static str,
    midnight: &'static str,
    pub ticks_per_day: i64,
    /// The tick at which clocks change, and by how many they go forward.
    change: (i64, i64),
}

const fn place(zone: &'static str, midnight: &'static str, change: (i64, i64)) -> Place {
    Place { zone, midnight, ticks_per_day: 24, change }
}

const fn lord_howe(midnight: &'static str, by: i64) -> Place {
    Place { ticks_per_day: 48, ..place("Australia/Lord_Howe", midnight, (52, by)) }
}

pub const UTC: Place = place("UTC", "2024-05-01T00:00Z", (0, 0));
pub const PARIS_SPRING: Place = place("Europe/Paris", "2024-03-29T00:00+01:00", (50, 1));
pub const PARIS_AUTUMN: Place = place("Europe/Paris", "2024-10-25T00:00+02:00", (51, -1));
pub const PLACES: [Place; 10] = [
    UTC,
    UTC,
    PARIS_SPRING,
    PARIS_AUTUMN,
    // Midnight is skipped, put off, and repeated.
    place("America/Sao_Paulo", "2018-11-02T00:00-03:00", (48, 1)),
    place("America/Sao_Paulo", "2018-02-16T00:00-02:00", (48, -1)),
    place("America/Havana", "2023-11-03T00:00-04:00", (49, -1)),
    lord_howe("2024-10-05T00:00+10:30", 1),
    lord_howe("2024-04-06T00:00+11:00", -1),
    // A whole day is skipped.
    place("Pacific/Apia", "2011-12-28T00:00-10:00", (48, 24)),
];

impl Place {
    pub fn seconds(&self) -> i64 {
        86_400 / self.ticks_per_day
    }

    pub fn duration(&self, ticks: i64) -> Duration {
        Duration::from_secs((ticks * self.seconds()) as u64)
    }

    pub fn instant(&self, tick: i64) -> Timestamp {
        self.midnight.parse::<Timestamp>().unwrap()
            + SignedDuration::from_secs(tick * self.seconds())
    }

    pub fn tick(&self, instant: Timestamp) -> i64 {
        let seconds = instant.duration_since(self.instant(0)).as_secs();
        assert_eq!(seconds % self.seconds(), 0, "{instant}");
        seconds / self.seconds()
    }

    /// The ticks from the first midnight that clocks show.
    pub fn shown(&self, tick: i64) -> i64 {
        tick + if tick >= self.change.0 { self.change.1 } else { 0 }
    }

    pub fn day(&self, tick: i64) -> i64 {
        self.shown(tick).div_euclid(self.ticks_per_day)
    }
}
