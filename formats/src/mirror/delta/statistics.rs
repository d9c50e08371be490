//! A file's statistics, from those in its Parquet footer.

use std::collections::BTreeMap;

use arrow_array::{Array, Date32Array, Decimal128Array, TimestampMicrosecondArray};
use arrow_schema::{DataType, Schema};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};
use parquet::file::statistics::Statistics;
use serde::Serialize;
use serde_json::value::{RawValue, Value, to_raw_value};
use zstore::plumbing::TextColumn;

/// Some readers take a JSON number for a float, which keeps this many digits.
const EXACT_DIGITS: u8 = 15;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct FileStatistics<'a> {
    tight_bounds: bool,
    num_records: i64,
    min_values: BTreeMap<&'a str, Box<RawValue>>,
    max_values: BTreeMap<&'a str, Box<RawValue>>,
    null_count: BTreeMap<&'a str, u64>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bound {
    Number(i128),
    Text(String),
}

/// `nulls` are each column's. Floats have no bounds, since readers disagree on where NaN sorts.
pub(super) fn of_file(schema: &Schema, footer: &ParquetMetaData, nulls: &[u64]) -> String {
    let num_records = footer.file_metadata().num_rows();
    let mut all = FileStatistics { tight_bounds: true, num_records, ..Default::default() };
    for (at, field) in schema.fields().iter().enumerate() {
        let (name, of) = (field.name().as_str(), field.data_type());
        all.null_count.insert(name, nulls[at]);
        let has_values = |group: &&RowGroupMetaData| {
            let nulls = group.column(at).statistics().and_then(Statistics::null_count_opt);
            nulls != Some(group.num_rows() as u64)
        };
        let groups = footer.row_groups().iter().filter(has_values);
        let bounds: Option<(Vec<Bound>, Vec<Bound>)> =
            groups.map(|group| bounds(group.column(at).statistics()?)).collect();
        let (least, greatest) = bounds.unwrap_or_default();
        let least = least.into_iter().min().and_then(|bound| to_json(bound, of, false));
        let greatest = greatest.into_iter().max().and_then(|bound| to_json(bound, of, true));
        if let Some((least, greatest)) = least.zip(greatest) {
            all.min_values.insert(name, least);
            all.max_values.insert(name, greatest);
        }
    }
    serde_json::to_string(&all).expect("every key is a string")
}

/// Each column's count of NULLs, if these statistics have them all.
pub(super) fn null_counts(schema: &Schema, statistics: &str) -> Option<Vec<u64>> {
    let all: Value = serde_json::from_str(statistics).ok()?;
    schema.fields().iter().map(|field| all["nullCount"][field.name()].as_u64()).collect()
}

/// The same statistics, for a file that has lost rows.
pub(super) fn widened(statistics: &str) -> String {
    statistics.replacen(r#"{"tightBounds":true"#, r#"{"tightBounds":false"#, 1)
}

fn bounds(statistics: &Statistics) -> Option<(Bound, Bound)> {
    let bound = |bytes: &[u8]| {
        Some(match statistics {
            Statistics::Int32(_) => {
                Bound::Number(i32::from_le_bytes(bytes.try_into().ok()?).into())
            }
            Statistics::Int64(_) => {
                Bound::Number(i64::from_le_bytes(bytes.try_into().ok()?).into())
            }
            Statistics::ByteArray(_) => Bound::Text(String::from_utf8(bytes.into()).ok()?),
            Statistics::FixedLenByteArray(_) => {
                let (&first, rest) = bytes.split_first()?;
                let sign = i128::from(first.cast_signed());
                Bound::Number(
                    rest.iter().fold(sign, |number, &byte| (number << 8) | i128::from(byte)),
                )
            }
            _ => return None,
        })
    };
    Some((bound(statistics.min_bytes_opt()?)?, bound(statistics.max_bytes_opt()?)?))
}

fn to_json(bound: Bound, of: &DataType, is_upper: bool) -> Option<Box<RawValue>> {
    let text = |array: &dyn Array| {
        let mut text = Vec::new();
        TextColumn::new(array).ok()?.write(0, &mut text);
        String::from_utf8(text).ok()
    };
    match (bound, of) {
        (Bound::Text(text), DataType::Utf8) => to_raw_value(&text).ok(),
        (Bound::Number(number), DataType::Int64) => to_raw_value(&(number as i64)).ok(),
        (Bound::Number(number), &DataType::Decimal128(..=EXACT_DIGITS, _)) => {
            RawValue::from_string(text(
                &Decimal128Array::from(vec![number]).with_data_type(of.clone()),
            )?)
            .ok()
        }
        (Bound::Number(day), DataType::Date32) => {
            to_raw_value(&text(&Date32Array::from(vec![day as i32]))?).ok()
        }
        (Bound::Number(micros), DataType::Timestamp(_, zone)) => {
            // The log has milliseconds. Rounded outwards, a bound holds for every reader.
            let millis = (micros as i64 + if is_upper { 999 } else { 0 }).div_euclid(1000);
            let second =
                text(&TimestampMicrosecondArray::from(vec![millis.div_euclid(1000) * 1_000_000]))?;
            let (day, time) = second.split_once(' ').filter(|(day, _)| day.len() == 10)?;
            let (fraction, zone) = (millis.rem_euclid(1000), if zone.is_some() { "Z" } else { "" });
            to_raw_value(&format!("{day}T{time}.{fraction:03}{zone}")).ok()
        }
        _ => None,
    }
}
