//! One list of rows in a segment.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::footer::{BlockFooter, PartFooter};
use super::remote::Remote;
use super::{Field, Tag};
use crate::encoding::{Chunk, Pages, Statistics, pages};
use crate::{Cell, Error, Layout, Result, damaged_file};

const PLACE_HINTS: usize = 256;

/// Rows with the same columns, each known by its *position* from 0. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Part(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    path: Arc<Path>,
    file: Bytes,
    /// Takes the place of `file` in a bucket.
    remote: Option<Remote>,
    footer: PartFooter,
    /// The position of each block's first row, then the number of rows.
    starts: Vec<u64>,
    /// For each chunk, which pages have passed their checksum.
    checked: Vec<OnceLock<Box<[AtomicU64]>>>,
    /// By a column's id, where it probably stands among the fields.
    place_hints: [u8; PLACE_HINTS],
    /// The same for certain, built when a hint first fails.
    places: OnceLock<HashMap<u32, usize, foldhash::fast::RandomState>>,
    /// Of each block, side by side, so that a lookup's search stays in cache.
    greatest_keys: OnceLock<Vec<Option<i64>>>,
}

impl Part {
    pub(super) fn new(
        path: Arc<Path>,
        file: Bytes,
        remote: Option<Remote>,
        footer: PartFooter,
    ) -> Self {
        let mut starts = vec![0];
        starts.extend(footer.blocks.iter().scan(0, |end, block| {
            *end += u64::from(block.rows);
            Some(*end)
        }));
        let checked = vec![(); footer.blocks.len() * footer.fields.len()];
        let checked = checked.into_iter().map(|()| OnceLock::new()).collect();
        let mut place_hints = [0; PLACE_HINTS];
        for (place, field) in (0..=u8::MAX).zip(&footer.fields) {
            place_hints[field.id as usize % PLACE_HINTS] = place;
        }
        let (places, greatest_keys) = Default::default();
        Self(Arc::new(Shared {
            path,
            file,
            remote,
            footer,
            starts,
            checked,
            place_hints,
            places,
            greatest_keys,
        }))
    }

    /// The part's name.
    pub fn tag(&self) -> Tag {
        self.0.footer.tag
    }

    /// The columns that were written.
    pub fn fields(&self) -> &[Field] {
        &self.0.footer.fields
    }

    /// The number of rows.
    pub fn rows(&self) -> u64 {
        self.0.starts[self.blocks()]
    }

    /// The number of blocks.
    pub fn blocks(&self) -> usize {
        self.0.footer.blocks.len()
    }

    /// The positions in a block.
    #[inline]
    pub fn block_span(&self, block: usize) -> Range<u64> {
        self.0.starts[block]..self.0.starts[block + 1]
    }

    /// The block that holds `position`.
    #[inline]
    pub fn block_of(&self, position: u64) -> usize {
        self.0.starts.partition_point(|&start| start <= position) - 1
    }

    /// Each block that has rows in `span`, with those rows.
    pub fn blocks_in(&self, span: Range<u64>) -> impl Iterator<Item = (usize, Range<u64>)> {
        (self.block_of(span.start)..self.blocks()).map_while(move |block| {
            let rows = self.block_span(block);
            let rows = rows.start.max(span.start)..rows.end.min(span.end);
            (!rows.is_empty()).then_some((block, rows))
        })
    }

    /// The memory that a block takes when all of it is decoded.
    pub fn block_bytes(&self, block: usize) -> u64 {
        self.0.footer.blocks[block].chunks.iter().map(|chunk| u64::from(chunk.decoded_bytes)).sum()
    }

    /// As [`Chunk::longest`], of a column in a block.
    pub(super) fn longest(&self, block: usize, field: Field) -> usize {
        self.place_of(field.id).map_or(0, |at| self.0.footer.blocks[block].chunks[at].longest())
    }

    /// A block's positions, in equal spans that each decode to about `target_bytes` at most.
    pub fn split_block(
        &self,
        block: usize,
        target_bytes: u64,
    ) -> impl Iterator<Item = Range<u64>> + use<> {
        let Range { start, end } = self.block_span(block);
        let count = self.block_bytes(block).div_ceil(target_bytes).clamp(1, end - start);
        let bound = move |piece: u64| start + (end - start) * piece / count;
        (0..count).map(move |piece| bound(piece)..bound(piece + 1))
    }

