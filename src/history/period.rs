//! The valid times that an unload or a replace withdraws.

use std::fmt;
use std::ops::Range;

use zstore_storage::message;

use crate::remedies::{FROM, TO};
use crate::values::Clock;
use crate::{Error, Result, Time};

/// One time, or a range of times. Any [`Time`] converts to it.
#[derive(Clone, Debug)]
pub struct Period {
    from: Time,
    to: Option<Time>,
}

impl Period {
    /// One time. On a timestamp table, a bare date means that whole day.
    pub fn at(time: impl Into<Time>) -> Self {
        Self { from: time.into(), to: None }
    }

    /// The times from `from` up to, but without, `to`.
    pub fn range(from: impl Into<Time>, to: impl Into<Time>) -> Self {
        Self { from: from.into(), to: Some(to.into()) }
    }

    pub(crate) fn resolve(&self, clock: &Clock) -> Result<Range<i64>> {
        let from = clock.resolve(&self.from)?;
        let to = match &self.to {
            Some(to) => clock.resolve(to)?,
            None if self.from.is_date() => clock.day_around(from).end,
            None => from + 1,
        };
        match from < to {
            true => Ok(from..to),
            false => Err(Error::usage(message!(
                "the range {self} is empty: ",
                TO,
                " is exclusive, and must be later than ",
                FROM
            ))),
        }
    }
}

impl<T: Into<Time>> From<T> for Period {
    fn from(time: T) -> Self {
        Self::at(time)
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.to {
            Some(to) => write!(f, "[{}, {to})", self.from),
            None => self.from.fmt(f),
        }
    }
}
