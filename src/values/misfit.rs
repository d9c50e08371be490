//! Saying why a value does not fit a column, and what mends it.

use super::epoch::Epoch;
use super::scalar::Scalar;
use super::{ColumnType, Reading, Zone};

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
    /// The rest of a sentence that starts with the value: what is wrong, then the remedy.
    pub problem: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Problem {
    /// No spelling of the column's type.
    Unreadable,
    /// More digits after the point than the column has.
    Fraction,
    /// More digits before the point than the column has.
    TooLarge,
    /// More significant digits than the column has.
    TooManyDigits,
    /// A comma that may be a decimal comma.
    Comma,
    /// A point that may separate thousands, as the caller said that commas are decimal.
    Point,
    TimeOfDay,
    Nanoseconds,
    /// An instant whose time clocks have shown once already, for a column of wall-clock times.
    RepeatedTime,
    /// A time that clocks jumped over, for a column of instants.
    SkippedTime,
    Year,
    /// Bytes that are not UTF-8, for a string column.
    NotText,
}

impl Misfit {
    /// `takes_marker` says whether `--null` applies to the value.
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
        Self { row, problem: explain(&value, problem, to, reading, takes_marker), value }
    }
}

pub(super) fn shorten(text: &str) -> String {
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

fn explain(
    value: &str,
    problem: Problem,
    to: ColumnType,
    reading: &Reading,
    takes_marker: bool,
) -> String {
    let retype = |wider: &str| {
        format!("make the column {wider} with `zstore alter --type` (--schema for a new table)")
    };
    let a = if to == ColumnType::Int { "an" } else { "a" };
    let as_null = if takes_marker { "if it means NULL, pass it to --null, or " } else { "" };
    match (problem, to) {
        (
            Problem::Unreadable,
            ColumnType::Date | ColumnType::Timestamp | ColumnType::Instant(_),
        ) => {
            let given = reading.epoch();
            match &reading.date_format {
                _ if let Some(epoch) = Epoch::likely(value).filter(|&e| Some(e) != given) => {
                    format!(
                        "is not a {to} as it stands; if it counts {} since 1970, pass --date-format {}",
                        epoch.unit, epoch.format
                    )
                }
                Some(format) => format!(
                    "is not a {to} as --date-format \"{}\" spells it; a format looks like %d/%m/%Y",
                    shorten(format)
                ),
                None if value.parse().is_ok_and(|days: f64| SHEET_DAYS.contains(&days)) => format!(
                    "is not a {to}; if it is a spreadsheet's count of days, format its cells there \
                     as dates and save the file again"
                ),
                None => format!(
                    "is not a {to} that exists and is written year first; {as_null}name another \
                     spelling with --date-format, such as %d/%m/%Y or %m/%d/%Y"
                ),
            }
        }
        (Problem::Unreadable, ColumnType::Binary) => {
            format!(
                "is not binary, which text spells in hex; correct it, or {}",
                retype("a string")
            )
        }
        (Problem::Unreadable, _) => {
            format!("is not {a} {to}; {as_null}{}", retype("a string"))
        }
        (Problem::Fraction, ColumnType::Int) => {
            format!("is not an int; to keep fractions, {}", retype("a float or a decimal"))
        }
        (Problem::Fraction, _) => {
            format!("has more decimal places than a {to} holds; {}", retype("a wider decimal"))
        }
        (Problem::TooLarge, _) => {
            format!("is too large for {a} {to}; {}", retype("a wider decimal or a string"))
        }
        (Problem::TooManyDigits, _) => {
            format!("has more digits than {a} {to} holds; {}", retype("a decimal or a string"))
        }
        (Problem::Comma, _) => format!(
            "is not {a} {to}; pass --decimal-comma if the comma starts the fraction, or remove it \
             if it separates thousands"
        ),
        (Problem::Point, _) => "is ambiguous with --decimal-comma; remove the point if it \
                                separates thousands, or leave out the flag"
            .to_owned(),
        (Problem::TimeOfDay, _) => {
            format!("has a time of day, which a date would lose; {}", retype("a timestamp"))
        }
        (Problem::Nanoseconds, _) => {
            format!(
                "is finer than the microseconds that a timestamp holds; cut it to six decimals or, \
                 if the table stores it as a value, {}",
                retype("a string")
            )
        }
        (Problem::RepeatedTime, _) => repeated_time(reading.zone.unwrap_or(Zone::UTC)),
        (Problem::SkippedTime, _) => skipped_time(to.zone().unwrap_or(Zone::UTC)),
        (Problem::NotText, _) => "is the hex of bytes that are not UTF-8 text; load them into a \
                                  binary column, or leave the column out with --exclude"
            .to_owned(),
        (Problem::Year, _) => format!("is outside the years 1 to 9999; {}", retype("a string")),
    }
}

pub(super) fn repeated_time(zone: Zone) -> String {
    format!(
        "is in the hour that clocks in {zone} repeat, which a wall-clock time cannot tell from the \
         hour before; make the table's own times instants with `zstore alter --time-zone {zone}`, \
         and any other column a timestamptz with `zstore alter --type` (--schema for a new table)"
    )
}

pub(super) fn skipped_time(zone: Zone) -> String {
    format!(
        "is a time that clocks in {zone} skipped; write it with its offset or, if its clock keeps \
         one offset all year, give the table that offset as its --time-zone"
    )
}
