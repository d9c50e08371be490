//! Replacing the casts, calls and arithmetic that would take a wall time for UTC, or the reverse.

use std::sync::Arc;

use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    BinaryExpr, Cast, Expr, ExprSchemable, Operator, TryCast, cast, lit, try_cast,
};
use zstore::Zone;
use zstore::arrow_schema::{DataType, IntervalUnit, TimeUnit};

use super::functions::TimeFunction;
use super::kinds::{
    WALL, instants, is_pattern_of_instants, is_wall, text_of, timestamps_like, zone_of,
};
use super::statement::Times;

const UNIX_TIME: &str = "Unix time";
const MIXING: &str = "a wall-clock time beside an instant";

/// For one part of an expression, once DataFusion has written out its casts. It keeps the part's type.
pub(crate) fn on_the_right_clock(
    part: Expr,
    schema: &DFSchema,
    times: &Arc<Times>,
) -> Result<Transformed<Expr>> {
    let converter = Converter { schema, times };
    let changed = match &part {
        Expr::Cast(Cast { expr, field }) => {
            let to = field.data_type();
            converter.before_cast(expr, to, true)?.map(|ready| cast(ready, to.clone()))
        }
        Expr::TryCast(TryCast { expr, field }) => {
            let to = field.data_type();
            converter.before_cast(expr, to, false)?.map(|ready| try_cast(ready, to.clone()))
        }
        Expr::ScalarFunction(call) => converter.call(call)?,
        Expr::BinaryExpr(operation) => converter.arithmetic(operation)?,
        _ => None,
    };
    Ok(changed.map_or(Transformed::no(part), Transformed::yes))
}

/// A time that DataFusion has given in UTC with no zone, as an instant in `zone`.
pub(super) fn from_utc(time: Expr, zone: Zone) -> Expr {
    cast(to_instant(time, Zone::UTC), instants(zone))
}

fn to_instant(wall: Expr, zone: Zone) -> Expr {
    TimeFunction::Instant(zone).call(vec![wall])
}

pub(super) fn to_wall(instant: Expr) -> Expr {
    TimeFunction::Wall.call(vec![instant])
}

struct Converter<'a> {
    schema: &'a DFSchema,
    times: &'a Arc<Times>,
}

