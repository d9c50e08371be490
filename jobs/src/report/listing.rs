//! Lists of things other than a table's rows, as Arrow batches.

use std::iter;
use std::sync::Arc;

use zstore::Result;
use zstore::arrow_array::RecordBatch;
use zstore::arrow_array::builder::{ListBuilder, StringBuilder};
use zstore::arrow_array::{ArrayRef, BooleanArray, Int64Array, StringArray};
use zstore::arrow_schema::SchemaRef;

const BATCH_ROWS: usize = 1024;

type Cells<T> = Box<dyn Fn(&[T]) -> ArrayRef + Send>;

/// The columns that show a `T` as a row.
pub struct Listing<T>(Vec<(&'static str, Cells<T>)>);

impl<T: 'static> Listing<T> {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    /// Adds a column of text.
    pub fn text(
        self,
        name: &'static str,
        cell: impl Fn(&T) -> Option<String> + Send + 'static,
    ) -> Self {
        self.column(name, move |items| Arc::new(StringArray::from_iter(items.iter().map(&cell))))
    }

    /// Adds a column of numbers.
    pub fn number(
        self,
        name: &'static str,
        cell: impl Fn(&T) -> Option<u64> + Send + 'static,
    ) -> Self {
        let cell = move |item: &T| cell(item).map(u64::cast_signed);
        self.column(name, move |items| Arc::new(Int64Array::from_iter(items.iter().map(&cell))))
    }

    pub(crate) fn flag(
        self,
        name: &'static str,
        cell: impl Fn(&T) -> Option<bool> + Send + 'static,
    ) -> Self {
        self.column(name, move |items| Arc::new(BooleanArray::from_iter(items.iter().map(&cell))))
    }

    /// Adds a column of lists of text, which among the formats only JSON can write.
    pub(crate) fn texts(
        self,
        name: &'static str,
        cell: impl Fn(&T) -> &[String] + Send + 'static,
    ) -> Self {
        self.column(name, move |items| {
            let mut lists = ListBuilder::new(StringBuilder::new());
            items.iter().for_each(|item| lists.append_value(cell(item).iter().map(Some)));
            Arc::new(lists.finish())
        })
    }

    fn column(
        mut self,
        name: &'static str,
        cells: impl Fn(&[T]) -> ArrayRef + Send + 'static,
    ) -> Self {
        self.0.push((name, Box::new(cells)));
        self
    }

    /// A row for each item, made as it is asked for.
    pub fn rows(self, mut items: impl Iterator<Item = Result<T>> + Send + 'static) -> Listed {
        let schema = self.batch(&[]).schema();
        let batches = iter::from_fn(move || {
            let items = items.by_ref().take(BATCH_ROWS).collect::<Result<Vec<T>>>();
            items.map(|items| (!items.is_empty()).then(|| self.batch(&items))).transpose()
        });
        Listed::new(schema, batches)
    }

    fn batch(&self, items: &[T]) -> RecordBatch {
        let columns = self.0.iter().map(|(name, cells)| (name, cells(items), true));
        RecordBatch::try_from_iter_with_nullable(columns)
            .expect("each item gives each column a cell")
    }
}

/// Rows that can be read once, batch by batch.
pub struct Listed {
    schema: SchemaRef,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Listed {
    pub(crate) fn new(
        schema: SchemaRef,
        batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    ) -> Self {
        Self { schema, batches: Box::new(batches) }
    }

    /// The columns of each batch.
    pub fn schema(&self) -> SchemaRef {
        Arc::clone(&self.schema)
    }
}

impl Iterator for Listed {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.batches.next()
    }
}
