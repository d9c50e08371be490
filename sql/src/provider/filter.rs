//! DataFusion's conditions as the store's filters.
//!
//! DataFusion does not test a pushed condition again, so only what means exactly the same in both
//! is translated: both sides of a comparison have one type, and only a date may be cast.

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, ScalarValue};
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::{BinaryExpr, Cast, Expr, Like, Operator, lit};
use zstore::arrow_schema::{DataType, Fields, TimeUnit};
use zstore::jiff::civil::{DateTime, date};
use zstore::jiff::{SignedDuration, Timestamp};
use zstore::plumbing::Clock;
use zstore::{ColumnType, Filter, Term, Value};

/// It bounds the recursion, here and in the store.
const MAX_DEPTH: usize = 20;

pub(super) fn translate(condition: &Expr, columns: &Fields) -> Option<Filter> {
    Translator(columns).condition(condition, 0)
}

/// A condition for people to read. DataFusion shows a timestamp as a number.
pub(super) fn shown(condition: &Expr) -> Result<String> {
    let readable = condition.clone().transform(|part| match part.as_literal() {
        Some(time @ ScalarValue::TimestampMicrosecond(..)) => {
            Ok(Transformed::yes(time.cast_to(&DataType::Utf8).map_or(part.clone(), lit)))
        }
        _ => Ok(Transformed::no(part)),
    });
    Ok(readable?.data.human_display().to_string())
}

struct Translator<'a>(&'a Fields);

impl Translator<'_> {
    fn condition(&self, expression: &Expr, depth: usize) -> Option<Filter> {
        let inner = |part| (depth < MAX_DEPTH).then(|| self.condition(part, depth + 1))?;
        let negated_if = |negated: bool, filter: Filter| if negated { !filter } else { filter };
        Some(match expression {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => match op {
                Operator::And => inner(left)?.and(inner(right)?),
                Operator::Or => inner(left)?.or(inner(right)?),
                _ => self
                    .compare(left, *op, right)
                    .or_else(|| self.compare(right, op.swap()?, left))?,
            },
            Expr::InList(InList { expr, list, negated }) if !list.is_empty() => {
                let (column, data_type) = self.column(expr)?;
                let terms = list.iter().map(|item| self.term(item, data_type));
                negated_if(*negated, Filter::is_in(column, terms.collect::<Option<Vec<_>>>()?))
            }
            Expr::Like(Like {
                negated,
                expr,
                pattern,
                escape_char: None,
                case_insensitive: false,
            }) => {
                // To DataFusion a backslash is an escape, and to the store a character.
                let pattern = pattern.as_literal()?.try_as_str()?.filter(|p| !p.contains('\\'))?;
                negated_if(*negated, Filter::like(self.column(expr)?.0, pattern))
            }
            Expr::IsNull(column) => Filter::is_null(self.column(column)?.0),
            Expr::IsNotNull(column) => !Filter::is_null(self.column(column)?.0),
            Expr::Not(part) => !inner(part)?,
            Expr::IsTrue(part) => inner(part)?.is_true(),
            Expr::IsNotTrue(part) => !inner(part)?.is_true(),
            Expr::IsFalse(part) => (!inner(part)?).is_true(),
            Expr::IsNotFalse(part) => !(!inner(part)?).is_true(),
            _ => match self.column(expression)? {
                (column, DataType::Boolean) => Filter::eq(column, true),
                _ => return None,
            },
        })
    }

    fn compare(&self, column: &Expr, operator: Operator, other: &Expr) -> Option<Filter> {
        let (column, data_type) = self.column(column)?;
        let other = self.term(other, data_type)?;
        Some(match operator {
            Operator::Eq => Filter::eq(column, other),
            Operator::NotEq => Filter::ne(column, other),
            Operator::Lt => Filter::lt(column, other),
            Operator::LtEq => Filter::le(column, other),
            Operator::Gt => Filter::gt(column, other),
            Operator::GtEq => Filter::ge(column, other),
            Operator::IsDistinctFrom => Filter::is_distinct_from(column, other),
            Operator::IsNotDistinctFrom => !Filter::is_distinct_from(column, other),
            _ => return None,
        })
    }

    /// A column's name, and the type that it is compared in.
    fn column<'a>(&'a self, expression: &'a Expr) -> Option<(&'a str, &'a DataType)> {
        match expression {
            Expr::Column(column) => self
                .0
                .find(&column.name)
                .map(|(_, field)| (field.name().as_str(), field.data_type())),
            // The store, too, takes a date for its midnight.
            Expr::Cast(Cast { expr, field }) => match (self.column(expr)?, field.data_type()) {
                (
                    (name, DataType::Date32),
                    to @ DataType::Timestamp(TimeUnit::Microsecond, None),
                ) => Some((name, to)),
                _ => None,
            },
            _ => None,
        }
    }

    fn term(&self, expression: &Expr, data_type: &DataType) -> Option<Term> {
        match expression {
            Expr::Literal(own, _) if own.data_type() == *data_type => value(own).map(Term::from),
            _ => self
                .column(expression)
                .filter(|(_, own)| *own == data_type)
                .map(|(name, _)| Term::column(name)),
        }
    }
}

fn value(literal: &ScalarValue) -> Option<Value> {
    Some(match literal {
        _ if literal.is_null() => Value::Null,
        ScalarValue::Boolean(value) => (*value).into(),
        ScalarValue::Int64(value) => (*value).into(),
        &ScalarValue::Float64(Some(value)) if is_plain(value) => value.into(),
        &ScalarValue::Decimal128(Some(unscaled), _, scale) => {
            Value::Decimal { unscaled, scale: scale.try_into().ok()? }
        }
        ScalarValue::Utf8(text) => text.clone().into(),
        ScalarValue::Binary(bytes) => bytes.clone().into(),
        &ScalarValue::Date32(Some(days)) => {
            after_1970(i64::from(days).checked_mul(86_400_000_000)?)?.date().into()
        }
        &ScalarValue::TimestampMicrosecond(Some(micros), None) => after_1970(micros)?.into(),
        ScalarValue::TimestampMicrosecond(Some(micros), Some(zone)) => {
            let zone = zone.parse().ok()?;
            match Timestamp::from_microsecond(*micros) {
                Ok(instant) => Value::Instant(instant, zone),
                // jiff's instants end a day before the usual open end.
                Err(_) => {
                    after_1970(Clock::of(ColumnType::Instant(zone), None).wall(*micros))?.into()
                }
            }
        }
        _ => return None,
    })
}

/// The store takes a float for its shortest decimal, which is beyond doubt only up to 15 digits.
/// NaN, the infinities and -0.0 stay with DataFusion.
fn is_plain(value: f64) -> bool {
    let text = value.to_string();
    value.is_finite() && text != "-0" && text.bytes().filter(u8::is_ascii_digit).count() <= 15
}

fn after_1970(micros: i64) -> Option<DateTime> {
    let time = date(1970, 1, 1).at(0, 0, 0, 0).checked_add(SignedDuration::from_micros(micros));
    time.ok().filter(|time| time.year() >= 1)
}
