//! Conditions on rows, for reads and for the input of a write.
//!
//! A `Filter` holds an `Expression`, which is parsed from SQL text or built from values, and which
//! names its columns. Once their types are known, its negations are pushed down into its tests (a
//! `Condition`), and each value is fitted to its column (a `Predicate`). A predicate tests vectors
//! of rows, and tells from a block's least and greatest values whether the block can be skipped.

mod bind;
mod build;
mod condition;
mod expression;
mod like;
mod parse;
mod predicate;
mod prune;
mod tokens;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

pub(crate) use bind::FilterColumn;
pub use build::Term;
use condition::Condition;
use expression::Expression;
pub(crate) use predicate::Predicate;
pub(crate) use prune::{UNKNOWN, statistics_of};

use crate::{Error, Result};

/// A SQL condition, for [`Scan::filter`](crate::Scan::filter) and
/// [`Input::filter`](crate::Input::filter). It keeps the rows for which it is true, so a
/// comparison with NULL keeps none, and neither does its negation.
///
/// It has comparisons, `AND`, `OR`, `NOT`, `IN`, `BETWEEN`, `LIKE`, `IS NULL`, `IS TRUE` and
/// `IS DISTINCT FROM`. Parsing refuses any other SQL. A filter can also be built from values.
///
/// ```
/// use zstore::Filter;
///
/// let parsed: Filter = "age >= 18 AND city NOT IN ('Oslo', 'Lima')".parse()?;
/// let built = Filter::ge("age", 18).and(!Filter::is_in("city", ["Oslo", "Lima"]));
/// # Ok::<(), zstore::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Filter(Arc<Expression>);

impl Filter {
    fn new(expression: Expression) -> Self {
        Self(Arc::new(expression))
    }

    fn condition(&self) -> Condition {
        self.0.as_ref().clone().into_condition(false)
    }

    /// The rows that this keeps, and `earlier` too.
    pub(crate) fn after(self, earlier: Option<Self>) -> Self {
        let Some(earlier) = earlier else { return self };
        earlier.and(self)
    }
}

impl fmt::Debug for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Filter").field(&self.condition()).finish()
    }
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse::parse(text, None).map(Self::new).map_err(Error::usage)
    }
}
