//! The types that a caller's structs or Arrow batches have of their own.

use std::borrow::Cow;

use arrow_schema::FieldRef;

use super::{Header, Input};
use crate::values::same_name;
use crate::{Column, ColumnType, TableSpec};

impl Input {
    /// Marks the rows as structs. `types` are those that their values do not show.
    pub(crate) fn of_structs(self, types: Vec<Column>) -> Self {
        Self { field_types: Some(types), is_arrow: false, ..self }
    }
}

impl Header {
    pub(super) fn field_type(&self, name: &str) -> Option<ColumnType> {
        let mut fields = self.input.field_types.iter().flatten();
        fields
            .find(|field| same_name(self.input.renamed(field.name()), name))
            .map(Column::column_type)
    }

    /// For a write: `spec`, with their fields' types for the `new` columns that it leaves open.
    pub(super) fn with_field_types<'a>(
        &self,
        spec: &'a TableSpec,
        new: &[String],
    ) -> Cow<'a, TableSpec> {
        let open = new.iter().filter(|name| self.key.is_some() && spec.column(name).is_none());
        let mut spec = Cow::Borrowed(spec);
        for column in open.filter_map(|name| Some(Column::new(name, self.field_type(name)?))) {
            spec.to_mut().columns.push(column);
        }
        spec
    }

    /// The field of a column of the caller's Arrow batches, if all of them have it with one type.
    pub fn given_field(&self, name: &str) -> Option<FieldRef> {
        let field =
            |at: usize| Some(self.input.sources[at].schema().field(self.index(at, name)?).clone());
        let mut fields = self.sources().map(field);
        let first = fields.next().flatten().filter(|_| self.input.is_arrow)?;
        let merged = fields.try_fold(first, |all, own| {
            let own = own.filter(|own| own.data_type() == all.data_type())?;
            Some(all.clone().with_nullable(all.is_nullable() || own.is_nullable()))
        });
        Some(merged?.with_name(name).into())
    }
}
