//! Exact comparison across types: of a filter's literals with columns, and of two columns.

use std::cmp::Ordering;
use std::fmt;

use zstore_storage::{Cell, Layout, Vector};

use super::calendar::Moment;
use super::misfit::shorten;
use super::number::{Number, POWERS_OF_TEN};
use super::problem::Problem;
use super::scalar::{Scalar, float_word};
use super::{ColumnType, Reading, Time, Value, Zone, fit_value};

/// A value as SQL writes it. It has no column type until it meets a column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Bool(bool),
    /// As it was written, so that no digit is lost.
    Number(String),
    Text(String),
    Binary(Vec<u8>),
    Time(Time),
}

/// A value of a column's type, with no other between it and a literal.
pub(crate) struct Nearest {
    /// One row.
    pub value: Vector,
    /// How it compares with the literal.
    pub order: Ordering,
}

const NUMBER: &str = "write a number, such as 42 or -1.5";
const TIME: &str = "write a day that exists, year first and in single quotes, as in '2024-05-11' \
                    or '2024-05-11 08:00:00'";

impl Literal {
    /// Fails with the remedy.
    pub fn nearest(&self, to: ColumnType, zone: Option<Zone>) -> Result<Nearest, &'static str> {
        use ColumnType::{Binary, Bool, Date, Decimal, Float, Instant, Int, String, Timestamp};
        let exact = |value: Value, remedy| match fit_value(&value, to, &Reading::default()) {
            Ok(value) if !value.is_null(0) => Ok(Nearest { value, order: Ordering::Equal }),
            _ => Err(remedy),
        };
        match (self, to) {
            (Self::Text(text), String) => exact(text.into(), ""),
            (_, String) => Err("put the text in single quotes"),
            (Self::Bool(value), Bool) => exact((*value).into(), ""),
            (Self::Text(text) | Self::Number(text), Bool) => {
                exact(text.into(), "write true or false")
            }
            (_, Bool) => Err("write true or false"),
            (Self::Binary(bytes), Binary) => exact(bytes.clone().into(), ""),
            (Self::Text(text), Binary) => exact(text.into(), "write bytes in hex, as in X'00ff'"),
            (_, Binary) => Err("write bytes in hex, as in X'00ff'"),
            (Self::Text(text) | Self::Number(text), Int | Float | Decimal { .. }) => {
                match (Number::parse(text.trim().as_bytes(), b'.'), to) {
                    (Ok(number), Float) => Ok(nearest_float(number)),
                    (Ok(number), Decimal { scale, .. }) => Ok(nearest_scaled(number, scale, to)),
                    (Ok(number), _) => Ok(nearest_scaled(number, 0, to)),
                    (Err(Problem::TooManyDigits), _) => Err("a number has at most 38 digits"),
                    (Err(_), Float) => exact(text.into(), NUMBER),
                    (Err(_), _) => Err(NUMBER),
                }
            }
            (_, Int | Float | Decimal { .. }) => Err(NUMBER),
            (Self::Text(text) | Self::Number(text), Date | Timestamp | Instant(_)) => {
                Self::Time(text.parse().map_err(|_| TIME)?).nearest(to, zone)
            }
            (Self::Time(time), Date | Timestamp) => Ok(nearest_time(time.wall(zone), to)),
            (Self::Time(time), Instant(zone)) => {
                Ok(match time.written_in(Some(zone)).instant(zone) {
                    Ok(instant) => nearest_time(instant, to),
                    Err(skipped) => {
                        Nearest { order: Ordering::Greater, ..nearest_time(skipped.at, to) }
                    }
                })
            }
            (_, Date | Timestamp | Instant(_)) => Err(TIME),
        }
    }

    /// `None` unless both are of one kind.
    pub fn compare(&self, other: &Self) -> Option<Ordering> {
        let number = |text: &str| Number::parse(text.as_bytes(), b'.').ok();
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => Some(a.cmp(b)),
            (Self::Number(a), Self::Number(b)) => Some(compare_numbers(number(a)?, number(b)?)),
            (Self::Text(a), Self::Text(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(digits) => f.write_str(&shorten(digits)),
            Self::Text(text) => write!(f, "'{}'", shorten(text)),
            Self::Binary(bytes) => write!(f, "X'{}'", shorten(&hex::encode(bytes))),
            Self::Time(time) => write!(f, "the time {time}"),
        }
    }
}

