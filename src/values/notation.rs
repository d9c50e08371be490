//! How a file spells its numbers and dates, where a value alone does not say.
//!
//! `1.500` is one and a half or fifteen hundred, and `03/04/2024` is in March or in April. Other
//! values of the file mostly tell which: `19,99`, or `31/12/2024`. Inference collects such [`Clues`]
//! from all the rows, and they settle a [`Notation`] for each column. A column goes by its own clues
//! first, and then by those of the whole file. A value that is still in doubt does not fit.

use super::ColumnType;

/// How one column of one file is written. The default is for a file that has not been looked
/// through: it reads what programs write, and no value that needs clues.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Notation {
    pub decimal_mark: DecimalMark,
    pub(super) date_order: Option<DateOrder>,
    /// The sign that may stand before or after a number.
    pub currency: Option<char>,
}

/// What starts a number's fraction. The other of point and comma separates thousands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum DecimalMark {
    /// A point. No number fits that could have a decimal comma.
    #[default]
    Unsettled,
    Point,
    Comma,
    /// Either, so no number fits that reads both ways.
    Doubted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl Notation {
    pub fn with_mark(decimal_mark: DecimalMark) -> Self {
        Self { decimal_mark, ..Self::default() }
    }

    /// The same for a column that may have a sign already.
    pub fn in_currency(self, sign: Option<char>) -> Self {
        Self { currency: sign.or(self.currency), ..self }
    }

    #[inline]
    pub(super) fn point(self) -> u8 {
        if self.decimal_mark == DecimalMark::Comma { b',' } else { b'.' }
    }
}

/// What some values show of their notation.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clues {
    /// A set of the bits below.
    found: u16,
    /// The first sign among them.
    currency: Option<char>,
}

/// `19.99`, or `1,234.5`.
pub(super) const POINT: u16 = 1;
/// `19,99`, or `1.234,5`.
pub(super) const COMMA: u16 = 1 << 1;
/// `1.234,5`, which is no list of two numbers.
pub(super) const GROUPED_COMMA: u16 = 1 << 2;
/// `1.500`.
pub(super) const POINT_OR_GROUP: u16 = 1 << 3;
/// `1.501`, as a program writes a float.
pub(super) const UNROUND: u16 = 1 << 4;
/// `1,500`, or `€1.500`.
pub(super) const COMMA_OR_GROUP: u16 = 1 << 5;
pub(super) const DAY_FIRST: u16 = 1 << 6;
pub(super) const MONTH_FIRST: u16 = 1 << 7;
/// `03/04/2024`.
pub(super) const EITHER_ORDER: u16 = 1 << 8;
/// `03.04.2024`, which those who write it mean day first.
pub(super) const DOTTED: u16 = 1 << 9;
/// A date that no clue settles, such as `31/12/24`.
pub(super) const NEEDS_FORMAT: u16 = 1 << 10;
const CURRENCIES: u16 = 1 << 11;
/// `1.500` and `2.50`. In a sheet they are text cells, since no number there ends in such a zero.
pub(super) const ROUND: u16 = 1 << 12;
pub(super) const TEXT_POINT: u16 = 1 << 13;

/// What is known of a column apart from its values.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Setting {
    /// The decimal mark, if the caller gave it.
    pub given: DecimalMark,
    /// That of delimited text. Other sources write their own numbers with a point.
    pub delimiter: Option<u8>,
    pub is_sheet: bool,
    /// The column's type, if it has one.
    pub to: Option<ColumnType>,
}

impl Setting {
    /// Whether `1.500` is a text cell, of which the number cells beside it say nothing.
    pub(super) fn doubts_text(self) -> bool {
        self.is_sheet && self.given == DecimalMark::Unsettled
    }

    /// Whether `1.500` is in doubt where nothing else shows the decimal mark. It is the usual way to
    /// write a float, so this takes some sign of thousands. `is_round` says that all end in zero.
    pub(super) fn doubts_point(self, is_round: bool) -> bool {
        match (self.delimiter, self.to) {
            _ if self.given != DecimalMark::Unsettled => false,
            (Some(b';'), _) | (Some(_), Some(ColumnType::Int)) => true,
            (Some(_), None) | (None, Some(ColumnType::Int)) => is_round,
            _ => false,
        }
    }
}

