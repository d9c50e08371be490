//! Saying why a value does not fit a column, and what mends it.

use zstore_storage::message;

use super::epoch::Epoch;
use super::problem::Problem;
use super::scalar::Scalar;
use super::{ColumnType, Reading, Zone};
use crate::Message;
use crate::remedies::{
    ALTER_TIME_ZONE, ALTER_TYPE, DATE_FORMAT, DECIMAL_COMMA, DECIMAL_POINT, EXCLUDE, NULL, SCHEMA,
    TIME_ZONE,
};

/// A message shows this many characters of a value.
const SHOWN_CHARACTERS: usize = 60;
/// The years 1927 to 2119, as a spreadsheet counts their days.
const SHEET_DAYS: std::ops::Range<f64> = 10_000.0..80_000.0;

/// A value that its column cannot hold.
#[derive(Clone, Debug)]
pub(crate) struct Misfit {
    pub row: usize,
    /// The value, shortened, with control characters escaped.
    pub value: String,
    /// What is wrong, as the rest of a sentence that starts with the value.
    pub fault: String,
    /// What mends it.
    pub advice: Message,
    problem: Problem,
}

impl Misfit {
    /// `takes_marker` says whether a marker for NULL applies to the value.
    #[cold]
    pub(super) fn new(
        row: usize,
        value: Scalar<'_>,
        problem: Problem,
        to: ColumnType,
        reading: &Reading,
        takes_marker: bool,
    ) -> Self {
        let value = match value {
            Scalar::Text(text) => shorten(text),
            Scalar::Binary(bytes) => {
                shorten(&Scalar::Binary(&bytes[..bytes.len().min(SHOWN_CHARACTERS)]).to_text())
            }
            other => shorten(&other.to_text()),
        };
        let (fault, advice) = explain(&value, problem, to, reading, takes_marker);
        Self { row, value, fault, advice, problem }
    }

    /// For a value that no type would hold, so that its column has to go.
    pub fn of_column(row: usize, value: String, fault: String) -> Self {
        let advice = message!("leave the column out with ", EXCLUDE);
        Self { row, value, fault, advice, problem: Problem::Unreadable }
    }

    /// Whether the other values of its file may settle how it is read.
    pub fn needs_notation(&self) -> bool {
        use Problem::{Comma, Currency, DateOrder, DecimalMark, Point};
        matches!(self.problem, Comma | Point | DecimalMark | Currency | DateOrder)
    }

    /// Whether it is a number or a time that a wider type of the same kind may hold.
    pub fn needs_wider_type(&self) -> bool {
        match self.problem {
            Problem::Fraction | Problem::TooManyDigits | Problem::TimeOfDay => true,
            Problem::Unreadable => self.value.parse().is_ok_and(|float: f64| !float.is_finite()),
            _ => false,
        }
    }

    pub fn has_nanoseconds(&self) -> bool {
        self.problem == Problem::Nanoseconds
    }

    /// The value, its fault and the advice.
    pub fn message(&self) -> Message {
        let Self { value, fault, advice, .. } = self;
        message!("`{value}` {fault}; ", advice)
    }
}