    /// What is known of a column in a block.
    pub fn statistics(&self, block: usize, field: Field) -> Statistics<'_> {
        match self.place_of(field.id) {
            Some(column) => self.0.footer.blocks[block].chunks[column].statistics(),
            None => Statistics::ALL_NULL,
        }
    }

    /// An error of kind `Damaged` that names this part's file.
    pub fn damaged(&self, problem: impl std::fmt::Display) -> Error {
        damaged_file(&self.0.path, problem)
    }

    /// One value. A string that is not stored as it reads is built in `scratch`.
    pub fn cell<'a>(
        &'a self,
        position: u64,
        field: Field,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Cell<'a>> {
        self.cell_in(self.block_of(position), position, field, scratch)
    }

    /// The same, for a caller that reads many cells of one row and so knows its block.
    #[inline]
    pub fn cell_in<'a>(
        &'a self,
        block: usize,
        position: u64,
        field: Field,
        scratch: &'a mut Vec<u8>,
    ) -> Result<Cell<'a>> {
        let Some(column) = self.column_of(field)? else { return Ok(Cell::Null) };
        let (chunk, pages) = self.chunk(block, column)?;
        chunk.cell(&pages, (position - self.0.starts[block]) as usize, scratch)
    }

    /// The same for a column of words.
    #[inline]
    pub fn word_in(&self, block: usize, position: u64, field: Field) -> Result<Option<i64>> {
        let Some(column) = self.column_of(field)? else { return Ok(None) };
        let (chunk, pages) = self.chunk(block, column)?;
        chunk.word(&pages, (position - self.0.starts[block]) as usize)
    }

    /// Starts to bring the cells of one row into cache, and returns at once. They lie far apart, and
    /// reading them one after another would wait for memory at each.
    pub fn prefetch_row(&self, block: usize, position: u64) {
        if self.0.remote.is_none() {
            self.prefetch_hop(block, position, 0);
        }
    }

    /// Goes on to the strings of such a row, which takes a wait for their offsets.
    pub fn prefetch_strings(&self, block: usize, position: u64) {
        match &self.0.remote {
            Some(remote) => remote.fetch_block(&self.0.footer, block),
            None => (1..Chunk::HOPS).for_each(|depth| self.prefetch_hop(block, position, depth)),
        }
    }

    #[inline]
    fn prefetch_hop(&self, block: usize, position: u64, depth: usize) {
        let row = (position - self.0.starts[block]) as usize;
        for (column, field) in self.fields().iter().enumerate() {
            if (depth == 0 || field.layout == Layout::Bytes)
                && let Ok((chunk, pages)) = self.chunk(block, column)
            {
                let validity = chunk.validity_byte(row).filter(|_| depth == 0);
                validity.into_iter().for_each(|at| pages.prefetch(at));
                chunk.hop(pages.data, row, depth).into_iter().for_each(|at| pages.prefetch(at));
            }
        }
    }

    /// The first block whose greatest word in `column` is not less than `word`. A part is only
    /// ever searched by the one column that it is sorted by.
    #[inline]
    pub(super) fn first_block_reaching_word(&self, column: usize, word: i64) -> usize {
        let greatest = |block: &BlockFooter| block.chunks[column].statistics().bounds?.1.word();
        let all = self
            .0
            .greatest_keys
            .get_or_init(|| self.0.footer.blocks.iter().map(greatest).collect());
        all.partition_point(|&greatest| greatest < Some(word))
    }

    /// Where `field` stands among this part's columns.
    #[inline]
    pub(super) fn column_of(&self, field: Field) -> Result<Option<usize>> {
        match self.place_of(field.id) {
            Some(column) if self.fields()[column] != field => {
                Err(self.damaged("a column does not hold values of its type"))
            }
            found => Ok(found),
        }
    }

    #[inline]
    fn place_of(&self, id: u32) -> Option<usize> {
        let hint = usize::from(self.0.place_hints[id as usize % PLACE_HINTS]);
        match self.fields().get(hint) {
            Some(field) if field.id == id => Some(hint),
            _ => self.unhinted_place_of(id),
        }
    }

    fn unhinted_place_of(&self, id: u32) -> Option<usize> {
        let places = || self.fields().iter().map(|field| field.id).zip(0..).collect();
        self.0.places.get_or_init(places).get(&id).copied()
    }

    #[inline(always)]
    pub(super) fn chunk(&self, block: usize, column: usize) -> Result<(&Chunk, Pages<'_>)> {
        let chunk = &self.0.footer.blocks[block].chunks[column];
        let data_bytes = chunk.data_bytes as usize;
        let sealed = match &self.0.remote {
            None => &self.0.file[chunk.offset as usize..][..pages::sealed_bytes(data_bytes)],
            Some(remote) => remote.chunk(&self.0.footer, block, column)?,
        };
        let (data, checksums) = sealed.split_at(data_bytes);
        let checked = self.0.checked[block * self.fields().len() + column].get_or_init(|| {
            let passed = if self.0.remote.is_some() { u64::MAX } else { 0 };
            (0..pages::page_count(data_bytes).div_ceil(64))
                .map(|_| AtomicU64::new(passed))
                .collect()
        });
        Ok((chunk, Pages { file: &self.0.path, data, checksums, salt: chunk.salt, checked }))
    }

    pub(super) fn verify(&self) -> Result<()> {
        for block in 0..self.blocks() {
            let rows = self.select_range(self.block_span(block));
            for (column, &field) in self.fields().iter().enumerate() {
                let (chunk, pages) = self.chunk(block, column)?;
                pages.read(0..pages.data.len())?;
                let values = rows.vector(field)?;
                let Some((min, max)) = chunk.statistics().bounds else { continue };
                if values.cells().any(|cell| cell != Cell::Null && !(min..=max).contains(&cell)) {
                    return Err(self.damaged("a value lies outside its block's bounds"));
                }
            }
        }
        Ok(())
    }
}
