//! A read as Arrow batches, among whose columns the caller's own arrays pass untouched.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, UInt32Array};
use arrow_schema::{FieldRef, Schema, SchemaRef};
use arrow_select::take::take;

use super::{Plan, Scan};
use crate::values::{RowSet, arrow_schema, to_arrow};
use crate::{Error, Result};

/// The work for some rows, which gives the caller's arrays beside the columns that were read.
pub(crate) type GivenTask = Box<dyn FnOnce() -> Result<(RowSet, Vec<ArrayRef>)> + Send>;
pub(crate) type GivenTasks = Box<dyn Iterator<Item = Result<GivenTask>> + Send>;

impl Scan {
    /// For each column that is shown, the caller's own field if it has one.
    pub(super) fn given_fields(&self, plan: &Plan) -> Vec<Option<FieldRef>> {
        plan.wanted.iter().map(|&at| self.reader.given_field(at)).collect()
    }

    pub(super) fn schema_of(&self, plan: &Plan) -> SchemaRef {
        let stored = arrow_schema(&plan.columns);
        let fields = self.given_fields(plan).into_iter().zip(stored.fields());
        let fields = fields.map(|(given, stored)| given.unwrap_or_else(|| stored.clone()));
        Arc::new(Schema::new(fields.collect::<Vec<_>>()))
    }

    pub(super) fn run_with_given(
        &self,
        plan: Plan,
    ) -> Result<impl Iterator<Item = Result<RecordBatch>> + Send + use<>> {
        let (schema, is_given) = (self.schema_of(&plan), self.given_fields(&plan));
        let wanted = plan.wanted.iter().zip(&is_given);
        let given = wanted.clone().filter(|(_, field)| field.is_some()).map(|(&at, _)| at);
        let mut read: Vec<_> =
            wanted.filter(|(_, field)| field.is_none()).map(|(&at, _)| at).collect();
        read.extend(plan.row_filter.iter().flat_map(|row_filter| row_filter.columns()));
        let tasks = self.reader.tasks_with_given(read.clone(), given.collect())?;
        Ok(self.context.workers.map(tasks, move |task: GivenTask| {
            let (rows, given) = task()?;
            let vector = |at| {
                Ok(rows.columns[read.iter().take_while(|&&other| other != at).count()].clone())
            };
            let kept = plan.row_filter.as_ref().map(|filter| filter.kept(rows.count, vector));
            let (kept, mut given) = (kept.transpose()?.map(UInt32Array::from), given.into_iter());
            let mut arrays = Vec::new();
            for ((&at, column), field) in plan.wanted.iter().zip(&plan.columns).zip(&is_given) {
                let array = match (field.as_ref().and_then(|_| given.next()), &plan.end) {
                    (Some(array), _) => array,
                    (None, Some((end, spelled))) if *end == at => {
                        to_arrow(&spelled.write(&vector(at)?)?, column.column_type())?
                    }
                    (None, _) => to_arrow(&vector(at)?, column.column_type())?,
                };
                arrays
                    .push(kept.as_ref().map_or(Ok(array.clone()), |kept| take(&array, kept, None)));
            }
            let arrays = arrays.into_iter().collect::<Result<_, _>>();
            let batch = arrays.and_then(|arrays| RecordBatch::try_new(schema.clone(), arrays));
            batch.map_err(|cause| {
                Error::refused("cannot pass on the input's columns").caused_by(cause)
            })
        }))
    }
}
