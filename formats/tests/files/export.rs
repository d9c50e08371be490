use std::fs;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{Int64Array, StringArray};
use zstore::{Overwrite, PartitionSpec, Scan, Store};
use zstore_formats::{Export, ReadOptions};

use super::scratch::{Scratch, assert_refused, batch, show};

/// A table with a row for each of `values`: its number `n`, and the value as `_p`.
fn table(scratch: &Scratch, values: &[Option<&str>]) -> Scan {
    let store = Store::options().memory(1 << 18).open_or_create(scratch.0.path().join("store"));
    let store = store.unwrap();
    let numbers = Int64Array::from_iter_values(0..values.len() as i64);
    let values = StringArray::from(values.to_vec());
    let mut txn = store.begin();
    let rows = batch([("n", Arc::new(numbers) as _), ("_p", Arc::new(values) as _)]);
    txn.overwrite("t", Overwrite::new(PartitionSpec::new()), rows).unwrap();
    txn.commit().unwrap();
    store.view().unwrap().partitioned("t").unwrap().scan(PartitionSpec::new())
}

fn by_value() -> Export {
    Export::new().partition_by(["_P"])
}

fn files(folder: &Path) -> Vec<String> {
    let sources = zstore_formats::open([folder], &ReadOptions::new()).unwrap();
    sources.iter().map(|source| show(&**source).unwrap()).collect()
}

fn names(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name());
    let mut names: Vec<_> = names.map(|name| name.into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_value_stays_one_part_of_the_path() {
    let scratch = Scratch::new();
    let out = scratch.0.path().join("out");
    by_value().write(table(&scratch, &[Some("../.."), Some("a=%41 é"), None]), &out).unwrap();
    assert_eq!(
        names(&out),
        [
            "%5Fp=..%2F.%2E",
            "%5Fp=__HIVE_DEFAULT_PARTITION__",
            "%5Fp=a%3D%2541%20é",
            "_zstore_export"
        ]
    );
    assert_eq!(files(&out), ["n|_p / 0|../..", "n|_p / 2|~", "n|_p / 1|a=%41 é"]);
}

#[test]
fn a_small_budget_makes_more_files_with_the_same_rows_in_order() {
    let scratch = Scratch::new();
    let values: Vec<_> = (0..3000).map(|row| Some(["a", "b", "c"][row % 3])).collect();
    let out = scratch.0.path().join("out");
    let summary = by_value().memory(80_000).write(table(&scratch, &values), &out).unwrap();
    assert!(summary.rows == 3000 && summary.files > 3, "{summary:?}");
    let mut expected: Vec<usize> = (0..3000).collect();
    expected.sort_by_key(|row| row % 3);
    let expected = expected.iter().map(|&row| format!("{row}|{}", values[row].unwrap()));
    let files = files(&out);
    assert!(files.iter().flat_map(|file| file.split(" / ").skip(1)).eq(expected));
}

#[test]
fn an_export_is_replaced_whole_or_not_at_all() {
    let scratch = Scratch::new();
    let out = scratch.0.path().join("out");
    by_value().write(table(&scratch, &[Some("a")]), &out).unwrap();
    for value in ["", "NULL", "__HIVE_DEFAULT_PARTITION__", &"x".repeat(300)] {
        let rows = table(&scratch, &[Some("b"), Some(value)]);
        assert_refused(by_value().memory(1).write(rows, &out), &["`_p`", "--where"]);
        assert_eq!(files(&out), ["n|_p / 0|a"]);
    }
    by_value().write(table(&scratch, &[]), &out).unwrap();
    assert_eq!(files(&out), ["n|_p"]);
    assert_eq!(names(scratch.0.path()), ["out", "store"]);
}

#[test]
fn nobody_elses_files_are_replaced() {
    let scratch = Scratch::new();
    let export =
        |name| by_value().write(table(&scratch, &[Some("a")]), scratch.0.path().join(name));
    scratch.file("spark/part-00000.parquet", "");
    assert_refused(export("spark"), &["no earlier export"]);
    assert_refused(export("spark/part-00000.parquet"), &["not a folder"]);
    export("out").unwrap();
    let notes = scratch.file("out/%5Fp=a/notes.txt", "");
    assert_refused(export("out"), &["notes.txt"]);
    assert!(notes.exists());
}
