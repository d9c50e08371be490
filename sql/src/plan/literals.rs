//! Giving a literal the type that its writer meant.
//!
//! | expression | DataFusion alone | here |
//! |---|---|---|
//! | `12345678901234567.89` | the nearest float | a decimal |
//! | `price = '1.504'` | rounds the text to the scale of `price` | the number as written |
//! | `to_date(20240510)` | that many days after 1970 | that date |
//! | `price * 1.1` | a float | a decimal, if `price` is one |
//! | `coalesce(valid_to, '9999-12-31')` | fails, and `nvl` gives text | a time |
//! | `coalesce(zip, 0)` | makes 501 of `'00501'` | text |

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr, RawScalarExpr};
use datafusion::logical_expr::{Expr, ExprSchemable, LogicalPlan, cast, lit};
use datafusion::sql::sqlparser::ast::{
    self, BinaryOperator, CastKind, ExactNumberInfo, visit_expressions_mut,
};
use zstore::arrow_schema::DataType;

use super::rewrite::rewrite_expressions;

/// Any decimal with this many digits reads back from a float.
pub(super) const FLOAT_DIGITS: usize = 15;
const DECIMAL_DIGITS: usize = 38;

/// Makes a decimal of each number that neither an integer nor a float can hold.
pub(super) fn keep_digits(query: &mut ast::Query) {
    let ControlFlow::<Infallible>::Continue(()) = visit_expressions_mut(query, |expression| {
        if let ast::Expr::Value(value) = expression
            && let ast::Value::Number(text, _) = &value.value
            && let text = text.replace('_', "")
            && !is_held(&text)
            && let Some(decimal) = as_decimal(text)
        {
            *expression = decimal;
        }
        ControlFlow::Continue(())
    });
}

/// A number with no sign, in the smallest decimal type that holds it.
pub(super) fn as_decimal(number: String) -> Option<ast::Expr> {
    let (precision, scale) = decimal_size(&number)?;
    let size = ExactNumberInfo::PrecisionAndScale(precision.into(), scale.into());
    Some(ast::Expr::Cast {
        kind: CastKind::Cast,
        expr: Box::new(ast::Expr::value(ast::Value::SingleQuotedString(number))),
        data_type: ast::DataType::Decimal(size),
        format: None,
    })
}

fn is_held(number: &str) -> bool {
    let is_short = number.replace('.', "").trim_matches('0').len() <= FLOAT_DIGITS;
    match number.contains('.') {
        true => is_short || number.parse::<f64>().is_ok_and(|float| float.to_string() == number),
        false => number.parse::<i64>().is_ok(),
    }
}

/// The precision and scale of a number with no sign, if a decimal can hold it.
fn decimal_size(number: &str) -> Option<(u8, i8)> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = whole.trim_start_matches('0').to_owned() + fraction;
    let is_decimal = digits.len() <= DECIMAL_DIGITS && digits.bytes().all(|b| b.is_ascii_digit());
    is_decimal.then_some((digits.len().max(1) as u8, fraction.len() as i8))
}

/// Changes literals, and leaves the planning to DataFusion.
#[derive(Debug)]
pub(super) struct Literals;

impl ExprPlanner for Literals {
    fn plan_binary_op(
        &self,
        mut operation: RawBinaryExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawBinaryExpr>> {
        use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, Minus, Multiply, NotEq, Plus};
        let RawBinaryExpr { op, left, right } = &mut operation;
        if matches!(op, Plus | Minus | Multiply | Eq | NotEq | Lt | LtEq | Gt | GtEq) {
            match_decimal(left, right, schema);
            match_decimal(right, left, schema);
        }
        Ok(PlannerResult::Original(operation))
    }

    fn plan_scalar(
        &self,
        mut call: RawScalarExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawScalarExpr>> {
        // As a cast, it reads its argument as the store does.
        if let ("to_date", [day]) = (call.func.name(), &call.args[..])
            && day.get_type(schema).is_ok_and(|own| own.is_integer())
        {
            return Ok(PlannerResult::Planned(cast(day.clone(), DataType::Date32)));
        }
        let choices = match call.func.name() {
            "coalesce" | "nvl" => &mut call.args[..],
            "nvl2" => call.args.get_mut(1..).unwrap_or_default(),
            _ => &mut [],
        };
        match_choices(choices, schema);
        Ok(PlannerResult::Original(call))
    }
}

/// Does for `IN` and `BETWEEN`, which have no hook in the planner, what it does for `=`.
pub(super) fn match_lists(plan: LogicalPlan) -> Result<LogicalPlan> {
    let match_list = |mut part: Expr, schema: &DFSchema| {
        let (left, others) = match &mut part {
            Expr::InList(list) => (&*list.expr, list.list.iter_mut().collect()),
            Expr::Between(range) => (&*range.expr, vec![&mut *range.low, &mut *range.high]),
            _ => return Ok(Transformed::no(part)),
        };
        others.into_iter().for_each(|other| match_decimal(other, left, schema));
        Ok(Transformed::yes(part))
    };
    let matched = plan.transform_up_with_subqueries(|node| {
        rewrite_expressions(node, |all, schema| all.transform_up(|part| match_list(part, schema)))
    });
    Ok(matched?.data)
}

/// Gives the choices of `coalesce` a type that changes none of a column's values.
fn match_choices(choices: &mut [Expr], schema: &DFSchema) {
    let is_text = |choice: &Expr| matches!(choice, Expr::Literal(ScalarValue::Utf8(_), _));
    let first = |leads: fn(&DataType) -> bool| {
        let mut typed = choices.iter().filter(|choice| !is_text(choice));
        typed.find_map(|choice| Some((choice.clone(), choice.get_type(schema).ok().filter(leads)?)))
    };
    let lead = [DataType::is_temporal, DataType::is_string, DataType::is_decimal]
        .into_iter()
        .find_map(first);
    let Some((lead, to)) = lead else { return };
    for choice in choices {
        let is_number = choice.get_type(schema).is_ok_and(|own| own.is_numeric());
        if to.is_decimal() {
            match_decimal(choice, &lead, schema);
        } else if to.is_string() && is_number || to.is_temporal() && is_text(choice) {
            *choice = cast(choice.clone(), to.clone());
        }
    }
}

fn match_decimal(operand: &mut Expr, other: &Expr, schema: &DFSchema) {
    let number = match operand {
        Expr::Literal(ScalarValue::Float64(Some(float)), _) => float.to_string(),
        Expr::Literal(ScalarValue::Utf8(Some(text)), _) => text.trim().to_owned(),
        _ => return,
    };
    if other.get_type(schema).is_ok_and(|own| own.is_decimal())
        && let Some((precision, scale)) = decimal_size(number.trim_start_matches(['-', '+']))
    {
        *operand = cast(lit(number), DataType::Decimal128(precision, scale));
    }
}
