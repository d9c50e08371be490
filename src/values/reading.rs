//! All that decides how a value is read: what the caller said, and what its file and its column are.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::epoch::Epoch;
use super::notation::Notation;
use super::{ColumnType, Zone};

#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Times with an offset are converted to this zone; by default, to UTC.
    pub zone: Option<Zone>,
    /// A strftime format, tried before the usual spellings.
    pub date_format: Option<String>,
    pub notation: Notation,
    pub codes: Codes,
    pub nanoseconds: Nanoseconds,
    /// The times only place or order rows, so one that its type cannot hold is taken to the nearest.
    pub is_approximate: bool,
    /// Whether a time with an offset has been fitted. Clones share it.
    pub has_met_offset: Arc<AtomicBool>,
}

/// What becomes of text such as `00501` in a column of numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Codes {
    #[default]
    Read,
    Refused,
    /// And `1.10` is a code too.
    RefusedInKey,
}

/// What becomes of the digits of a time past its microseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Nanoseconds {
    #[default]
    Refused,
    Cut,
    /// They alone are read, as an int, which orders the times of one microsecond.
    Alone,
}

impl Reading {
    pub fn in_zone(zone: Option<Zone>) -> Self {
        Self { zone, ..Self::default() }
    }

    #[inline]
    pub(super) fn note_offset(&self) {
        // A store for every row would make the threads fight over the line.
        if !self.has_met_offset.load(Relaxed) {
            self.has_met_offset.store(true, Relaxed);
        }
    }

    /// Whether the caller has said how dates are written, so that their order is not inferred.
    pub(super) fn has_date_pattern(&self) -> bool {
        self.date_format.is_some() && !self.counts_from_epoch()
    }

    /// The unit of times that count from 1970, if the date format names one.
    pub(super) fn epoch(&self) -> Option<Epoch> {
        self.date_format.as_deref().and_then(Epoch::named)
    }

    /// The type that the date format gives, if its times could be taken for plain numbers.
    pub fn type_of_digits(&self) -> Option<ColumnType> {
        let format = self.date_format.as_deref()?;
        let is_packed = format.as_bytes().chunks(2).all(|pair| {
            matches!(pair, [b'%', b'Y' | b'y' | b'm' | b'd' | b'j' | b'H' | b'M' | b'S'])
        });
        match self.epoch() {
            Some(epoch) if epoch.counts_days() => Some(ColumnType::Date),
            Some(_) => Some(ColumnType::INSTANT),
            None if format.contains("%H") => is_packed.then_some(ColumnType::Timestamp),
            None => is_packed.then_some(ColumnType::Date),
        }
    }

    /// Whether a number in a column of times counts from 1970, and is no packed date.
    pub fn counts_from_epoch(&self) -> bool {
        self.epoch().is_some()
    }
}
