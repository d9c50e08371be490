//! Looking through a column of text, for its type and for clues to its notation.

use arrow_array::Array;
use arrow_array::cast::AsArray;

use super::kinds::{
    BLANK, BOOL, DATE, DOUBTED, FRACTION, INSTANT, INT, Kinds, MISSING, NANOSECONDS, NEAR_NUMBER,
    NEAR_TIME, NOT_FLOAT, ONLY_FLOAT, TEXT, TIMESTAMP,
};
use super::notation::{
    COMMA, COMMA_OR_GROUP, Clues, DAY_FIRST, DOTTED, DecimalMark, EITHER_ORDER, GROUPED_COMMA,
    MONTH_FIRST, NEEDS_FORMAT, Notation, POINT, POINT_OR_GROUP, ROUND, Setting, TEXT_POINT,
    UNROUND,
};
use super::number::{FLOAT_DIGITS, Number, float_written_as};
use super::number_text::{Bare, is_code, may_be_thousands, narrow};
use super::plain::each_text;
use super::scalar::{Scalar, is_null_word};
use super::strays::{is_qualified_number, is_shaped_like_date, means_missing};
use super::time_text::{Written, YearLast, lacks_century};
use super::{Codes, ColumnType, Nanoseconds, Reading, fit};

/// What the values so far have been. The result does not depend on their order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Inference {
    /// Of the values that read only one way.
    plain: Kinds,
    /// Of those such as `1.500`, read with a decimal point and with a decimal comma.
    by_point: Kinds,
    by_comma: Kinds,
    clues: Clues,
    /// Whether the column holds numbers or times, whatever other text it has.
    has_type: bool,
}

impl Inference {
    /// For a column that has its type, in which other text is a misfit and hides no clue.
    pub fn of_typed_column() -> Self {
        Self { has_type: true, ..Self::default() }
    }

    /// Takes in an array of any Arrow string type.
    pub fn observe(&mut self, text: &dyn Array, reading: &Reading) {
        if self.is_text() || text.logical_null_count() == text.len() {
            return;
        }
        let is_text = each_text(text, |text| {
            let before = self.plain.seen;
            self.observe_value(text, reading);
            self.plain.seen == before || !self.is_text()
        });
        if !is_text {
            self.plain.seen |= TEXT;
        }
    }

    /// What the column shows of how its file is written.
    pub fn clues(&self) -> Clues {
        if self.is_text() { Clues::default() } else { self.clues }
    }

    /// The column's notation in a file with these clues, and what its values then are.
    pub fn settle(&self, file: Clues, setting: Setting) -> (Notation, Kinds) {
        let notation = self.clues.settle(file, setting);
        let mut kinds = self.plain.with(match notation.decimal_mark {
            DecimalMark::Point => self.by_point,
            DecimalMark::Comma => self.by_comma,
            DecimalMark::Unsettled | DecimalMark::Doubted => self.by_point.with(self.by_comma),
        });
        kinds.seen |= if self.clues.contradict(notation) { TEXT } else { 0 };
        kinds.seen |= if self.clues.leave_doubt(notation) { DOUBTED } else { 0 };
        (notation, kinds)
    }

    /// The type of the column, taken alone, or `None` where there were no values.
    pub fn finish(&self, reading: &Reading) -> Option<ColumnType> {
        let setting = Setting { given: reading.notation.decimal_mark, ..Setting::default() };
        self.settle(self.clues, setting).1.column_type(reading.codes == Codes::RefusedInKey)
    }

    #[inline]
    fn is_text(&self) -> bool {
        !self.has_type && self.plain.is_mixed()
    }

    #[inline]
    fn observe_value(&mut self, text: &str, reading: &Reading) {
        let in_key = reading.codes == Codes::RefusedInKey;
        let number = match text.as_bytes() {
            // Most dates are told from numbers by these two bytes, without a parse that fails.
            [b'0'..=b'9', _, _, b'0'..=b'9', b'-' | b'/', _, ..] => None,
            bytes => Number::parse(bytes, b'.').ok(),
        };
        match number {
            Some(number) if !may_be_thousands(text) => {
                let has_mark = number.scale > 0 || text.contains(['.', 'e', 'E']);
                let clues = POINT | if text.ends_with('0') { TEXT_POINT } else { 0 };
                if has_mark && !self.clues.has_all(clues) && text.contains('.') {
                    self.clues.add(clues);
                }
                add_number(&mut self.plain, text, number, has_mark, in_key);
            }
            Some(number) => {
                self.clues.add(POINT_OR_GROUP | if text.ends_with('0') { ROUND } else { UNROUND });
                add_number(&mut self.by_point, text, number, true, in_key);
                add_number(&mut self.by_comma, "", Number::new(number.unscaled, 0), false, false);
            }
            None => {
                let kind = word(text).or_else(|| self.time(&narrow(text), reading));
                self.plain.seen |= kind.unwrap_or_else(|| self.dressed_number(text, in_key));
            }
        }
    }

