//! A read as the input of a write.

use arrow_schema::SchemaRef;

use crate::{Result, Scan, Source, SourceBatch, SourceBatches, SourcePass};

pub(crate) struct ScanSource {
    name: String,
    scan: Scan,
    schema: SchemaRef,
}

impl ScanSource {
    pub fn new(name: String, scan: Scan) -> Result<Self> {
        Ok(Self { name, schema: scan.schema()?, scan })
    }
}

impl Source for ScanSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn can_restart(&self) -> bool {
        true
    }

    /// Scans size their batches from the same budget as the pass does.
    fn read(&self, pass: SourcePass<'_>) -> Result<SourceBatches<'_>> {
        let scan =
            self.scan.clone().columns(pass.columns.iter().map(|&at| self.schema.field(at).name()));
        Ok(Box::new(scan.batches()?.map(|batch| batch.map(SourceBatch::new))))
    }
}
