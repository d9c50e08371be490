//! Naming partitions.

use crate::{Filter, Time, Value};

/// Values for some of a table's partition columns. It matches the partitions that have them.
///
/// In a write, those columns are *static*; the others are *dynamic*, and come from the rows.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct PartitionSpec {
    pub(crate) columns: Vec<(String, Option<Value>)>,
    pub(crate) filter: Option<Filter>,
}

impl PartitionSpec {
    /// No values: every partition matches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a column a value. Text is read as the column's type, and in a `date` or `timestamp`
    /// column may be `today`, `yesterday` or `now`.
    pub fn value(mut self, column: impl Into<String>, value: impl Into<Value>) -> Self {
        self.columns.push((column.into(), Some(value.into())));
        self
    }

    /// Names a column and leaves it dynamic. A write that creates its table, and is not told the
    /// partition columns, takes those that its spec names, in order.
    pub fn dynamic(mut self, column: impl Into<String>) -> Self {
        self.columns.push((column.into(), None));
        self
    }

    /// For a read, a drop or a truncate: only the partitions whose values meet `filter`, and any
    /// earlier one. It may name only partition columns, and it is no error if none meets it.
    pub fn filter(mut self, filter: Filter) -> Self {
        self.filter = Some(filter.after(self.filter));
        self
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.columns.is_empty() && self.filter.is_none()
    }

    /// The columns that have values.
    pub(crate) fn static_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|(_, value)| value.is_some()).map(|(name, _)| name.as_str())
    }
}

/// `today`, `yesterday` or `now`.
pub(crate) fn relative_time(value: &Value) -> Option<Time> {
    match value {
        Value::String(text) if text.starts_with(char::is_alphabetic) => text.parse().ok(),
        _ => None,
    }
}