impl Converter<'_> {
    /// A part whose arguments have changed type may have none until it is coerced again.
    fn type_of(&self, part: &Expr) -> DataType {
        part.get_type(self.schema).unwrap_or(DataType::Null)
    }

    /// What to cast in place of `value`, where DataFusion's cast of it would be wrong.
    fn before_cast(&self, value: &Expr, to: &DataType, is_strict: bool) -> Result<Option<Expr>> {
        let is_timestamp = matches!(to, DataType::Timestamp(..));
        if !(to.is_temporal() || to.is_string() || to.is_numeric()) {
            return Ok(None);
        }
        let from = self.type_of(value);
        Ok(Some(match (zone_of(&from), zone_of(to)) {
            _ if from.is_string() && (is_timestamp || *to == DataType::Date32) => {
                let to = if is_timestamp { timestamps_like(to) } else { DataType::Date32 };
                match text_of(value) {
                    Some(text) => return Ok(self.times.read(text, &to)?.map(lit)),
                    None => TimeFunction::Read { times: self.times.clone(), to, is_strict }
                        .call(vec![value.clone()]),
                }
            }
            (_, own) if from.is_numeric() && is_timestamp => {
                // An integer counts seconds, which DataFusion sees to only in a cast to nanoseconds.
                let utc = match from.is_integer() {
                    true => cast(
                        cast(value.clone(), DataType::Int64),
                        DataType::Timestamp(TimeUnit::Second, None),
                    ),
                    false => cast(cast(value.clone(), DataType::Float64) * lit(1e6), WALL),
                };
                match own {
                    Some(zone) => from_utc(utc, zone),
                    None => to_wall(from_utc(utc, self.unix_zone()?)),
                }
            }
            (None, _) if matches!(from, DataType::Timestamp(..)) && to.is_numeric() => {
                let DataType::Timestamp(unit, _) = from else { return Ok(None) };
                let zone = self.unix_zone()?;
                cast(
                    to_instant(value.clone(), zone),
                    DataType::Timestamp(unit, Some(zone.name().into())),
                )
            }
            (None, Some(zone)) if is_wall(&from) => {
                to_instant(value.clone(), self.wall_zone(value, zone)?)
            }
            (Some(own), None) if is_timestamp => {
                let zone = self.times.zone(MIXING).ok().flatten().unwrap_or(own);
                to_wall(cast(value.clone(), instants(zone)))
            }
            (Some(own), None)
                if to.is_temporal() || to.is_string() && self.times.is_stand_in(own) =>
            {
                to_wall(value.clone())
            }
            _ => return Ok(None),
        }))
    }

    fn unix_zone(&self) -> Result<Zone> {
        Ok(self.times.zone(UNIX_TIME)?.unwrap_or(Zone::UTC))
    }

    /// The zone of a wall time that meets instants in `other`.
    fn wall_zone(&self, wall: &Expr, other: Zone) -> Result<Zone> {
        let suits_any = !wall.any_column_refs() || self.type_of(wall) == DataType::Date32;
        match self.times.zone(MIXING) {
            Err(_) if suits_any => Ok(other),
            zone => Ok(zone?.unwrap_or(other)),
        }
    }

    /// Gives a function the kind of time that it is right for.
    fn call(&self, call: &ScalarFunction) -> Result<Option<Expr>> {
        let is_of_instant = |part| {
            let part = text_of(part).unwrap_or_default().to_lowercase();
            part.contains("epoch") || part.contains("timezone")
        };
        let (at, needs_instant) = match (call.name(), &call.args[..]) {
            ("to_unixtime", [_]) => (0, true),
            ("date_part", [part, _]) => (1, is_of_instant(part)),
            ("to_char", [_, pattern]) if text_of(pattern).is_some() => {
                (0, is_pattern_of_instants(pattern))
            }
            ("to_date" | "to_time" | "to_local_time", [_]) => (0, false),
            _ => return Ok(None),
        };
        let (mut time, mut call) = (call.args[at].clone(), call.clone());
        let own = self.type_of(&time);
        if own.is_string() && call.name() == "to_date" {
            let Some(wall) = self.before_cast(&time, &WALL, true)? else { return Ok(None) };
            time = wall;
        }
        let (was_text, own) = (own.is_string(), self.type_of(&time));
        call.args[at] = match needs_instant {
            true if is_wall(&own) => to_instant(time, self.unix_zone()?),
            false if zone_of(&own).is_some() => to_wall(time),
            false if was_text => time,
            _ => return Ok(None),
        };
        Ok(Some(Expr::ScalarFunction(call)))
    }

    fn arithmetic(&self, BinaryExpr { left, op, right }: &BinaryExpr) -> Result<Option<Expr>> {
        if !matches!(op, Operator::Plus | Operator::Minus) {
            return Ok(None);
        }
        let types = [self.type_of(left), self.type_of(right)];
        let zoned = |at: usize| Some((at, zone_of(&types[at])?));
        let Some((at, zone)) = zoned(0).or_else(|| zoned(1)) else { return Ok(None) };
        let (mut sides, other) = ([(**left).clone(), (**right).clone()], 1 - at);
        if matches!(types[other], DataType::Interval(_)) {
            let interval =
                cast(sides[other].clone(), DataType::Interval(IntervalUnit::MonthDayNano));
            let interval = if *op == Operator::Minus { -interval } else { interval };
            let sum = TimeFunction::Add.call(vec![sides[at].clone(), interval]);
            return Ok(Some(cast(sum, types[at].clone())));
        }
        if !is_wall(&types[other]) {
            return Ok(None);
        }
        let instant = to_instant(sides[other].clone(), self.wall_zone(&sides[other], zone)?);
        sides[other] = cast(instant, types[at].clone());
        let [left, right] = sides;
        Ok(Some(Expr::BinaryExpr(BinaryExpr::new(left.into(), *op, right.into()))))
    }
}
