//! Filters from values, for programs that have no SQL text.

use std::ops::Not;
use std::sync::Arc;

use super::Filter;
use super::condition::{Accepted, Operand};
use super::expression::Expression;
use super::like::Pattern;
use crate::values::Literal;
use crate::{Error, Result, Value};

/// What a [`Filter`] compares a column with: anything that is a [`Value`], or another column.
#[derive(Clone, Debug)]
pub struct Term(Operand);

impl Term {
    /// The column of this name.
    pub fn column(name: &str) -> Self {
        Self(Operand::Column(name.into()))
    }
}

impl<T: Into<Value>> From<T> for Term {
    fn from(value: T) -> Self {
        Self(Operand::Literal(match value.into() {
            Value::Null => return Self(Operand::Null),
            Value::Bool(value) => Literal::Bool(value),
            number @ (Value::Int(_) | Value::Float(_) | Value::Decimal { .. }) => {
                Literal::Number(number.to_string())
            }
            Value::String(text) => Literal::Text(text),
            Value::Binary(bytes) => Literal::Binary(bytes),
            Value::Date(day) => Literal::Time(day.into()),
            Value::Timestamp(time) => Literal::Time(time.into()),
            Value::Instant(instant, _) => Literal::Time(instant.into()),
        }))
    }
}

impl Filter {
    /// Parses a condition in which each `?` stands for the next of `values`. A value is never read as
    /// SQL, so users' text is safe there. Values of several types go in as [`Value`]s.
    pub fn with(condition: &str, values: impl IntoIterator<Item: Into<Term>>) -> Result<Self> {
        let values = values.into_iter().map(|value| value.into().0).collect();
        super::parse::parse(condition, Some(values)).map(Self::new).map_err(Error::usage)
    }
}

/// Each of these means what its SQL does. Names and text need no quotes.
impl Filter {
    /// `column = other`
    pub fn eq(column: &str, other: impl Into<Term>) -> Self {
        Self::compare(column, Accepted::EQUAL, other.into())
    }

    /// `column <> other`
    pub fn ne(column: &str, other: impl Into<Term>) -> Self {
        !Self::eq(column, other)
    }

    /// `column < other`
    pub fn lt(column: &str, other: impl Into<Term>) -> Self {
        Self::compare(column, Accepted::LESS, other.into())
    }

    /// `column <= other`
    pub fn le(column: &str, other: impl Into<Term>) -> Self {
        !Self::gt(column, other)
    }

    /// `column > other`
    pub fn gt(column: &str, other: impl Into<Term>) -> Self {
        Self::compare(column, Accepted::GREATER, other.into())
    }

    /// `column >= other`
    pub fn ge(column: &str, other: impl Into<Term>) -> Self {
        !Self::lt(column, other)
    }

    /// `column BETWEEN low AND high`, which includes both.
    pub fn between(column: &str, low: impl Into<Term>, high: impl Into<Term>) -> Self {
        Self::ge(column, low).and(Self::le(column, high))
    }

    /// `column IN (list)`. An empty list keeps no row, and its negation every row.
    pub fn is_in(column: &str, list: impl IntoIterator<Item = impl Into<Term>>) -> Self {
        let list: Vec<_> = list.into_iter().map(|term| term.into().0).collect();
        let is_never_unknown = list.is_empty();
        let filter = Self::new(Expression::In(Term::column(column).0, list));
        if is_never_unknown { filter.is_true() } else { filter }
    }

    /// `column IS NULL`
    pub fn is_null(column: &str) -> Self {
        Self::new(Expression::IsNull(Term::column(column).0))
    }

    /// `column IS DISTINCT FROM other`, for which NULL is a value like any other.
    pub fn is_distinct_from(column: &str, other: impl Into<Term>) -> Self {
        !Self::new(Expression::is_same(Term::column(column).0, other.into().0))
    }

    /// `column LIKE pattern`, in which `%` is any text and `_` any character.
    pub fn like(column: &str, pattern: &str) -> Self {
        let pattern = Pattern::new(pattern, None).expect("only an escape can be misplaced");
        Self::new(Expression::Like(column.into(), pattern))
    }

    /// `column LIKE 'text%'`, where every character of `text` stands for itself.
    pub fn starts_with(column: &str, text: &str) -> Self {
        let escaped = text.chars().flat_map(|character| ['\\', character]).chain(['%']);
        let pattern = Pattern::new(&String::from_iter(escaped), Some('\\'));
        Self::new(Expression::Like(column.into(), pattern.expect("each escape has its character")))
    }

    /// `self AND other`
    pub fn and(self, other: Self) -> Self {
        let mut parts = match self.into_expression() {
            Expression::All(parts) => parts,
            only => vec![only],
        };
        parts.push(other.into_expression());
        Self::new(Expression::All(parts))
    }

    /// `self OR other`
    pub fn or(self, other: Self) -> Self {
        let mut parts = match self.into_expression() {
            Expression::Any(parts) => parts,
            only => vec![only],
        };
        parts.push(other.into_expression());
        Self::new(Expression::Any(parts))
    }

    /// `self IS TRUE`. Its negation also keeps the rows for which `self` is unknown.
    pub fn is_true(self) -> Self {
        Self::new(Expression::IsTrue(Box::new(self.into_expression())))
    }

    fn compare(column: &str, accepted: Accepted, other: Term) -> Self {
        Self::new(Expression::Compare(Term::column(column).0, accepted, other.0))
    }

    fn into_expression(self) -> Expression {
        Arc::unwrap_or_clone(self.0)
    }
}

/// `NOT self`
impl Not for Filter {
    type Output = Self;

    fn not(self) -> Self {
        Self::new(self.into_expression().negated_if(true))
    }
}
