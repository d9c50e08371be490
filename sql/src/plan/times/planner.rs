//! The types of timestamps, and the calls that make one.

use std::sync::Arc;

use datafusion::arrow::compute::DatePart;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::functions::datetime::{to_timestamp_micros, to_timestamp_seconds};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawScalarExpr, TypePlanner};
use datafusion::logical_expr::{Expr, ExprSchemable, ScalarUDF, cast, lit};
use datafusion::sql::sqlparser::ast::{self, TimezoneInfo};
use zstore::Zone;
use zstore::arrow_array::types::IntervalMonthDayNano;
use zstore::arrow_schema::{DataType, Field, FieldRef, IntervalUnit, TimeUnit};

use super::casts::from_utc;
use super::functions::{TimeFunction, wall_times};
use super::kinds::{
    WALL, clock, has_offset, instants, is_pattern_of_instants, is_wall, text_of, timestamps_like,
    zone_of,
};
use super::statement::Times;
use crate::error::{to_engine, unsupported};

const MICROS_PER_DAY: i64 = 86_400_000_000;

#[derive(Debug)]
pub(crate) struct TimePlanner(pub Arc<Times>);

impl TypePlanner for TimePlanner {
    fn plan_type_field(&self, written: &ast::DataType) -> Result<Option<FieldRef>> {
        use ast::DataType::{Datetime, Timestamp};
        let data_type = match written {
            Timestamp(None, TimezoneInfo::None) | Datetime(None) => WALL,
            Timestamp(digits, TimezoneInfo::Tz | TimezoneInfo::WithTimeZone) => {
                let (_, own) = self.0.instant_type("a time with an offset", Zone::UTC)?;
                match digits {
                    Some(0) => in_unit(own, TimeUnit::Second),
                    Some(3) => in_unit(own, TimeUnit::Millisecond),
                    _ => own,
                }
            }
            _ => return Ok(None),
        };
        Ok(Some(Arc::new(Field::new("", data_type, true))))
    }
}

impl ExprPlanner for TimePlanner {
    fn plan_scalar(
        &self,
        call: RawScalarExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawScalarExpr>> {
        let type_of = |value: &Expr| value.get_type(schema).unwrap_or(DataType::Null);
        let (function, arguments) = (&call.func, &call.args[..]);
        let planned = match (function.name(), arguments) {
            ("now", []) => Some(lit(self.now()?)),
            ("current_date", []) => Some(self.wall_now(DataType::Date32)?),
            ("current_time", []) => Some(self.wall_now(DataType::Time64(TimeUnit::Nanosecond))?),
            ("from_unixtime", [_]) => Some(self.of_utc(function.call(arguments.into()))?),
            ("to_unixtime", [text, ..]) if type_of(text).is_string() => {
                let time = match arguments {
                    [_] => {
                        cast(text.clone(), instants(self.0.zone("Unix time")?.unwrap_or(Zone::UTC)))
                    }
                    _ => self.by_patterns(&to_timestamp_micros(&Default::default()), arguments)?,
                };
                Some(function.call(vec![time]))
            }
            (name, [first, ..]) if name.starts_with("to_timestamp") => {
                Some(self.to_timestamp(function, arguments, &type_of(first))?)
            }
            ("date_trunc", [unit, time]) => text_of(unit)
                .and_then(bins_of_unit)
                .and_then(|(stride, origin)| bin(stride, time, &type_of(time), origin)),
            ("date_bin", [stride, time]) => bin(stride.clone(), time, &type_of(time), midnight(0)),
            ("date_bin", [stride, time, origin]) => {
                bin(stride.clone(), time, &type_of(time), origin.clone())
            }
            _ => None,
        };
        Ok(planned.map_or(PlannerResult::Original(call), PlannerResult::Planned))
    }
}

impl TimePlanner {
    fn now(&self) -> Result<ScalarValue> {
        let (zone, data_type) = self.0.instant_type("the present time", Zone::machine())?;
        let micros = self.0.now.as_microsecond();
        Ok(match data_type == WALL {
            true => ScalarValue::TimestampMicrosecond(Some(clock(zone).wall(micros)), None),
            false => ScalarValue::TimestampMicrosecond(Some(micros), Some(zone.name().into())),
        })
    }

    fn wall_now(&self, part: DataType) -> Result<Expr> {
        let wall = ScalarValue::try_from_array(&wall_times(&self.now()?.to_array()?)?, 0)?;
        wall.cast_to(&part).map(lit)
    }

