//! A version's key and start as bytes, which sort as the values do.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use zstore_storage::float_to_word;

type Append<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

/// Calls `visit` with the bytes of each row of `identities`.
pub(super) fn each(identities: &RecordBatch, mut visit: impl FnMut(&[u8])) {
    let columns = identities.columns().iter();
    let columns: Vec<_> =
        columns.map(|column| (column.nulls(), appender(column.as_ref()))).collect();
    let mut bytes = Vec::new();
    for row in 0..identities.num_rows() {
        bytes.clear();
        for (nulls, append) in &columns {
            let is_present = nulls.is_none_or(|nulls| nulls.is_valid(row));
            bytes.push(is_present.into());
            if is_present {
                append(row, &mut bytes);
            }
        }
        visit(&bytes);
    }
}

fn appender(column: &dyn Array) -> Append<'_> {
    fn words<'a>(word: impl Fn(usize) -> i64 + 'a) -> Append<'a> {
        Box::new(move |row, out| out.extend_from_slice(&(word(row) ^ i64::MIN).to_be_bytes()))
    }
    fn numbers<N: Copy + Into<i64>>(values: &[N]) -> Append<'_> {
        words(move |row| values[row].into())
    }
    match column.data_type() {
        DataType::Boolean => words(move |row| column.as_boolean().value(row).into()),
        DataType::Int64 => numbers(column.as_primitive::<Int64Type>().values()),
        DataType::Date32 => numbers(column.as_primitive::<Date32Type>().values()),
        DataType::Timestamp(..) => {
            numbers(column.as_primitive::<TimestampMicrosecondType>().values())
        }
        DataType::Float64 => {
            words(move |row| float_to_word(column.as_primitive::<Float64Type>().value(row)))
        }
        DataType::Decimal128(..) => {
            let values = column.as_primitive::<Decimal128Type>();
            Box::new(move |row, out| out.extend((values.value(row) ^ i128::MIN).to_be_bytes()))
        }
        DataType::Utf8 => {
            let values = column.as_string::<i32>();
            Box::new(move |row, out| append_ended(values.value(row).as_bytes(), out))
        }
        _ => Box::new(move |row, out| append_ended(column.as_binary::<i32>().value(row), out)),
    }
}

/// Two zero bytes end the text, and 255 follows each of its own.
fn append_ended(text: &[u8], out: &mut Vec<u8>) {
    for piece in text.split_inclusive(|&byte| byte == 0) {
        out.extend_from_slice(piece);
        out.extend(piece.ends_with(&[0]).then_some(u8::MAX));
    }
    out.extend([0, 0]);
}
