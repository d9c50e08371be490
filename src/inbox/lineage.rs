//! Which table an entry was made for, and which column ids still mean what they did then.
//!
//! A drop or a restore lets ids be given again, and so starts a new *lineage* of the table's name.
//! After a drop the name stands for another table, while a restore goes on with an earlier one. So
//! a table is known by its *origin*, the lineage in which it was created.

use zstore_txn::{Edit, Table};

use crate::table::Schema;

/// The table's counter of its lineages.
pub(crate) const LINEAGE: &str = "lineage";

/// Before an origin, the counter of the last entry that a commit has applied to that table. Alone,
/// it is the one that format version 1 kept for all tables of a name.
pub(crate) const APPLIED: &str = "inbox";

/// The counter below which a lineage has the ids of the one before. A drop leaves it at 0.
fn inherited(lineage: u64) -> String {
    format!("{LINEAGE} {lineage}")
}

/// The counter that holds 1 more than the origin of a lineage that a restore began.
fn restored_origin(lineage: u64) -> String {
    format!("origin {lineage}")
}

/// The origin of the table that had this name in `lineage`.
pub(crate) fn origin(table: &Table, mut lineage: u64) -> u64 {
    loop {
        match table.counter(&restored_origin(lineage)).checked_sub(1) {
            Some(origin) => return origin,
            // Format version 1 noted no origin, but ids outlast a restore only within one table.
            None if lineage > 0 && table.counter(&inherited(lineage)) > 0 => lineage -= 1,
            None => return lineage,
        }
    }
}

pub(crate) fn own_origin(table: &Table) -> u64 {
    origin(table, table.counter(LINEAGE))
}

/// Whether two states of a name are those of one table, and not of one and its successor.
pub(crate) fn is_same_table(a: &Table, b: &Table) -> bool {
    own_origin(a) == own_origin(b)
}

/// The number of the last entry that is applied, of those made for the table of `lineage`.
pub(crate) fn applied(table: &Table, lineage: u64) -> u64 {
    table.counter(&format!("{APPLIED} {}", origin(table, lineage))).max(table.counter(APPLIED))
}

/// The edit that notes the table's own entries up to `last` as applied.
pub(crate) fn mark_applied(table: &Table, last: u64) -> Option<Edit> {
    table.raise(&format!("{APPLIED} {}", own_origin(table)), last)
}

/// The ids below this name the same columns in `table` as they did in an `earlier` lineage.
pub(crate) fn shared_ids(table: &Table, earlier: u64) -> u64 {
    let lineage = table.counter(LINEAGE);
    if earlier > lineage {
        return 0;
    }
    let steps = (earlier..lineage).map(|before| table.counter(&inherited(before + 1)));
    steps.min().unwrap_or(u64::MAX)
}

/// The edits that start a lineage, for a restore to the table as it was `then`, if it existed.
pub(crate) fn restored_lineage(now: &Table, then: Option<(&Table, &Schema)>) -> Vec<Edit> {
    let shared = then.map_or(0, |(then, schema)| {
        let end = schema.columns.iter().map(|column| u64::from(column.id) + 1).max();
        end.unwrap_or(0).min(shared_ids(now, then.counter(LINEAGE)))
    });
    let next = now.counter(LINEAGE) + 1;
    let origin = then.map_or(0, |(then, _)| own_origin(then) + 1);
    let counters = [(LINEAGE, next), (&inherited(next), shared), (&restored_origin(next), origin)];
    counters.into_iter().filter_map(|(name, value)| now.raise(name, value)).collect()
}