pub(crate) fn shorten(text: &str) -> String {
    let mut shown = String::with_capacity(text.len().min(SHOWN_CHARACTERS));
    let mut characters = text.chars();
    for character in characters.by_ref().take(SHOWN_CHARACTERS) {
        if character.is_control() {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown.extend(characters.next().map(|_| '…'));
    shown
}

/// The fault, and the advice.
type Explanation = (String, Message);

fn explain(
    value: &str,
    problem: Problem,
    to: ColumnType,
    reading: &Reading,
    takes_marker: bool,
) -> Explanation {
    let a = if to == ColumnType::Int { "an" } else { "a" };
    let is_not = format!("is not {a} {to}");
    let as_null = match takes_marker {
        true => message!("if it means NULL, pass it to ", NULL, ", or "),
        false => Message::default(),
    };
    match problem {
        Problem::Unreadable if to == ColumnType::Date || to.is_timestamp() => {
            unreadable_time(value, is_not, reading, as_null)
        }
        Problem::Unreadable if to == ColumnType::Binary => (
            "is not binary, which text spells in hex".into(),
            message!("correct it, or ", retype("a string")),
        ),
        Problem::Unreadable => (is_not, message!(as_null, retype("a string"))),
        Problem::Fraction if to == ColumnType::Int => {
            (is_not, message!("to keep fractions, ", retype("a float or a decimal")))
        }
        Problem::Fraction => {
            (format!("has more decimal places than a {to} holds"), retype("a wider decimal"))
        }
        Problem::TooLarge => {
            (format!("is too large for {a} {to}"), retype("a wider decimal or a string"))
        }
        Problem::TooManyDigits => {
            (format!("has more digits than {a} {to} holds"), retype("a decimal or a string"))
        }
        Problem::Comma | Problem::DecimalMark => unsettled_number(),
        Problem::Point => (is_not, "it has a decimal point, where others have a comma".into()),
        Problem::Currency => foreign_sign(reading.notation.currency),
        Problem::Code => (
            "looks like a code, which a number would not keep".into(),
            message!(
                "make the column a string with ",
                ALTER_TYPE,
                " or, if it holds numbers, declare its type with ",
                SCHEMA.to(format!("COLUMN:{to}"))
            ),
        ),
        Problem::DateOrder => unsettled_date(),
        Problem::TimeOfDay => {
            ("has a time of day, which a date would lose".into(), retype("a timestamp"))
        }
        Problem::Nanoseconds => (
            "is finer than the microseconds that a timestamp holds".into(),
            message!(
                "cut it to six decimals or, if the table stores it as a value, ",
                retype("a string")
            ),
        ),
        Problem::RepeatedTime => repeated_time(reading.zone.unwrap_or(Zone::UTC)),
        Problem::SkippedTime => skipped_time(to.zone().unwrap_or(Zone::UTC)),
        Problem::NotText => (
            "is the hex of bytes that are not UTF-8 text".into(),
            message!("load them into a binary column, or leave the column out with ", EXCLUDE),
        ),
        Problem::Year => ("is outside the years 1 to 9999".into(), retype("a string")),
    }
}

fn retype(wider: &str) -> Message {
    message!("make the column {wider} with ", ALTER_TYPE, " (", SCHEMA, " for a new table)")
}

fn foreign_sign(own: Option<char>) -> Explanation {
    let Some(own) = own else {
        return ("has a currency sign, which is not read here".into(), "leave it out".into());
    };
    let advice = message!(
        "convert the amount. If every amount now has the new sign, give ",
        ALTER_TYPE,
        " the type that the table has for the column. To keep several signs, ",
        retype("a string")
    );
    (format!("is in another currency than the column's first sign, {own}"), advice)
}

fn unsettled_number() -> Explanation {
    let advice = message!(
        "say what starts a fraction with ",
        DECIMAL_COMMA,
        " or ",
        DECIMAL_POINT,
        " or, if it is text, ",
        retype("a string")
    );
    ("is ambiguous, and the other values do not settle it".into(), advice)
}

fn unsettled_date() -> Explanation {
    let advice = message!(
        "name its spelling with ",
        DATE_FORMAT,
        ", such as %d/%m/%Y, %m/%d/%Y or %d-%b-%Y, with %y for a year of two digits, or, if it is text, ",
        retype("a string")
    );
    ("is an ambiguous date, and the other values do not settle it".into(), advice)
}

fn unreadable_time(
    value: &str,
    is_not: String,
    reading: &Reading,
    as_null: Message,
) -> Explanation {
    let other_epoch = Epoch::likely(value).filter(|&epoch| Some(epoch) != reading.epoch());
    match (other_epoch, &reading.date_format) {
        (Some(Epoch { unit, format, .. }), _) => (
            is_not + " as it stands",
            message!("if it counts {unit} since 1970, pass ", DATE_FORMAT.to(format)),
        ),
        (None, Some(format)) => (
            format!("{is_not} as the format \"{}\" spells it", shorten(format)),
            message!(DATE_FORMAT, " takes a format such as %d/%m/%Y"),
        ),
        _ if value.parse().is_ok_and(|days: f64| SHEET_DAYS.contains(&days)) => (
            is_not,
            "if it is a spreadsheet's count of days, format its cells there as dates and save the \
             file again"
                .into(),
        ),
        _ => (
            is_not + " that exists",
            message!(
                as_null,
                "name another spelling with ",
                DATE_FORMAT,
                ", such as %d/%m/%Y or %m/%d/%Y, or, if it is text, ",
                retype("a string")
            ),
        ),
    }
}

pub(super) fn repeated_time(zone: Zone) -> Explanation {
    let fault = format!(
        "is in the hour that clocks in {zone} repeat, which a wall-clock time cannot tell from the \
         hour before"
    );
    let advice = message!(
        "make the table's own times instants with ",
        ALTER_TIME_ZONE.to(zone),
        ", and any other column a timestamptz with ",
        ALTER_TYPE,
        " (",
        SCHEMA,
        " for a new table)"
    );
    (fault, advice)
}

pub(super) fn skipped_time(zone: Zone) -> Explanation {
    let advice = message!(
        "write it with its offset or, if its clock keeps one offset all year, give the table that \
         offset as its ",
        TIME_ZONE
    );
    (format!("is a time that clocks in {zone} skipped"), advice)
}
