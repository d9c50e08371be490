//! Times that are written out: in literals, after `AS OF`, and as the ends of a series.

use std::convert::Infallible;
use std::ops::ControlFlow;
use std::sync::Arc;

use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::{Expr, ExprSchemable, cast};
use datafusion::sql::sqlparser::ast::{self, TimezoneInfo, visit_expressions_mut};
use zstore::arrow_schema::{DataType, TimeUnit};
use zstore::{Time, Zone};

use super::casts::on_the_right_clock;
use super::functions::wall_times;
use super::kinds::{has_offset, instants, is_wall, zone_of};
use super::statement::Times;
use crate::error::to_engine;

/// Makes a `TIMESTAMPTZ` of each `TIMESTAMP` that is written with an offset. As a wall time, it could
/// not tell the two passes of a repeated hour apart.
pub(crate) fn keep_offsets(query: &mut ast::Query) {
    let ControlFlow::<Infallible>::Continue(()) = visit_expressions_mut(query, |expression| {
        let typed = match expression {
            ast::Expr::TypedString(typed) => Some((&typed.value, &mut typed.data_type)),
            ast::Expr::Cast { expr, data_type, .. } => match &**expr {
                ast::Expr::Value(value) => Some((value, data_type)),
                _ => None,
            },
            _ => None,
        };
        if let Some((value, ast::DataType::Timestamp(_, zone @ TimezoneInfo::None))) = typed
            && value.clone().into_string().is_some_and(|text| has_offset(&text))
        {
            *zone = TimezoneInfo::Tz;
        }
        ControlFlow::Continue(())
    });
}

/// The time that a value stands for, unless it is NULL. A table with no zone takes an instant as
/// the statement shows it.
pub(crate) fn as_time(value: &ScalarValue, has_zone: bool) -> Result<Option<Time>> {
    let value = match zone_of(&value.data_type()) {
        Some(_) if has_zone => value.cast_to(&instants(Zone::UTC))?,
        _ => ScalarValue::try_from_array(&wall_times(&value.to_array()?)?, 0)?,
    };
    let ScalarValue::Utf8(Some(text)) = value.cast_to(&DataType::Utf8)? else { return Ok(None) };
    text.parse().map(Some).map_err(to_engine)
}

/// Puts the ends of a series on one clock, in the nanoseconds that DataFusion wants. Days and months
/// count on the wall clock, and shorter steps between instants count the time that passes.
pub(crate) fn series_arguments(arguments: Vec<Expr>, times: &Arc<Times>) -> Result<Vec<Expr>> {
    let nothing = DFSchema::empty();
    let types = arguments.iter().map(|argument| argument.get_type(&nothing));
    let types = types.collect::<Result<Vec<_>>>()?;
    if !types.iter().any(|own| matches!(own, DataType::Timestamp(..))) {
        return Ok(arguments);
    }
    let is_within_day = matches!(
        arguments.last().and_then(Expr::as_literal),
        Some(ScalarValue::IntervalMonthDayNano(Some(step))) if step.months == 0 && step.days == 0
    );
    let of_tables = times.zone("a series").ok().flatten().filter(|zone| zone.shifts());
    let zone = types.iter().find_map(zone_of).or(of_tables).filter(|_| is_within_day);
    let to = DataType::Timestamp(TimeUnit::Nanosecond, zone.map(|zone| zone.name().into()));
    let convert = |(argument, own): (Expr, DataType)| match is_wall(&own) || zone_of(&own).is_some()
    {
        true => Ok(on_the_right_clock(cast(argument, to.clone()), &nothing, times)?.data),
        false => Ok(argument),
    };
    arguments.into_iter().zip(types).map(convert).collect()
}
