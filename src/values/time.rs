//! Times and durations as callers give them.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::time::Duration;

use jiff::{SpanRelativeTo, Timestamp, ZonedDateTime, civil};

use super::calendar::{Moment, now_in_utc};
use super::path_time;
use super::scalar::Scalar;
use super::time_text::Written;
use super::zone::Zone;
use crate::{Error, Reason, Result};

/// A date, a date with a time of day, or an instant.
///
/// It parses from `2024-05-11`, `20240511`, `2024/5/11`, `2024-05-11 08:00:00`, RFC 3339, `today`,
/// `yesterday` and `now`. The last three are read when the time is used, in the table's zone.
/// A timestamp table takes the microsecond that a time falls in, and a date table the day.
///
/// A time that a table returns knows the table's zone. [`datetime`](Self::datetime) is what it shows.
///
/// Times are ordered as they happen, and one that knows no zone counts as UTC. A date is the same
/// day in every zone, and counts as its midnight in UTC. serde writes a time as text.
#[derive(Clone, Copy)]
pub struct Time {
    pub(super) kind: Kind,
    pub(super) zone: Option<Zone>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Written(Written),
    Today,
    Yesterday,
    Now,
}

impl Time {
    /// This instant, to the microsecond. Unlike the text `now`, it stays what it is.
    pub fn now() -> Self {
        Self::written(Written::Instant(now_in_utc()))
    }

    pub(super) fn written(written: Written) -> Self {
        Self::of_table(written, None)
    }

    pub(super) fn of_table(written: Written, zone: Option<Zone>) -> Self {
        Self { kind: Kind::Written(written), zone }
    }

    /// Whether this is a whole day: a bare date, `today` or `yesterday`.
    #[doc(hidden)]
    pub fn is_date(&self) -> bool {
        matches!(self.kind, Kind::Written(Written::Date(_)) | Kind::Today | Kind::Yesterday)
    }

    /// The zone that this is read in by a table that has none, where it needs one.
    #[doc(hidden)]
    pub fn implied_zone(&self) -> Option<Zone> {
        match self.kind {
            Kind::Written(Written::Date(_) | Written::Civil(_)) => None,
            Kind::Written(Written::Instant(_)) => Some(self.zone.unwrap_or(Zone::UTC)),
            Kind::Today | Kind::Yesterday | Kind::Now => Some(Zone::machine()),
        }
    }

    /// `now`, `today` or `yesterday` as it is at the instant `now`, for a table in `zone`, so that
    /// every table of a long job gets the same time. A table with no zone must still see the word
    /// for a day, to get the machine's.
    #[doc(hidden)]
    pub fn as_at(self, now: Timestamp, zone: Option<Zone>) -> Self {
        let day =
            |zone: Zone, back| Written::Date(Moment::from_days(zone.wall(now.into()).day() - back));
        match (self.kind, zone) {
            (Kind::Now, _) => {
                Self::of_table(Written::Instant(now.into()), zone.or_else(|| self.implied_zone()))
            }
            (Kind::Today, Some(zone)) => Self::written(day(zone, 0)),
            (Kind::Yesterday, Some(zone)) => Self::written(day(zone, 1)),
            _ => self,
        }
    }

    /// What this says to a table in `zone`.
    pub(super) fn written_in(&self, zone: Option<Zone>) -> Written {
        let today = || zone.unwrap_or_else(Zone::machine).wall(now_in_utc()).day();
        match (self.kind, self.zone.zip(zone)) {
            (Kind::Written(Written::Civil(wall)), Some((own, other))) if own != other => {
                Written::Instant(own.first_instant_from(wall))
            }
            (Kind::Written(written), _) => written,
            (Kind::Today, _) => Written::Date(Moment::from_days(today())),
            (Kind::Yesterday, _) => Written::Date(Moment::from_days(today() - 1)),
            (Kind::Now, _) => Written::Instant(now_in_utc()),
        }
    }

