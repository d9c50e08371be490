//! Text that may be a query or an `INSERT`.

use std::str::FromStr;

use zstore::{Error, Result};

use crate::parse::parse;
use crate::{Insert, Query};

/// One SQL statement of either kind. Parsing refuses every other kind, and every clause that
/// would have no effect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Statement {
    /// `SELECT`, `WITH`, `VALUES` or `EXPLAIN`.
    Query(Query),
    /// `INSERT INTO` or `INSERT OVERWRITE`.
    Insert(Insert),
}

impl FromStr for Statement {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(match parse(text)? {
            (Some(clause), query) => Self::Insert(Insert::new(clause, query)),
            (None, query) => Self::Query(Query(query)),
        })
    }
}
