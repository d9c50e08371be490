//! The ways in which a value can fail to fit a column.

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
