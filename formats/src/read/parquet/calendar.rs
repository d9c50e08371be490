//! The legacy calendar of Spark and Hive, which is Julian before 15 October 1582.
//!
//! Their day number for 1000-01-01 is ours for 1000-01-06. A date is given the number that keeps
//! its year, month and day. An instant before 1900 is also off by minutes, by an amount that only
//! the writer's Java knew, so it is refused.

use std::slice;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, TimestampMicrosecondType, TimestampMillisecondType};
use arrow_array::{Array, ArrayRef, make_array};
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::Type;
use parquet::file::metadata::FileMetaData;
use zstore::jiff::civil::{Date, date};

use super::Fault;
use super::writer::Writer;
use crate::FIRST_GREGORIAN_DAY;

const YEAR_1900_MILLIS: i64 = -2_208_988_800_000;
/// The day that the Julian calendar calls 0000-03-01.
const JULIAN_ORIGIN: i64 = -719_470;

const OLD_INSTANT: &str = "the timestamp is before 1900, and the legacy calendar of Spark and \
    Hive shifts those; rewrite the file in Spark 3.1 or later, with the spark.sql.parquet settings \
    datetimeRebaseModeInWrite and int96RebaseModeInWrite CORRECTED";
const OLD_DATE: &str = "the date is before 1582-10-15, and Hive has not noted which calendar it \
    used; write the column as a string";
const JULIAN_ONLY: &str = "the date exists only in the legacy calendar of Spark and Hive, as \
    1500-02-29 does; mend it";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Calendar {
    Gregorian,
    Hybrid,
    /// One of the two.
    Unknown,
}

/// For each column, the calendar of each leaf in it.
pub(super) fn of_columns(file: &FileMetaData) -> Vec<Vec<Calendar>> {
    let [others, int96] = [false, true].map(|is_int96| Writer(file).calendar(is_int96));
    let mut columns = vec![Vec::new(); file.schema().get_fields().len()];
    for (leaf, column) in file.schema_descr().columns().iter().enumerate() {
        let calendar = if column.physical_type() == Type::INT96 { int96 } else { others };
        columns[file.schema_descr().get_column_root_idx(leaf)].push(calendar);
    }
    columns
}

/// `array` in the Gregorian calendar. Each of its leaves takes one of `calendars`.
pub(super) fn to_gregorian(
    array: &ArrayRef,
    calendars: &mut slice::Iter<'_, Calendar>,
) -> Result<ArrayRef, Fault> {
    if calendars.clone().all(|&calendar| calendar == Calendar::Gregorian) {
        return Ok(Arc::clone(array));
    }
    if array.data_type().is_nested() {
        let data = array.to_data();
        let children = data.child_data().iter().map(|child| {
            let child = to_gregorian(&make_array(child.clone()), calendars);
            child.map(|child| child.to_data()).map_err(Fault::nested)
        });
        let children = children.collect::<Result<_, _>>()?;
        let data = data.into_builder().child_data(children).build();
        return Ok(make_array(data.expect("the children keep their types and lengths")));
    }
    let old_instant = match (calendars.next(), array.data_type()) {
        (None | Some(Calendar::Gregorian), _) => None,
        (Some(&calendar), DataType::Date32) => return dates(array, calendar),
        // A timestamp with no zone came after the legacy calendar, and never has it.
        (_, DataType::Timestamp(TimeUnit::Millisecond, Some(_))) => {
            let mut times = array.as_primitive::<TimestampMillisecondType>().iter();
            times.position(|time| time.is_some_and(|time| time < YEAR_1900_MILLIS))
        }
        (_, DataType::Timestamp(TimeUnit::Microsecond, Some(_))) => {
            let mut times = array.as_primitive::<TimestampMicrosecondType>().iter();
            times.position(|time| time.is_some_and(|time| time < YEAR_1900_MILLIS * 1000))
        }
        _ => None,
    };
    old_instant.map_or(Ok(Arc::clone(array)), |row| Err(Fault::at(row, OLD_INSTANT)))
}

fn dates(array: &ArrayRef, calendar: Calendar) -> Result<ArrayRef, Fault> {
    let days = array.as_primitive::<Date32Type>();
    let convert = |day| match calendar {
        _ if day >= FIRST_GREGORIAN_DAY => Ok(day),
        Calendar::Unknown => Err(OLD_DATE),
        _ => from_julian(day).ok_or(JULIAN_ONLY),
    };
    let converted = days.try_unary::<_, Date32Type, _>(|day| {
        convert(day).map_err(|problem| Fault {
            row: days.iter().position(|other| other == Some(day)),
            problem,
        })
    });
    Ok(Arc::new(converted?))
}

/// The Gregorian day that is written as the Julian calendar writes `day`.
fn from_julian(day: i32) -> Option<i32> {
    // In years that start with March, so that a leap day comes last.
    let days = i64::from(day) - JULIAN_ORIGIN;
    let year = (4 * days + 3).div_euclid(1461);
    let day_of_year = days - (1461 * year).div_euclid(4);
    let month = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * month + 2) / 5 + 1;
    let (year, month) = if month < 10 { (year, month + 3) } else { (year + 1, month - 9) };
    let written = Date::new(year.try_into().ok()?, month as i8, day as i8).ok()?;
    Some((written - date(1970, 1, 1)).get_days())
}
