//! A scratch store, and rows as text.

use arrow_cast::cast;
use tempfile::TempDir;
use zstore::arrow_array::cast::AsArray;
use zstore::arrow_array::{RecordBatch, StringArray};
use zstore::arrow_schema::DataType;
use zstore::{Column, PartitionSpec, Result, Scan, Store, TableSpec, Transaction};
pub use zstore_testkit::Row;
use zstore_testkit::{scratch_store, try_commit};

pub struct Fixture {
    pub store: Store,
    pub folder: TempDir,
}

impl Fixture {
    pub fn with_memory(bytes: usize) -> Self {
        let (store, folder) = scratch_store(Store::options().memory(bytes));
        Self { store, folder }
    }

    /// A store with the table `t`.
    pub fn with_table(schema: &str, partition_by: &[&str]) -> Self {
        let fixture = Self::with_memory(64 << 20);
        let spec = TableSpec::new().columns(Column::parse_list(schema).unwrap());
        let spec = spec.partition_by(partition_by.iter().copied());
        fixture.commit(|txn| txn.create_table("t", spec)).unwrap();
        fixture
    }

    pub fn commit<T>(
        &self,
        write: impl FnOnce(&mut Transaction) -> Result<T>,
    ) -> Result<(T, Option<u64>)> {
        try_commit(&self.store, write)
    }

    pub fn shows(&self, table: &str) -> String {
        lines(self.store.view().unwrap().partitioned(table).unwrap().scan(PartitionSpec::new()))
    }
}

pub fn batch(columns: &[Column], rows: &[Row]) -> RecordBatch {
    let arrays = columns.iter().enumerate().map(|(at, column)| {
        let text = StringArray::from_iter(rows.iter().map(|row| row[at].as_deref()));
        (column.name(), cast(&text, &column.column_type().arrow_type()).unwrap(), true)
    });
    RecordBatch::try_from_iter_with_nullable(arrays).unwrap()
}

/// Rows with `,` between cells and `|` between rows.
pub fn input(schema: &str, text: &str) -> RecordBatch {
    let row = |line: &str| line.split(',').map(|cell| Some(cell.into())).collect();
    let rows: Vec<Row> = text.split_terminator('|').map(row).collect();
    batch(&Column::parse_list(schema).unwrap(), &rows)
}

pub fn rows(scan: Scan) -> Vec<Row> {
    let mut rows = Vec::new();
    for batch in scan.batches().unwrap().map(Result::unwrap) {
        let texts: Vec<_> =
            batch.columns().iter().map(|array| cast(array, &DataType::Utf8).unwrap()).collect();
        let mut cells: Vec<_> = texts.iter().map(|text| text.as_string::<i32>().iter()).collect();
        for _ in 0..batch.num_rows() {
            rows.push(cells.iter_mut().map(|cells| cells.next()?.map(Into::into)).collect());
        }
    }
    rows
}

/// As [`input`] takes them.
pub fn lines(scan: Scan) -> String {
    let line = |row: Row| row.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>();
    rows(scan).into_iter().map(|row| line(row).join(",")).collect::<Vec<_>>().join("|")
}
