//! Time zones, and the way between an instant and what a zone's clocks show.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::{Mutex, PoisonError};

use jiff::Timestamp;
use jiff::tz::{AmbiguousOffset, Offset, TimeZone, TimeZoneDatabase};
use zstore_storage::message;

use super::calendar::{Moment, now_in_utc};
use super::cursor::Cursor;
use crate::remedies::TIME_ZONE;
use crate::{Error, Result};

/// A time zone. It parses from an IANA name such as `Asia/Shanghai`, or an offset such as `+08:00`.
#[derive(Clone, Copy)]
pub struct Zone(&'static Named);

struct Named {
    name: &'static str,
    rules: TimeZone,
}

static UTC: Named = Named { name: "UTC", rules: TimeZone::UTC };
/// Each zone that the process has met. They are never freed, so that a type or a time can hold one
/// and still be `Copy`.
static KNOWN: Mutex<BTreeMap<&str, Zone>> = Mutex::new(BTreeMap::new());

/// A time that clocks jumped over.
pub(super) struct Skipped {
    /// The instant of the jump.
    pub at: Moment,
}

impl Zone {
    #[doc(hidden)]
    pub const UTC: Self = Self(&UTC);

    /// The IANA name, or the offset.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its offsets, as jiff has them.
    pub fn rules(self) -> &'static TimeZone {
        &self.0.rules
    }

    /// The machine's. Where that has no name that another machine would know, its present offset.
    #[doc(hidden)]
    pub fn machine() -> Self {
        let rules = TimeZone::system();
        let named = rules.iana_name().and_then(|name| name.parse().ok());
        named.unwrap_or_else(|| Self::fixed(rules.to_offset(now_in_utc().instant())))
    }

    fn fixed(offset: Offset) -> Self {
        match offset.is_zero() {
            true => Self::UTC,
            false => Self::known(&offset_text(offset.seconds().into()), TimeZone::fixed(offset)),
        }
    }

    fn known(name: &str, rules: TimeZone) -> Self {
        if rules.following(Timestamp::MIN).next().is_none()
            && rules.to_offset(Timestamp::UNIX_EPOCH).is_zero()
        {
            return Self::UTC;
        }
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&zone) = known.get(name) {
            return zone;
        }
        let zone = Self(Box::leak(Box::new(Named { name: name.to_owned().leak(), rules })));
        known.insert(zone.name(), zone);
        zone
    }

    /// Whether its offset has ever changed.
    pub(crate) fn has_changed(self) -> bool {
        self.rules().following(Timestamp::MIN).next().is_some()
    }

    /// Whether its offset has changed since the year 2000, so that a table in it must expect times
    /// that clocks show twice.
    #[doc(hidden)]
    pub fn shifts(self) -> bool {
        self.rules().following(Timestamp::constant(946_684_800, 0)).next().is_some()
    }

    /// What its clocks show at an instant.
    #[inline]
    pub(super) fn wall(self, instant: Moment) -> Moment {
        instant.plus_seconds(self.rules().to_offset(instant.instant()).seconds().into())
    }

    /// The first instant at which its clocks show `wall`.
    pub(super) fn instant(self, wall: Moment) -> Result<Moment, Skipped> {
        let at = |offset: Offset| wall.plus_seconds((-offset.seconds()).into());
        match self.offsets(wall) {
            AmbiguousOffset::Unambiguous { offset } => Ok(at(offset)),
            AmbiguousOffset::Fold { before, .. } => Ok(at(before)),
            AmbiguousOffset::Gap { before, after } => {
                let jump = self.rules().following(at(after).instant()).next();
                Err(Skipped { at: jump.map_or(at(before), |jump| jump.timestamp().into()) })
            }
        }
    }

    /// The first instant at which its clocks show `wall` or any later time.
    pub(super) fn first_instant_from(self, wall: Moment) -> Moment {
        self.instant(wall).unwrap_or_else(|skipped| skipped.at)
    }

    /// Whether its clocks show `wall` twice.
    pub(super) fn repeats(self, wall: Moment) -> bool {
        matches!(self.offsets(wall), AmbiguousOffset::Fold { .. })
    }

    /// Whether its clocks have shown the time of this instant once already.
    pub(super) fn is_second_pass(self, instant: Moment) -> bool {
        let wall = self.wall(instant);
        self.repeats(wall) && self.first_instant_from(wall) != instant
    }

    fn offsets(self, wall: Moment) -> AmbiguousOffset {
        self.rules().to_ambiguous_timestamp(wall.civil()).offset()
    }
}

/// Such as `+08:00`.
pub(super) fn offset_text(seconds: i64) -> String {
    let (sign, all) = (if seconds < 0 { '-' } else { '+' }, seconds.unsigned_abs());
    let rest = if all % 60 == 0 { String::new() } else { format!(":{:02}", all % 60) };
    format!("{sign}{:02}:{:02}{rest}", all / 3600, all / 60 % 60)
}

impl FromStr for Zone {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut cursor = Cursor(name.as_bytes());
        let zone = match cursor.offset().filter(|_| cursor.0.is_empty()) {
            Some(seconds) => Offset::from_seconds(seconds as i32).ok().map(Self::fixed),
            // The machine's rules may be newer than ours, but a stored name must resolve anywhere.
            None => (TimeZone::get(name).or_else(|_| TimeZoneDatabase::bundled().get(name)).ok())
                .filter(|rules| !rules.is_unknown())
                .map(|rules| Self::known(rules.iana_name().unwrap_or(name), rules.clone())),
        };
        zone.ok_or_else(|| {
            let name = name.escape_debug();
            Error::usage(message!(
                "\"{name}\" is not a time zone; give ",
                TIME_ZONE,
                " a name such as Asia/Shanghai or UTC, or an offset such as +08:00"
            ))
        })
    }
}

impl PartialEq for Zone {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Zone {}

impl Hash for Zone {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Zone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
