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
    /// A decimal comma, in a file that has not shown that it uses them.
    Comma,
    /// A decimal point, where commas are decimal.
    Point,
    /// A point or a comma that may start the fraction or separate thousands.
    DecimalMark,
    /// A currency's sign that is not the column's, or that stands where none is read.
    Currency,
    /// A spelling that a number would not keep.
    Code,
    /// A date with its year last, whose order is not known.
    DateOrder,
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
