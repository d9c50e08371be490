//! A column's name and type.

use std::collections::HashSet;

use super::ColumnType;
use super::names::{fold_name, same_name};
use crate::{Error, Result};

/// A named, typed column of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    name: String,
    column_type: ColumnType,
}

impl Column {
    /// A column of this name and type.
    pub fn new(name: impl Into<String>, column_type: ColumnType) -> Self {
        Self { name: name.into(), column_type }
    }

    /// The name, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type.
    pub fn column_type(&self) -> ColumnType {
        self.column_type
    }

    /// Reads a list such as `id:int,price:decimal(12,2)`.
    pub fn parse_list(text: &str) -> Result<Vec<Column>> {
        let mut in_parentheses = false;
        let ends_column = |character| {
            in_parentheses = character == '(' || (in_parentheses && character != ')');
            character == ',' && !in_parentheses
        };
        let (mut columns, mut names) = (Vec::new(), HashSet::new());
        for item in text.split(ends_column).map(str::trim) {
            let Some((name, column_type)) = item.rsplit_once(':').filter(|(n, _)| !n.is_empty())
            else {
                return Err(Error::usage(format!(
                    "\"{}\" is not a column; write NAME:TYPE, as in id:int,price:decimal(12,2)",
                    item.escape_debug()
                )));
            };
            let name = name.trim_end();
            let problem = |what| Error::usage(format!("column {}: {what}", name.escape_debug()));
            if !names.insert(fold_name(name)) {
                return Err(problem("it is listed twice".to_owned()));
            }
            let column_type = column_type.parse().map_err(|e: Error| problem(e.to_string()))?;
            columns.push(Column::new(name, column_type));
        }
        Ok(columns)
    }
}

/// `name`, with `prefix` before it as often as it takes to differ from every column in `taken`.
pub(crate) fn unused_name(name: &str, prefix: &str, taken: &[Column]) -> String {
    let mut name = name.to_owned();
    while taken.iter().any(|column| same_name(column.name(), &name)) {
        name.insert_str(0, prefix);
    }
    name
}
