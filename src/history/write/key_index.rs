//! A hash table from keys to the addresses of their open versions, for rows that come in any order.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;
use zstore_storage::{Batch, Field};

use crate::Result;
use crate::history::History;
use crate::history::stored::{OPEN_PART, Versions, row_hashes};
use crate::table::OPEN;

/// A key that finds no free slot among so many is left out, so that no keys can make a search long.
const MAX_PROBES: usize = 32;
/// The slots of so many keys are brought into cache together.
const KEYS_AT_ONCE: usize = 256;

/// It holds no keys, so an answer is only a candidate: it may be another key's version, and a few
/// keys are missing. But one key always gets the same answer.
pub(super) struct KeyIndex {
    fields: Vec<Field>,
    /// 0 where it is free. Otherwise the low bits count an address from 1, and the others are bits
    /// of its key's hash.
    slots: Vec<AtomicU32>,
    address_mask: u32,
}

impl KeyIndex {
    /// Leaves four bits for the hash.
    pub const MAX_ADDRESSES: u64 = (1 << 28) - 1;

    /// Of the versions that are open and began before `time`. They all lie in `addresses`, and are
    /// counted from its start.
    pub fn new(history: &History, addresses: &Range<u64>, time: i64) -> Result<Self> {
        let count = (addresses.end - addresses.start) as u32;
        let slots = (0..count / 2 * 3 + MAX_PROBES as u32 + 1).into_par_iter();
        let index = Self {
            fields: history.shape.key_fields.clone(),
            slots: history.workers().install(|| slots.map(|_| AtomicU32::new(0)).collect()),
            address_mask: (count + 1).next_power_of_two() - 1,
        };
        let open = history.stack.versions.iter().filter(|own| own.part.tag() == OPEN_PART);
        let blocks: Vec<_> =
            open.flat_map(|own| (0..own.part.blocks()).map(move |block| (own, block))).collect();
        let add = |&(versions, block): &(&Versions, usize)| {
            let keep = |start, end| start < time && end == OPEN;
            let picked = versions.pick(versions.part.block_span(block), None, |_| true, keep)?;
            let keys = versions.part.select(&picked.positions).batch(&index.fields)?;
            index.each_hash(&keys, |row, hash| {
                index.add(hash, (versions.base + picked.positions[row] - addresses.start) as u32);
            });
            Result::Ok(())
        };
        history.workers().install(|| blocks.par_iter().try_for_each(add))?;
        Ok(index)
    }

    /// Calls `found(row, address)` for each row that has a candidate. Its first columns are the key.
    pub fn find(&self, rows: &Batch, mut found: impl FnMut(usize, u32)) {
        self.each_hash(rows, |row, hash| {
            let slots = self.probed(hash).iter().map(|slot| slot.load(Relaxed));
            let is_alike = |slot: &u32| (slot ^ hash as u32) & !self.address_mask == 0;
            if let Some(slot) = slots.take_while(|&slot| slot != 0).find(is_alike) {
                found(row, (slot & self.address_mask) - 1);
            }
        });
    }

    /// Of two threads that race for a slot, one loses its key.
    #[inline]
    fn add(&self, hash: u64, address: u32) {
        if let Some(slot) = self.probed(hash).iter().find(|slot| slot.load(Relaxed) == 0) {
            slot.store(hash as u32 & !self.address_mask | (address + 1), Relaxed);
        }
    }

    #[inline]
    fn probed(&self, hash: u64) -> &[AtomicU32] {
        let first = ((hash >> 32) * (self.slots.len() - MAX_PROBES) as u64) >> 32;
        &self.slots[first as usize..][..MAX_PROBES]
    }

    #[inline]
    fn each_hash(&self, rows: &Batch, mut visit: impl FnMut(usize, u64)) {
        let hashes = row_hashes(&self.fields, rows.columns(), 0..rows.len());
        for (hashes, first) in hashes.chunks(KEYS_AT_ONCE).zip((0..).step_by(KEYS_AT_ONCE)) {
            // These loads depend on nothing, so they all wait for memory at once.
            let slots = hashes.iter().map(|&hash| self.probed(hash)[0].load(Relaxed));
            std::hint::black_box(slots.fold(0, |all, slot| all ^ slot));
            hashes.iter().zip(first..).for_each(|(&hash, row)| visit(row, hash));
        }
    }
}
