//! The description of a segment, at its end.

use std::path::Path;

use super::MAX_BLOCK_ROWS;
use crate::encoding::{Chunk, pages};
use crate::{Layout, Result, damaged_file, format};

const MAGIC: &[u8; 7] = b"zstoreS";
/// The version that this release writes, and the newest that it reads.
const VERSION: u8 = 1;
/// A segment's last byte is this plus its format version.
const VERSION_ZERO: u8 = b'0';
/// The footer's length, the magic and the version.
pub(super) const TRAILER_BYTES: usize = 16;

/// The name of a part within its segment. What it means is up to the caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, bincode::Encode, bincode::Decode)]
pub struct Tag {
    /// What sort of rows the part holds.
    pub kind: u8,
    /// Which part of that sort it is.
    pub number: u64,
}

/// A column of a part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bincode::Encode, bincode::Decode)]
pub struct Field {
    /// The column's identity. A part that lacks it reads as NULL.
    pub id: u32,
    /// How its values are held.
    pub layout: Layout,
}

#[derive(Debug, bincode::Encode, bincode::Decode)]
pub(super) struct PartFooter {
    pub tag: Tag,
    pub fields: Vec<Field>,
    pub blocks: Vec<BlockFooter>,
}

#[derive(Debug, bincode::Encode, bincode::Decode)]
pub(super) struct BlockFooter {
    pub rows: u32,
    /// One for each field.
    pub chunks: Vec<Chunk>,
}

/// The footer and the trailer.
pub(super) fn encode(parts: &[PartFooter]) -> Vec<u8> {
    let mut bytes = format::encode(parts);
    bytes.extend((bytes.len() as u64).to_le_bytes());
    bytes.extend(MAGIC);
    bytes.push(VERSION_ZERO + VERSION);
    bytes
}

/// The size of the footer and the trailer, as the end of `file` states it.
pub(super) fn stated_bytes(file: &[u8]) -> Option<usize> {
    let (length, magic) = file.last_chunk::<TRAILER_BYTES>()?.split_first_chunk::<8>()?;
    let length = usize::try_from(u64::from_le_bytes(*length)).ok()?;
    length.checked_add(TRAILER_BYTES).filter(|_| magic.starts_with(MAGIC))
}

/// The footer and the trailer of `file`, unchecked.
pub(super) fn locate(file: &[u8]) -> Option<&[u8]> {
    file.get(file.len().checked_sub(stated_bytes(file)?)?..)
}

/// Reads the footer from the `tail` of a file, and checks all that readers will rely on without
/// looking again.
pub(super) fn decode(
    path: &Path,
    tail: &[u8],
    file_bytes: u64,
    checksum: u32,
) -> Result<Vec<PartFooter>> {
    let damaged = |problem| damaged_file(path, problem);
    let footer = locate(tail).ok_or_else(|| damaged("it does not end as a segment does"))?;
    if crc32fast::hash(footer) != checksum {
        return Err(damaged("its footer fails its checksum"));
    }
    let version = footer[footer.len() - 1].saturating_sub(VERSION_ZERO).into();
    let is_readable = format::is_readable(path.display(), version, VERSION.into())?;
    // The limit is on memory, so it follows the footer's real size: a few bytes cannot claim much.
    let config = bincode::config::standard();
    let decoded = match footer.len() {
        ..0x10_0000 => bincode::decode_from_slice(footer, config.with_limit::<{ 1 << 26 }>()),
        _ => bincode::decode_from_slice(footer, config.with_limit::<{ u32::MAX as usize }>()),
    };
    let (parts, _): (Vec<PartFooter>, _) = decoded
        .ok()
        .filter(|(_, length)| is_readable && length + TRAILER_BYTES == footer.len())
        .ok_or_else(|| damaged("its footer is unreadable"))?;

    let data_bytes = file_bytes - footer.len() as u64;
    let mut claimed_bytes = 0;
    for part in &parts {
        if part.blocks.is_empty() || part.fields.is_empty() {
            return Err(damaged("it has an empty part"));
        }
        for block in &part.blocks {
            let rows = block.rows as usize;
            if !(1..=MAX_BLOCK_ROWS).contains(&rows) || block.chunks.len() != part.fields.len() {
                return Err(damaged("a block has an impossible shape"));
            }
            for (chunk, field) in block.chunks.iter().zip(&part.fields) {
                let length = pages::sealed_bytes(chunk.data_bytes as usize) as u64;
                claimed_bytes += length;
                if chunk.offset.saturating_add(length).max(claimed_bytes) > data_bytes {
                    return Err(damaged("a block lies outside the file"));
                }
                if !chunk.holds(field.layout) {
                    return Err(damaged("a column does not hold values of its type"));
                }
            }
        }
    }
    Ok(parts)
}
