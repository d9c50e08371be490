//! A running read.

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use crate::Result;

/// The Arrow batches of a [`Scan`](crate::Scan). None is empty, and they end after an error.
pub struct Batches {
    schema: SchemaRef,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Batches {
    pub(super) fn new(
        schema: SchemaRef,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Self {
        Self { schema, batches: Box::new(batches) }
    }

    /// The columns of every batch, known even where there are no rows.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// The same batches, for any library that takes an Arrow reader. A failure is an
    /// [`ArrowError::ExternalError`] that holds zstore's [`Error`](crate::Error).
    ///
    /// ```
    /// # use zstore::{*, jiff::civil::date};
    /// # #[derive(serde::Serialize)]
    /// # struct Price { item: &'static str, cents: i64 }
    /// # let folder = tempfile::tempdir()?;
    /// # let store = Store::open_or_create(&folder)?;
    /// # let mut txn = store.begin();
    /// # let load = Load::increment(date(2024, 5, 1)).table(TableSpec::new().key(["item"]));
    /// # txn.load_rows("prices", load, &[Price { item: "tea", cents: 300 }])?;
    /// # txn.commit()?;
    /// use zstore::arrow_array::RecordBatchReader;
    ///
    /// let mut reader = store.view()?.history("prices")?.versions().batches()?.into_reader();
    /// assert_eq!(reader.schema().field(0).name(), "item");
    /// assert_eq!(reader.next().unwrap()?.num_rows(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn into_reader(self) -> impl RecordBatchReader + Send + 'static {
        let failed = |error| ArrowError::ExternalError(Box::new(error));
        RecordBatchIterator::new(self.batches.map(move |batch| batch.map_err(failed)), self.schema)
    }
}

impl Iterator for Batches {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}

impl std::fmt::Debug for Batches {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Batches").field("schema", &self.schema).finish_non_exhaustive()
    }
}
