//! Parquet as Spark and Hive write it and read it.

use std::fs::File;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, Date32Array, Decimal128Array, Float64Array, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, TimeUnit};
use parquet::basic::{ColumnOrder, Type};
use parquet::data_type::{self, Int32Type, Int64Type, Int96, Int96Type};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;
use zstore::{Overwrite, PartitionSpec, Result, Scan, Store};
use zstore_formats::{Export, ReadOptions};

use super::scratch::{Scratch, assert_refused, batch, read, show};

type Footer<'a> = &'a [(&'a str, &'a str)];

const SPARK_2: Footer = &[("org.apache.spark.version", "2.4.8")];
const SPARK_3_0: Footer = &[("org.apache.spark.version", "3.0.3")];
const SPARK_4: Footer = &[("org.apache.spark.version", "4.0.0")];
const LEGACY: Footer = &[SPARK_4[0], ("org.apache.spark.legacyDateTime", "")];
const LEGACY_INT96: Footer = &[SPARK_4[0], ("org.apache.spark.legacyINT96", "")];
const DATE: &str = "message m { required int32 v (DATE); }";
const INT96: &str = "message m { required int96 v; }";

fn file<T: data_type::DataType>(
    schema: &str,
    by: &str,
    footer: Footer,
    values: &[T::T],
) -> Vec<u8> {
    let footer = footer.iter().map(|&(key, value)| KeyValue::new(key.into(), value.to_owned()));
    let properties = WriterProperties::builder()
        .set_created_by(by.into())
        .set_key_value_metadata(Some(footer.collect()));
    let schema = Arc::new(parse_message_type(schema).unwrap());
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema, properties.build().into()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

fn dates(schema: &str, footer: Footer, days: &[i32]) -> Result<String> {
    read("in", file::<Int32Type>(schema, "parquet-mr", footer, days), &ReadOptions::new())
}

fn midnight(julian_day: u32) -> [Int96; 1] {
    [Int96::from(vec![0, 0, julian_day])]
}

#[test]
fn int96_is_an_instant_unless_impala_wrote_it() {
    for (by, zone) in
        [("parquet-mr version 1.13.1", Some("UTC".into())), ("impala version 4", None)]
    {
        let scratch = Scratch::new();
        let source = scratch.open("in", file::<Int96Type>(INT96, by, &[], &midnight(2_460_000)));
        let wanted = DataType::Timestamp(TimeUnit::Microsecond, zone);
        assert_eq!(source.schema().field(0).data_type(), &wanted);
    }
}

#[test]
fn dates_of_the_legacy_calendar_keep_their_year_month_and_day() {
    let days = [-719_164, -354_280, -171_597, -171_595, -141_428, -141_427, 19_854];
    let wanted = "v / 0001-01-01 / 1000-01-01 / 1500-02-28 / 1500-03-01 / 1582-10-04 / \
                  1582-10-15 / 2024-05-11";
    let before_versions: Footer = &[("org.apache.spark.sql.parquet.row.metadata", "{}")];
    for footer in [SPARK_2, LEGACY, before_versions, &[("writer.date.proleptic", "false")]] {
        assert_eq!(dates(DATE, footer, &days).unwrap(), wanted);
    }
    for footer in [SPARK_3_0, LEGACY_INT96, &[]] {
        assert_eq!(dates(DATE, footer, &[-354_280]).unwrap(), "v / 1000-01-06");
    }
    assert_refused(dates(DATE, LEGACY, &[0, -171_596]), &["row 2", "column v", "1500-02-29"]);

    let hive = "message hive_schema { required int32 v (DATE); }";
    assert_eq!(dates(hive, &[], &[0]).unwrap(), "v / 1970-01-01");
    assert_refused(dates(hive, &[], &[-354_280]), &["which calendar", "--exclude"]);

    let nested = "message m { required group v { required int32 day (DATE); } }";
    let file = file::<Int32Type>(nested, "parquet-mr", LEGACY, &[-354_280]);
    let loaded = super::loading::loaded("in", file, zstore::ColumnType::String).unwrap();
    assert!(loaded.contains("1000-01-01"), "{loaded}");
}

#[test]
fn old_instants_of_the_legacy_calendar_are_refused() {
    let options = ReadOptions::new();
    let int96 =
        |footer, day| read("in", file::<Int96Type>(INT96, "", footer, &midnight(day)), &options);
    let year_1900 = 2_415_021;
    for footer in [SPARK_2, SPARK_3_0, LEGACY_INT96] {
        assert_refused(int96(footer, year_1900 - 1), &["row 1", "before 1900", "CORRECTED"]);
        assert!(int96(footer, year_1900).unwrap().contains("1900-01-01"));
    }
    assert!(int96(LEGACY, year_1900 - 1).unwrap().contains("1899-12-31"));

    let int64 = |kind: &str, time| {
        let schema = format!("message m {{ required int64 v (TIMESTAMP({kind})); }}");
        read("in", file::<Int64Type>(&schema, "", LEGACY, &[time]), &options)
    };
    assert_refused(int64("MILLIS,true", -2_208_988_800_001), &["before 1900"]);
    assert_refused(int64("MICROS,true", -2_208_988_801_000_000), &["before 1900"]);
    assert_eq!(int64("MICROS,false", -2_208_988_801_000_000).unwrap(), "v / 1899-12-31 23:59:59");
}

fn table(scratch: &Scratch, columns: Vec<(&'static str, ArrayRef)>) -> Scan {
    let store = Store::open_or_create(scratch.0.path().join("store")).unwrap();
    let mut txn = store.begin();
    txn.overwrite("t", Overwrite::new(PartitionSpec::new()), batch(columns)).unwrap();
    txn.commit().unwrap();
    store.view().unwrap().partitioned("t").unwrap().scan(PartitionSpec::new())
}

#[test]
fn an_export_for_hive_has_its_types_and_reads_back() {
    let scratch = Scratch::new();
    let times =
        TimestampMicrosecondArray::from(vec![Some(-1), None, Some(253_402_214_400_000_000)]);
    let prices = Decimal128Array::from(vec![Some(-9_999_999_999), Some(1), None]);
    let prices = prices.with_precision_and_scale(10, 2).unwrap();
    let rows = table(&scratch, vec![("at", Arc::new(times)), ("price", Arc::new(prices))]);
    let out = scratch.0.path().join("out");
    for (export, time_type) in
        [(Export::new(), Type::INT64), (Export::new().for_hive(), Type::INT96)]
    {
        export.write(rows.clone(), &out).unwrap();
        let file = File::open(out.join("part-00000.parquet")).unwrap();
        let footer = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
        let types = footer.row_group(0).columns().iter().map(|column| column.column_type());
        assert_eq!(Vec::from_iter(types), [time_type, Type::FIXED_LEN_BYTE_ARRAY]);

        let source = zstore_formats::open([&out], &ReadOptions::new()).unwrap().remove(0);
        assert_eq!(
            source.schema().field(0).data_type(),
            rows.schema().unwrap().field(0).data_type()
        );
        assert_eq!(
            show(&*source).unwrap(),
            "at|price / 1969-12-31 23:59:59.999999|-99999999.99 / ~|0.01 / 9999-12-31 00:00:00|~"
        );
    }
}

#[test]
fn an_export_gives_floats_the_sort_order_that_hive_knows() {
    let scratch = Scratch::new();
    let rows = table(&scratch, vec![("ratio", Arc::new(Float64Array::from(vec![f64::NAN])))]);
    let out = scratch.0.path().join("out");
    Export::new().write(rows, &out).unwrap();
    let file = File::open(out.join("part-00000.parquet")).unwrap();
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file).unwrap();
    assert!(matches!(footer.file_metadata().column_order(0), ColumnOrder::TYPE_DEFINED_ORDER(_)));
    assert!(footer.row_group(0).column(0).statistics().is_none());
}

#[test]
fn a_day_that_hive_would_shift_is_not_exported_for_it() {
    let scratch = Scratch::new();
    let rows = table(&scratch, vec![("born", Arc::new(Date32Array::from(vec![-141_428])))]);
    let out = scratch.0.path().join("out");
    assert_refused(Export::new().for_hive().write(rows, &out), &["`born`", "1582-10-15"]);
    assert!(!out.exists());
}
