//! Writing a segment from a stream of batches.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::{BlockWriter, EncodedBlock, Field, MAX_BLOCK_ROWS, Tag, Written};
use crate::encoding::Effort;
use crate::{Batch, Error, Pipeline, Result, Workers};

/// Cuts each part's rows into blocks, encodes them in the background, and writes them in order.
pub struct SegmentWriter<W: Write> {
    path: PathBuf,
    file: BlockWriter<AlignedWriter<W>>,
    effort: Effort,
    block_bytes: usize,
    open: BTreeMap<Tag, OpenBlock>,
    encoding: Pipeline<(Tag, Arc<[Field]>, Vec<EncodedBlock>)>,
}

struct OpenBlock {
    fields: Arc<[Field]>,
    batches: Vec<Batch>,
    rows: usize,
    bytes: usize,
}

impl<W: Write> SegmentWriter<W> {
    /// A writer to `out`, which errors call `path`.
    pub fn new(path: PathBuf, out: W, workers: &Workers) -> Self {
        Self::with_effort(path, out, workers, Effort::Compact(Arc::default()))
    }

    pub(crate) fn with_effort(path: PathBuf, out: W, workers: &Workers, effort: Effort) -> Self {
        Self {
            path,
            file: BlockWriter::new(AlignedWriter { out, buffer: Vec::new() }),
            effort,
            block_bytes: workers.block_bytes(),
            open: BTreeMap::new(),
            encoding: workers.pipeline(workers.block_bytes()),
        }
    }

    /// Appends rows to the part `tag`, whose `fields` must be the same in every call.
    pub fn push(&mut self, tag: Tag, fields: &[Field], mut batch: Batch) -> Result<()> {
        assert_eq!(fields.len(), batch.columns().len());
        while !batch.is_empty() {
            let block = self.open.entry(tag).or_insert_with(|| OpenBlock {
                fields: fields.into(),
                batches: Vec::new(),
                rows: 0,
                bytes: 0,
            });
            let mut rows = batch.len().min(MAX_BLOCK_ROWS - block.rows);
            let room_bytes = self.block_bytes - block.bytes;
            while rows > 1 && batch.slice(0..rows).size_bytes() > room_bytes + self.block_bytes / 4
            {
                rows /= 2;
            }
            let taken = batch.slice(0..rows);
            batch = batch.slice(rows..batch.len());
            block.rows += rows;
            block.bytes += taken.size_bytes();
            block.batches.push(taken);
            // One large batch is a block as it stands, which saves copying it.
            let is_large = block.batches.len() == 1 && rows >= MAX_BLOCK_ROWS / 8 * 5;
            if is_large || block.rows == MAX_BLOCK_ROWS || block.bytes >= self.block_bytes {
                self.close_block(tag)?;
            }
        }
        Ok(())
    }

    fn close_block(&mut self, tag: Tag) -> Result<()> {
        if self.encoding.is_full() {
            self.write_block()?;
        }
        let (Some(block), effort) = (self.open.remove(&tag), self.effort.clone()) else {
            return Ok(());
        };
        self.encoding.push(move || {
            let encoded = EncodedBlock::cut(&block.fields, block.rows, &effort, |column| {
                Batch::concat_column(&block.batches, column)
            })?;
            Ok((tag, block.fields, encoded))
        });
        Ok(())
    }

    /// Returns whether there was a block to write.
    fn write_block(&mut self) -> Result<bool> {
        let Some((tag, fields, blocks)) = self.encoding.pop().transpose()? else {
            return Ok(false);
        };
        for block in blocks {
            self.file.append(tag, &fields, block).map_err(|e| Error::io("write", &self.path, e))?;
        }
        Ok(true)
    }

    /// Starts encoding the last blocks, so that the caller can do other work before it finishes.
    pub fn close_blocks(&mut self) -> Result<()> {
        while let Some(&tag) = self.open.keys().next() {
            self.close_block(tag)?;
        }
        Ok(())
    }

    /// Writes the rest and the footer. Syncing is up to the caller.
    pub fn finish(mut self) -> Result<(W, Written)> {
        self.close_blocks()?;
        while self.write_block()? {}
        let (aligned, written) =
            self.file.finish().map_err(|e| Error::io("write", &self.path, e))?;
        Ok((aligned.out, written))
    }
}

/// Writes whole huge pages. The kernel then caches the file in pieces of that size, and a later
/// process maps it with a few faults, where `BufWriter`'s ragged writes would cost thousands.
struct AlignedWriter<W> {
    out: W,
    buffer: Vec<u8>,
}

impl<W: Write> Write for AlignedWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        const HUGE_PAGE_BYTES: usize = 2 << 20;
        if self.buffer.len() == HUGE_PAGE_BYTES {
            self.flush()?;
        }
        let taken = bytes.len().min(HUGE_PAGE_BYTES - self.buffer.len());
        self.buffer.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        self.out.flush()
    }
}
