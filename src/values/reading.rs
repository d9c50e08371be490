//! What the caller said about how input is to be read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Zone;
use super::epoch::Epoch;

#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    /// Times with an offset are converted to this zone; by default, to UTC.
    pub zone: Option<Zone>,
    /// A strftime format, tried before the usual spellings.
    pub date_format: Option<String>,
    pub decimal_comma: bool,
    /// The times only place or order rows, so one that its type cannot hold is taken to the nearest.
    pub is_approximate: bool,
    /// Whether a time with an offset has been fitted. Clones share it.
    pub has_met_offset: Arc<AtomicBool>,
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

    /// What starts a number's fraction.
    #[inline]
    pub(super) fn point(&self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }

    /// The unit of times that count from 1970, if the date format names one.
    pub(super) fn epoch(&self) -> Option<Epoch> {
        self.date_format.as_deref().and_then(Epoch::named)
    }

    /// Whether a number in a column of times counts from 1970, and is no packed date.
    pub fn counts_from_epoch(&self) -> bool {
        self.epoch().is_some()
    }
}
