//! Typed arrays from any writer.

use std::sync::Arc;

use arrow_array::builder::{Float64Builder, Int32Builder, MapBuilder};
use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use arrow_schema::DataType;
use zstore_storage::{Cell, Layout, Values, Vector};

use super::{assert_fitted, column_type, fitted};
use crate::ErrorKind;
use crate::values::{ColumnType, Reading, fit, natural_type, to_arrow};

/// Checks the whole array, and a slice of it, for a table in Shanghai.
#[track_caller]
fn assert_fits(array: impl Array, to: &str, expected: &[&str]) {
    let reading = Reading { zone: "Asia/Shanghai".parse().ok(), ..Reading::default() };
    assert_eq!(array.len(), expected.len());
    for skip in 0..2 {
        let rows = fitted(&array.slice(skip, array.len() - skip), false, to, &reading);
        for (got, expected) in rows.iter().zip(&expected[skip..]) {
            assert_fitted(got, expected, &array.data_type().to_string());
        }
    }
}

#[test]
fn numbers() {
    assert_fits(Int8Array::from(vec![Some(-1), None]), "decimal(3,1)", &["-1.0", "NULL"]);
    assert_fits(UInt64Array::from(vec![7, u64::MAX]), "int", &["7", "!too large"]);
    assert_fits(
        Int64Array::from(vec![1 << 53, (1 << 53) + 1]),
        "float",
        &["9007199254740992.0", "!digits"],
    );
    assert_fits(Int32Array::from(vec![20240511, 19854]), "date", &["2024-05-11", "!not a date"]);
    assert_fits(
        Float64Array::from(vec![142.0, 18.5, f64::NAN, 1e19]),
        "int",
        &["142", "!", "!", "!"],
    );
    assert_fits(Float64Array::from(vec![19.99, 0.1 + 0.2]), "decimal(38,2)", &["19.99", "!places"]);
    assert_fits(Float32Array::from(vec![0.1, f32::NEG_INFINITY]), "float", &["0.1", "-inf"]);
    let decimals = |precision, scale| {
        Decimal128Array::from(vec![5, -12345]).with_precision_and_scale(precision, scale).unwrap()
    };
    assert_fits(decimals(9, 2), "decimal(4,2)", &["0.05", "!too large"]);
    assert_fits(decimals(9, 2), "decimal(30,2)", &["0.05", "-123.45"]);
    assert_fits(decimals(9, 2), "float", &["0.05", "-123.45"]);
    assert_fits(decimals(9, -2), "string", &["500", "-1234500"]);
    let small = Decimal32Array::from(vec![150]).with_precision_and_scale(5, 2).unwrap();
    assert_fits(small, "decimal(2,1)", &["1.5"]);
    let wide = Decimal256Array::from(vec![i256::from(150), i256::MAX]);
    assert_fits(wide.with_precision_and_scale(76, 2).unwrap(), "float", &["1.5", "!digits"]);
}

#[test]
fn equal_floats_are_equal_cells() {
    let floats = Float64Array::from(vec![0.0, -0.0, f64::NAN, f64::from_bits(u64::MAX)]);
    let (vector, _) = fit(&floats, false, ColumnType::Float, &Reading::default());
    assert_eq!((vector.cell(0), vector.cell(2)), (vector.cell(1), vector.cell(3)));
}

#[test]
fn times() {
    let nanos = || TimestampNanosecondArray::from(vec![-1000, 1]);
    assert_fits(nanos(), "timestamp", &["1969-12-31 23:59:59.999999", "!microseconds"]);
    assert_fits(
        nanos(),
        "string",
        &["1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.000000001"],
    );
    let micros = TimestampMicrosecondArray::from(vec![0, i64::MAX]);
    assert_fits(micros.clone(), "timestamp", &["1970-01-01 00:00:00", "!years"]);
    assert_fits(micros.with_timezone("+01:00"), "timestamp", &["1970-01-01 08:00:00", "!years"]);
    let seconds = TimestampSecondArray::from(vec![86_400, 1, i64::MIN]);
    assert_fits(seconds, "date", &["1970-01-02", "!time of day", "!years"]);
    assert_fits(Date32Array::from(vec![-719_162, -719_163]), "date", &["0001-01-01", "!years"]);
    assert_fits(
        Date32Array::from(vec![1, i32::MAX]),
        "timestamp",
        &["1970-01-02 00:00:00", "!years"],
    );
    assert_fits(Date32Array::from(vec![2_932_897]), "string", &["+010000-01-01"]);
    assert_fits(Date64Array::from(vec![86_400_000, 1]), "date", &["1970-01-02", "!time of day"]);
    assert_fits(Time32SecondArray::from(vec![Some(3600), None]), "string", &["01:00:00", "NULL"]);
    assert_fits(DurationSecondArray::from(vec![90]), "string", &["PT90S"]);
    assert_fits(DurationSecondArray::from(vec![i64::MAX]), "string", &["!exclude"]);
}

