//! Changes to a table's columns and options.

use zstore_storage::message;

use super::spec::check_zone;
use super::{Defaults, Schema, Typing};
use crate::remedies::{MAX_DELETES, MAX_UPDATES, SHARDS, UNTRACKED};
use crate::{Column, ColumnType, Error, Reason, Result, Spelling, Value, Zone};

/// Changes to a table, made in the order they were added.
///
/// Adding or renaming a column rewrites nothing. A default, changing a type, dropping a column or making one
/// untracked rewrites the table, and merges the versions that then no longer differ.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Alter {
    steps: Vec<Step>,
    pub(crate) untracked: Vec<String>,
    pub(crate) spelling: Spelling,
    pub(crate) max_deletes: Option<f64>,
    pub(crate) max_updates: Option<f64>,
    pub(crate) shards: Option<u32>,
    time_zone: Option<String>,
}

#[derive(Clone, Debug)]
enum Step {
    Add(Column, Value),
    Rename { old: String, new: String },
    ChangeType(Column, Typing),
    Drop(String),
}

impl Alter {
    /// No changes yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a last column, which reads NULL in older rows.
    pub fn add_column(self, column: Column) -> Self {
        self.add_column_with_default(column, Value::Null)
    }

    /// Adds a last column, and writes `default` into every row or version that the table has. So a
    /// later load that brings the same value opens no version. Later writes get no default.
    pub fn add_column_with_default(self, column: Column, default: impl Into<Value>) -> Self {
        self.then(Step::Add(column, default.into()))
    }

    /// Renames a column.
    pub fn rename_column(self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.then(Step::Rename { old: old.into(), new: new.into() })
    }

    /// Declares a column's type. A number changes to another type of number, a `date` to a
    /// `timestamp` and back, and anything to a `string` and back. It is refused if any stored value
    /// would lose anything.
    pub fn change_type(self, name: impl Into<String>, column_type: ColumnType) -> Self {
        self.retype(Column::new(name, column_type), Typing::Declared)
    }

    pub(crate) fn retype(self, column: Column, typing: Typing) -> Self {
        self.then(Step::ChangeType(column, typing))
    }

    /// This, if it changes any column.
    pub(crate) fn if_any(self) -> Option<Self> {
        (!self.steps.is_empty()).then_some(self)
    }

    /// Drops a column, and its history with it.
    pub fn drop_column(self, name: impl Into<String>) -> Self {
        self.then(Step::Drop(name.into()))
    }

    /// Makes columns untracked, after the other changes. Each version keeps only their last values.
    pub fn untrack(mut self, columns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.untracked.extend(columns.into_iter().map(Into::into));
        self
    }

    /// Changes whatever `spelling` sets.
    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    /// Refuses any later load that deletes more than this percentage of the keys.
    pub fn max_deletes(mut self, percent: f64) -> Self {
        self.max_deletes = Some(percent);
        self
    }

    /// Refuses any later load that updates more than this percentage of the keys.
    pub fn max_updates(mut self, percent: f64) -> Self {
        self.max_updates = Some(percent);
        self
    }

    /// Rewrites the table into this many [shards](crate::TableSpec::shards).
    pub fn shards(mut self, count: u32) -> Self {
        self.shards = Some(count);
        self
    }

    /// Gives a zone to a table that has none, whose times stay as they are written. Where the zone
    /// has changed its offset, the table's starts and ends, or the times of its series, are rewritten
    /// as instants; for that, it may also be the zone that the table has.
    pub fn time_zone(mut self, zone: impl Into<String>) -> Self {
        self.time_zone = Some(zone.into());
        self
    }

    /// The zone of a table that `has` this one, after the changes, and whether its own times are to
    /// become instants.
    pub(crate) fn zone(&self, table: &str, has: Option<Zone>) -> Result<(Option<Zone>, bool)> {
        let Some(given) = &self.time_zone else { return Ok((has, false)) };
        let given = given.parse()?;
        check_zone(table, has, given)?;
        Ok((Some(given), given.has_changed()))
    }

    pub(crate) fn check_is_for_partitions(&self, table: &str) -> Result<()> {
        if self.untracked.is_empty()
            && self.spelling == Spelling::new()
            && self.max_deletes.is_none()
            && self.max_updates.is_none()
            && self.shards.is_none()
        {
            return Ok(());
        }
        let message = message!(
            "table `{table}` is partitioned; ",
            UNTRACKED,
            ", ",
            MAX_DELETES,
            ", ",
            MAX_UPDATES,
            ", ",
            SHARDS,
            " and the spelling of starts and ends are for history tables"
        );
        Err(Error::refused(message).because(Reason::SchemaMismatch).in_table(table))
    }

    fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    /// The columns after the changes, and their defaults. `kept` are the ids that the table cannot do without, and
    /// `role` says what they are to it.
    pub(crate) fn apply(
        &self,
        table: &str,
        old: &Schema,
        kept: &[u32],
        role: &str,
        zone: Option<Zone>,
    ) -> Result<(Schema, Defaults)> {
        let (mut schema, mut defaults) = (old.clone(), Vec::new());
        let place = |schema: &Schema, name: &str| {
            let id = schema.named(table, name)?.id;
            Ok::<_, Error>(schema.columns.iter().take_while(|column| column.id != id).count())
        };
        for step in &self.steps {
            match step {
                Step::Add(column, default) => defaults.push((schema.add(column)?, default)),
                Step::Rename { old, new } => {
                    let at = place(&schema, old)?;
                    schema.columns[at].name = schema.free_name(new, Some(schema.columns[at].id))?;
                }
                Step::ChangeType(column, typing) => {
                    let at = place(&schema, column.name())?;
                    let (own, to) = (&mut schema.columns[at], column.column_type());
                    own.check_change(to)?;
                    own.typing = *typing;
                    // To declare the type that a column has is to say that its currency changes.
                    let is_anew = to == own.column_type && *typing == Typing::Declared;
                    own.currency.take_if(|_| is_anew || to == ColumnType::String);
                    if own.column_type.zone().is_none() || !to.is_timestamp() {
                        own.column_type = to;
                    }
                }
                Step::Drop(name) => {
                    if kept.contains(&schema.columns.remove(place(&schema, name)?).id) {
                        return Err(Error::refused(format!(
                            "column `{name}` is {role} of table `{table}`, so it cannot be dropped"
                        )));
                    }
                }
            }
        }
        schema.settle_instants(zone);
        let defaults = Defaults::new(&defaults, &schema, zone)?;
        Ok((schema, defaults))
    }
}
