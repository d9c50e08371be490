//! A [`Time`] among a program's other values: compared, printed and serialized.

use std::cmp::Ordering;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, Visitor};
use serde::{Serialize, Serializer};

use super::time::Kind;
use super::time_text::Written;
use super::{Time, Value};

impl Ord for Time {
    fn cmp(&self, other: &Self) -> Ordering {
        if (self.kind, self.zone) == (other.kind, other.zone) {
            return Ordering::Equal;
        }
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Time {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Time {}

impl Time {
    /// Its place among all times, whatever it is compared with.
    fn rank(&self) -> impl Ord + use<> {
        let moment = match (self.written_in(self.zone), self.zone) {
            (wall @ Written::Civil(_), Some(zone)) => {
                wall.instant(zone).unwrap_or_else(|gap| gap.at)
            }
            (Written::Date(own) | Written::Civil(own) | Written::Instant(own), _) => own,
        };
        (moment.seconds, moment.nanos)
    }

    /// As it displays, then its zone in brackets. It deserializes as exactly this time.
    pub(crate) fn with_zone_name(&self) -> String {
        self.zone.map_or_else(|| self.to_string(), |zone| format!("{self}[{zone}]"))
    }

    /// With its zone, if it has one and a time of day.
    fn zoned(&self) -> Option<jiff::ZonedDateTime> {
        let zone = self.zone.filter(|_| !self.is_date())?;
        Some(self.instant().ok()?.to_zoned_datetime(zone.rules().clone()))
    }
}

/// jiff rounds an offset to the minute, and before 1972 some had seconds. Such a time is given in UTC.
pub(crate) fn exact_text(time: &jiff::ZonedDateTime) -> String {
    match time.time_zone().iana_name().filter(|_| time.offset().seconds() % 60 != 0) {
        Some(zone) => format!("{}[{zone}]", time.timestamp()),
        None => time.to_string(),
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.with_zone_name())
    }
}

/// As it displays, or with a zone as in `2024-05-11T08:00:00+08:00[Asia/Shanghai]`.
impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.zoned() {
            Some(zoned) => serializer.serialize_str(&exact_text(&zoned)),
            None => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(TimeVisitor)
    }
}

struct TimeVisitor;

impl Visitor<'_> for TimeVisitor {
    type Value = Time;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a date or a time as text")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Time, E> {
        let Some((time, zone)) = text.strip_suffix(']').and_then(|text| text.rsplit_once('['))
        else {
            return text.parse().map_err(E::custom);
        };
        let zone = Some(zone.parse().map_err(E::custom)?);
        Ok(Time { zone, ..time.parse().map_err(E::custom)? })
    }
}

impl From<Time> for Value {
    fn from(time: Time) -> Self {
        let Kind::Written(written) = time.kind else {
            return Time::written(time.written_in(None)).into();
        };
        match (time.zoned(), written) {
            (Some(zoned), _) => zoned.timestamp().into(),
            (_, Written::Date(day)) if day.micros().is_some() => day.civil().date().into(),
            (_, Written::Civil(wall)) if wall.micros().is_some() => wall.civil().into(),
            _ => time.to_string().into(),
        }
    }
}