    /// What clocks show in `zone`, or else in the [implied](Self::implied_zone) one.
    pub(super) fn wall(&self, zone: Option<Zone>) -> Moment {
        let zone = zone.or_else(|| self.implied_zone());
        self.written_in(zone).wall(zone)
    }

    /// The date and the time of day: midnight for a bare date, and in UTC where it was given with
    /// an offset.
    pub fn datetime(&self) -> civil::DateTime {
        self.wall(None).civil()
    }

    /// The date of [`datetime`](Self::datetime).
    pub fn date(&self) -> civil::Date {
        self.datetime().date()
    }

    /// The instant that this is. With no offset, it is read in the zone of the table that returned
    /// it, and otherwise in the machine's.
    pub fn instant(&self) -> Result<Timestamp> {
        let zone = self.zone.unwrap_or_else(Zone::machine);
        let written = self.written_in(Some(zone));
        written.wall(None).micros().ok_or_else(|| self.out_of_range())?;
        Ok(written.instant(zone).unwrap_or_else(|skipped| skipped.at).instant())
    }

    /// The last date in a file's path, with its time of day if one follows, and where it stands.
    ///
    /// It finds `2024-05-11`, `20240511`, `2024_05_11`, `2024/05/11` and
    /// `year=2024/month=5/day=11`, in the years 1800 to 2199, and passes over UUIDs and hashes.
    pub fn last_in(text: &str) -> Option<(Time, Range<usize>)> {
        path_time::last_in(text).map(|(written, place)| (Self::written(written), place))
    }

    pub(super) fn out_of_range(&self) -> Error {
        Error::refused(format!("{self} is outside the years 1 to 9999")).because(Reason::Misfit)
    }
}

impl FromStr for Time {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let kind = match text.to_ascii_lowercase().as_str() {
            "today" => Kind::Today,
            "yesterday" => Kind::Yesterday,
            "now" => Kind::Now,
            _ => Kind::Written(Written::parse(text, None).ok_or_else(|| {
                Error::usage(format!(
                    "\"{}\" is not a time; write a day that exists, year first, as in 2024-05-11, \
                     2024-05-11 08:00:00 or 2024-05-11T08:00:00+08:00, or today, yesterday or now",
                    text.escape_debug()
                ))
            })?),
        };
        Ok(Self { kind, zone: None })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            Kind::Written(Written::Date(moment)) => f.pad(&Scalar::Date(moment.day()).to_text()),
            Kind::Written(Written::Civil(moment)) => f.pad(&Scalar::Timestamp(moment).to_text()),
            Kind::Written(Written::Instant(moment)) if let Some(zone) = self.zone => {
                f.pad(&Scalar::Instant(moment, zone).to_text())
            }
            Kind::Written(Written::Instant(moment)) => {
                f.pad(&(Scalar::Timestamp(moment).to_text().replace(' ', "T") + "Z"))
            }
            Kind::Today => f.pad("today"),
            Kind::Yesterday => f.pad("yesterday"),
            Kind::Now => f.pad("now"),
        }
    }
}

impl From<civil::Date> for Time {
    fn from(date: civil::Date) -> Self {
        Self::written(Written::Date(date.into()))
    }
}

impl From<civil::DateTime> for Time {
    fn from(time: civil::DateTime) -> Self {
        Self::written(Written::Civil(time.into()))
    }
}

impl From<Timestamp> for Time {
    fn from(instant: Timestamp) -> Self {
        Self::written(Written::Instant(instant.into()))
    }
}

impl From<&ZonedDateTime> for Time {
    fn from(time: &ZonedDateTime) -> Self {
        time.timestamp().into()
    }
}

/// Reads a duration such as `0s`, `5m`, `12h`, `7d` or `1h30m`. A day is 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration> {
    let span = text.trim().parse::<jiff::Span>();
    let signed = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    signed.and_then(Duration::try_from).map_err(|_| {
        Error::usage(format!(
            "\"{}\" is not a duration; write a number and a unit, as in 30s, 5m, 12h or 7d",
            text.escape_debug()
        ))
    })
}
