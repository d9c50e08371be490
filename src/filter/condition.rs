//! A condition with no `NOT`. Negations are pushed down into its tests, as three-valued logic allows, so
//! nothing that follows has to tell false from unknown.

use std::cmp::Ordering;

use super::like::Pattern;
use crate::values::Literal;

#[derive(Clone, Debug)]
pub(super) enum Condition {
    All(Vec<Condition>),
    Any(Vec<Condition>),
    /// The rows for which this is false or unknown.
    NotTrue(Box<Condition>),
    Compare(Operand, Accepted, Operand),
    IsNull {
        operand: Operand,
        negated: bool,
    },
    In {
        column: String,
        values: Vec<Literal>,
        negated: bool,
    },
    Like {
        column: String,
        pattern: Pattern,
        negated: bool,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Column(String),
    Literal(Literal),
    Null,
}

/// The orders of its two sides for which a comparison is true.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Accepted {
    pub less: bool,
    pub equal: bool,
    pub greater: bool,
}

impl Accepted {
    pub const LESS: Self = Self { less: true, equal: false, greater: false };
    pub const EQUAL: Self = Self { less: false, equal: true, greater: false };
    pub const GREATER: Self = Self { less: false, equal: false, greater: true };

    pub fn negated_if(self, negated: bool) -> Self {
        let Self { less, equal, greater } = self;
        Self { less: less != negated, equal: equal != negated, greater: greater != negated }
    }

    /// With the two sides exchanged.
    pub fn mirrored(self) -> Self {
        Self { less: self.greater, greater: self.less, ..self }
    }

    #[inline]
    pub fn has(self, order: Ordering) -> bool {
        order.is_lt() & self.less | order.is_eq() & self.equal | order.is_gt() & self.greater
    }
}

impl Condition {
    /// True where all the `parts` are, or else where any is.
    pub fn joined(needs_all: bool, parts: Vec<Self>) -> Self {
        if needs_all { Self::All(parts) } else { Self::Any(parts) }
    }
}
