//! The kinds of value that a column of text has, and the type that holds them.

use super::number::{MAX_DIGITS, WORD_DIGITS};
use super::{ColumnType, Zone};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Kinds {
    /// A set of the bits below.
    pub(super) seen: u16,
    /// The most digits before the point, and after it, in any number.
    pub(super) whole_digits: i32,
    pub(super) scale: i32,
    /// The most after it, without zeros at the end.
    pub(super) needed_scale: i32,
}

pub(super) const BOOL: u16 = 1;
pub(super) const INT: u16 = 1 << 1;
/// A number with a point or an exponent.
pub(super) const FRACTION: u16 = 1 << 2;
/// NaN or an infinity.
pub(super) const ONLY_FLOAT: u16 = 1 << 3;
/// A number that a float would change.
pub(super) const NOT_FLOAT: u16 = 1 << 4;
pub(super) const DATE: u16 = 1 << 5;
pub(super) const TIMESTAMP: u16 = 1 << 6;
/// A timestamp with an offset.
pub(super) const INSTANT: u16 = 1 << 7;
pub(super) const NANOSECONDS: u16 = 1 << 8;
pub(super) const TEXT: u16 = 1 << 9;
/// Text that is NULL in a column of any type but string.
pub(super) const BLANK: u16 = 1 << 10;
/// A value that the file's notation leaves in doubt.
pub(super) const DOUBTED: u16 = 1 << 11;
/// The [strays](super::strays) that may stand among any values, among numbers, and among times.
pub(super) const MISSING: u16 = 1 << 12;
pub(super) const NEAR_NUMBER: u16 = 1 << 13;
pub(super) const NEAR_TIME: u16 = 1 << 14;

const NUMBERS: u16 = INT | FRACTION | ONLY_FLOAT | NOT_FLOAT;
const TIMES: u16 = DATE | TIMESTAMP | INSTANT;
const VALUES: u16 = BOOL | NUMBERS | TIMES | TEXT;

impl Kinds {
    #[inline]
    pub(super) fn has(self, kinds: u16) -> bool {
        self.seen & kinds != 0
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            seen: self.seen | other.seen,
            whole_digits: self.whole_digits.max(other.whole_digits),
            scale: self.scale.max(other.scale),
            needed_scale: self.needed_scale.max(other.needed_scale),
        }
    }

    pub fn has_doubt(self) -> bool {
        self.has(DOUBTED)
    }

    pub fn has_strays(self) -> bool {
        self.has(MISSING | NEAR_NUMBER | NEAR_TIME)
    }

    pub fn has_nanoseconds(self) -> bool {
        self.has(NANOSECONDS)
    }

    /// Whether only a string column holds the values, whatever comes later.
    #[inline]
    pub(super) fn is_mixed(self) -> bool {
        let families = [BOOL, NUMBERS | NEAR_NUMBER, TIMES | NEAR_TIME];
        families.iter().all(|family| self.has((VALUES | NEAR_NUMBER | NEAR_TIME) & !family))
    }

    /// The narrowest type that loses nothing, or `None` where there are no values.
    pub fn column_type(self, is_key: bool) -> Option<ColumnType> {
        let is_whole = !self.has_fractions() && self.whole_digits <= WORD_DIGITS.into();
        Some(match self.seen & VALUES {
            0 if self.has_strays() => ColumnType::String,
            // As NULL, such keys would be one.
            0 => return (is_key && self.has(BLANK)).then_some(ColumnType::String),
            _ if self.is_mixed() => ColumnType::String,
            BOOL => ColumnType::Bool,
            DATE => ColumnType::Date,
            _ if self.has(TIMES) => self.timestamp_type(),
            _ if !self.has(FRACTION | ONLY_FLOAT) || is_key && is_whole => ColumnType::Int,
            _ => self.fraction_type().unwrap_or(ColumnType::String),
        })
    }

    /// The type that a column of type `from` needs for these numbers or times, if it is wider. They
    /// count as they would for a new column, so that it does not matter which came first.
    pub fn wider_than(self, from: ColumnType, is_key: bool) -> Option<ColumnType> {
        match from {
            _ if self.has_doubt() => None,
            ColumnType::Int if self.has_fractions() || self.has(FRACTION) && !is_key => {
                self.fraction_type()
            }
            ColumnType::Decimal { precision: MAX_DIGITS, scale }
                if self.needed_scale > scale.into() =>
            {
                self.decimal_type()
            }
            ColumnType::Float if self.has(NOT_FLOAT) && !self.has(TEXT) => self.decimal_type(),
            ColumnType::Date if self.has(TIMESTAMP | INSTANT) => Some(self.timestamp_type()),
            _ => None,
        }
    }

    /// `to`, or a decimal where it takes that to hold the `stored` numbers beside these.
    pub fn also_holding(self, stored: Self, to: ColumnType) -> ColumnType {
        let needs_decimal = match to {
            ColumnType::Float => stored.has(NOT_FLOAT),
            ColumnType::Decimal { scale, .. } => stored.needed_scale > scale.into(),
            _ => false,
        };
        self.with(stored).decimal_type().filter(|_| needs_decimal).unwrap_or(to)
    }

    fn has_fractions(self) -> bool {
        self.needed_scale > 0 || self.has(ONLY_FLOAT)
    }

    fn timestamp_type(self) -> ColumnType {
        if self.has(INSTANT) { ColumnType::Instant(Zone::UTC) } else { ColumnType::Timestamp }
    }

    fn fraction_type(self) -> Option<ColumnType> {
        if self.has(NOT_FLOAT) { self.decimal_type() } else { Some(ColumnType::Float) }
    }

    fn decimal_type(self) -> Option<ColumnType> {
        let fits = !self.has(ONLY_FLOAT) && self.whole_digits + self.scale <= MAX_DIGITS.into();
        fits.then_some(ColumnType::Decimal { precision: MAX_DIGITS, scale: self.scale as u8 })
    }
}
