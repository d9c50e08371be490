//! Checksums. A chunk's bytes are cut into small pages, each checked on first touch, so that
//! reading one value does not mean checking the megabyte around it.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use prefetch_index::prefetch_index;

use crate::{Error, Result, damaged_file};

const PAGE_BYTES: usize = 256;
const CHECKSUM_BYTES: usize = 4;

pub(crate) fn page_count(data_bytes: usize) -> usize {
    data_bytes.div_ceil(PAGE_BYTES)
}

/// The size of a chunk with its checksums.
pub(crate) fn sealed_bytes(data_bytes: usize) -> usize {
    data_bytes + page_count(data_bytes) * CHECKSUM_BYTES
}

/// Appends a checksum for each page of `data`, and returns the salt that is mixed into them.
/// The footer keeps the salt, so a chunk from elsewhere fails even with its own checksums.
pub(crate) fn seal(data: &mut Vec<u8>) -> u32 {
    let sum = |page| crc32fast::hash(page).to_le_bytes();
    let mut sums: Vec<_> = data.chunks(PAGE_BYTES).map(sum).collect();
    let salt = crc32fast::hash(sums.as_flattened());
    sums.iter_mut().for_each(|sum| *sum = (u32::from_le_bytes(*sum) ^ salt).to_le_bytes());
    data.extend_from_slice(sums.as_flattened());
    salt
}

/// Whether every page of a chunk matches its checksum.
pub(crate) fn all_match(sealed: &[u8], data_bytes: usize, salt: u32) -> bool {
    let (data, checksums) = sealed.split_at(data_bytes);
    let mut pages = data.chunks(PAGE_BYTES).zip(checksums.chunks(CHECKSUM_BYTES));
    pages.all(|(page, sum)| (crc32fast::hash(page) ^ salt).to_le_bytes() == sum)
}

/// The bytes of one chunk, which can be had only through their checksums.
#[derive(Clone, Copy)]
pub(crate) struct Pages<'a> {
    pub file: &'a Path,
    pub data: &'a [u8],
    pub checksums: &'a [u8],
    pub salt: u32,
    /// A bit for each page, set once the page has passed.
    pub checked: &'a [AtomicU64],
}

impl<'a> Pages<'a> {
    #[inline]
    pub fn read(&self, bytes: Range<usize>) -> Result<&'a [u8]> {
        let Some(slice) = self.data.get(bytes.clone()) else {
            return Err(self.damaged("a value lies outside its block"));
        };
        if !slice.is_empty() {
            for page in bytes.start / PAGE_BYTES..page_count(bytes.end) {
                if !self.is_checked(page) {
                    self.check(page)?;
                }
            }
        }
        Ok(slice)
    }

    /// The eight bytes from `offset` on.
    #[inline(always)]
    pub fn word(&self, offset: usize) -> Result<u64> {
        let Some(bytes) = self.data.get(offset..).and_then(<[u8]>::first_chunk) else {
            return Err(self.damaged("a value lies outside its block"));
        };
        if !(self.is_checked(offset / PAGE_BYTES) & self.is_checked((offset + 7) / PAGE_BYTES)) {
            self.read(offset..offset + 8)?;
        }
        Ok(u64::from_le_bytes(*bytes))
    }

    /// Starts to bring the byte at `offset` into cache, and all that is needed to check its page.
    /// Reading one value after another would wait for memory at each; these all wait at once.
    #[inline]
    pub fn prefetch(&self, offset: usize) {
        prefetch_index(self.data, offset);
        let page = offset / PAGE_BYTES;
        if offset < self.data.len() && !self.is_checked(page) {
            prefetch_index(self.checksums, page * CHECKSUM_BYTES);
            // A page seldom starts where a cache line does, so it lies on five of them.
            for at in [0, 64, 128, 192, 255] {
                prefetch_index(self.data, page * PAGE_BYTES + at);
            }
        }
    }

    /// The same for many offsets. It reads the first byte, since a prefetch maps no page of a file.
    #[inline]
    pub fn prefetch_all(&self, offsets: impl Iterator<Item = usize>) {
        for (count, offset) in offsets.enumerate() {
            if count == 0 {
                std::hint::black_box(self.data.get(offset).copied());
            }
            self.prefetch(offset);
        }
    }

    #[inline]
    fn is_checked(&self, page: usize) -> bool {
        self.checked[page / 64].load(Relaxed) >> (page % 64) & 1 == 1
    }

    fn check(&self, page: usize) -> Result<()> {
        let bytes = &self.data[page * PAGE_BYTES..self.data.len().min((page + 1) * PAGE_BYTES)];
        let expected = &self.checksums[page * CHECKSUM_BYTES..][..CHECKSUM_BYTES];
        // A fuzzer could never guess a checksum, and so would never reach the decoders.
        if !cfg!(fuzzing) && (crc32fast::hash(bytes) ^ self.salt).to_le_bytes() != expected {
            return Err(self.damaged("a block fails its checksum"));
        }
        // Racing threads may lose each other's bit, which only means checking a page again.
        let word = &self.checked[page / 64];
        word.store(word.load(Relaxed) | 1 << (page % 64), Relaxed);
        Ok(())
    }

    #[cold]
    pub fn damaged(&self, problem: &str) -> Error {
        damaged_file(self.file, problem)
    }
}
