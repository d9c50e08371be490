//! A read of the store, as a leaf of a physical plan.

use std::fmt;
use std::sync::Arc;

use datafusion::common::stats::Precision;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result, Statistics};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties, StatisticsArgs,
};
use futures::{TryStreamExt, stream};
use zstore::Scan;
use zstore::arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions};
use zstore::arrow_schema::SchemaRef;

use crate::error::to_engine;

const SAMPLED_ROWS: usize = 1024;

/// It is one partition: the store decodes and filters blocks ahead on all its own threads, and
/// DataFusion deals the batches out to the operators above.
pub(crate) struct ScanExec {
    about: String,
    rows: Scan,
    properties: Arc<PlanProperties>,
    pub size: Option<Size>,
}

#[derive(Clone, Copy)]
pub(crate) struct Size {
    pub rows: usize,
    /// As the first rows suggest.
    pub bytes: usize,
}

type BatchIterator = Box<dyn Iterator<Item = zstore::Result<RecordBatch>> + Send>;

impl ScanExec {
    /// `rows` has the columns of `schema`, unless that has none.
    pub(super) fn new(about: String, rows: Scan, schema: SchemaRef) -> Self {
        let properties = PlanProperties::new(
            EquivalenceProperties::new(schema),
            Partitioning::UnknownPartitioning(1),
            EmissionType::Incremental,
            Boundedness::Bounded,
        );
        Self { about, rows, properties: Arc::new(properties), size: None }
    }

    pub(super) async fn measure(&mut self) -> Result<()> {
        let (scan, has_columns) = (self.rows.clone(), !self.schema().fields().is_empty());
        let size = blocking(move || {
            let rows = scan.clone().count()? as usize;
            let (mut sampled, mut bytes) = (0, 0);
            if has_columns {
                for batch in scan.limit(rows.min(SAMPLED_ROWS) as u64).batches()? {
                    let size = |column: &ArrayRef| column.to_data().get_slice_memory_size().ok();
                    let batch = batch?;
                    bytes += batch.columns().iter().filter_map(size).sum::<usize>();
                    sampled += batch.num_rows();
                }
            }
            Ok(Size { rows, bytes: bytes.div_ceil(sampled.max(1)) * rows })
        });
        self.size = Some(size.await?);
        Ok(())
    }
}

/// The store blocks, which must not hold up the runtime's own threads.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> zstore::Result<T> + Send + 'static,
) -> Result<T> {
    let joined = tokio::task::spawn_blocking(work).await;
    joined.map_err(|error| DataFusionError::ExecutionJoin(error.into()))?.map_err(to_engine)
}

fn start(rows: Scan, schema: SchemaRef, batch_rows: usize) -> zstore::Result<BatchIterator> {
    let has_columns = !schema.fields().is_empty();
    let batch = move |columns, rows| {
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = RecordBatch::try_new_with_options(schema.clone(), columns, &options);
        batch.expect("the schema is the scan's")
    };
    if has_columns {
        let named = move |read: RecordBatch| batch(read.columns().into(), read.num_rows());
        return Ok(Box::new(rows.batches()?.map(move |read| read.map(&named))));
    }
    let count = rows.count()? as usize;
    let starts = (0..count).step_by(batch_rows);
    Ok(Box::new(starts.map(move |at| Ok(batch(Vec::new(), batch_rows.min(count - at))))))
}

impl ExecutionPlan for ScanExec {
    fn name(&self) -> &str {
        "ScanExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        Vec::new()
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(
        self: Arc<Self>,
        _: Vec<Arc<dyn ExecutionPlan>>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        Ok(self)
    }

    fn statistics_from_inputs(
        &self,
        _: &[Arc<Statistics>],
        _: &StatisticsArgs,
    ) -> Result<Arc<Statistics>> {
        let mut statistics = Statistics::new_unknown(&self.schema());
        if let Some(Size { rows, bytes }) = self.size {
            statistics.num_rows = Precision::Inexact(rows);
            statistics.total_byte_size = Precision::Inexact(bytes);
        }
        Ok(Arc::new(statistics))
    }

    fn execute(&self, _: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let (rows, schema) = (self.rows.clone(), self.schema());
        let batch_rows = context.session_config().batch_size();
        // No thread waits between two batches, so a plan may hold any number of scans.
        let next = |mut batches: BatchIterator| {
            blocking(move || Ok(batches.next().transpose()?.map(|batch| (batch, batches))))
        };
        let started = stream::once(blocking(move || start(rows, schema, batch_rows)));
        let batches = started.map_ok(move |all| stream::try_unfold(all, next)).try_flatten();
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), batches)))
    }
}

impl DisplayAs for ScanExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ScanExec: {}", self.about)
    }
}

impl fmt::Debug for ScanExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.fmt_as(DisplayFormatType::Default, f)
    }
}
