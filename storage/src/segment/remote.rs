//! A segment in a bucket, whose chunks are fetched as they are first needed.
//!
//! A reader that moves from block to block is taken to go on so, with the same columns. The longer
//! it has, the further ahead is fetched, so a scan makes few requests and a lookup moves few bytes.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use bytes::Bytes;

use super::footer::{self, PartFooter, TRAILER_BYTES};
use crate::bucket::Object;
use crate::encoding::{Chunk, pages};
use crate::{Result, damaged_file};

/// A segment up to this size comes whole with its footer.
const SMALL_BYTES: u64 = 256 << 10;
const MOST_BLOCKS_AHEAD: usize = 64;
const MOST_BYTES_AHEAD: u64 = 32 << 20;
/// Whoever has read this many columns of a lone block is taken to want the rest.
const MANY_COLUMNS: usize = 4;

/// The end of a segment, from at least the start of its footer.
pub(super) fn tail(object: &mut Object, checksum: u32) -> Result<Bytes> {
    let length = object.length();
    let last = |bytes: u64| length.saturating_sub(bytes)..length;
    let trailer = last(TRAILER_BYTES as u64);
    let stated = |object: &mut Object| {
        Some(last(footer::stated_bytes(&object.held(&trailer, |_| true)?)? as u64))
    };
    let is_sound = |bytes: &[u8]| crc32fast::hash(bytes) == checksum;
    if let Some(footer) = stated(object).and_then(|footer| object.held(&footer, is_sound)) {
        return Ok(footer);
    }
    // The trailer that was held may be the damage.
    object.held(&trailer, |_| false);
    object.fetch([last(if length <= SMALL_BYTES {
        length
    } else {
        (32 << 10) + length / 2048
    })])?;
    let footer = stated(object).unwrap_or_else(|| trailer.clone());
    object.fetch([footer.clone()])?;
    Ok(object.held(&footer, |_| true).unwrap_or_default())
}

/// The chunks of one part.
pub(super) struct Remote {
    object: Arc<Mutex<Object>>,
    /// Those that have been read, each checked whole.
    chunks: Vec<OnceLock<Bytes>>,
}

impl Remote {
    pub fn new(object: Arc<Mutex<Object>>, part: &PartFooter) -> Self {
        Self { object, chunks: vec![OnceLock::new(); part.blocks.len() * part.fields.len()] }
    }

    /// A chunk with its checksums, all of which match.
    #[inline(never)]
    pub fn chunk(&self, part: &PartFooter, block: usize, column: usize) -> Result<&[u8]> {
        let slot = &self.chunks[block * part.fields.len() + column];
        if let Some(bytes) = slot.get() {
            return Ok(bytes);
        }
        let chunk = &part.blocks[block].chunks[column];
        let range = range_of(chunk);
        if range.is_empty() {
            return Ok(slot.get_or_init(Bytes::new));
        }
        let is_sound =
            |sealed: &[u8]| pages::all_match(sealed, chunk.data_bytes as usize, chunk.salt);
        let mut object = self.object();
        let bytes = match object.held(&range, is_sound) {
            Some(bytes) => bytes,
            None => {
                object.fetch(self.likely(part, block, column))?;
                let fetched = object.held(&range, is_sound);
                fetched.ok_or_else(|| damaged_file(object.path(), "a block fails its checksum"))?
            }
        };
        Ok(slot.get_or_init(|| bytes))
    }

    /// Fetches a whole block at once. A failure is left for the read that follows to meet.
    pub fn fetch_block(&self, part: &PartFooter, block: usize) {
        if !(0..part.fields.len()).all(|column| self.is_read(part, block, column)) {
            let _ = self.object().fetch(part.blocks[block].chunks.iter().map(range_of));
        }
    }

    /// A chunk, and those that its reader is likely to want next.
    fn likely(&self, part: &PartFooter, block: usize, column: usize) -> Vec<Range<u64>> {
        let before = (0..block).rev().take(MOST_BLOCKS_AHEAD);
        let run = before.take_while(|&block| self.is_read(part, block, column)).count();
        let read_of =
            |block| (0..part.fields.len()).filter(move |&at| self.is_read(part, block, at));
        let columns: Vec<usize> = match run {
            0 if read_of(block).count() < MANY_COLUMNS => vec![column],
            0 => (0..part.fields.len()).collect(),
            _ => read_of(block - 1).collect(),
        };
        let (mut ranges, mut bytes) = (Vec::new(), 0);
        for block in part.blocks[block..].iter().take(run.max(1)) {
            let wanted = columns.iter().map(|&column| range_of(&block.chunks[column]));
            ranges.extend(wanted.inspect(|range| bytes += range.end - range.start));
            if bytes >= MOST_BYTES_AHEAD {
                break;
            }
        }
        ranges
    }

    fn is_read(&self, part: &PartFooter, block: usize, column: usize) -> bool {
        self.chunks[block * part.fields.len() + column].get().is_some()
    }

    /// Held during a fetch, so that threads do not fetch the same.
    fn object(&self) -> MutexGuard<'_, Object> {
        self.object.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn range_of(chunk: &Chunk) -> Range<u64> {
    chunk.offset..chunk.offset + pages::sealed_bytes(chunk.data_bytes as usize) as u64
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Remote").finish_non_exhaustive()
    }
}
