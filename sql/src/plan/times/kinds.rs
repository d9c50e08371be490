//! Telling wall times from instants, in types, text and patterns.

use datafusion::logical_expr::Expr;
use zstore::arrow_schema::{DataType, TimeUnit};
use zstore::plumbing::Clock;
use zstore::{ColumnType, Time, Zone};

pub(super) const WALL: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);

pub(super) fn instants(zone: Zone) -> DataType {
    ColumnType::Instant(zone).arrow_type()
}

pub(super) fn clock(zone: Zone) -> Clock {
    Clock::of(ColumnType::Instant(zone), None)
}

/// The zone of a type of instants.
pub(crate) fn zone_of(data_type: &DataType) -> Option<Zone> {
    match data_type {
        DataType::Timestamp(_, Some(zone)) => zone.parse().ok(),
        _ => None,
    }
}

/// Timestamps in microseconds, of the same kind as this type.
pub(super) fn timestamps_like(data_type: &DataType) -> DataType {
    zone_of(data_type).map_or(WALL, instants)
}

/// Whether this is a date, or a timestamp with no zone.
pub(super) fn is_wall(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Date32 | DataType::Date64 | DataType::Timestamp(_, None))
}

pub(super) fn text_of(expression: &Expr) -> Option<&str> {
    expression.as_literal()?.try_as_str()?
}

/// The time that `text` spells out. Words such as `now` spell none.
pub(super) fn spelled_time(text: &str) -> Option<Time> {
    text.contains(|c: char| c.is_ascii_digit()).then(|| text.parse().ok())?
}

pub(super) fn has_offset(text: &str) -> bool {
    spelled_time(text).is_some_and(|time| time.implied_zone().is_some())
}

/// Whether this is a strftime pattern with an offset, a zone or Unix time.
pub(super) fn is_pattern_of_instants(pattern: &Expr) -> bool {
    let pattern = text_of(pattern).unwrap_or_default().replace("%%", "");
    let mut fields = pattern.split('%').skip(1);
    fields.any(|field| field.trim_start_matches([':', '#']).starts_with(['z', 'Z', '+', 's']))
}
