//! Choosing rows of a part, and reading any of their columns.

use std::ops::Range;

use super::{Field, Part};
use crate::encoding::BlockRows;
use crate::{Batch, Layout, Result, Vector, VectorBuilder};

/// Some rows of a [`Part`], in position order.
#[derive(Clone, Debug)]
pub struct Selection {
    part: Part,
    blocks: Vec<(usize, BlockRows)>,
}

impl Part {
    /// The rows in `span`.
    pub fn select_range(&self, span: Range<u64>) -> Selection {
        let blocks = self.blocks_in(span).map(|(block, rows)| {
            let first = self.block_span(block).start;
            (block, BlockRows::Range((rows.start - first) as usize..(rows.end - first) as usize))
        });
        Selection { part: self.clone(), blocks: blocks.collect() }
    }

    /// The positions in `span` where `field` holds `text`, and perhaps some where it is NULL.
    /// The column is searched as it is stored, in any order.
    pub fn find_text(&self, span: Range<u64>, field: Field, text: &[u8]) -> Result<Vec<u64>> {
        let mut positions = Vec::new();
        let Some(column) = self.column_of(field)? else { return Ok(positions) };
        for (block, rows) in self.blocks_in(span) {
            let ((chunk, pages), first) =
                (self.chunk(block, column)?, self.block_span(block).start);
            let rows = (rows.start - first) as usize..(rows.end - first) as usize;
            let found = chunk.find_text(&pages, rows, text)?;
            positions.extend(found.into_iter().map(|row| first + row as u64));
        }
        Ok(positions)
    }

    /// The rows at `positions`, which must rise strictly and lie within the part.
    pub fn select(&self, mut positions: &[u64]) -> Selection {
        debug_assert!(positions.is_sorted_by(|a, b| a < b));
        let mut blocks = Vec::new();
        while let Some(&first) = positions.first() {
            let block = self.block_of(first);
            let span = self.block_span(block);
            let inside;
            (inside, positions) = positions.split_at(positions.partition_point(|&p| p < span.end));
            blocks.push((block, BlockRows::new(inside, span.start)));
        }
        Selection { part: self.clone(), blocks }
    }
}

impl Selection {
    pub(crate) fn part(&self) -> &Part {
        &self.part
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.blocks.iter().map(|(_, rows)| rows.len()).sum()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    /// One column of these rows.
    pub fn vector(&self, field: Field) -> Result<Vector> {
        Self::concat(std::slice::from_ref(self), field)
    }

    /// Some columns of these rows.
    pub fn batch(&self, fields: &[Field]) -> Result<Batch> {
        fields.iter().map(|&field| self.vector(field)).collect()
    }

    /// For each row, the most memory that its `fields` take when decoded. No value is read.
    pub fn row_bytes(&self, fields: &[Field]) -> Result<Vec<usize>> {
        let mut sizes = vec![fixed_bytes(fields); self.len()];
        for &field in fields.iter().filter(|field| field.layout == Layout::Bytes) {
            let Some(column) = self.part.column_of(field)? else { continue };
            let mut done = 0;
            for (block, rows) in &self.blocks {
                let (chunk, pages) = self.part.chunk(*block, column)?;
                chunk.add_lengths(&pages, rows, &mut sizes[done..][..rows.len()])?;
                done += rows.len();
            }
        }
        Ok(sizes)
    }

    /// None of the [`row_bytes`](Self::row_bytes) is more than this. Only the footer is read.
    pub fn greatest_row_bytes(&self, fields: &[Field]) -> usize {
        let greatest = self.blocks.iter().map(|&(block, _)| {
            let strings = fields.iter().map(|&field| self.part.longest(block, field));
            strings.fold(fixed_bytes(fields), usize::saturating_add)
        });
        greatest.max().unwrap_or(0)
    }

    /// One column of several selections, one after another.
    pub fn concat(selections: &[Selection], field: Field) -> Result<Vector> {
        let mut out = VectorBuilder::new(field.layout);
        let (mut size_bytes, mut spare_rows) = (0, 0);
        for Selection { part, blocks } in selections {
            let Some(column) = part.column_of(field)? else { continue };
            for (block, rows) in blocks {
                let (chunk, pages) = part.chunk(*block, column)?;
                // A window of a sort reads a little from each of many runs, and would wait at each.
                for row in [0, rows.len() - 1].map(|at| rows.get(at)) {
                    chunk.hop(pages.data, row, 0).into_iter().for_each(|at| pages.prefetch(at));
                }
                // A hint only, so a footer that overstates it may not claim much.
                let chunk_bytes = u64::from(chunk.decoded_bytes).min(1 << 24);
                let span = part.block_span(*block);
                size_bytes += (chunk_bytes * rows.len() as u64 / (span.end - span.start)) as usize;
                spare_rows = spare_rows.max(rows.decoded_len() - rows.len());
            }
        }
        let rows = selections.iter().map(Selection::len).sum::<usize>() + spare_rows;
        out.reserve(rows, size_bytes + size_bytes / 16 + spare_rows * 8);
        for selection in selections {
            let Some(column) = selection.part.column_of(field)? else {
                out.push_nulls(selection.len());
                continue;
            };
            for (block, rows) in &selection.blocks {
                let (chunk, pages) = selection.part.chunk(*block, column)?;
                chunk.decode(&pages, rows, &mut out)?;
            }
        }
        Ok(out.finish())
    }
}

fn fixed_bytes(fields: &[Field]) -> usize {
    fields.iter().map(|field| if field.layout == Layout::Wide { 16 } else { 8 }).sum()
}
