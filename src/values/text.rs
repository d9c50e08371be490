//! Numbers and times as text, in the one spelling that output, messages and string columns share.

use super::calendar::{Moment, SECONDS_PER_DAY, year_month_day};
use super::zone::{Zone, offset_text};

/// Appends a signed `integer` with the point moved `scale` places to the left.
#[inline]
pub(super) fn write_scaled(integer: &str, scale: i32, out: &mut Vec<u8>) {
    let places = scale.unsigned_abs() as usize;
    if scale <= 0 {
        out.extend_from_slice(integer.as_bytes());
        if integer != "0" {
            out.resize(out.len() + places, b'0');
        }
        return;
    }
    let (sign, digits) = integer.as_bytes().split_at(integer.starts_with('-').into());
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    out.extend_from_slice(sign);
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    out.push(b'.');
    out.resize(out.len() + places - fraction.len(), b'0');
    out.extend_from_slice(fraction);
}

pub(super) fn write_date(days: i64, out: &mut Vec<u8>) {
    let (year, month, day) = year_month_day(days);
    match year {
        0..=9999 => out.extend_from_slice(&padded::<4>(year as u32)),
        _ => out.extend_from_slice(format!("{year:+07}").as_bytes()),
    }
    let (month, day) = (padded::<2>(month as u32), padded::<2>(day as u32));
    out.extend_from_slice(&[b'-', month[0], month[1], b'-', day[0], day[1]]);
}

pub(super) fn write_instant(instant: Moment, zone: Zone, out: &mut Vec<u8>) {
    let wall = zone.wall(instant);
    write_timestamp(wall, out);
    if zone.repeats(wall) {
        out.extend_from_slice(offset_text(wall.seconds - instant.seconds).as_bytes());
    }
}

pub(super) fn write_timestamp(moment: Moment, out: &mut Vec<u8>) {
    write_date(moment.day(), out);
    let seconds = moment.seconds.rem_euclid(SECONDS_PER_DAY) as u32;
    for (separator, part) in
        [(b' ', seconds / 3600), (b':', seconds / 60 % 60), (b':', seconds % 60)]
    {
        let [tens, ones] = padded(part);
        out.extend_from_slice(&[separator, tens, ones]);
    }
    if moment.nanos != 0 {
        let length = if moment.nanos.is_multiple_of(1000) { 6 } else { 9 };
        out.push(b'.');
        out.extend_from_slice(&padded::<9>(moment.nanos)[..length]);
    }
}

#[inline]
fn padded<const DIGITS: usize>(mut value: u32) -> [u8; DIGITS] {
    let mut digits = [0; DIGITS];
    for digit in digits.iter_mut().rev() {
        *digit = b'0' + (value % 10) as u8;
        value /= 10;
    }
    digits
}
