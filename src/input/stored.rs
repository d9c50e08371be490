//! What a table has already, which a wider type must hold too.

use zstore_storage::{Field, Vector};

use crate::Result;
use crate::table::{Schema, TableColumn};
use crate::values::{Kinds, kinds_of_numbers, to_arrow};

/// The table that an input is read for.
pub(crate) trait Stored {
    fn schema(&self) -> &Schema;

    /// Passes every stored value of a column to `take`, some rows at a time.
    fn visit(&self, field: Field, take: &mut dyn FnMut(Vector) -> Result<()>) -> Result<()>;
}

/// A table with no rows.
impl Stored for Schema {
    fn schema(&self) -> &Schema {
        self
    }

    fn visit(&self, _: Field, _: &mut dyn FnMut(Vector) -> Result<()>) -> Result<()> {
        Ok(())
    }
}

pub(super) fn stored_numbers(table: &dyn Stored, column: &TableColumn) -> Result<Kinds> {
    let mut kinds = Kinds::default();
    table.visit(column.field(), &mut |values| {
        kinds = kinds.with(kinds_of_numbers(&to_arrow(&values, column.column_type)?));
        Ok(())
    })?;
    Ok(kinds)
}
