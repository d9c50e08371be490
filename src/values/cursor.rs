//! Reading a text from left to right.

use super::calendar::seconds_of_day;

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

    pub fn skip_spaces(&mut self) {
        self.0 = self.0.trim_ascii_start();
    }
}
