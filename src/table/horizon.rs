//! The time before which a history table has forgotten its past.

use bincode::{Decode, Encode};
use zstore_storage::message;

use super::StoredTable;
use crate::remedies::{AT_COMMIT, EXPIRE};
use crate::values::Clock;
use crate::{Error, Reason, Result};

#[derive(Clone, Copy, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Horizon {
    /// In the table's units. No version that ends at or before it is shown.
    pub time: i64,
    /// Whether a version that ended just at that time is gone. What its key held until then is
    /// unknown, so a write at that time must not depend on it.
    pub is_cut: bool,
}

impl Horizon {
    /// The key of its entry in the log.
    pub const KEY: &[u8] = b"x";

    /// Refuses a read or a write at `time`, if that has expired.
    pub fn check(horizon: Option<Self>, time: i64, table: &str, clock: &Clock) -> Result<()> {
        let Some(horizon) = horizon.filter(|horizon| time < horizon.time) else { return Ok(()) };
        let (time, horizon) = (clock.time(time), clock.time(horizon.time));
        Err(Error::refused(message!(
            "{time} has expired: table `{table}` keeps its history from {horizon} on; use a later \
             time, or read a commit from before the ",
            EXPIRE,
            " with ",
            AT_COMMIT
        ))
        .because(Reason::NotFound)
        .in_table(table))
    }
}

impl StoredTable {
    pub fn horizon(&self) -> Result<Option<Horizon>> {
        self.entries.get(Horizon::KEY).map(|entry| self.decode(entry)).transpose()
    }
}
