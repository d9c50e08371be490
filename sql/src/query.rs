//! A statement that gives rows.

use std::str::FromStr;

use zstore::{Error, Input, Result, View};

use crate::Rows;
use crate::parse::{CheckedQuery, parse};
use crate::plan::Plan;
use crate::source::QuerySource;

/// A parsed query. [Run](Self::run) it on a view, or pass it as the input of a write, which runs
/// it once the written table is locked. Its columns then match the table's by name.
#[derive(Clone, Debug)]
pub struct Query(pub(crate) CheckedQuery);

impl Query {
    /// Starts the query. It reads only the view's commit, and takes its threads, its memory budget
    /// and its progress callback from the view's store.
    pub fn run(&self, view: &View) -> Result<Rows> {
        Rows::new(Plan::new(&self.0, view, None)?)
    }
}

impl FromStr for Query {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match parse(text)? {
            (None, query) => Ok(Self(query)),
            (Some(_), _) => {
                Err(Error::usage("a query is needed here; give only the SELECT of this INSERT"))
            }
        }
    }
}

impl From<Query> for Input {
    fn from(query: Query) -> Self {
        Input::from_view(move |view, table| {
            Ok(Box::new(QuerySource(Plan::new(&query.0, view, Some(table))?.into())))
        })
    }
}
