//! A run: some sorted rows of the input, as a small segment that is read once.

use std::io;
use std::path::Path;

use bytes::Bytes;
use rayon::prelude::*;

use super::codebook::Codebook;
use super::sorted_order;
use crate::encoding::Effort;
use crate::segment::{BlockWriter, EncodedBlock};
use crate::{Batch, Error, Field, Layout, Part, Result, Segment, Tag, Written};

pub(super) const RUN: Tag = Tag { kind: 0, number: 0 };
pub(super) const SCRATCH_NAME: &str = "the sort's temporary file";

pub(super) fn order_of(batches: &[Batch], sort_columns: usize) -> Vec<u32> {
    sorted_order(&(0..sort_columns).map(|column| Batch::concat_column(batches, column)).collect())
}

/// Sorts `batches` into a run. A column whose codebook takes it becomes a column of words.
pub(super) fn sort_run(
    batches: &[Batch],
    fields: &[Field],
    sort_columns: usize,
    codebooks: &[Option<Codebook>],
) -> Result<(Vec<u8>, Written)> {
    let code = |(at, book): (usize, &Option<Codebook>)| {
        book.as_ref()?.code(|| Batch::concat_column(batches, at))
    };
    let (order, coded): (_, Vec<_>) = rayon::join(
        || order_of(batches, sort_columns),
        || codebooks.par_iter().enumerate().with_max_len(1).map(code).collect(),
    );
    let mut fields = fields.to_vec();
    for (field, _) in fields.iter_mut().zip(&coded).filter(|(_, codes)| codes.is_some()) {
        field.layout = Layout::Word;
    }
    let mut blocks =
        EncodedBlock::cut(&fields, order.len(), &Effort::Quick, |at| match &coded[at] {
            Some(codes) => codes.words.take(&order),
            None => Batch::concat_column(batches, at).take(&order),
        })?;
    // Windows are sized by what their rows take as strings.
    for (at, codes) in coded.iter().enumerate() {
        let bytes_each = codes.as_ref().map_or(0, |codes| codes.bytes_each);
        blocks.iter_mut().for_each(|block| block.add_decoded_bytes(at, bytes_each));
    }
    write_run(&fields, blocks)
}

/// A run of rows that are sorted already.
pub(super) fn run_of(rows: &Batch, fields: &[Field]) -> Result<Part> {
    let blocks = EncodedBlock::cut(fields, rows.len(), &Effort::Quick, |at| rows[at].clone())?;
    let (bytes, written) = write_run(fields, blocks)?;
    open_run(bytes.into(), written)
}

fn write_run(fields: &[Field], blocks: Vec<EncodedBlock>) -> Result<(Vec<u8>, Written)> {
    let size_bytes = blocks.iter().map(EncodedBlock::file_bytes).sum();
    let mut file = BlockWriter::new(Vec::with_capacity(size_bytes));
    blocks
        .into_iter()
        .try_for_each(|block| file.append(RUN, fields, block))
        .map_err(scratch_error)?;
    file.finish().map_err(scratch_error)
}

pub(super) fn open_run(bytes: Bytes, written: Written) -> Result<Part> {
    Ok(Segment::open(SCRATCH_NAME.into(), bytes, written.checksum)?.parts()[0].clone())
}

pub(super) fn scratch_error(cause: io::Error) -> Error {
    Error::io("use", Path::new(SCRATCH_NAME), cause)
}
