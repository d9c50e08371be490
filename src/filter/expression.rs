//! A condition as it was written, and how its negations are pushed down.

use super::condition::{Accepted, Condition, Operand};
use super::like::Pattern;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Expression {
    All(Vec<Expression>),
    Any(Vec<Expression>),
    Not(Box<Expression>),
    IsTrue(Box<Expression>),
    Compare(Operand, Accepted, Operand),
    IsNull(Operand),
    In(Operand, Vec<Operand>),
    Like(String, Pattern),
}

impl Expression {
    pub fn negated_if(self, negated: bool) -> Self {
        if negated { Self::Not(Box::new(self)) } else { self }
    }

    /// `left IS NOT DISTINCT FROM right`
    pub fn is_same(left: Operand, right: Operand) -> Self {
        let nulls = Self::All([left.clone(), right.clone()].map(Self::IsNull).into());
        let equal = Self::Compare(left, Accepted::EQUAL, right);
        Self::IsTrue(Box::new(Self::Any(vec![equal, nulls])))
    }

    /// Adds the name of each column that it reads.
    pub fn collect_names<'a>(&'a self, names: &mut Vec<&'a str>) {
        let name = |operand: &'a Operand| match operand {
            Operand::Column(name) => Some(name.as_str()),
            _ => None,
        };
        match self {
            Self::All(parts) | Self::Any(parts) => {
                parts.iter().for_each(|part| part.collect_names(names));
            }
            Self::Not(inner) | Self::IsTrue(inner) => inner.collect_names(names),
            Self::Compare(left, _, right) => names.extend([left, right].into_iter().flat_map(name)),
            Self::IsNull(operand) => names.extend(name(operand)),
            Self::In(left, list) => names.extend([left].into_iter().chain(list).flat_map(name)),
            Self::Like(column, _) => names.push(column),
        }
    }

    /// True where this is true or, if `negated`, where it is false.
    pub fn into_condition(self, negated: bool) -> Condition {
        let each = |parts: Vec<Self>| parts.into_iter().map(|part| part.into_condition(negated));
        match self {
            Self::All(parts) => Condition::joined(!negated, each(parts).collect()),
            Self::Any(parts) => Condition::joined(negated, each(parts).collect()),
            Self::Not(inner) => inner.into_condition(!negated),
            // `IS` is never unknown, so its negation is every other row.
            Self::IsTrue(inner) if negated => {
                Condition::NotTrue(Box::new(inner.into_condition(false)))
            }
            Self::IsTrue(inner) => inner.into_condition(false),
            Self::Compare(left, accepted, right) => {
                Condition::Compare(left, accepted.negated_if(negated), right)
            }
            Self::IsNull(operand) => Condition::IsNull { operand, negated },
            Self::In(left, list) => in_list(left, list, negated),
            Self::Like(column, pattern) => Condition::Like { column, pattern, negated },
        }
    }
}

fn in_list(left: Operand, list: Vec<Operand>, negated: bool) -> Condition {
    let (mut values, mut parts) = (Vec::new(), Vec::new());
    let accepted = Accepted::EQUAL.negated_if(negated);
    for item in list {
        match (&left, item) {
            (Operand::Column(_), Operand::Literal(value)) => values.push(value),
            (_, other) => parts.push(Condition::Compare(left.clone(), accepted, other)),
        }
    }
    if let Operand::Column(column) = left {
        parts.push(Condition::In { column, values, negated });
    }
    Condition::joined(negated, parts)
}
