//! How each column of an input is read, once its type and its files' notations are settled.

use super::Header;
use crate::ColumnType;
use crate::table::{Schema, Typing};
use crate::values::{Codes, Reading, Setting, are_comparable, fold_name};

#[derive(Clone, Copy)]
pub(super) struct Treatment {
    /// As this write has it: the write's spec may declare a type that the table inferred.
    pub typing: Typing,
    /// Whether this write gives the column its first type.
    pub is_new: bool,
    pub codes: Codes,
    /// Whether nested values get their keys sorted. In a column of version 1 they do not, since
    /// every stored one would then seem to change.
    pub sorts_json: bool,
    /// Whether a survey found times with digits past their microseconds.
    pub has_nanoseconds: bool,
    /// The table's sign for the column's numbers, or else that of the first file that has one.
    pub currency: Option<char>,
}

impl Default for Treatment {
    /// For a column that is not stored.
    fn default() -> Self {
        let (typing, codes) = (Typing::Declared, Codes::Read);
        Self {
            typing,
            is_new: false,
            codes,
            sorts_json: false,
            has_nanoseconds: false,
            currency: None,
        }
    }
}

impl Header {
    pub(super) fn treatment(&self, name: &str) -> Treatment {
        self.treatments.get(&fold_name(name)).copied().unwrap_or_default()
    }

    pub(super) fn is_key(&self, name: &str) -> bool {
        self.key.as_ref().is_some_and(|key| key.contains(&fold_name(name)))
    }

    /// How a source's column called `name` is read.
    pub fn reading(&self, source: usize, name: &str) -> Reading {
        let column = self.index_or_excluded(source, name);
        let settled = column.and_then(|at| self.notations.get(&(source, at)));
        let Treatment { codes, currency, .. } = self.treatment(name);
        let notation = settled.map_or(self.reading.notation, |own| own.in_currency(currency));
        let has_type =
            column.is_some_and(|at| self.input.sources[source].type_of_text(at).is_some());
        let codes = if has_type { Codes::Read } else { codes };
        Reading { notation, codes, ..self.dated_reading(name) }
    }

    /// How the whole input is read, with the date format of the column called `name`.
    pub(super) fn dated_reading(&self, name: &str) -> Reading {
        Reading { date_format: self.input.date_format_of(name).cloned(), ..self.reading.clone() }
    }

    /// What bears on the notation of a source's column, which has the type `to` if it is not new.
    pub(super) fn setting(&self, source: usize, name: &str, to: Option<ColumnType>) -> Setting {
        // A key is mostly an int, even before it has a type.
        let to = to.or(self.is_key(name).then_some(ColumnType::Int));
        Setting {
            given: self.input.decimal_mark,
            delimiter: self.input.sources[source].delimiter(),
            is_sheet: self.input.sources[source].is_sheet(),
            to,
        }
    }

    pub fn has_nanoseconds(&self, name: &str) -> bool {
        self.treatment(name).has_nanoseconds
    }

    /// Notes in `schema` which of the types that this write gave are inferred, which columns have
    /// none yet, and which have a currency. That is known only once the rows are read.
    pub fn record_typing(&self, schema: &mut Schema) {
        for column in &mut schema.columns {
            let Treatment { typing, is_new, currency, .. } = self.treatment(&column.name);
            if are_comparable(column.column_type, ColumnType::Int) {
                column.currency = column.currency.or(currency);
            }
            if is_new {
                column.typing =
                    if self.guess_met_values(&column.name) { Typing::Inferred } else { typing };
            }
        }
    }
}
