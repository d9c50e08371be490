//! Seeing a table's earlier state through the columns that it has now.

use zstore_storage::{Vector, message};

use super::{Schema, TableColumn};
use crate::remedies::SINCE_COMMIT;
use crate::values::{Reading, fit, to_arrow};
use crate::{ColumnType, Error, Reason, Result};

/// For each of a table's columns, the one that it was in another state of the table.
pub(crate) struct Counterparts(pub Vec<Option<TableColumn>>);

impl Counterparts {
    /// Ids below `shared_ids` mean the same in both schemas. Other columns go by their names.
    pub fn new(old: &Schema, new: &Schema, shared_ids: u64) -> Self {
        let is_kept = |id: u32| u64::from(id) < shared_ids && old.has(id) && new.has(id);
        let counterpart = |column: &TableColumn| match is_kept(column.id) {
            true => Some(old.by_id(column.id).clone()),
            false => old.find(&column.name).filter(|old| !is_kept(old.id)).cloned(),
        };
        Self(new.columns.iter().map(counterpart).collect())
    }

    /// The earlier ids of these columns of `new`, if each was there.
    pub fn ids(&self, new: &Schema, ids: &[u32]) -> Option<Vec<u32>> {
        let place = |id: &u32| new.columns.iter().position(|column| column.id == *id);
        ids.iter().map(|id| Some(self.0[place(id)?].as_ref()?.id)).collect()
    }
}

impl TableColumn {
    /// `values`, which are of this column's type, in any other, and the rows that lose anything.
    /// A restore can narrow a column, so `007` may have to become 7.
    pub fn recast(&self, values: Vector, to: ColumnType) -> Result<(Vector, Vec<usize>)> {
        let from = self.column_type;
        if to == from {
            return Ok((values, Vec::new()));
        }
        let reading = Reading::in_zone(from.zone().or(to.zone()));
        let is_text = from == ColumnType::String;
        let (converted, misfits) = fit(&to_arrow(&values, from)?, is_text, to, &reading);
        if !is_text {
            return Ok((converted, misfits.iter().map(|misfit| misfit.row).collect()));
        }
        let (back, _) = fit(&to_arrow(&converted, to)?, false, from, &reading);
        let lost = (0..values.len()).filter(|&row| back.cell(row) != values.cell(row)).collect();
        Ok((converted, lost))
    }

    /// The same for a column that tells rows apart, and so must lose nothing.
    pub fn recast_exactly(&self, values: Vector, to: ColumnType) -> Result<Vector> {
        match self.recast(values, to)? {
            (converted, lost) if lost.is_empty() => Ok(converted),
            _ => Err(incomparable(&format!("values in `{}` that are no {to}", self.name))),
        }
    }
}

/// For two states in which rows are not known by the same things. The earlier one `had` these.
pub(crate) fn incomparable(had: &str) -> Error {
    Error::refused(message!(
        "the table had {had} at the earlier commit, so its rows cannot be compared; start again \
         with ",
        SINCE_COMMIT.to("0")
    ))
    .because(Reason::SchemaMismatch)
}
