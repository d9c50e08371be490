//! One file of the in-memory disk: what it holds, and what a power loss may leave of that.

use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

use bytes::Bytes;

use super::{Site, scramble};

/// A torn write reaches the disk in about this many pieces, each on its own.
const PIECES: usize = 8;

#[derive(Clone, Default)]
pub(super) struct FileNode {
    contents: Bytes,
    synced: Bytes,
    /// What a failed sync gave up.
    given_up: Option<Range<usize>>,
    hash: OnceLock<u64>,
    pub lock: Option<Site>,
    pub pins: Vec<Site>,
}

impl FileNode {
    pub fn contents(&self) -> &Bytes {
        &self.contents
    }

    pub fn set(&mut self, contents: impl Into<Bytes>) {
        (self.contents, self.hash) = (contents.into(), OnceLock::new());
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.set([&self.contents, bytes].concat());
    }

    pub fn write_at(&mut self, at: usize, bytes: &[u8]) {
        let mut contents = self.contents.to_vec();
        contents.resize(contents.len().max(at + bytes.len()), 0);
        contents[at..at + bytes.len()].copy_from_slice(bytes);
        self.set(contents);
    }

    pub fn hash(&self) -> u64 {
        *self.hash.get_or_init(|| foldhash::quality::FixedState::default().hash_one(&self.contents))
    }

    pub fn is_synced(&self) -> bool {
        self.contents == self.synced
    }

    pub fn sync(&mut self) {
        let mut saved = self.contents.clone();
        if let Some(range) = self.given_up.clone() {
            let mut bytes = saved.to_vec();
            for at in range.start..range.end.min(bytes.len()) {
                bytes[at] = self.synced.get(at).copied().unwrap_or(0);
            }
            saved = bytes.into();
        }
        self.synced = saved;
    }

    pub fn fail_to_sync(&mut self) {
        self.given_up = Some(self.unsynced());
    }

    /// Starts again from `contents`, which are on the disk.
    pub fn restart(&mut self, contents: Bytes) {
        *self = Self { synced: contents.clone(), contents, ..Self::default() };
    }

    pub fn synced(&self) -> Bytes {
        self.synced.clone()
    }

    /// The old length, the new or one between; and each piece of the change, or what was there.
    pub fn torn(&self, seed: u64) -> Bytes {
        let (mut torn, changed) = (self.synced.to_vec(), self.unsynced());
        let (old, new) = (torn.len(), self.contents.len());
        let between = old.min(new) + scramble(seed) as usize % (old.abs_diff(new) + 1);
        torn.resize([between, new, new][(seed % 3) as usize], 0);
        let piece_bytes = changed.len().div_ceil(PIECES).max(1);
        let end = changed.end.min(torn.len());
        for (index, start) in (changed.start..end).step_by(piece_bytes).enumerate() {
            if seed >> (32 + index) & 1 == 1 {
                let piece = start..end.min(start + piece_bytes);
                torn[piece.clone()].copy_from_slice(&self.contents[piece]);
            }
        }
        torn.into()
    }

    /// From the first byte of the contents that is not on the disk to the last.
    fn unsynced(&self) -> Range<usize> {
        const STEP: usize = 256;
        let (old, new) = (&self.synced[..], &self.contents[..]);
        let step = |start: usize| start..new.len().min(start + STEP);
        let mut steps = (0..new.len()).step_by(STEP).map(step);
        let differs = |step: &Range<usize>| old.get(step.clone()) != new.get(step.clone());
        let Some(first) = steps.find(differs) else { return 0..0 };
        let mut last = steps.rfind(differs).unwrap_or(first.clone());
        let differs = |&at: &usize| old.get(at) != new.get(at);
        first.into_iter().find(differs).unwrap_or(0)..last.rfind(differs).map_or(0, |at| at + 1)
    }
}