#[test]
fn encodings_of_text_and_bytes() {
    let text = [Some("1"), None, Some("x")];
    assert_fits(DictionaryArray::<Int8Type>::from_iter(text), "int", &["1", "NULL", "!not an int"]);
    assert_fits(RunArray::<Int32Type>::from_iter(text), "string", &["1", "NULL", "x"]);
    assert_fits(StringViewArray::from_iter(text), "string", &["1", "NULL", "x"]);
    assert_fits(StringArray::from_iter(text), "string", &["1", "NULL", "x"]);
    assert_fits(BinaryArray::from_iter(text), "binary", &["31", "NULL", "78"]);
    assert_fits(BinaryViewArray::from_iter(text), "string", &["31", "NULL", "78"]);
    let fixed = FixedSizeBinaryArray::try_from_iter([[1, 2], [3, 4]].into_iter()).unwrap();
    assert_fits(fixed, "binary", &["0102", "0304"]);
    assert_fits(NullArray::new(2), "decimal(38,0)", &["NULL", "NULL"]);
}

#[test]
fn nested_values_are_json() {
    let lists = [Some(vec![Some(1), None]), None, Some(vec![])];
    let lists = ListArray::from_iter_primitive::<Int32Type, _, _>(lists);
    assert_fits(lists.clone(), "string", &["[1,null]", "NULL", "[]"]);
    let names: ArrayRef = Arc::new(StringArray::from(vec!["a\"\n", "", "c"]));
    let rows = StructArray::try_from(vec![("name", names), ("list", Arc::new(lists))]).unwrap();
    assert_fits(
        rows,
        "string",
        &[
            r#"{"name":"a\"\n","list":[1,null]}"#,
            r#"{"name":"","list":null}"#,
            r#"{"name":"c","list":[]}"#,
        ],
    );
    let mut maps = MapBuilder::new(None, Int32Builder::new(), Float64Builder::new());
    for (key, value) in [(1, 0.5), (2, f64::NAN)] {
        maps.keys().append_value(key);
        maps.values().append_value(value);
        maps.append(true).unwrap();
    }
    assert_fits(maps.finish(), "string", &[r#"{"1":0.5}"#, r#"{"2":"NaN"}"#]);
    let values = Arc::new(Int32Array::from(vec![1, 2, 3, 4]));
    let item = arrow_schema::Field::new_list_field(DataType::Int32, true);
    assert_fits(
        FixedSizeListArray::new(item.into(), 2, values, None),
        "string",
        &["[1,2]", "[3,4]"],
    );
}

#[test]
fn natural_types_hold_every_value() {
    for (data_type, expected) in [
        (DataType::UInt32, "int"),
        (DataType::UInt64, "decimal(20,0)"),
        (DataType::Decimal64(5, -2), "decimal(7,0)"),
        (DataType::Decimal256(38, 3), "decimal(38,3)"),
        (DataType::Decimal256(39, 3), "string"),
        (DataType::Dictionary(DataType::Int8.into(), DataType::Date64.into()), "date"),
    ] {
        assert_eq!(natural_type(&data_type), Some(column_type(expected)));
    }
    assert_eq!(natural_type(&DataType::Null), None);
}

#[test]
fn bad_stored_values_are_damage() {
    let not_text = Vector::from_cells(Layout::Bytes, [Cell::Bytes(b"\xff")]);
    let far = Vector::from(vec![i64::MAX]);
    for (vector, from) in [(&not_text, "string"), (&not_text, "int"), (&far, "date")] {
        assert_eq!(to_arrow(vector, column_type(from)).unwrap_err().kind(), ErrorKind::Damaged);
    }
    let hidden = Vector::new(Values::Words(vec![i64::MAX].into()), Some(NullBuffer::new_null(1)));
    assert_eq!(to_arrow(&hidden, ColumnType::Date).unwrap().null_count(), 1);
}
