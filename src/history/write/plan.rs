//! What a write has settled before it looks at its first window of keys.

use zstore_storage::Vector;

use super::columns::InputColumns;
use super::ends::EndUnit;
use super::guard::Watch;
use super::load::OnDuplicate;
use crate::history::History;
use crate::history::rule::Write;
use crate::input::Places;

/// How rows state facts.
pub(super) enum Statement {
    /// Each row is a fact.
    Facts { on_duplicate: OnDuplicate, keeps_sequences: bool, is_snapshot: bool, places: Places },
    /// Each row is a version of somebody's zipper table.
    Intervals { repair: bool, end_unit: EndUnit, places: Places },
    /// Each row is a version of this table or, where its end is NULL, a mark.
    Timelines,
}

/// What all the windows of a write share.
pub(super) struct WritePlan {
    /// The table before the write.
    pub history: History,
    pub columns: InputColumns,
    pub statement: Statement,
    pub rule: Write,
    /// For each scope column, its cells in the scopes of a scoped snapshot, and their rising order.
    pub scope_cells: Vec<(Vector, Vec<u32>)>,
    /// Nothing that ended before this time can change.
    pub since: i64,
    pub lists_changes: bool,
    pub watch: Watch,
    /// Where the rows are what a source holds now, whatever their own times: the time of the read.
    pub read_at: Option<i64>,
    /// Where the rows are messages.
    pub log: Option<LogOrder>,
    /// Where the snapshot is a truncate, its position in the log.
    pub truncate: Option<Vec<u8>>,
}

/// How a write of messages is put in order.
#[derive(Clone)]
pub(super) struct LogOrder {
    /// Whether the table's positions are of a log that has since begun anew.
    pub ignores_positions: bool,
    /// Whether a zero or an empty string in a delete may stand for a value that the log lacks.
    pub pads_old_rows: bool,
    /// The time of the truncate before these rows.
    pub floor: i64,
    pub places: Places,
}
