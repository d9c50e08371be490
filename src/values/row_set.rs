//! Rows in memory, and the same as an Arrow batch.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema, SchemaRef};
use zstore_storage::Vector;

use super::{Column, ColumnType, Misfit, Reading, fit, natural_type, to_arrow};
use crate::{Error, Reason, Result};

/// Some rows, as a vector for each column. There may be no columns.
pub(crate) struct RowSet {
    pub count: usize,
    pub columns: Vec<Vector>,
}

pub(crate) fn arrow_schema(columns: &[Column]) -> SchemaRef {
    let field =
        |column: &Column| Field::new(column.name(), column.column_type().arrow_type(), true);
    Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()))
}

pub(crate) fn to_record_batch(columns: &[Column], rows: &RowSet) -> Result<RecordBatch> {
    let arrays = rows.columns.iter().zip(columns);
    let arrays = arrays.map(|(vector, column)| to_arrow(vector, column.column_type()));
    let options = RecordBatchOptions::new().with_row_count(Some(rows.count));
    let arrays = arrays.collect::<Result<_>>()?;
    Ok(RecordBatch::try_new_with_options(arrow_schema(columns), arrays, &options)
        .expect("the arrays were made for this schema"))
}

/// A batch of any Arrow types as a new table would store it, and a read give it back: each column
/// has the [Arrow type](ColumnType::arrow_type) of a column type, and nested values are JSON text.
/// A value that would lose anything is refused.
pub fn normalize_batch(batch: &RecordBatch) -> Result<RecordBatch> {
    let (mut columns, mut rows) =
        (Vec::new(), RowSet { count: batch.num_rows(), columns: Vec::new() });
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let column_type = natural_type(field.data_type()).unwrap_or(ColumnType::String);
        let column_type =
            column_type.with_instants_in(column_type.zone().filter(|zone| zone.shifts()));
        let (vector, misfits) = fit(array, false, column_type, &Reading::default());
        if let Some(Misfit { value, fault, .. }) = misfits.first() {
            // The usual remedies are for a table's column.
            let name = field.name();
            let message = format!("column `{name}`: `{value}` {fault}; make it a string");
            return Err(Error::refused(message).because(Reason::Misfit).in_column(name));
        }
        columns.push(Column::new(field.name(), column_type));
        rows.columns.push(vector);
    }
    to_record_batch(&columns, &rows)
}
