//! A store in a temporary folder, and rows written as text.

use tempfile::TempDir;
use zstore::arrow_array::RecordBatch;
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::types::Int64Type;
use zstore::{Column, Load, Overwrite, PartitionSpec, Result, Scan, Store, TableSpec};
use zstore_testkit::{commit, scratch_store, text_batch};

pub struct Scratch {
    pub folder: TempDir,
    pub store: Store,
}

impl Scratch {
    /// A block takes about a 64th of `memory_bytes`.
    pub fn new(memory_bytes: usize) -> Self {
        let (store, folder) = scratch_store(Store::options().memory(memory_bytes).threads(2));
        Self { folder, store }
    }

    pub fn load(&self, table: &str, load: Load, rows: RecordBatch) {
        commit(&self.store, |txn| txn.load(table, load, rows));
    }

    pub fn overwrite(&self, table: &str, spec: TableSpec, rows: RecordBatch) {
        let whole = Overwrite::new(PartitionSpec::new()).table(spec);
        commit(&self.store, |txn| txn.overwrite(table, whole, rows));
    }

    pub fn rows(&self, table: &str) -> Scan {
        self.store.view().unwrap().partitioned(table).unwrap().scan(PartitionSpec::new())
    }
}

/// From `name:type` pairs with spaces between them.
pub fn spec(schema: &str) -> TableSpec {
    let columns = schema.split(' ').map(|column| column.split_once(':').unwrap());
    TableSpec::new().columns(columns.map(|(name, kind)| Column::new(name, kind.parse().unwrap())))
}

/// Rows for `schema`, with `;` between cells and `-` for NULL.
pub fn batch(schema: &str, rows: &[impl AsRef<str>]) -> RecordBatch {
    let names = Vec::from_iter(schema.split(' ').flat_map(|column| column.split(':').next()));
    let rows = Vec::from_iter(rows.iter().map(|row| row.as_ref().split(';').collect()));
    text_batch(&names, &rows, "-")
}

/// The column `id` of the rows that meet `condition`.
pub fn ids(scan: &Scan, condition: &str) -> Result<Vec<i64>> {
    let scan = scan.clone().filter(condition.parse()?);
    let mut ids = Vec::new();
    for batch in scan.clone().columns(["id"]).batches()? {
        ids.extend(batch?.column(0).as_primitive::<Int64Type>().values());
    }
    assert_eq!(scan.count()?, ids.len() as u64, "{condition}");
    Ok(ids)
}

#[track_caller]
pub fn assert_keeps(scan: &Scan, cases: &[(&str, &[i64])]) {
    for (condition, expected) in cases {
        let found = ids(scan, condition).map_err(|error| error.to_string());
        assert_eq!(found, Ok(expected.to_vec()), "{condition}");
    }
}