impl Clues {
    #[inline]
    pub(super) fn add(&mut self, clues: u16) {
        self.found |= clues;
    }

    pub(super) fn add_currency(&mut self, sign: char) {
        if *self.currency.get_or_insert(sign) != sign {
            self.add(CURRENCIES);
        }
    }

    /// Those of two columns of a file.
    pub fn with(self, other: Self) -> Self {
        Self { found: self.found | other.found, currency: None }
    }

    #[inline]
    pub(super) fn has(self, clues: u16) -> bool {
        self.found & clues != 0
    }

    #[inline]
    pub(super) fn has_all(self, clues: u16) -> bool {
        self.found & clues == clues
    }

    /// The notation of a column with these clues, in a `file` with those.
    pub(super) fn settle(self, file: Self, setting: Setting) -> Notation {
        Notation {
            decimal_mark: self.decimal_mark(file, setting),
            date_order: self.date_order(file),
            currency: self.currency,
        }
    }

    /// Whether some value is no number in this notation, and so is text.
    pub(super) fn contradict(self, notation: Notation) -> bool {
        self.has(CURRENCIES) || notation.decimal_mark == DecimalMark::Point && self.has(COMMA)
    }

    /// Whether some value is still in doubt in this notation.
    pub(super) fn leave_doubt(self, notation: Notation) -> bool {
        let doubted_numbers = match notation.decimal_mark {
            DecimalMark::Unsettled => COMMA | COMMA_OR_GROUP,
            DecimalMark::Doubted => POINT_OR_GROUP | COMMA_OR_GROUP,
            DecimalMark::Point | DecimalMark::Comma => 0,
        };
        self.has(doubted_numbers | NEEDS_FORMAT)
            || notation.date_order.is_none()
                && self.has(DAY_FIRST | MONTH_FIRST | EITHER_ORDER | DOTTED)
    }

    fn decimal_mark(self, file: Self, setting: Setting) -> DecimalMark {
        use DecimalMark::{Comma, Doubted, Point, Unsettled};
        match setting.given {
            Point => return Point,
            Comma => return if self.has(POINT) { Doubted } else { Comma },
            Unsettled | Doubted => {}
        }
        if setting.doubts_text() && self.has(ROUND) && !file.has(TEXT_POINT) {
            return Doubted;
        }
        let witness = if self.has(POINT | COMMA) { self } else { file };
        // Where commas divide the cells, `"1,2"` may as well be a list.
        let is_weak = setting.delimiter == Some(b',') && !witness.has(GROUPED_COMMA);
        match (witness.has(POINT), witness.has(COMMA)) {
            (true, true) => Doubted,
            (true, false) => Point,
            (false, true) if is_weak && file.has(POINT) => Unsettled,
            (false, true) if self.has(POINT_OR_GROUP) && setting.delimiter.is_none() => Doubted,
            (false, true) if self.has(POINT_OR_GROUP) && is_weak && !self.has(COMMA) => Doubted,
            (false, true) => Comma,
            (false, false) if self.has(COMMA_OR_GROUP) => Doubted,
            (false, false) if setting.doubts_point(!self.has(UNROUND)) => Doubted,
            (false, false) => Point,
        }
    }

    fn date_order(self, file: Self) -> Option<DateOrder> {
        let is_own = self.has(DAY_FIRST | MONTH_FIRST);
        if !is_own && self.has(DOTTED) && !self.has(EITHER_ORDER) && !file.has(MONTH_FIRST) {
            return Some(DateOrder::DayFirst);
        }
        let witness = if is_own { self } else { file };
        match (witness.has(DAY_FIRST), witness.has(MONTH_FIRST)) {
            (true, false) => Some(DateOrder::DayFirst),
            (false, true) => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }
}
