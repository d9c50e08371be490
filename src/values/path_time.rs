//! Finding the date in a file's path.

use std::ops::{Range, RangeInclusive};

use super::calendar::{Moment, midnight, seconds_of_day};
use super::cursor::Cursor;
use super::time_text::Written;

/// Digits that give another year are more likely a serial number or seconds since 1970.
const YEARS: RangeInclusive<u32> = 1800..=2199;
const FOLDER: &[u8] = b"/\\";

pub(super) fn last_in(path: &str) -> Option<(Written, Range<usize>)> {
    let path = path.as_bytes();
    let (mut at, mut last) = (0, None);
    while at < path.len() {
        let rest = &path[at..];
        if let Some(length) = identifier_length(rest) {
            at += length;
            continue;
        }
        let mut cursor = Cursor(rest);
        if let Some(written) = time(&mut cursor) {
            let end = path.len() - cursor.0.len();
            last = Some((written, at..end));
            at = end;
        } else {
            at += Cursor(rest).digits_ahead().max(1);
        }
    }
    last
}

/// The length of the UUID or hash that `text` starts with.
fn identifier_length(text: &[u8]) -> Option<usize> {
    let is_uuid = text.len() >= 36
        && text[..36].iter().enumerate().all(|(at, byte)| match at {
            8 | 13 | 18 | 23 => *byte == b'-',
            _ => byte.is_ascii_hexdigit(),
        });
    let hex_length = text.iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
    if is_uuid { Some(36) } else { (hex_length >= 24).then_some(hex_length) }
}

fn time(cursor: &mut Cursor<'_>) -> Option<Written> {
    let is_named = cursor.eat("year=");
    let run = cursor.digits_ahead();
    let year = cursor.number(4, 4).filter(|year| YEARS.contains(year))?;
    let (month, day) = match run {
        4 if is_named => (folder(cursor, &["month="])?, folder(cursor, &["day="])?),
        4 if cursor.eat("年") => {
            let month = whole_number(cursor)?;
            cursor.expect("月")?;
            (month, whole_number(cursor)?)
        }
        4 => {
            let separator = cursor.one_of(b"-_./\\")?;
            let month = whole_number(cursor)?;
            cursor.one_of(&[separator])?;
            (month, whole_number(cursor)?)
        }
        8 | 10 | 12 | 14 => (cursor.number(2, 2)?, cursor.number(2, 2)?),
        _ => return None,
    };
    let midnight = midnight(year, month, day)?;
    if run > 8 {
        return Some(with_offset(midnight.plus_seconds(packed_time(cursor)?), cursor));
    }
    let mut ahead = *cursor;
    let Some(seconds) = time_of_day(&mut ahead) else { return Some(Written::Date(midnight)) };
    *cursor = ahead;
    Some(with_offset(midnight.plus_seconds(seconds), cursor))
}

fn time_of_day(cursor: &mut Cursor<'_>) -> Option<i64> {
    if cursor.0.first().is_some_and(|next| FOLDER.contains(next)) {
        let hour = folder(cursor, &["hour=", "hr=", "hh="])?;
        let mut ahead = *cursor;
        let minute = folder(&mut ahead, &["minute=", "min="]).inspect(|_| *cursor = ahead);
        return seconds_of_day(hour, minute.unwrap_or(0), 0);
    }
    let is_announced =
        if cursor.eat("%20") { true } else { b"T ".contains(&cursor.one_of(b"T _-")?) };
    match cursor.digits_ahead() {
        // In 20240511_1001 the digits may as well number a part of the day's files, and a snapshot
        // that is cut into several times would delete the keys of its own other parts.
        4 | 6 if is_announced => packed_time(cursor),
        2 => {
            let hour = cursor.number(2, 2)?;
            let minute = separated_part(cursor).or(is_announced.then_some(0))?;
            seconds_of_day(hour, minute, separated_part(cursor).unwrap_or(0))
        }
        _ => None,
    }
}

/// `HH`, `HHMM` or `HHMMSS`.
fn packed_time(cursor: &mut Cursor<'_>) -> Option<i64> {
    seconds_of_day(cursor.number(2, 2)?, cursor.number(0, 2)?, cursor.number(0, 2)?)
}

/// Minutes or seconds after a colon, or after what stands for one in a file's name.
fn separated_part(cursor: &mut Cursor<'_>) -> Option<u32> {
    let mut ahead = *cursor;
    let is_separated = ahead.eat("%3A") || ahead.one_of(b":-_.").is_some();
    (is_separated && ahead.digits_ahead() == 2).then_some(())?;
    *cursor = ahead;
    cursor.number(2, 2)
}

fn with_offset(moment: Moment, cursor: &mut Cursor<'_>) -> Written {
    let mut ahead = *cursor;
    let offset = match ahead.0 {
        [b'Z', ..] => ahead.expect("Z").map(|()| 0),
        // A hyphen and digits are an offset only with the colon: they may be a part's number.
        [b'+', ..] | [b'-', _, _, b':', ..] => ahead.offset(),
        _ => None,
    };
    let Some(offset) = offset else { return Written::Civil(moment) };
    *cursor = ahead;
    Written::Instant(moment.plus_seconds(-offset))
}

/// The number in a next folder such as `/month=5`.
fn folder(cursor: &mut Cursor<'_>, names: &[&str]) -> Option<u32> {
    cursor.one_of(FOLDER)?;
    names.iter().find(|name| cursor.eat(name))?;
    whole_number(cursor)
}

/// One or two digits that are not the start of a longer number.
fn whole_number(cursor: &mut Cursor<'_>) -> Option<u32> {
    cursor.number(1, 2).filter(|_| cursor.digits_ahead() == 0)
}
