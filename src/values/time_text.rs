//! Reading dates and times from text.

use jiff::fmt::strtime::BrokenDownTime;

use super::calendar::{Moment, midnight, seconds_of_day};
use super::cursor::Cursor;
use super::epoch::Epoch;
use super::notation::DateOrder;
use super::zone::{Skipped, Zone};

/// Dates that name their month, which are not ambiguous in any order.
const NAMED_MONTHS: [&str; 9] = [
    "%d %b %Y",
    "%d-%b-%Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
    "%d/%b/%Y",
    "%d-%B-%Y",
    "%b %d %Y",
    "%B %d %Y",
];
/// The same with no century, in which either number may be the year.
const SHORT_YEARS: [&str; 5] = ["%d-%b-%y", "%d %b %y", "%d/%b/%y", "%b %d, %y", "%d-%B-%y"];

/// A time, and how much of one was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Written {
    /// A bare date, as its midnight.
    Date(Moment),
    /// A date and a time of day.
    Civil(Moment),
    /// A time with an offset, moved to UTC.
    Instant(Moment),
}

impl Written {
    /// Reads the whole of `text`, by the strftime `format` if it matches, else by a usual spelling.
    #[inline]
    pub fn parse(text: &str, format: Option<&str>) -> Option<Self> {
        let text = text.as_bytes();
        format
            .and_then(|format| by_format(text, format))
            .or_else(|| year_first(text))
            .or_else(|| with_named_month(text, &NAMED_MONTHS))
    }

    /// What clocks show in `zone`, which is UTC by default.
    #[inline]
    pub fn wall(self, zone: Option<Zone>) -> Moment {
        match (self, zone) {
            (Self::Instant(moment), Some(zone)) => zone.wall(moment),
            (Self::Date(moment) | Self::Civil(moment) | Self::Instant(moment), _) => moment,
        }
    }

    /// The instant that this is in `zone`: the first, where clocks show it twice.
    pub fn instant(self, zone: Zone) -> Result<Moment, Skipped> {
        match self {
            Self::Date(midnight) => Ok(zone.first_instant_from(midnight)),
            Self::Civil(wall) => zone.instant(wall),
            Self::Instant(moment) => Ok(moment),
        }
    }
}

/// A date such as `03/04/2024`, perhaps with a time of day, read in both orders. One of them is a date.
pub(super) struct YearLast {
    pub day_first: Option<Written>,
    pub month_first: Option<Written>,
    pub is_dotted: bool,
    /// Without it the year may even be the first number.
    pub has_century: bool,
}

impl YearLast {
    pub fn parse(text: &str) -> Option<Self> {
        let mut cursor = Cursor(text.as_bytes());
        let first = cursor.number(1, 2)?;
        let separator = cursor.one_of(b"/.-")?;
        let second = cursor.number(1, 2)?;
        cursor.one_of(&[separator])?;
        let is_padded = text.len() - cursor.0.len() == 6;
        let (year, has_century) = match cursor.digits_ahead() {
            4 => (cursor.number(4, 4).filter(|&year| year >= 1000)?, true),
            // 1.2.10 is a version, and 10-11-12 may be a bank's code.
            2 if separator == b'/' || separator == b'.' && is_padded => {
                (2000 + cursor.number(2, 2)?, false)
            }
            _ => return None,
        };
        cursor.eat(",");
        let read = |month, day| after_date(midnight(year, month, day)?, cursor);
        let (day_first, month_first) = (read(second, first), read(first, second));
        day_first.or(month_first)?;
        Some(Self { day_first, month_first, is_dotted: separator == b'.', has_century })
    }

    pub fn read(&self, order: Option<DateOrder>) -> Option<Written> {
        match order {
            _ if !self.has_century => None,
            Some(DateOrder::DayFirst) => self.day_first,
            Some(DateOrder::MonthFirst) => self.month_first,
            None => self.day_first.filter(|_| self.day_first == self.month_first),
        }
    }
}

/// Whether `text` is a date such as `31-Dec-24`, which only a format can read.
pub(super) fn lacks_century(text: &str) -> bool {
    with_named_month(text.as_bytes(), &SHORT_YEARS).is_some()
}

