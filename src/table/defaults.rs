//! What an alter puts into the older rows of the columns that it adds.

use std::sync::atomic::Ordering::Relaxed;

use zstore_storage::{Vector, message};

use super::{Schema, TableColumn};
use crate::remedies::{DEFAULT, TIME_ZONE};
use crate::values::{Reading, fit_value};
use crate::{Error, Message, Reason, Result, Value, Zone};

/// A value, as one row, for each of some column ids.
#[derive(Clone, Debug, Default)]
pub(crate) struct Defaults(Vec<(u32, Vector)>);

impl Defaults {
    /// Those of the `given` values that are not NULL, and whose columns `schema` still has.
    pub fn new(given: &[(u32, &Value)], schema: &Schema, zone: Option<Zone>) -> Result<Self> {
        let given = given.iter().filter(|(id, value)| schema.has(*id) && **value != Value::Null);
        let fitted = given.map(|&(id, value)| Ok((id, fit(value, schema.by_id(id), zone)?)));
        fitted.collect::<Result<_>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The values of `rows` older rows, if `column` has a default.
    pub fn of(&self, column: &TableColumn, rows: usize) -> Option<Vector> {
        let (_, value) = self.0.iter().find(|(id, _)| *id == column.id)?;
        Some(value.take(&vec![0; rows]))
    }
}

fn fit(value: &Value, column: &TableColumn, zone: Option<Zone>) -> Result<Vector> {
    let (name, reading) = (&column.name, Reading::in_zone(zone));
    let problem: Message = match fit_value(value, column.column_type, &reading) {
        Err(misfit) => misfit.message(),
        Ok(fitted) if fitted.is_null(0) => {
            "it is empty; give a value, or leave it out for NULL".into()
        }
        Ok(_) if zone.is_none() && reading.has_met_offset.load(Relaxed) => {
            message!("it has an offset, and the table has no zone; add ", TIME_ZONE)
        }
        Ok(fitted) => return Ok(fitted),
    };
    let message = message!(DEFAULT, " of column `{name}`: ", problem);
    Err(Error::refused(message).because(Reason::Misfit).in_column(name))
}
