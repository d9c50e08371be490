//! Times and keys from the types of the standard library, chrono and uuid.

use std::time::{SystemTime, UNIX_EPOCH};

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeZone};
use uuid::Uuid;

use super::calendar::Moment;
use super::time_text::Written;
use super::{Time, Value};

const NANOS_PER_SECOND: u32 = 1_000_000_000;

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let nanos = match time.duration_since(UNIX_EPOCH) {
            Ok(after) => after.as_nanos().cast_signed(),
            Err(before) => -before.duration().as_nanos().cast_signed(),
        };
        let second = i128::from(NANOS_PER_SECOND);
        let (seconds, nanos) = (nanos.div_euclid(second) as i64, nanos.rem_euclid(second) as u32);
        Self::written(Written::Instant(Moment { seconds, nanos }))
    }
}

/// A leap second is the end of the one before it.
fn moment(time: NaiveDateTime) -> Moment {
    let time = time.and_utc();
    Moment {
        seconds: time.timestamp(),
        nanos: time.timestamp_subsec_nanos().min(NANOS_PER_SECOND - 1),
    }
}

impl From<NaiveDate> for Time {
    fn from(date: NaiveDate) -> Self {
        Self::written(Written::Date(moment(date.and_time(NaiveTime::MIN))))
    }
}

impl From<NaiveDateTime> for Time {
    fn from(time: NaiveDateTime) -> Self {
        Self::written(Written::Civil(moment(time)))
    }
}

impl<Z: TimeZone> From<DateTime<Z>> for Time {
    fn from(time: DateTime<Z>) -> Self {
        Self::written(Written::Instant(moment(time.naive_utc())))
    }
}

impl From<NaiveDate> for Value {
    fn from(date: NaiveDate) -> Self {
        Time::from(date).into()
    }
}

impl From<NaiveDateTime> for Value {
    fn from(time: NaiveDateTime) -> Self {
        Time::from(time).into()
    }
}

impl<Z: TimeZone> From<DateTime<Z>> for Value {
    fn from(time: DateTime<Z>) -> Self {
        Time::from(time).into()
    }
}

impl From<Uuid> for Value {
    fn from(id: Uuid) -> Self {
        id.to_string().into()
    }
}

impl From<&Uuid> for Value {
    fn from(id: &Uuid) -> Self {
        (*id).into()
    }
}
