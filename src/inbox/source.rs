//! The entries that wait, as the input of the load that applies them.

use arrow_array::cast::AsArray;
use arrow_array::{Array, BooleanArray};
use arrow_schema::{Schema, SchemaRef};

use crate::{Result, Scan, Source, SourceBatch, SourceBatches, SourcePass};

pub(crate) struct PendingSource {
    scan: Scan,
    /// The scan's columns but the last, whose name is `unstated`.
    schema: SchemaRef,
    unstated: String,
    has_partial_puts: bool,
    /// The number of entries.
    pub count: u64,
}

impl PendingSource {
    /// `scan` reads a [`Pending`](super::Pending) that lists what is unstated.
    pub fn new(scan: Scan) -> Result<Self> {
        let all = scan.schema()?;
        let (last, own) = all.fields().split_last().expect("it has columns");
        let (mut count, mut has_partial_puts) = (0, false);
        for batch in scan.clone().columns([last.name()]).batches()? {
            let batch = batch?;
            count += batch.num_rows() as u64;
            has_partial_puts |= batch.column(0).null_count() < batch.num_rows();
        }
        let (schema, unstated) = (Schema::new(own.to_vec()).into(), last.name().clone());
        Ok(Self { scan, schema, unstated, has_partial_puts, count })
    }
}

impl Source for PendingSource {
    fn name(&self) -> &str {
        "the inbox"
    }

    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn can_restart(&self) -> bool {
        true
    }

    fn has_unchanged_cells(&self) -> bool {
        self.has_partial_puts
    }

    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let columns = pass.columns.to_vec();
        let names = columns.iter().map(|&at| self.schema.field(at).name());
        let batches = self.scan.clone().columns(names.chain([&self.unstated])).batches()?;
        Ok(Box::new(batches.map(move |rows| {
            let mut rows = rows?;
            let unstated = rows.remove_column(columns.len());
            let mut batch = SourceBatch::new(rows);
            if unstated.null_count() == unstated.len() {
                return Ok(batch);
            }
            for (at, &column) in columns.iter().enumerate() {
                let flags = unstated.as_binary::<i32>().iter();
                let cells = flags.map(|flags| flags.is_some_and(|own| own[column] == 1));
                let cells = BooleanArray::from(Vec::from_iter(cells));
                if cells.true_count() > 0 {
                    batch = batch.with_unchanged(at, cells);
                }
            }
            Ok(batch)
        })))
    }
}
