//! Finding the version that was valid for each of many keys, at a time of its own.

use std::ops::Range;

use zstore_storage::{Batch, Vector, sorted_order};

use crate::Result;
use crate::history::History;
use crate::history::stored::Sought;

/// About the memory that looking for one row's version takes.
pub(super) const PROBE_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct Found {
    pub address: u64,
    /// From its shown start.
    pub valid: Range<i64>,
}

impl History {
    /// For each row of `keys`, its version at the timestamp in `micros`.
    pub(super) fn probe(&self, keys: &Batch, micros: &Vector) -> Result<Vec<Option<Found>>> {
        let mut order = sorted_order(&keys.columns().iter().chain([micros]).cloned().collect());
        order.retain(|&row| !micros.is_null(row as usize));
        let times = order.iter().map(|&row| self.clock.from_micros(micros.words()[row as usize]));
        let mut timed: Vec<(i64, u32)> = times.zip(order.iter().copied()).collect();
        timed.iter().try_for_each(|&(time, _)| self.check_kept(time))?;
        let sought = Sought::new(&keys.take(&order), timed.iter().map(|&(t, _)| t..=t).collect());
        // Where clocks are set back over midnight, a later instant has an earlier date.
        (0..sought.keys.len()).for_each(|key| timed[sought.of(key)].sort_unstable());

        let (mut found, since) = (vec![None; keys.len()], sought.earliest());
        for versions in self.stack.versions.iter().filter(|versions| versions.times.end > since) {
            let matches = sought.find(&versions.part, &self.shape.key_fields)?;
            let first_start = self.options.first_start;
            let picked = versions.pick_at(&matches.positions, first_start, |_, end| end > since)?;
            let mut matched = 0;
            for (at, &position) in picked.positions.iter().enumerate() {
                while matches.positions[matched] < position {
                    matched += 1;
                }
                let own = &timed[sought.of(matches.keys[matched] as usize)];
                let valid = picked.starts[at]..picked.ends[at];
                let from_start = &own[own.partition_point(|&(time, _)| time < valid.start)..];
                for &(_, row) in from_start.iter().take_while(|&&(time, _)| time < valid.end) {
                    let address = versions.base + position;
                    found[row as usize] = Some(Found { address, valid: valid.clone() });
                }
            }
        }
        Ok(found)
    }
}
