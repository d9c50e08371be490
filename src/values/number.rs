//! Exact numbers: reading them from text, and moving between them and floats without loss.
//!
//! A float stands for the shortest decimal that reads back as it, which is what output shows.

use std::io::Write;

use super::problem::Problem;

/// The digits of the widest decimal.
pub(super) const MAX_DIGITS: u8 = 38;
/// Any number of this many digits fits an `i64`.
pub(super) const WORD_DIGITS: u8 = 18;
/// Any number of this many digits survives a trip through an `f64`.
pub(super) const FLOAT_DIGITS: u8 = 15;

pub(super) const POWERS_OF_TEN: [i128; MAX_DIGITS as usize + 1] = {
    let mut powers = [1; MAX_DIGITS as usize + 1];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// `unscaled` divided by ten to the power of `scale`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Number {
    pub unscaled: i128,
    pub scale: i32,
}

impl Number {
    #[inline]
    pub fn new(unscaled: i128, scale: impl Into<i32>) -> Self {
        Self { unscaled, scale: scale.into() }
    }

    /// Reads a sign, digits around an optional `point`, and an optional exponent.
    #[inline]
    pub fn parse(text: &[u8], point: u8) -> Result<Self, Problem> {
        let (sign, digits) = match text {
            [b'-', digits @ ..] => (-1, digits),
            [b'+', digits @ ..] => (1, digits),
            digits => (1, digits),
        };
        if digits.len() > WORD_DIGITS.into() {
            return Self::parse_long(sign, digits, point);
        }
        let (mut unscaled, mut point_at) = (0_i64, None);
        for (at, &byte) in digits.iter().enumerate() {
            match byte {
                b'0'..=b'9' => unscaled = unscaled * 10 + i64::from(byte - b'0'),
                _ if byte == point && point_at.is_none() => point_at = Some(at),
                _ => return Self::parse_long(sign, digits, point),
            }
        }
        if digits.len() == usize::from(point_at.is_some()) {
            return Err(Problem::Unreadable);
        }
        let scale = point_at.map_or(0, |at| digits.len() - at - 1);
        Ok(Self::new((sign * unscaled).into(), scale as i32))
    }

    fn parse_long(sign: i64, text: &[u8], point: u8) -> Result<Self, Problem> {
        let (mantissa, exponent) = match text.iter().position(|byte| b"eE".contains(byte)) {
            Some(at) => {
                let exponent = str::from_utf8(&text[at + 1..]).ok().and_then(|e| e.parse().ok());
                (&text[..at], exponent.ok_or(Problem::Unreadable)?)
            }
            None => (text, 0_i16),
        };
        let mut parts = mantissa.splitn(2, |&byte| byte == point);
        let (whole, fraction) = (parts.next().unwrap_or(&[]), parts.next().unwrap_or(&[]));
        let digits = || whole.iter().chain(fraction);
        if digits().next().is_none() || !digits().all(u8::is_ascii_digit) {
            return Err(Problem::Unreadable);
        }
        // Zeros at the end are dropped only if they would overflow, so the written scale stays.
        let (mut unscaled, mut dropped) = (0_i128, 0_i64);
        for digit in digits() {
            match digit - b'0' {
                digit if unscaled < POWERS_OF_TEN[37] => {
                    unscaled = unscaled * 10 + i128::from(digit)
                }
                0 => dropped += 1,
                _ => return Err(Problem::TooManyDigits),
            }
        }
        let scale = i16::try_from(fraction.len() as i64 - dropped - i64::from(exponent));
        Ok(Self::new(i128::from(sign) * unscaled, scale.map_err(|_| Problem::TooManyDigits)?))
    }

    /// The shortest number that reads back as `value`.
    pub fn of_float(value: f64) -> Result<Self, Problem> {
        Self::parse(zmij::Buffer::new().format(value).as_bytes(), b'.')
    }

    /// The digits of this number with `scale` of them after the point.
    #[inline(always)]
    pub fn rescale(self, scale: u8) -> Result<i128, Problem> {
        let shift = i32::from(scale) - self.scale;
        if shift == 0 || self.unscaled == 0 {
            return Ok(self.unscaled);
        }
        let power = POWERS_OF_TEN.get(shift.unsigned_abs() as usize);
        if shift > 0 {
            power.and_then(|&power| self.unscaled.checked_mul(power)).ok_or(Problem::TooLarge)
        } else {
            let power = power.filter(|&power| self.unscaled % power == 0);
            power.map(|power| self.unscaled / power).ok_or(Problem::Fraction)
        }
    }

    /// The float that reads back as this number.
    #[inline(always)]
    pub fn to_float(self) -> Result<f64, Problem> {
        const EXACT_POWERS: [f64; 19] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
            1e16, 1e17, 1e18,
        ];
        match EXACT_POWERS.get(self.scale as usize) {
            // Both sides are exact, so the division rounds once, as a parser would.
            Some(power) if self.has_at_most(FLOAT_DIGITS) => {
                Ok(self.unscaled as i64 as f64 / power)
            }
            _ => self.to_float_by_text(),
        }
    }

    fn to_float_by_text(self) -> Result<f64, Problem> {
        let mut text = std::io::Cursor::new([0; 64]);
        write!(text, "{}e{}", self.unscaled, -self.scale).expect("two integers fit 64 bytes");
        let text = str::from_utf8(&text.get_ref()[..text.position() as usize]).ok();
        let value = text.and_then(|text| text.parse().ok()).ok_or(Problem::TooManyDigits)?;
        match Self::of_float(value).map(Self::reduced) {
            Ok(back) if back == self.reduced() => Ok(value),
            _ => Err(Problem::TooManyDigits),
        }
    }

    /// How many digits after the point it cannot do without.
    pub fn needed_scale(self) -> i32 {
        self.reduced().1.max(0)
    }

    #[inline]
    pub fn has_at_most(self, digits: u8) -> bool {
        self.unscaled.unsigned_abs() < POWERS_OF_TEN[usize::from(digits.min(MAX_DIGITS))] as u128
    }

    /// The one pair of digits and scale that all spellings of this number share.
    pub fn reduced(mut self) -> (i128, i32) {
        if self.unscaled == 0 {
            return (0, 0);
        }
        while self.unscaled % 10 == 0 {
            self = Self::new(self.unscaled / 10, self.scale - 1);
        }
        (self.unscaled, self.scale)
    }
}

impl From<i64> for Number {
    #[inline]
    fn from(value: i64) -> Self {
        Self::new(value.into(), 0)
    }
}

/// The float of which `text` is the output, byte for byte. It is the quick way to accept the 16
/// and 17 digits that programs write.
#[inline]
pub(super) fn float_written_as(text: &str) -> Option<f64> {
    text.parse().ok().filter(|&value: &f64| zmij::Buffer::new().format(value) == text)
}

/// The `f64` that shows the same digits as `value`: 0.1, not 0.10000000149011612.
pub(crate) fn widen(value: f32) -> f64 {
    zmij::Buffer::new().format(value).parse().unwrap_or(value.into())
}
