//! How a table counts valid time.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use zstore_storage::message;

use super::calendar::{DAYS, MICROS_PER_DAY, Moment};
use super::misfit::{repeated_time, skipped_time};
use super::time_text::Written;
use super::{ColumnType, Time, Zone};
use crate::{Error, Reason, Result};

pub(crate) const YEAR_9999: &str = "the year 9999 stands for an open end, and is no fact's time";

/// How finely a history table tells times apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TimeType {
    /// By the day.
    Date,
    /// By the microsecond.
    Timestamp,
}

impl TimeType {
    fn column_type(self) -> ColumnType {
        match self {
            Self::Date => ColumnType::Date,
            Self::Timestamp => ColumnType::Timestamp,
        }
    }
}

impl fmt::Display for TimeType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.column_type().fmt(f)
    }
}

impl FromStr for TimeType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.parse() {
            Ok(ColumnType::Date) => Ok(Self::Date),
            Ok(ColumnType::Timestamp) => Ok(Self::Timestamp),
            _ => Err(Error::usage(format!(
                "\"{}\" is not a time type; write date or timestamp",
                text.escape_debug()
            ))),
        }
    }
}

/// Turns callers' times into a table's units. Those are days since 1970, or microseconds: of UTC
/// where the table holds instants, and else as its wall clock shows them.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Clock {
    pub time_type: TimeType,
    /// A table has none until a write needs one. Until then, a read takes an offset to UTC, and
    /// `today` and `now` from the machine.
    pub zone: Option<Zone>,
    has_instants: bool,
}

#[doc(hidden)]
impl Clock {
    /// The clock of a column of dates or timestamps, in a table with this zone.
    pub fn of(column_type: ColumnType, zone: Option<Zone>) -> Self {
        let time_type =
            if column_type.is_timestamp() { TimeType::Timestamp } else { TimeType::Date };
        let own = column_type.zone();
        Self { time_type, zone: own.or(zone), has_instants: own.is_some() }
    }

    /// The type whose values are its units.
    pub fn column_type(&self) -> ColumnType {
        self.instants().map_or(self.time_type.column_type(), ColumnType::Instant)
    }

    /// The type to read a column of times as, for [`from_micros`](Self::from_micros).
    pub fn timestamp_type(&self) -> ColumnType {
        self.instants().map_or(ColumnType::Timestamp, ColumnType::Instant)
    }

    fn instants(&self) -> Option<Zone> {
        self.zone.filter(|_| self.has_instants)
    }

    /// The unit that `time` falls in, or the first one after a time that clocks skipped.
    pub fn resolve(&self, time: &Time) -> Result<i64> {
        let zone = self.zone.or_else(|| time.implied_zone());
        let written = time.written_in(zone);
        let wall = written.wall(zone).micros().ok_or_else(|| time.out_of_range())?;
        Ok(match self.instants() {
            Some(zone) => written.instant(zone).unwrap_or_else(|skipped| skipped.at).any_micros(),
            None => self.from_micros(wall),
        })
    }

    /// As [`resolve`](Self::resolve), for a time that is to be stored: it refuses one that would
    /// lose its place among the others.
    pub fn resolve_exactly(&self, time: &Time) -> Result<i64> {
        let Some(zone) = self.zone.filter(|_| self.time_type == TimeType::Timestamp) else {
            return self.resolve(time);
        };
        let problem = match time.written_in(Some(zone)) {
            written if self.has_instants => written.instant(zone).err().map(|_| skipped_time(zone)),
            Written::Instant(instant) => zone.is_second_pass(instant).then(|| repeated_time(zone)),
            Written::Date(_) | Written::Civil(_) => None,
        };
        match problem {
            Some((fault, advice)) => {
                Err(Error::refused(message!("{time} {fault}; ", advice)).because(Reason::Misfit))
            }
            None => self.resolve(time),
        }
    }

    pub fn time(&self, units: i64) -> Time {
        let moment = Moment::from_micros(units);
        let written = match (self.time_type, self.instants()) {
            (TimeType::Date, _) => Written::Date(Moment::from_days(units)),
            (_, Some(zone)) if zone.repeats(zone.wall(moment)) => Written::Instant(moment),
            _ => Written::Civil(Moment::from_micros(self.wall(units))),
        };
        Time::of_table(written, self.zone)
    }

    /// The unit that a value of the [`timestamp_type`](Self::timestamp_type) falls in.
    #[inline]
    pub fn from_micros(&self, micros: i64) -> i64 {
        match self.time_type {
            TimeType::Date => micros.div_euclid(MICROS_PER_DAY),
            TimeType::Timestamp => micros,
        }
    }

    /// The microseconds since 1970 that a wall clock shows at the start of a unit.
    #[inline]
    pub fn wall(&self, units: i64) -> i64 {
        match (self.time_type, self.instants()) {
            (TimeType::Date, _) => units.saturating_mul(MICROS_PER_DAY),
            (_, Some(zone)) => zone.wall(Moment::from_micros(units)).any_micros(),
            (_, None) => units,
        }
    }

    /// The first unit in which a wall clock shows these microseconds, or any later ones.
    #[inline]
    pub fn from_wall(&self, micros: i64) -> i64 {
        match self.instants() {
            Some(zone) => zone.first_instant_from(Moment::from_micros(micros)).any_micros(),
            None => self.from_micros(micros),
        }
    }

    /// The unit in which one of another clock's starts. Unless both have zones, that is where this
    /// one shows the same.
    pub fn unit_of(&self, other: &Self, units: i64) -> i64 {
        let Some((ours, theirs)) = self.zone.zip(other.zone).filter(|(a, b)| a != b) else {
            return self.from_wall(other.wall(units));
        };
        let instant = match other.instants() {
            Some(_) => Moment::from_micros(units),
            None => theirs.first_instant_from(Moment::from_micros(other.wall(units))),
        };
        let moment = if self.instants().is_some() { instant } else { ours.wall(instant) };
        // A first start of 0001-01-01 must stay on the calendar.
        self.from_micros(moment.any_micros()).max(self.midnight(*DAYS.start()))
    }

    #[inline]
    pub fn day_of(&self, units: i64) -> i64 {
        self.wall(units).div_euclid(MICROS_PER_DAY)
    }

    /// The first unit of a day.
    #[inline]
    pub fn midnight(&self, day: i64) -> i64 {
        self.from_wall(day.saturating_mul(MICROS_PER_DAY))
    }

    /// The units of the day that `units` fall in.
    pub fn day_around(&self, units: i64) -> Range<i64> {
        let day = self.day_of(units);
        self.midnight(day)..self.midnight(day + 1)
    }

    /// The units in 24 hours. A day on which clocks change has more or fewer.
    #[inline]
    pub fn units_per_day(&self) -> i64 {
        match self.time_type {
            TimeType::Date => 1,
            TimeType::Timestamp => MICROS_PER_DAY,
        }
    }

    /// As [`resolve_exactly`](Self::resolve_exactly), for a time at which there can be facts.
    pub fn fact_time(&self, time: &Time) -> Result<i64> {
        let units = self.resolve_exactly(time)?;
        match self.is_open_end(units) {
            true => Err(Error::refused(format!("{time}: {YEAR_9999}"))),
            false => Ok(units),
        }
    }

    /// Whether this is in the year 9999, which is how other systems spell "no end".
    #[inline]
    pub fn is_open_end(&self, units: i64) -> bool {
        let first_day = DAYS.end() - 364;
        // The first test spares nearly every row a look at the zone.
        units >= (first_day - 1) * self.units_per_day() && self.day_of(units) >= first_day
    }
}
