//! What files become in a table.

use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryArray, StringArray};
use arrow_schema::DataType;
use zstore::jiff::civil::date;
use zstore::{
    Column, ColumnType, Load, OnEmpty, Overwrite, PartitionSpec, Result, Store, TableSpec,
};
use zstore_formats::{Format, ReadOptions, WriteOptions};

use super::scratch::{Scratch, assert_refused, batch, written};

/// The file's one column `v`, loaded as this type, as CSV.
pub fn loaded(name: &str, content: impl AsRef<[u8]>, column_type: ColumnType) -> Result<String> {
    let scratch = Scratch::new();
    let store = Store::open_or_create(scratch.0.path().join("store"))?;
    let spec = TableSpec::new().columns([Column::new("v", column_type)]);
    let mut txn = store.begin();
    let overwrite = Overwrite::new(PartitionSpec::new()).table(spec);
    txn.overwrite(
        "t",
        overwrite,
        zstore_formats::open([scratch.file(name, content)], &ReadOptions::new())?,
    )?;
    txn.commit()?;
    let rows =
        store.view()?.partitioned("t")?.scan(PartitionSpec::new()).batches()?.next().unwrap()?;
    Ok(String::from_utf8(written(&rows, Format::Csv, &WriteOptions::new())?).unwrap())
}

fn parquet_of(bytes: &[u8]) -> Vec<u8> {
    let column: ArrayRef = Arc::new(BinaryArray::from(vec![bytes]));
    written(&batch([("v", column)]), Format::Parquet, &WriteOptions::new()).unwrap()
}

#[test]
fn json_spells_binary_in_hex_whatever_its_digits() {
    assert_eq!(loaded("in.jsonl", r#"{"v":"1234"}"#, ColumnType::Binary).unwrap(), "v\n1234\n");
    assert_refused(loaded("in.jsonl", r#"{"v":"xyz"}"#, ColumnType::Binary), &["hex"]);
}

#[test]
fn unmarked_strings_are_text() {
    let load = |bytes: &[u8], to| loaded("in.parquet", parquet_of(bytes), to);
    assert_eq!(load("张三".as_bytes(), ColumnType::String).unwrap(), "v\n张三\n");
    assert_eq!(load(b"2024/5/11", ColumnType::Date).unwrap(), "v\n2024-05-11\n");
    assert_eq!(load(b"12", ColumnType::Binary).unwrap(), "v\n3132\n");
    assert_refused(load(b"\xff", ColumnType::String), &["row 1", "not UTF-8"]);
}

#[test]
fn null_is_suggested_only_for_a_source_that_takes_it() {
    for to in [ColumnType::Int, ColumnType::Date] {
        assert_refused(loaded("in.csv", "v\nn/a", to), &["--null"]);
        assert_refused(loaded("in.json", r#"{"v":"n/a"}"#, to), &["--null"]);
        let typed = loaded("in.parquet", parquet_of(b"n/a"), to).unwrap_err().to_string();
        assert!(typed.contains("`n/a` is not") && !typed.contains("null"), "{typed}");
    }
}

#[test]
fn a_day_number_from_a_spreadsheet_is_called_one() {
    for days in ["45423", "45423.3333333333"] {
        assert_refused(loaded("in.csv", format!("v\n{days}"), ColumnType::Date), &["spreadsheet"]);
    }
}

#[test]
fn limits_are_named() {
    let nested = |depth| format!("{{\"v\":{}\"[\"{}}}", "[".repeat(depth), "]".repeat(depth));
    assert!(loaded("in.jsonl", nested(1000), ColumnType::String).is_ok());
    assert_refused(
        loaded("in.jsonl", nested(1001), ColumnType::String),
        &["line 1", "1000 levels"],
    );
    let long = parquet_of(&vec![0; (64 << 20) + 1]);
    assert_refused(loaded("in.parquet", long, ColumnType::Binary), &["row 1", "64 MiB"]);
}

#[test]
fn a_part_of_zero_bytes_does_not_become_deletes() {
    let scratch = Scratch::new();
    let store = Store::open_or_create(scratch.0.path().join("store")).unwrap();
    let load = |load: Load, second_part: &str| -> Result<u64> {
        let parts = [scratch.file("a.csv", "id\n1"), scratch.file("b.csv", second_part)];
        let mut txn = store.begin();
        let load = load.table(TableSpec::new().key(["id"]));
        let summary = txn.load("t", load, zstore_formats::open(parts, &ReadOptions::new())?)?;
        txn.commit()?;
        Ok(summary.deleted)
    };
    let (first, second) = (date(2024, 5, 1), date(2024, 5, 2));
    load(Load::snapshot(first), "id\n2").unwrap();
    for removing in [Load::snapshot(second), Load::increment(first).replace()] {
        assert_refused(load(removing, ""), &["b.csv is empty", "--on-empty keep"]);
    }
    assert_eq!(load(Load::increment(second), "").unwrap(), 0);
    assert_eq!(load(Load::snapshot(second).on_empty(OnEmpty::Keep), "").unwrap(), 1);
}

#[test]
fn strings_that_repeat_are_read_as_codes_and_load_as_themselves() {
    let values = [Some("Oslo"), None, Some(""), Some("北京")];
    let column: ArrayRef = Arc::new(values.iter().cycle().take(4000).collect::<StringArray>());
    let rows = batch([("v", column)]);
    let file = written(&rows, Format::Parquet, &WriteOptions::new()).unwrap();
    let schema = Scratch::new().open("in.parquet", &file).schema();
    assert!(matches!(schema.field(0).data_type(), DataType::Dictionary(..)));
    let expected = written(&rows, Format::Csv, &WriteOptions::new()).unwrap();
    assert_eq!(loaded("in.parquet", &file, ColumnType::String).unwrap().as_bytes(), expected);
    assert_refused(loaded("in.parquet", file, ColumnType::Int), &["row 1", "Oslo"]);
}
