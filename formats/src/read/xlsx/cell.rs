//! One cell of a sheet, as text.

use calamine::{DataRef, ExcelDateTime};

use super::number_format::NumberFormat;

const UNSAVED: &str = "a formula has no saved result, as when a script wrote it; open the workbook \
                       in a spreadsheet and save it";
/// openpyxl counts such days back from 1899-12-30, and XlsxWriter from 1899-12-31.
const TOO_EARLY: &str = "a date is before the sheet's calendar starts, where programs disagree on \
                         its day; store such dates as text, as in 1850-03-04";
const DAYS_TO_YEAR_10000: f64 = 2_958_466.0;

#[derive(Clone, Copy)]
pub(super) enum Formula {
    Computed,
    /// From a writer that stores 0 where it has no result.
    Uncomputed,
}

/// Fails with what is wrong, and the remedy.
pub(super) fn text(
    value: &DataRef<'_>,
    formula: Option<Formula>,
    format: Option<&NumberFormat>,
    decimal_comma: bool,
) -> Result<String, &'static str> {
    let number = match value {
        DataRef::Float(number) => Some(*number),
        DataRef::DateTime(time) => Some(time.as_f64()),
        _ => None,
    };
    if matches!((formula, number), (Some(Formula::Uncomputed), Some(0.0))) {
        return Err(UNSAVED);
    }
    if let Some((format, number)) = format.zip(number) {
        return format
            .padded(number)
            .map_or_else(|| text(&DataRef::Float(number), None, None, decimal_comma), Ok);
    }
    Ok(match value {
        DataRef::Empty if formula.is_some() => return Err(UNSAVED),
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) if decimal_comma => number.to_string().replace('.', ","),
        DataRef::Float(number) => number.to_string(),
        DataRef::Bool(value) => value.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::DateTime(time) => time_text(time)?,
        DataRef::Error(error) => error.to_string(),
    })
}

/// A sheet counts days, and only a cell's format says that they are a date or a time of day.
fn time_text(time: &ExcelDateTime) -> Result<String, &'static str> {
    let days = time.as_f64();
    if !(..DAYS_TO_YEAR_10000).contains(&days) {
        return Ok(days.to_string());
    }
    if time.is_duration() || days.abs() < 1.0 {
        let total = (days.abs() * 86_400_000.0).round() as u64;
        let clock = clock(total / 3_600_000, total / 60_000 % 60, total / 1000 % 60, total % 1000);
        return Ok(if days < 0.0 && total > 0 { format!("-{clock}") } else { clock });
    }
    if days < 0.0 {
        return Err(TOO_EARLY);
    }
    Ok(match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, millisecond) => {
            let clock = clock(hour.into(), minute.into(), second.into(), millisecond.into());
            format!("{year:04}-{month:02}-{day:02} {clock}")
        }
    })
}

fn clock(hour: u64, minute: u64, second: u64, millisecond: u64) -> String {
    match millisecond {
        0 => format!("{hour:02}:{minute:02}:{second:02}"),
        _ => format!("{hour:02}:{minute:02}:{second:02}.{millisecond:03}"),
    }
}
