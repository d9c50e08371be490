//! Counting days and seconds from 1970.

use std::ops::RangeInclusive;

use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp, civil};
use zstore_storage::fs::{FileSystem, OsFileSystem};

pub(super) const SECONDS_PER_DAY: i64 = 86_400;
pub(crate) const MICROS_PER_DAY: i64 = SECONDS_PER_DAY * 1_000_000;
/// 0001-01-01 to 9999-12-31.
pub(super) const DAYS: RangeInclusive<i64> = -719_162..=2_932_896;
/// Every microsecond of [`DAYS`].
pub(super) const MICROS: RangeInclusive<i64> =
    *DAYS.start() * MICROS_PER_DAY..=(*DAYS.end() + 1) * MICROS_PER_DAY - 1;

const EPOCH: civil::Date = civil::date(1970, 1, 1);
/// The number of that day, where 1 March of the year -10000 is day 1.
const EPOCH_FROM_MARCH: i64 = 25 * 146_097 + 719_469;

/// A reading of a clock, of any year: inputs bring years that no column and no jiff type holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    pub seconds: i64,
    pub nanos: u32,
}

impl Moment {
    #[inline]
    pub fn from_days(days: i64) -> Self {
        Self { seconds: days.saturating_mul(SECONDS_PER_DAY), nanos: 0 }
    }

    #[inline]
    pub fn from_micros(micros: i64) -> Self {
        Self::from_units::<1_000_000>(micros)
    }

    #[inline]
    pub fn from_units<const PER_SECOND: i64>(units: i64) -> Self {
        let nanos = units.rem_euclid(PER_SECOND) * (1_000_000_000 / PER_SECOND);
        Self { seconds: units.div_euclid(PER_SECOND), nanos: nanos as u32 }
    }

    #[inline]
    pub fn day(self) -> i64 {
        self.seconds.div_euclid(SECONDS_PER_DAY)
    }

    #[inline]
    pub fn is_midnight(self) -> bool {
        self.nanos == 0 && self.seconds % SECONDS_PER_DAY == 0
    }

    /// The microsecond that this falls in, unless its year is outside 1 to 9999.
    #[inline]
    pub fn micros(self) -> Option<i64> {
        DAYS.contains(&self.day()).then(|| self.seconds * 1_000_000 + i64::from(self.nanos / 1000))
    }

    #[inline]
    pub fn plus_seconds(self, seconds: i64) -> Self {
        Self { seconds: self.seconds.saturating_add(seconds), ..self }
    }

    /// The nearest instant that jiff can hold, taking this for UTC. Its instants end a day before
    /// 9999-12-31, which is the usual open end.
    #[inline]
    pub fn instant(self) -> Timestamp {
        let edge = if self.seconds < 0 { Timestamp::MIN } else { Timestamp::MAX };
        Timestamp::new(self.seconds, self.nanos as i32).unwrap_or(edge)
    }

    /// The microsecond that this falls in, or the nearest that there is.
    #[inline]
    pub fn any_micros(self) -> i64 {
        self.seconds.saturating_mul(1_000_000).saturating_add((self.nanos / 1000).into())
    }

    /// The nearest time that jiff can hold.
    pub fn civil(self) -> civil::DateTime {
        let since = SignedDuration::new(self.seconds, self.nanos as i32);
        civil::DateTime::from(EPOCH).saturating_add(since)
    }
}

/// The midnight of a day, if there is such a day. The parts have at most four, two and two digits.
#[inline]
pub(super) fn midnight(year: u32, month: u32, day: u32) -> Option<Moment> {
    day_number(year, month, day).map(Moment::from_days)
}

/// The same, as days since 1970.
#[inline(always)]
pub(super) fn day_number(year: u32, month: u32, day: u32) -> Option<i64> {
    const USUAL_DAYS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let is_usual = day.wrapping_sub(1) < u32::from(*USUAL_DAYS.get(month as usize)?);
    let exists = is_usual || civil::Date::new(year as i16, month as i8, day as i8).is_ok();
    exists.then(|| days_to(year as i32, month, day))
}

/// The days from 1970 to a day that exists.
#[inline(always)]
fn days_to(year: i32, month: u32, day: u32) -> i64 {
    // Years that start in March have their leap day last. Whole cycles keep them above zero.
    const FROM_MARCH: [u16; 13] = [0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];
    let year = (year + 10_000) as u32 - u32::from(month <= 2);
    let days = year * 365 + year / 4 - year / 100 + year / 400;
    i64::from(days + u32::from(FROM_MARCH[month as usize]) + day) - EPOCH_FROM_MARCH
}

#[inline]
pub(super) fn seconds_of_day(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second))
}

/// A caller who says `now` means the machine's clock, whichever one stamps a store's commits.
pub(super) fn now_in_utc() -> Moment {
    Moment::from_micros(OsFileSystem.now_micros())
}

/// The year, month and day of any day.
#[inline]
pub(super) fn year_month_day(days: i64) -> (i64, i8, i8) {
    // The calendar repeats every 400 years, which brings every day within jiff's range.
    const CYCLE_DAYS: i64 = 146_097;
    let within = Timestamp::from_second(days.rem_euclid(CYCLE_DAYS) * SECONDS_PER_DAY);
    let date = Offset::UTC.to_datetime(within.expect("the years 1970 to 2369 are in range"));
    (i64::from(date.year()) + days.div_euclid(CYCLE_DAYS) * 400, date.month(), date.day())
}

impl From<civil::Date> for Moment {
    #[inline]
    fn from(date: civil::Date) -> Self {
        Self::from_days(days_to(date.year().into(), date.month() as u32, date.day() as u32))
    }
}

impl From<civil::DateTime> for Moment {
    fn from(time: civil::DateTime) -> Self {
        let of_day = time.time().duration_since(civil::Time::MIN);
        let seconds = Self::from(time.date()).seconds + of_day.as_secs();
        Self { seconds, nanos: of_day.subsec_nanos() as u32 }
    }
}

impl From<Timestamp> for Moment {
    fn from(instant: Timestamp) -> Self {
        Offset::UTC.to_datetime(instant).into()
    }
}