fn nearest_scaled(number: Number, scale: u8, to: ColumnType) -> Nearest {
    let floor = floor_at(number, scale.into());
    let (cell, unscaled) = match to.layout() {
        Layout::Wide => (Cell::Wide(floor), floor),
        _ => {
            let word = floor.clamp(i64::MIN.into(), i64::MAX.into());
            (Cell::Word(word as i64), word)
        }
    };
    let order = compare_numbers(Number::new(unscaled, scale), number);
    Nearest { value: Vector::from_cells(to.layout(), [cell]), order }
}

fn nearest_float(number: Number) -> Nearest {
    let text = format!("{}e{}", number.unscaled, -number.scale);
    let value = text.parse().expect("digits and an exponent are a float");
    Nearest { value: vec![float_word(value)].into(), order: compare_float(value, number) }
}

fn nearest_time(moment: Moment, to: ColumnType) -> Nearest {
    let (word, is_exact) = match to {
        ColumnType::Date => (moment.day(), moment.is_midnight()),
        _ => (moment.any_micros(), moment.nanos.is_multiple_of(1000)),
    };
    Nearest {
        value: vec![word].into(),
        order: if is_exact { Ordering::Equal } else { Ordering::Less },
    }
}

/// The digits of `number` with `scale` of them after the point, rounded down, or the nearest `i128`.
fn floor_at(Number { unscaled, scale: own }: Number, scale: i32) -> i128 {
    match (POWERS_OF_TEN.get(own.abs_diff(scale) as usize), scale >= own) {
        (Some(&power), true) => unscaled.saturating_mul(power),
        (Some(&power), false) => unscaled.div_euclid(power),
        (None, true) => unscaled.saturating_mul(i128::MAX),
        (None, false) => unscaled.signum().min(0),
    }
}

fn compare_numbers(a: Number, b: Number) -> Ordering {
    if a.scale < b.scale {
        return compare_numbers(b, a).reverse();
    }
    // Dropping digits cannot overflow, as adding them could.
    let power = POWERS_OF_TEN.get(a.scale.abs_diff(b.scale) as usize);
    let dropped = power.map_or(a.unscaled, |&power| a.unscaled % power);
    floor_at(a, b.scale).cmp(&b.unscaled).then(dropped.unsigned_abs().cmp(&0))
}

/// A float counts as the shortest decimal that reads back as it, and NaN as the greatest.
fn compare_float(value: f64, number: Number) -> Ordering {
    match Number::of_float(value) {
        Ok(own) => compare_numbers(own, number),
        Err(_) if value < 0.0 => Ordering::Less,
        Err(_) => Ordering::Greater,
    }
}

/// Whether [`compare_cells`] can order values of these types.
pub(crate) fn are_comparable(a: ColumnType, b: ColumnType) -> bool {
    let family = |column_type| match column_type {
        ColumnType::Float | ColumnType::Decimal { .. } => ColumnType::Int,
        ColumnType::Timestamp | ColumnType::Instant(_) => ColumnType::Date,
        other => other,
    };
    family(a) == family(b)
}

/// `None` where a cell is NULL.
pub(crate) fn compare_cells([a, b]: [Cell; 2], types: [ColumnType; 2]) -> Option<Ordering> {
    let of_time = |moment: Moment| (moment.seconds, moment.nanos);
    let of_day = |days| of_time(Moment::from_days(days));
    Some(match (Scalar::of_cell(a, types[0])?, Scalar::of_cell(b, types[1])?) {
        (Scalar::Number(a), Scalar::Number(b)) => compare_numbers(a, b),
        (Scalar::Float(a), Scalar::Number(b)) => compare_float(a, b),
        (Scalar::Number(a), Scalar::Float(b)) => compare_float(b, a).reverse(),
        (Scalar::Date(a), Scalar::Timestamp(b)) => of_day(a).cmp(&of_time(b)),
        (Scalar::Timestamp(a), Scalar::Date(b)) => of_time(a).cmp(&of_day(b)),
        (Scalar::Instant(a, _), Scalar::Instant(b, _)) => of_time(a).cmp(&of_time(b)),
        (Scalar::Instant(a, zone), _) => {
            let wall = Cell::Word(zone.wall(a).any_micros());
            compare_cells([wall, b], [ColumnType::Timestamp, types[1]])?
        }
        (_, Scalar::Instant(..)) => compare_cells([b, a], [types[1], types[0]])?.reverse(),
        _ => a.cmp(&b),
    })
}