fn with_named_month(text: &[u8], formats: &[&str]) -> Option<Written> {
    let has_name = text.windows(3).any(|run| run.iter().all(u8::is_ascii_alphabetic));
    let could_match = has_name && text.iter().any(u8::is_ascii_digit);
    could_match.then(|| formats.iter().find_map(|format| by_format(text, format)))?
}

#[inline]
fn year_first(text: &[u8]) -> Option<Written> {
    let mut cursor = Cursor(text);
    let year = cursor.number(4, 4)?;
    let (month, day);
    if let Some(separator) = cursor.one_of(b"-/.") {
        month = cursor.number(1, 2)?;
        cursor.one_of(&[separator])?;
        day = cursor.number(1, 2)?;
    } else if cursor.eat("年") {
        month = cursor.number(1, 2)?;
        cursor.expect("月")?;
        day = cursor.number(1, 2)?;
        cursor.expect("日")?;
    } else {
        (month, day) = (cursor.number(2, 2)?, cursor.number(2, 2)?);
        if cursor.digits_ahead() == 6 {
            return time_of_day(midnight(year, month, day)?, cursor);
        }
    }
    after_date(midnight(year, month, day)?, cursor)
}

#[inline]
fn after_date(midnight: Moment, mut cursor: Cursor<'_>) -> Option<Written> {
    if cursor.0.is_empty() {
        return Some(Written::Date(midnight));
    }
    cursor.one_of(b" Tt")?;
    cursor.skip_spaces();
    time_of_day(midnight, cursor)
}

#[inline]
fn time_of_day(midnight: Moment, mut cursor: Cursor<'_>) -> Option<Written> {
    let mut hour = cursor.number(1, 2)?;
    let has_colons = cursor.eat(":");
    let minute = cursor.number(2, 2)?;
    let (mut second, mut nanos) = (0, 0);
    if !has_colons || cursor.eat(":") {
        second = cursor.number(2, 2)?;
        if cursor.one_of(b".,").is_some() {
            let length = cursor.digits_ahead().min(9);
            nanos = cursor.number(1, 9)? * 10_u32.pow(9 - length as u32);
            while cursor.eat("0") {}
        }
    }
    let mut offset = None;
    if !cursor.0.is_empty() {
        cursor.skip_spaces();
        let is_afternoon = cursor.eat("pm");
        if is_afternoon || cursor.eat("am") {
            hour = (1..=12).contains(&hour).then_some(hour % 12 + 12 * u32::from(is_afternoon))?;
            cursor.skip_spaces();
        }
        if !cursor.0.is_empty() {
            let is_utc = cursor.eat("z") || cursor.eat("utc") || cursor.eat("gmt");
            offset = Some(if is_utc { 0 } else { cursor.offset()? });
            // A zone's name in brackets says nothing about the instant that the offset has not.
            matches!(cursor.0, [] | [b'[', .., b']']).then_some(())?;
        }
    }
    let moment = Moment { nanos, ..midnight.plus_seconds(seconds_of_day(hour, minute, second)?) };
    Some(match offset {
        Some(offset) => Written::Instant(moment.plus_seconds(-offset)),
        None => Written::Civil(moment),
    })
}

fn by_format(text: &[u8], format: &str) -> Option<Written> {
    if let Some(epoch) = Epoch::named(format) {
        return epoch.read(text).map(if epoch.counts_days() {
            Written::Date
        } else {
            Written::Instant
        });
    }
    let (parsed, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let rest = Cursor(&text[length..]);
    if let Some(instant) = parsed.timestamp() {
        return rest.0.is_empty().then(|| Written::Instant(instant.into()));
    }
    let date = parsed.to_date().ok()?;
    // %Y also takes the "24" of 03/04/24, as the year 24.
    if date.year() < 1000 {
        let year = format!("{:04}", date.year());
        text.windows(4).find(|run| *run == year.as_bytes())?;
    }
    if parsed.hour().is_none() {
        return after_date(date.into(), rest);
    }
    rest.0.is_empty().then_some(())?;
    let time = parsed.to_datetime().ok()?;
    Some(match (parsed.offset(), parsed.iana_time_zone()) {
        (Some(offset), _) => {
            Written::Instant(Moment::from(time).plus_seconds((-offset.seconds()).into()))
        }
        (None, Some(zone)) => Written::Instant(time.in_tz(zone).ok()?.timestamp().into()),
        (None, None) => Written::Civil(time.into()),
    })
}
