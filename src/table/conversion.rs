//! Stored values in another type.

use zstore_storage::{Vector, message};

use super::{TableColumn, Typing};
use crate::values::{Codes, Reading, are_comparable, fit, fit_input, to_arrow, to_value};
use crate::{ColumnType, Error, Message, Reason, Result};

impl TableColumn {
    /// Refuses a type that none of this column's values could have.
    pub(super) fn check_change(&self, to: ColumnType) -> Result<()> {
        to.validate()?;
        let from = self.column_type;
        let reads_text = from == ColumnType::String && to != ColumnType::Binary;
        if self.typing == Typing::Pending
            || reads_text
            || to == ColumnType::String
            || are_comparable(from, to)
        {
            return Ok(());
        }
        let rule = "a number changes to another number, a date to a timestamp and back, and \
                    anything to a string and back";
        Err(self.unchanged(to, rule.into()).because(Reason::SchemaMismatch))
    }

    /// `values`, which are of this column's type, as values of another.
    pub fn convert(&self, values: Vector, to: ColumnType) -> Result<Vector> {
        if to == self.column_type {
            return Ok(values);
        }
        let reading =
            Reading { codes: Codes::Refused, ..Reading::in_zone(self.column_type.zone()) };
        let (array, is_text) =
            (to_arrow(&values, self.column_type)?, self.column_type == ColumnType::String);
        let (converted, misfits) = match is_text {
            true => fit_input(&array, true, to, &reading),
            false => fit(&array, false, to, &reading),
        };
        // Text does not know the table's zone, which its offsets would have to go to.
        let loses_offsets = is_text
            && to.zone().is_none()
            && reading.has_met_offset.load(std::sync::atomic::Ordering::Relaxed);
        let problem = match misfits.first() {
            None if loses_offsets => {
                message!("it has times with an offset; load them into a new column")
            }
            None => return Ok(converted),
            Some(misfit) if to.zone().is_some() => misfit.message(),
            Some(misfit) => {
                let (value, fault) = (&misfit.value, &misfit.fault);
                message!("it holds `{value}`, which {fault}; choose a type that holds every value")
            }
        };
        Err(self.unchanged(to, problem))
    }

    /// As [`convert`](Self::convert), for a key or a partition's value, which must stay apart from
    /// the others. So a string has to be the one spelling that the new type writes.
    pub fn convert_key(&self, values: Vector, to: ColumnType) -> Result<Vector> {
        let converted = self.convert(values.clone(), to)?;
        if self.column_type != ColumnType::String || to == ColumnType::String {
            return Ok(converted);
        }
        let (texts, _) = fit(
            &to_arrow(&converted, to)?,
            false,
            ColumnType::String,
            &Reading::in_zone(to.zone()),
        );
        let changed = values.cells().zip(texts.cells()).find(|(old, new)| old != new);
        let Some((old, new)) = changed else { return Ok(converted) };
        let [old, new] = [old, new].map(|cell| to_value(cell, ColumnType::String));
        Err(self
            .unchanged(to, message!("`{old}` would become `{new}`, and two keys could become one")))
    }

    fn unchanged(&self, to: ColumnType, problem: Message) -> Error {
        let Self { name, column_type, .. } = self;
        let message =
            message!("column `{name}` cannot change from {column_type} to {to}: ", problem);
        Error::refused(message).because(Reason::Misfit).in_column(name)
    }
}
