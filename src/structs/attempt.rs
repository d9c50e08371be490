//! Reading a row again where serde gives no second chance.
//!
//! A field does not say beforehand whether it has a default, or what it would accept. So a row is
//! read in the likeliest way, and a column that fails is offered in its other way: a NULL is left
//! out, text is no JSON, and a timestamp has an offset.

use std::any;
use std::cell::{Cell, RefCell};

use serde::de::Error as _;
use serde::de::value::Error as ReadError;

use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Attempt {
    /// The NULL columns that their fields refused, each with that field's name.
    pub left_out: RefCell<Vec<(usize, &'static str)>>,
    pub other_way: RefCell<Vec<usize>>,
    /// The columns that have another way, and may be to blame if this attempt fails.
    pub suspects: RefCell<Vec<usize>>,
    /// serde's error holds only text, and a damaged file must keep its kind.
    pub failure: Cell<Option<Error>>,
}

/// Calls `attempt` until it succeeds, or no other way is left.
pub(super) fn read<T>(mut attempt: impl FnMut(&Attempt) -> Result<T, ReadError>) -> Result<T> {
    let mut state = Attempt::default();
    loop {
        let left_out = state.left_out.get_mut().len();
        let outcome = attempt(&state);
        state.failure.take().map_or(Ok(()), Err)?;
        let problem = match outcome {
            Ok(row) => return Ok(row),
            Err(problem) => problem,
        };
        let suspects = state.suspects.take();
        if suspects.is_empty() && state.left_out.get_mut().len() == left_out {
            let mut fields = state.left_out.get_mut().iter().map(|&(_, field)| field);
            let null = fields.find(|&field| problem == ReadError::missing_field(field));
            let problem = null.map_or(problem, is_null);
            return Err(Error::usage(format!(
                "cannot read a row as {}: {problem}",
                any::type_name::<T>()
            )));
        }
        state.other_way.get_mut().extend(suspects);
    }
}

pub(super) fn is_null(column: &str) -> ReadError {
    let column = column.escape_debug();
    ReadError::custom(format!(
        "column {column} is NULL; make its field an Option, or give it a default"
    ))
}
