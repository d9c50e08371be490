//! A query's result, in zstore's own column types.

use std::fmt;
use std::sync::Arc;

use zstore::Result;
use zstore::arrow_array::RecordBatch;
use zstore::arrow_schema::SchemaRef;
use zstore::plumbing::normalize_batch;

use crate::plan::{Execution, Plan};

/// The Arrow batches of a running [`Query`](crate::Query), which dropping them stops. Each column
/// has the Arrow type of a [`ColumnType`](zstore::ColumnType). No batch is empty, and they end
/// after an error.
pub struct Rows {
    schema: SchemaRef,
    execution: Option<Execution>,
}

impl Rows {
    pub(crate) fn new(plan: Plan) -> Result<Self> {
        let schema = normalize_batch(&RecordBatch::new_empty(plan.schema.clone()))?.schema();
        Ok(Self { schema, execution: Some(Execution::start(Arc::new(plan))?) })
    }

    /// The columns of every batch, known even where there are no rows.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}

impl Iterator for Rows {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batch = self.execution.as_mut()?.next().map(|batch| normalize_batch(&batch?));
        if !matches!(batch, Some(Ok(_))) {
            self.execution = None;
        }
        batch
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rows").field("schema", &self.schema).finish_non_exhaustive()
    }
}
