//! Bytes for zstore: the file-system seam, encodings, segments and the external sorter.
//! This crate knows nothing of time or tables, and has no stable interface: use `zstore`.

pub mod bucket;
mod encoding;
mod error;
pub mod format;
pub mod fs;
pub mod kernels;
mod segment;
mod sort;
mod vector;
mod workers;

pub use encoding::Statistics;
pub use error::{
    Error, ErrorKind, Message, Place, Reason, Remedy, Result, damaged_file, with_remedy,
};
pub use segment::{Field, Matches, Part, Segment, SegmentWriter, Selection, Tag, Written};
pub use sort::{KeyRange, KeyRanges, Sorted, Sorter, Unordered, Window, sorted_order};
pub use vector::{
    Batch, Cell, FlatStrings, Layout, Strings, Values, Vector, VectorBuilder, float_to_word,
    word_to_float,
};
pub use workers::{Pipeline, Workers};