    /// For a time that DataFusion gives in UTC, with no zone.
    fn of_utc(&self, time: Expr) -> Result<Expr> {
        let (zone, data_type) = self.0.instant_type("Unix time, or an offset,", Zone::UTC)?;
        Ok(cast(from_utc(time, zone), data_type))
    }

    fn to_timestamp(
        &self,
        function: &ScalarUDF,
        arguments: &[Expr],
        from: &DataType,
    ) -> Result<Expr> {
        let unit = match function.name() {
            "to_timestamp_seconds" => TimeUnit::Second,
            "to_timestamp_millis" => TimeUnit::Millisecond,
            _ => TimeUnit::Microsecond,
        };
        match arguments {
            // Nanoseconds would end in 2262.
            [_] if from.is_integer() && function.name() == "to_timestamp" => {
                self.of_utc(to_timestamp_seconds(&Default::default()).call(arguments.into()))
            }
            [number] if from.is_numeric() => self.of_utc(function.call(vec![number.clone()])),
            [text] if text_of(text).is_some_and(has_offset) => {
                let (_, data_type) = self.0.instant_type("a time with an offset", Zone::UTC)?;
                Ok(cast(text.clone(), in_unit(data_type, unit)))
            }
            [text] if from.is_string() && text_of(text).is_none() => {
                let read = TimeFunction::Read { times: self.0.clone(), to: WALL, is_strict: true };
                Ok(cast(read.call(arguments.into()), in_unit(WALL, unit)))
            }
            [time] => Ok(cast(time.clone(), in_unit(timestamps_like(from), unit))),
            _ => self.by_patterns(function, arguments),
        }
    }

    /// The arguments are a text, and then the patterns that it may have.
    fn by_patterns(&self, function: &ScalarUDF, arguments: &[Expr]) -> Result<Expr> {
        let (time, patterns) = (function.call(arguments.into()), &arguments[1..]);
        match patterns.iter().filter(|pattern| is_pattern_of_instants(pattern)).count() {
            0 => Ok(time),
            all if all == patterns.len() => self.of_utc(time),
            _ => {
                let what = "a mix of patterns with and without an offset";
                Err(to_engine(unsupported(what, "choose between two calls with CASE")))
            }
        }
    }
}

fn in_unit(timestamps: DataType, unit: TimeUnit) -> DataType {
    DataType::Timestamp(unit, zone_of(&timestamps).map(|zone| zone.name().into()))
}

fn midnight(days_after_1970: i64) -> Expr {
    lit(ScalarValue::TimestampMicrosecond(Some(days_after_1970 * MICROS_PER_DAY), None))
}

/// The stride and the origin with which `date_bin` truncates to a unit. It reaches the year 9999,
/// which `date_trunc` does not.
fn bins_of_unit(unit: &str) -> Option<(Expr, Expr)> {
    const SECOND: i64 = 1_000_000_000;
    const FIRST_MONDAY: i64 = 4;
    let (months, days, nanoseconds) = match unit.to_lowercase().parse().ok()? {
        DatePart::Year => (12, 0, 0),
        DatePart::Quarter => (3, 0, 0),
        DatePart::Month => (1, 0, 0),
        DatePart::Week => (0, 7, 0),
        DatePart::Day => (0, 1, 0),
        DatePart::Hour => (0, 0, 3600 * SECOND),
        DatePart::Minute => (0, 0, 60 * SECOND),
        DatePart::Second => (0, 0, SECOND),
        DatePart::Millisecond => (0, 0, 1_000_000),
        DatePart::Microsecond => (0, 0, 1000),
        _ => return None,
    };
    let stride = IntervalMonthDayNano { months, days, nanoseconds };
    let origin = midnight(if days == 7 { FIRST_MONDAY } else { 0 });
    Some((lit(ScalarValue::IntervalMonthDayNano(Some(stride))), origin))
}

/// `None` for a time of day, which is left to DataFusion.
fn bin(stride: Expr, time: &Expr, own: &DataType, origin: Expr) -> Option<Expr> {
    (is_wall(own) || own.is_string() || zone_of(own).is_some()).then(|| {
        let stride = cast(stride, DataType::Interval(IntervalUnit::MonthDayNano));
        TimeFunction::Bin.call(vec![
            stride,
            cast(time.clone(), timestamps_like(own)),
            cast(origin, WALL),
        ])
    })
}
