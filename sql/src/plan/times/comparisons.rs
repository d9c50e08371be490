//! Choosing one clock for the times that meet in an expression, as the store's filters do.
//!
//! | these meet | DataFusion alone | here |
//! |---|---|---|
//! | a date, and text with a time of day | drops the time of day | the date is its midnight |
//! | a date and an instant | compares wall times, which repeat | instants |
//! | a column of wall times and a constant instant | converts each row | converts the constant |

use std::iter::once;
use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::{
    BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, Projection, cast,
};
use zstore::arrow_schema::DataType;

use super::kinds::{WALL, instants, is_wall, spelled_time, text_of, timestamps_like, zone_of};
use crate::plan::rewrite::rewrite_expressions;

/// For a plan that has no implicit casts yet.
pub(crate) fn match_clocks(plan: LogicalPlan) -> Result<LogicalPlan> {
    let matched = plan.transform_up_with_subqueries(|mut node| {
        if let LogicalPlan::Union(union) = &mut node {
            match_union(&mut union.inputs)?;
        }
        rewrite_expressions(node, |all, schema| {
            all.transform_up(|mut part| {
                let changed = read_text_arguments(&mut part, schema)
                    | match_compared(compared(&mut part), schema)
                    | dates_to_instants(combined(&mut part), schema);
                Ok(Transformed::new_transformed(part, changed))
            })
        })
    });
    Ok(matched?.data)
}

/// Makes instants of the dates that share a column with instants.
fn match_union(inputs: &mut [Arc<LogicalPlan>]) -> Result<()> {
    let schemas: Vec<_> = inputs.iter().map(|input| input.schema().clone()).collect();
    let zone_at =
        |at: usize| schemas.iter().find_map(|own| zone_of(own.fields().get(at)?.data_type()));
    for (input, schema) in inputs.iter_mut().zip(&schemas) {
        let mut changed = false;
        let columns = schema.iter().enumerate().map(|(at, (table, field))| {
            let column = Expr::from((table, field));
            let Some(zone) = zone_at(at).filter(|_| *field.data_type() == DataType::Date32) else {
                return column;
            };
            changed = true;
            cast(column, instants(zone)).alias_qualified(table.cloned(), field.name())
        });
        let columns = columns.collect();
        if changed {
            *input =
                Arc::new(LogicalPlan::Projection(Projection::try_new(columns, input.clone())?));
        }
    }
    Ok(())
}

/// DataFusion reads a function's text itself, in UTC, unless the text has a cast.
fn read_text_arguments(part: &mut Expr, schema: &DFSchema) -> bool {
    let Expr::ScalarFunction(call) = part else { return false };
    let (first, to) = match call.func.name() {
        "date_part" => (1, Some(WALL)),
        "nullif" | "greatest" | "least" => {
            let mut types = call.args.iter().map(|argument| type_of(argument, schema));
            (0, types.find(|own| matches!(own, DataType::Timestamp(..))))
        }
        _ => (0, None),
    };
    let Some(to) = to.as_ref().map(timestamps_like) else { return false };
    let mut changed = false;
    for text in call.args.iter_mut().skip(first).filter(|own| text_of(own).is_some()) {
        *text = cast(text.clone(), to.clone());
        changed = true;
    }
    changed
}

/// The values that `part` compares with each other.
fn compared(part: &mut Expr) -> Vec<&mut Expr> {
    use Operator::{Eq, Gt, GtEq, IsDistinctFrom, IsNotDistinctFrom, Lt, LtEq, NotEq};
    match part {
        Expr::BinaryExpr(BinaryExpr {
            left,
            op: Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom,
            right,
        }) => vec![left, right],
        Expr::Between(range) => vec![&mut range.expr, &mut range.low, &mut range.high],
        Expr::InList(list) => once(&mut *list.expr).chain(&mut list.list).collect(),
        Expr::ScalarFunction(call)
            if matches!(call.func.name(), "nullif" | "greatest" | "least") =>
        {
            call.args.iter_mut().collect()
        }
        Expr::Case(case) if case.expr.is_some() => {
            let whens = case.when_then_expr.iter_mut().map(|(when, _)| &mut **when);
            case.expr.as_deref_mut().into_iter().chain(whens).collect()
        }
        _ => Vec::new(),
    }
}

/// The values that `part` chooses among, or subtracts.
fn combined(part: &mut Expr) -> Vec<&mut Expr> {
    match part {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Minus, right }) => vec![left, right],
        Expr::Case(case) => {
            let thens = case.when_then_expr.iter_mut().map(|(_, then)| &mut **then);
            thens.chain(case.else_expr.as_deref_mut()).collect()
        }
        Expr::ScalarFunction(call) => match call.func.name() {
            "coalesce" | "nvl" => call.args.iter_mut().collect(),
            "nvl2" => call.args.iter_mut().skip(1).collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

fn type_of(value: &Expr, schema: &DFSchema) -> DataType {
    value.get_type(schema).unwrap_or(DataType::Null)
}

fn match_compared(values: Vec<&mut Expr>, schema: &DFSchema) -> bool {
    let varies = |value: &Expr| value.any_column_refs() || value.contains_outer();
    let types: Vec<_> = values.iter().map(|value| type_of(value, schema)).collect();
    let any_varying = |is_of_kind: fn(&DataType) -> bool| {
        values.iter().zip(&types).any(|(value, own)| is_of_kind(own) && varies(value))
    };
    let is_instant = |own: &DataType| zone_of(own).is_some();
    if types.iter().any(is_instant) && (any_varying(is_instant) || !any_varying(is_wall)) {
        return dates_to_instants(values, schema);
    }
    let (has_date, mut changed) = (types.contains(&DataType::Date32), false);
    for (value, own) in values.into_iter().zip(&types) {
        let may_have_time_of_day = || match text_of(value) {
            Some(text) => {
                text.eq_ignore_ascii_case("now")
                    || spelled_time(text).is_some_and(|time| !time.is_date())
            }
            None => own.is_string(),
        };
        if is_instant(own) || has_date && may_have_time_of_day() {
            *value = cast(value.clone(), WALL);
            changed = true;
        }
    }
    changed
}

fn dates_to_instants(values: Vec<&mut Expr>, schema: &DFSchema) -> bool {
    let types: Vec<_> = values.iter().map(|value| type_of(value, schema)).collect();
    let Some(zone) = types.iter().find_map(zone_of) else { return false };
    for (value, _) in values.into_iter().zip(&types).filter(|(_, own)| **own == DataType::Date32) {
        *value = cast(value.clone(), instants(zone));
    }
    types.contains(&DataType::Date32)
}
