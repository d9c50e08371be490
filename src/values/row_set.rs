//! Rows in memory, and the same as an Arrow batch.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema, SchemaRef};
use zstore_storage::Vector;

use super::{Column, to_arrow};
use crate::Result;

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
