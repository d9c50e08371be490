//! Naming partitions, and the static values that name a partition or a scope.

use arrow_array::StringArray;
use zstore_storage::{Vector, message};

use super::TableColumn;
use crate::values::{Clock, Inference, Reading, fit_value};
use crate::{ColumnType, Error, Filter, Reason, Remedy, Result, Time, Value};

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

/// A static value as one row of its column. `option` is what gave it.
pub(crate) fn fit_static(
    value: &Value,
    column: &TableColumn,
    reading: &Reading,
    option: Remedy,
) -> Result<Vector> {
    let (name, column_type) = (&column.name, column.column_type);
    let is_time = column_type == ColumnType::Date || column_type.is_timestamp();
    if let Some(time) = relative_time(value).filter(|_| is_time) {
        return Ok(vec![Clock::of(column_type, reading.zone).resolve(&time)?].into());
    }
    let fitted = fit_value(value, column.column_type, reading).map_err(|misfit| {
        Error::refused(message!(option.clone().to(name), ": ", misfit.message()))
            .because(Reason::Misfit)
            .in_column(name)
    })?;
    // An empty cell is NULL, but an empty argument is more often a variable that was not set.
    if fitted.is_null(0) && *value != Value::Null {
        return Err(Error::refused(message!(
            option.to(format!("{name}=")),
            " has no value; give one, or write {name}=\\N for NULL"
        ))
        .because(Reason::Misfit)
        .in_column(name));
    }
    Ok(fitted)
}

/// The type of a column that is known only by one value, inferred as for a cell of a CSV file.
pub(crate) fn static_type(value: &Value) -> ColumnType {
    if let Some(time) = relative_time(value) {
        return if time.is_date() { ColumnType::Date } else { ColumnType::Timestamp };
    }
    let mut inference = Inference::default();
    match value {
        Value::Binary(_) => return ColumnType::Binary,
        &Value::Decimal { scale, .. } => return ColumnType::Decimal { precision: 38, scale },
        Value::Null => {}
        value => {
            inference.observe(&StringArray::from(vec![value.to_string()]), &Reading::default())
        }
    }
    // One value has no others to settle how it is read.
    let fits = |&own: &ColumnType| fit_value(value, own, &Reading::default()).is_ok();
    inference.finish(&Reading::default()).filter(fits).unwrap_or(ColumnType::String)
}