    /// Takes in a number that is not written as programs write it. Gives `TEXT` if it is none.
    fn dressed_number(&mut self, text: &str, in_key: bool) -> u16 {
        let bare = Bare::of(text);
        let text = bare.text.as_str();
        let [has_point, has_comma] = ['.', ','].map(|mark| text.contains(mark));
        let add = |kinds: &mut Kinds, number: Number, has_mark: bool| {
            add_number(kinds, text, number, has_mark || text.contains(['e', 'E']), in_key);
        };
        match (bare.read(b'.'), bare.read(b',')) {
            (Err(_), Err(_)) if is_shaped_like_date(text) => return NEAR_TIME,
            (Err(_), Err(_)) => return TEXT,
            (Ok(number), Ok(_)) if !bare.has_mark() => add(&mut self.plain, number, false),
            (Ok(by_point), Ok(by_comma)) => {
                let hint = match bare.currency {
                    // No program writes a float so, and money seldom has three decimals.
                    Some(_) => COMMA_OR_GROUP,
                    None if text.ends_with('0') => ROUND,
                    None => UNROUND,
                };
                self.clues.add(if has_point { POINT_OR_GROUP | hint } else { COMMA_OR_GROUP });
                add(&mut self.by_point, by_point, has_point);
                add(&mut self.by_comma, by_comma, has_comma);
            }
            (Ok(number), Err(_)) => {
                self.clues.add(POINT | TEXT_POINT);
                add(&mut self.plain, number, has_point);
            }
            (Err(_), Ok(number)) => {
                self.clues.add(COMMA | if has_point { GROUPED_COMMA } else { 0 });
                add(&mut self.plain, number, has_comma);
            }
        }
        bare.currency.into_iter().for_each(|sign| self.clues.add_currency(sign));
        0
    }

    #[inline]
    fn time(&mut self, text: &str, reading: &Reading) -> Option<u16> {
        let format = reading.date_format.as_deref();
        // 2024.1.2 fits a date column, but is too often a version number to make one.
        if format.is_none() && text.len() < 10 && text.find('.') == Some(4) {
            return None;
        }
        let written = match Written::parse(text, format) {
            // In fullwidth digits, this is still a number first.
            Some(_) if text.bytes().all(|byte| byte.is_ascii_digit()) => return None,
            Some(written) => written,
            None if lacks_century(text) => {
                self.clues.add(NEEDS_FORMAT);
                return Some(if text.contains(':') { TIMESTAMP } else { DATE });
            }
            None => {
                let date = YearLast::parse(text)?;
                self.clues.add(match (date.day_first, date.month_first) {
                    _ if !date.has_century || reading.has_date_pattern() => NEEDS_FORMAT,
                    (Some(_), None) => DAY_FIRST,
                    (None, _) => MONTH_FIRST,
                    (day_first, month_first) if day_first == month_first => 0,
                    _ if date.is_dotted => DOTTED,
                    _ => EITHER_ORDER,
                });
                date.day_first.or(date.month_first)?
            }
        };
        let moment = written.wall(reading.zone);
        moment.micros()?;
        let kind = match written {
            Written::Date(_) => DATE,
            Written::Civil(_) => TIMESTAMP,
            Written::Instant(_) => INSTANT,
        };
        let fine = match reading.nanoseconds {
            _ if moment.nanos.is_multiple_of(1000) => 0,
            Nanoseconds::Refused => NANOSECONDS | TEXT,
            Nanoseconds::Cut | Nanoseconds::Alone => NANOSECONDS,
        };
        Some(kind | fine)
    }
}

