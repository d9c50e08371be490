//! Segments: immutable columnar files. A segment holds *parts*, each a list of rows with its own
//! columns; a part is cut into *blocks*. `docs/format/segments.md` describes the bytes.

mod file;
mod footer;
mod part;
mod reader;
mod remote;
mod search;
mod selection;
mod stored_keys;
mod writer;

pub use file::Written;
pub(crate) use file::{BlockWriter, EncodedBlock};
pub use footer::{Field, Tag};
pub use part::Part;
pub use reader::Segment;
pub use search::Matches;
pub use selection::Selection;
pub use writer::SegmentWriter;

/// The most rows in a block.
pub(crate) const MAX_BLOCK_ROWS: usize = 1 << 16;
