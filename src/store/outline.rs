//! A table's columns, as a transaction has left them.

use super::any_table::in_table;
use crate::table::Kind;
use crate::{Column, Result, Transaction, Zone};

/// What [`Transaction::outline`] finds.
#[derive(Clone, Debug)]
pub struct Outline {
    /// The table's own columns.
    pub columns: Vec<Column>,
    /// The names of a history table's start and end.
    pub intervals: Vec<String>,
    /// The zone of its times, once it has one.
    pub zone: Option<Zone>,
}

impl Transaction {
    /// Locks a table, and outlines it if it exists. It reads no rows.
    #[doc(hidden)]
    pub fn outline(&mut self, table: &str) -> Result<Option<Outline>> {
        let stored = self.lock(table)?;
        if !stored.exists() {
            return Ok(None);
        }
        let definition = stored.definition().map_err(in_table(table))?;
        let (zone, columns) = (definition.zone()?, definition.schema.columns.iter());
        let intervals = match definition.kind {
            Kind::History(own) => vec![own.spelling.start_column, own.spelling.end_column],
            Kind::Partitioned(_) => Vec::new(),
        };
        Ok(Some(Outline { columns: columns.map(|own| own.column()).collect(), intervals, zone }))
    }
}
