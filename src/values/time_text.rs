//! Reading dates and times from text.

use jiff::civil;
use jiff::fmt::strtime::BrokenDownTime;

use super::calendar::Moment;
use super::epoch::Epoch;
use super::zone::{Skipped, Zone};

/// Dates that name their month, which are not ambiguous in any order.
const NAMED_MONTHS: [&str; 5] = ["%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"];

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
        format.and_then(|format| by_format(text, format)).or_else(|| year_first(text)).or_else(
            || {
                let has_name = text.windows(3).any(|run| run.iter().all(u8::is_ascii_alphabetic));
                let could_match = has_name && text.iter().any(u8::is_ascii_digit);
                could_match
                    .then(|| NAMED_MONTHS.iter().find_map(|format| by_format(text, format)))?
            },
        )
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

/// The part of a text that is still to be read.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl Cursor<'_> {
    /// Takes `expected` if it comes next, in any letter case.
    #[inline]
    pub fn eat(&mut self, expected: &str) -> bool {
        match self.0.split_at_checked(expected.len()) {
            Some((next, rest)) if next.eq_ignore_ascii_case(expected.as_bytes()) => {
                self.0 = rest;
                true
            }
            _ => false,
        }
    }

    #[inline]
    pub fn expect(&mut self, expected: &str) -> Option<()> {
        self.eat(expected).then_some(())
    }

    /// Takes the next byte if it is one of `choices`.
    #[inline]
    pub fn one_of(&mut self, choices: &[u8]) -> Option<u8> {
        let (&next, rest) = self.0.split_first().filter(|(next, _)| choices.contains(next))?;
        self.0 = rest;
        Some(next)
    }

    /// How many digits come next.
    #[inline]
    pub fn digits_ahead(&self) -> usize {
        self.0.iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    /// Takes a number of `fewest` to `most` digits; `most` is 9 or less.
    #[inline]
    pub fn number(&mut self, fewest: usize, most: usize) -> Option<u32> {
        let (mut value, mut length) = (0, 0);
        while length < most
            && let Some(digit @ b'0'..=b'9') = self.0.get(length)
        {
            value = value * 10 + u32::from(digit - b'0');
            length += 1;
        }
        self.0 = &self.0[length..];
        (length >= fewest).then_some(value)
    }

    /// Takes an offset such as `+08:00`, `-0330` or `+08`, and gives its seconds.
    pub fn offset(&mut self) -> Option<i64> {
        let sign = if self.one_of(b"+-")? == b'-' { -1 } else { 1 };
        let mut parts = [self.number(2, 2)?, 0, 0];
        for part in &mut parts[1..] {
            if self.eat(":") || self.digits_ahead() > 0 {
                *part = self.number(2, 2)?;
            }
        }
        Some(sign * seconds_of_day(parts[0], parts[1], parts[2])?)
    }

    fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }
}

/// The midnight of a day, if there is such a day. The parts have at most four, two and two digits.
#[inline]
pub(super) fn midnight(year: u32, month: u32, day: u32) -> Option<Moment> {
    civil::Date::new(year as i16, month as i8, day as i8).ok().map(Moment::from)
}

#[inline]
pub(super) fn seconds_of_day(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second))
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
        return epoch.read(text).map(Written::Instant);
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