/// What an array of typed numbers holds, as if output had spelled them.
pub(crate) fn kinds_of_numbers(numbers: &dyn Array) -> Kinds {
    let (mut inference, reading) = (Inference::of_typed_column(), Reading::default());
    let (texts, _) = fit(numbers, false, ColumnType::String, &reading);
    for cell in texts.cells() {
        if let Some(Scalar::Text(text)) = Scalar::of_cell(cell, ColumnType::String) {
            inference.observe_value(text, &reading);
        }
    }
    let kinds = inference.plain.with(inference.by_point);
    // A typed number is no code.
    Kinds { seen: kinds.seen & !TEXT, ..kinds }
}

/// `has_mark` says that it was written with a decimal mark or an exponent.
#[inline]
fn add_number(kinds: &mut Kinds, text: &str, number: Number, has_mark: bool, in_key: bool) {
    if is_code(text, number, in_key) || !has_mark && i64::try_from(number.unscaled).is_err() {
        kinds.seen |= TEXT;
    }
    let length = match u64::try_from(number.unscaled.unsigned_abs()) {
        Ok(word) => word.checked_ilog10(),
        Err(_) => number.unscaled.unsigned_abs().checked_ilog10(),
    };
    kinds.whole_digits = kinds.whole_digits.max(length.map_or(0, |n| n as i32 + 1 - number.scale));
    kinds.scale = kinds.scale.max(number.scale);
    if number.scale > kinds.needed_scale {
        kinds.needed_scale = kinds.needed_scale.max(number.needed_scale());
    }
    let is_float = !kinds.has(NOT_FLOAT)
        && ((!number.has_at_most(FLOAT_DIGITS) && float_written_as(text).is_some())
            || number.to_float().is_ok());
    kinds.seen |= if has_mark { FRACTION } else { INT } | if is_float { 0 } else { NOT_FLOAT };
}

#[inline]
fn word(text: &str) -> Option<u16> {
    match text {
        "NaN" | "nan" | "inf" | "-inf" | "Infinity" | "-Infinity" => Some(ONLY_FLOAT),
        _ if text.is_empty() || is_null_word(text) => Some(BLANK),
        _ if text.eq_ignore_ascii_case("true") || text.eq_ignore_ascii_case("false") => Some(BOOL),
        // No stray of these kinds starts as a date does.
        _ if matches!(text.as_bytes(), [b'0'..=b'9', _, _, b'0'..=b'9', b'-' | b'/', ..]) => None,
        _ if means_missing(text) => Some(MISSING),
        _ if is_qualified_number(text) => Some(NEAR_NUMBER),
        _ => None,
    }
}

/// Whether an array of text has numbers such as `1.500` that it does not settle by itself. It
/// mostly knows from the first value with a point, so a read can afford to ask.
pub(crate) fn doubts_points(text: &dyn Array, setting: Setting) -> bool {
    let has_none = |text: &arrow_array::StringArray| !text.value_data().contains(&b'.');
    if !setting.doubts_point(true) && !setting.doubts_text()
        || text.as_string_opt::<i32>().is_some_and(has_none)
    {
        return false;
    }
    let mut is_doubted = false;
    each_text(text, |text| {
        if !text.contains('.') || Number::parse(text.as_bytes(), b'.').is_err() {
            return true;
        }
        let is_round = text.ends_with('0');
        if setting.doubts_text() {
            is_doubted = is_round && may_be_thousands(text);
            return !is_doubted;
        }
        is_doubted = may_be_thousands(text) && setting.doubts_point(is_round);
        is_doubted
    });
    is_doubted
}

/// Whether an array of text may have values that fit `to`, but would give a new column a wider
/// type: `10.0`, or a date with the time `00:00`.
pub(crate) fn may_spell_wider(text: &dyn Array, to: ColumnType) -> bool {
    let marks: &[u8] = match to {
        ColumnType::Int => b".,eE",
        ColumnType::Date => b":",
        _ => return false,
    };
    let has_mark = |bytes: &[u8]| marks.iter().any(|&mark| memchr::memchr(mark, bytes).is_some());
    if let Some(text) = text.as_string_opt::<i32>() {
        return has_mark(text.value_data());
    }
    let mut is_found = false;
    each_text(text, |text| {
        is_found = has_mark(text.as_bytes());
        !is_found
    });
    is_found
}
