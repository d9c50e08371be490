//! Formats whose rows are lines of text, rendered side by side.

use std::io::Write;

use arrow_array::{ArrayRef, RecordBatch};
use rayon::prelude::*;
use zstore::plumbing::TextColumn;

use super::{Emphasis, Encoder, Failure, Sink};

/// A thread renders this many cells at a time, and this many such pieces before they are written.
const PIECE_CELLS: usize = 1 << 15;
const PIECES_PER_THREAD: usize = 4;

pub(super) trait Layout: Send + Sync {
    /// What stands before the rows.
    fn header(&self) -> Vec<u8>;

    /// Appends rows. `is_first` says that no row stands before them.
    fn render(&self, rows: &RecordBatch, is_first: bool, out: &mut Vec<u8>) -> Result<(), Failure>;

    /// What stands after the rows.
    fn footer(&self) -> &'static [u8];
}

pub(super) struct TextEncoder<'a, L> {
    sink: Sink<'a>,
    layout: L,
    /// The header waits for the first rows, so that a read that fails at once prints nothing.
    has_rows: bool,
    buffers: Vec<Vec<u8>>,
}

impl<'a, L: Layout> TextEncoder<'a, L> {
    pub fn new(sink: Sink<'a>, layout: L) -> Self {
        Self { sink, layout, has_rows: false, buffers: Vec::new() }
    }

    fn write_pieces(&mut self, pieces: &[RecordBatch]) -> Result<(), Failure> {
        self.buffers.resize(self.buffers.len().max(pieces.len()), Vec::new());
        let render = |(index, (piece, buffer)): (usize, (_, &mut Vec<u8>))| {
            buffer.clear();
            self.layout.render(piece, index == 0 && !self.has_rows, buffer)
        };
        match pieces {
            // A short answer does not wait for threads to start.
            [piece] => render((0, (piece, &mut self.buffers[0])))?,
            _ => pieces.par_iter().zip(&mut self.buffers).enumerate().try_for_each(render)?,
        }
        if !std::mem::replace(&mut self.has_rows, true) {
            self.sink.write_all(&self.layout.header())?;
        }
        Ok(self.buffers[..pieces.len()].iter().try_for_each(|text| self.sink.write_all(text))?)
    }
}

impl<L: Layout> Encoder for TextEncoder<'_, L> {
    fn write(&mut self, batch: &RecordBatch, _: Emphasis<'_>) -> Result<(), Failure> {
        let step = (PIECE_CELLS / batch.num_columns().max(1)).max(1);
        let piece = |start| batch.slice(start, step.min(batch.num_rows() - start));
        let pieces: Vec<_> = (0..batch.num_rows()).step_by(step).map(piece).collect();
        let threads = if pieces.len() > 1 { rayon::current_num_threads() } else { 1 };
        pieces.chunks(threads * PIECES_PER_THREAD).try_for_each(|round| self.write_pieces(round))
    }

    fn finish(mut self: Box<Self>) -> Result<(), Failure> {
        if !self.has_rows {
            self.sink.write_all(&self.layout.header())?;
        }
        self.sink.write_all(self.layout.footer())?;
        Ok(self.sink.flush()?)
    }
}

pub(crate) fn text_columns(columns: &[ArrayRef]) -> zstore::Result<Vec<TextColumn<'_>>> {
    columns.iter().map(|column| TextColumn::new(column.as_ref())).collect()
}
