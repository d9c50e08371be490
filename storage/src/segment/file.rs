//! Laying encoded blocks, and then their footer, into a file.

use std::io::{self, Write};

use rayon::prelude::*;

use super::MAX_BLOCK_ROWS;
use super::footer::{self, BlockFooter, Field, PartFooter, Tag};
use crate::encoding::{Chunk, Effort};
use crate::{Result, Vector};

/// What a commit records of a finished segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Written {
    /// The length of the file.
    pub length: u64,
    /// The checksum of its footer.
    pub checksum: u32,
}

pub(crate) struct EncodedBlock {
    rows: u32,
    chunks: Vec<(Chunk, Vec<u8>)>,
}

impl EncodedBlock {
    /// Encodes some rows as the fewest blocks, a column on each thread. `column` makes the rows of
    /// one, which are then encoded while they are in cache.
    pub fn cut(
        fields: &[Field],
        rows: usize,
        effort: &Effort,
        column: impl Fn(usize) -> Vector + Sync,
    ) -> Result<Vec<Self>> {
        let count = rows.div_ceil(MAX_BLOCK_ROWS);
        let spans = || (0..count).map(|block| rows * block / count..rows * (block + 1) / count);
        let columns = fields.par_iter().enumerate().with_max_len(1).map(|(at, field)| {
            let column = column(at);
            spans().map(|span| Chunk::encode(&column.slice(span), *field, effort)).collect()
        });
        let mut blocks: Vec<_> =
            spans().map(|span| Self { rows: span.len() as u32, chunks: vec![] }).collect();
        for chunks in columns.collect::<Result<Vec<Vec<_>>>>()? {
            blocks.iter_mut().zip(chunks).for_each(|(block, chunk)| block.chunks.push(chunk));
        }
        Ok(blocks)
    }

    /// Counts `bytes_each` more for each row of `column` when it is decoded.
    pub fn add_decoded_bytes(&mut self, column: usize, bytes_each: usize) {
        let more = u32::try_from(bytes_each * self.rows as usize).unwrap_or(u32::MAX);
        let chunk = &mut self.chunks[column].0;
        chunk.decoded_bytes = chunk.decoded_bytes.saturating_add(more);
    }

    /// Enough room for the block and its share of the footer.
    pub fn file_bytes(&self) -> usize {
        self.chunks.iter().map(|(_, bytes)| bytes.len() + size_of::<Chunk>()).sum()
    }
}

/// Writes blocks that are encoded already. [`SegmentWriter`](super::SegmentWriter) takes rows.
pub(crate) struct BlockWriter<W> {
    out: W,
    length: u64,
    parts: Vec<PartFooter>,
}

impl<W: Write> BlockWriter<W> {
    pub fn new(out: W) -> Self {
        Self { out, length: 0, parts: Vec::new() }
    }

    pub fn append(&mut self, tag: Tag, fields: &[Field], block: EncodedBlock) -> io::Result<()> {
        let mut chunks = Vec::with_capacity(block.chunks.len());
        for (mut chunk, bytes) in block.chunks {
            self.out.write_all(&bytes)?;
            chunk.offset = self.length;
            self.length += bytes.len() as u64;
            chunks.push(chunk);
        }
        let block = BlockFooter { rows: block.rows, chunks };
        match self.parts.iter_mut().rfind(|part| part.tag == tag) {
            Some(part) => part.blocks.push(block),
            None => self.parts.push(PartFooter { tag, fields: fields.into(), blocks: vec![block] }),
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<(W, Written)> {
        let footer = footer::encode(&self.parts);
        self.out.write_all(&footer)?;
        self.out.flush()?;
        let length = self.length + footer.len() as u64;
        Ok((self.out, Written { length, checksum: crc32fast::hash(&footer) }))
    }
}
