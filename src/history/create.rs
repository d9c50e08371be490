//! Making a history table from a spec, or checking a spec against the table that exists.

use zstore_storage::message;

use super::History;
use crate::remedies::{IMPORT, SURROGATE_KEY};
use crate::table::{Definition, HistoryOptions, Kind, Schema, StoredTable, option_differs};
use crate::values::same_name;
use crate::{Column, ColumnType, Error, Reason, Result, TableSpec};

impl History {
    pub fn create(stored: StoredTable, spec: &TableSpec) -> Result<Self> {
        if !stored.exists() {
            return Self::with_columns(stored, spec, &spec.columns);
        }
        let history = Self::open_for(stored, spec)?;
        history.check_spec(spec, false)?;
        spec.check_names_all(&history.stored.name, history.shape.row())?;
        Ok(history)
    }

    /// Opens the table for a write, which may be the first to need a zone or to give a type.
    pub(super) fn open_for(stored: StoredTable, spec: &TableSpec) -> Result<Self> {
        let mut history = Self::open(stored)?;
        if let Some(zone) = spec.zone()?.filter(|_| history.clock.zone.is_none()) {
            history = history.with_zone(zone)?;
        }
        match spec.first_types(&history.schema) {
            Some(alter) => history.alter(&alter),
            None => Ok(history),
        }
    }

    /// A new table with the options of `spec`.
    pub(super) fn with_columns(
        stored: StoredTable,
        spec: &TableSpec,
        columns: &[Column],
    ) -> Result<Self> {
        spec.check_is_history()?;
        let mut schema = Schema::default();
        if let Some(name) = &spec.surrogate_key {
            if columns.iter().any(|column| same_name(column.name(), name)) {
                return Err(Error::refused(message!(
                    SURROGATE_KEY,
                    " makes a new column, but there is a column `{name}` already; choose \
                     another name, or keep existing numbers with ",
                    IMPORT
                ))
                .because(Reason::Duplicate)
                .in_column(name));
            }
            schema.add(&Column::new(name, ColumnType::Int))?;
        }
        schema.add_all(columns)?;
        let (mut options, zone) = (HistoryOptions::default(), spec.zone()?);
        schema.settle_instants(zone);
        options.update(&stored.name, spec, &schema, zone)?;
        let zone = zone.map(|zone| zone.to_string());
        Self::empty(stored, Definition { schema, zone, kind: Kind::History(options) })
    }

    /// Refuses a spec that sets anything differently. `may_add` allows it to name new columns.
    pub(super) fn check_spec(&self, spec: &TableSpec, may_add: bool) -> Result<()> {
        let name = &self.stored.name;
        spec.check_is_history()?;
        spec.check_columns_and_zone(name, &self.schema, self.clock.zone, may_add)?;
        let mut asked = self.options.clone();
        asked.update(name, spec, &self.schema, self.clock.zone)?;
        let [has, given] = [&self.options, &asked].map(|o| o.describe(&self.schema, &self.clock));
        match has.into_iter().zip(given).find(|(has, given)| has != given) {
            None => Ok(()),
            Some(((flag, has), (_, given))) => {
                Err(option_differs(name, flag, has.as_deref(), given.as_deref().unwrap_or("none")))
            }
        }
    }
}
