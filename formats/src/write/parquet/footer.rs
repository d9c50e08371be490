//! Ending a file with a footer that Hive can use.
//!
//! The Parquet crate gives floats and INT96 sort orders that are new to the format, and has no
//! setting for it. Hive's reader then does not find such a column. So the footer is held back, and
//! each order becomes the one that files have always had.

use std::io::{self, BufWriter, Write};

use parquet::errors::{ParquetError, Result};
use parquet::file::writer::SerializedFileWriter;

use crate::write::Sink;

/// `TypeDefinedOrder`, in Thrift's compact encoding. Other orders differ in the first four bits.
const USUAL_ORDER: [u8; 3] = [0x1c, 0, 0];
/// The orders are the footer's last field. Its end, its length and `PAR1` follow.
const BYTES_AFTER_ORDERS: usize = 9;
/// The Parquet crate copies a column in far smaller pieces.
const BUFFER_BYTES: usize = 256 << 10;

/// Passes bytes on, until it is told to hold them.
pub(super) struct Output<'a> {
    sink: BufWriter<Sink<'a>>,
    held: Option<Vec<u8>>,
}

impl<'a> Output<'a> {
    pub fn new(sink: Sink<'a>) -> Self {
        Self { sink: BufWriter::with_capacity(BUFFER_BYTES, sink), held: None }
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.held {
            Some(held) => held.write(bytes),
            None => self.sink.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }
}

/// The columns whose order this changes must have no statistics.
pub(super) fn finish_with_usual_orders(mut file: SerializedFileWriter<Output<'_>>) -> Result<()> {
    let columns = file.schema_descr().num_columns();
    file.inner_mut().held = Some(Vec::new());
    let Output { mut sink, held } = file.into_inner()?;
    let mut footer = held.unwrap_or_default();
    let end = footer.len() - BYTES_AFTER_ORDERS;
    for order in footer[..end].as_rchunks_mut().1.iter_mut().rev().take(columns) {
        if !matches!(order, [0x1c | 0x2c | 0x3c, 0, 0]) {
            return Err(ParquetError::General("the footer does not end in sort orders".into()));
        }
        *order = USUAL_ORDER;
    }
    sink.write_all(&footer)?;
    Ok(sink.flush()?)
}
