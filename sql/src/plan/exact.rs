//! Casts that read times and numbers as the store does, where DataFusion's would fail or be wrong.
//!
//! | condition | DataFusion alone | here |
//! |---|---|---|
//! | `valid_to = '9999-12-31'` | fails: it compares in nanoseconds, which end in 2262 | microseconds |
//! | `valid_from <= 20240510` | that many days after 1970 | that date |
//! | `valid_from <= '2024-05-10T00:00:00Z'` | midnight, in any table | in the table's zone |
//! | `valid_to = '9999-99-99'` | fails | the open end, where a table spells it so |
//! | `price = 19.99` | compares with 19.989999999999998 | 19.99 |

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::config::ConfigOptions;
use datafusion::logical_expr::{
    Cast, Expr, ExprSchemable, LogicalPlan, LogicalPlanBuilder, TryCast, Union, cast, lit, try_cast,
};
use datafusion::optimizer::AnalyzerRule;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use zstore::arrow_schema::{DataType, TimeUnit};

use super::rewrite::rewrite_expressions;
use super::times::{Times, on_the_right_clock};

/// Runs once DataFusion has written out every implicit cast.
#[derive(Debug)]
pub(super) struct ExactCasts(pub Arc<Times>);

impl AnalyzerRule for ExactCasts {
    fn name(&self) -> &str {
        "exact_casts"
    }

    fn analyze(&self, plan: LogicalPlan, options: &ConfigOptions) -> Result<LogicalPlan> {
        // A recursive query has the unit of its timestamps fixed.
        let mut keeps_nanoseconds = false;
        plan.apply_with_subqueries(|node| {
            let has = || node.schema().fields().iter().any(|f| in_micros(f.data_type()).is_some());
            keeps_nanoseconds |= matches!(node, LogicalPlan::RecursiveQuery(_)) && has();
            Ok(TreeNodeRecursion::Continue)
        })?;
        let plan = plan.transform_up_with_subqueries(|node| {
            let node = rewrite_expressions(node, |expression, schema| match keeps_nanoseconds {
                true => expression.transform_up(|part| exact_part(part, schema, &self.0)),
                false => exact_casts(expression, schema, &self.0),
            })?;
            retyped(node.data).map(Transformed::yes)
        })?;
        // The few functions that take only nanoseconds get their casts back.
        TypeCoercion::new().analyze(plan.data, options)
    }
}

fn retyped(node: LogicalPlan) -> Result<LogicalPlan> {
    match node {
        LogicalPlan::Values(rows) => LogicalPlanBuilder::values(rows.values)?.build(),
        LogicalPlan::Union(all) => {
            Union::try_new_with_loose_types(all.inputs).map(LogicalPlan::Union)
        }
        other => other.recompute_schema(),
    }
}

pub(super) fn exact_casts(
    expression: Expr,
    schema: &DFSchema,
    times: &Arc<Times>,
) -> Result<Transformed<Expr>> {
    expression.transform_up(|part| {
        exact_part(part, schema, times)?.transform_data(|part| without_nanoseconds(part, schema))
    })
}

fn exact_part(part: Expr, schema: &DFSchema, times: &Arc<Times>) -> Result<Transformed<Expr>> {
    exact_argument(part, schema)?.transform_data(|part| on_the_right_clock(part, schema, times))
}

/// Gives a cast text to read, where that is exact and its own argument is not.
fn exact_argument(mut expression: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let (Expr::Cast(Cast { expr: from, field }) | Expr::TryCast(TryCast { expr: from, field })) =
        &mut expression
    else {
        return Ok(Transformed::no(expression));
    };
    let to = field.data_type();
    let text = match from.as_ref() {
        Expr::Literal(ScalarValue::Float64(Some(float)), _) if to.is_decimal() => {
            Some(float.to_string())
        }
        _ => None,
    };
    let is_inexact = |own: DataType| {
        own.is_floating() && to.is_decimal() || own.is_integer() && *to == DataType::Date32
    };
    **from = match text {
        Some(text) => lit(text),
        None if from.get_type(schema).is_ok_and(is_inexact) => {
            cast((**from).clone(), DataType::Utf8)
        }
        None => return Ok(Transformed::no(expression)),
    };
    Ok(Transformed::yes(expression))
}

pub(super) fn in_micros(data_type: &DataType) -> Option<DataType> {
    match data_type {
        DataType::Timestamp(TimeUnit::Nanosecond, zone) => {
            Some(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))
        }
        _ => None,
    }
}

fn without_nanoseconds(expression: Expr, schema: &DFSchema) -> Result<Transformed<Expr>> {
    let may_make_time = matches!(
        expression,
        Expr::Cast(_)
            | Expr::TryCast(_)
            | Expr::Literal(..)
            | Expr::ScalarFunction(_)
            | Expr::BinaryExpr(_)
            | Expr::OuterReferenceColumn(..)
    );
    // A part whose arguments have changed type may have none until it is coerced again.
    let own = may_make_time.then(|| expression.get_type(schema).ok()).flatten();
    let Some(to) = own.as_ref().and_then(in_micros) else { return Ok(Transformed::no(expression)) };
    Ok(Transformed::yes(match expression {
        Expr::Cast(Cast { expr: from, .. }) if from.get_type(schema)? == to => *from,
        Expr::Cast(Cast { expr: from, .. }) => cast(*from, to),
        Expr::TryCast(TryCast { expr: from, .. }) => try_cast(*from, to),
        Expr::OuterReferenceColumn(field, column) => {
            Expr::OuterReferenceColumn(Arc::new(field.as_ref().clone().with_data_type(to)), column)
        }
        other => cast(other, to),
    }))
}
