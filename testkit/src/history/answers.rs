//! The store's answers, in the model's terms.

use std::collections::BTreeMap;
use std::fmt::Debug;

use zstore::Scan;
use zstore::arrow_array::RecordBatch;

use super::cells::ModelValue;
use super::columns::{Columns, TestColumn};
use super::model::{Key, Row, Version};

/// One row of an answer, by column name.
#[derive(Clone, Debug, PartialEq)]
pub struct Record(pub BTreeMap<String, ModelValue>);

impl Record {
    /// The rows of a batch.
    pub fn all_in(batch: &RecordBatch) -> Vec<Self> {
        let names = batch.schema_ref().fields().iter().map(|field| field.name().clone());
        let record = |row| {
            let cells = batch.columns().iter().map(|array| ModelValue::read(array, row));
            Self(names.clone().zip(cells).collect())
        };
        (0..batch.num_rows()).map(record).collect()
    }

    pub fn cells(&self, prefix: &str, columns: &[TestColumn]) -> Vec<ModelValue> {
        columns.iter().map(|column| self.0[&format!("{prefix}{}", column.name)].clone()).collect()
    }

    pub fn version(&self, columns: &Columns) -> Version {
        Version {
            key: self.cells("", &columns.key),
            start: self.0["valid_from"].number().expect("every version has a start"),
            end: self.0["valid_to"].number(),
            row: self.cells("", &columns.values),
        }
    }
}

/// The batches of a scan, with an empty one first so that there always are columns.
pub fn batches(scan: Scan) -> Vec<RecordBatch> {
    let batches = scan.batches().unwrap();
    let empty = RecordBatch::new_empty(batches.schema());
    [empty].into_iter().chain(batches.map(Result::unwrap)).collect()
}

pub fn records(scan: Scan) -> Vec<Record> {
    batches(scan).iter().flat_map(Record::all_in).collect()
}

pub fn versions_in(scan: Scan, columns: &Columns) -> Vec<Version> {
    records(scan).iter().map(|record| record.version(columns)).collect()
}

pub fn rows_in(scan: Scan, columns: &Columns) -> BTreeMap<Key, Row> {
    let row = |record: &Record| (record.cells("", &columns.key), record.cells("", &columns.values));
    records(scan).iter().map(row).collect()
}

/// Like `assert_eq!`, but it shows only the first difference.
#[track_caller]
pub fn assert_same<T: PartialEq + Debug>(found: &[T], expected: &[T]) {
    for at in 0..found.len().max(expected.len()) {
        assert_eq!(found.get(at), expected.get(at), "found (left) and expected differ at row {at}");
    }
}
