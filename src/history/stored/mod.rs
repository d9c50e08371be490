//! How segments hold a history table.
//!
//! A segment has up to four sorts of part. *Open* and *closed* hold versions, sorted by key and
//! start, and parted by whether they had an end when they were written. *Closures* shorten the
//! versions of an older part, by position. *Marks* are sorted by key and time; the newest wins.
//! Either part of versions may hold dead rows, whose end equals their start: erase leaves them.

mod closed_ends;
mod details;
mod fetch;
mod fingerprint;
mod held;
mod marks;
mod near;
mod shape;
mod stack;
mod versions;

use bincode::{Decode, Encode};
pub(super) use details::{Details, SetColumn, add_column, has_column};
pub(super) use fetch::{Fetch, Merged, cut_runs};
pub(super) use fingerprint::{fingerprints, mix};
pub(super) use held::HeldTimelines;
pub(super) use marks::{is_live_mark, merge_marks};
pub(super) use near::{Sought, span_near};
pub(super) use shape::Shape;
pub(super) use stack::Stack;
pub(super) use versions::{Picked, Versions, block_may_hold};
use zstore_storage::{Field, Layout, Part, Segment, Tag};
use zstore_txn::SegmentFile;

use crate::Result;
use crate::table::StoredTable;

pub(super) const OPEN_PART: Tag = Tag { kind: 0, number: 0 };
pub(super) const CLOSED_PART: Tag = Tag { kind: 1, number: 0 };
pub(super) const MARKS_PART: Tag = Tag { kind: 2, number: 0 };
/// The tag's number is the [`Versions::target`] that the closures apply to.
pub(super) const CLOSURES_KIND: u8 = 3;

/// A version's real start, or a mark's time.
pub(super) const START: Field = word(0);
pub(super) const END: Field = word(1);
pub(super) const FINGERPRINT: Field = word(2);
/// 1 on each key's earliest version, in a table with a first start.
pub(super) const IS_EARLIEST: Field = word(3);
pub(super) const SEQUENCE: Field = word(4);
pub(super) const IS_TOMBSTONE: Field = word(5);
pub(super) const POSITION: Field = word(6);
/// What a sequence has beyond its word.
pub(super) const SEQUENCE_REST: Field = Field { id: 7, layout: Layout::Bytes };
/// The set of columns that a partial fact states.
pub(super) const STATED: Field = Field { id: 8, layout: Layout::Bytes };
pub(super) const CLOSURE_FIELDS: [Field; 2] = [POSITION, END];

pub(super) const fn word(id: u32) -> Field {
    Field { id, layout: Layout::Word }
}

/// What the log says of a segment.
#[derive(Clone, Copy, Debug, Encode, Decode)]
pub(super) struct Label {
    /// Newer segments have higher numbers.
    pub number: u64,
    /// Whether it holds only the past, and so takes no part in everyday compaction.
    pub is_archive: bool,
}

#[derive(Clone, Debug)]
pub(super) struct HistorySegment {
    pub label: Label,
    pub file: SegmentFile,
    pub segment: Segment,
}

impl HistorySegment {
    pub fn open(table: &StoredTable, label: Label, file: SegmentFile) -> Result<Self> {
        Ok(Self { label, file, segment: table.open_segment(&file)? })
    }

    /// The rows of all its parts.
    pub fn rows(&self) -> u64 {
        self.segment.parts().iter().map(Part::rows).sum()
    }
}
