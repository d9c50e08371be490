//! Any text is a list of columns or is refused, and a list reads back from its text. Cells that a
//! column takes, by its type or by inference, load back the same from the text that output gives.
//!
//! An input is lines: the list, a `--date-format`, and then a cell each.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use tempfile::TempDir;
use zstore::arrow_array::{Array, ArrayRef, RecordBatch, StringArray};
use zstore::arrow_schema::DataType;
use zstore::jiff::civil::date;
use zstore::plumbing::TextColumn;
use zstore::{Column, ColumnType, Input, Load, Store, TableSpec};
use zstore_fuzz::{text_input, unless_refused};

/// Nothing is ever committed to it.
static STORE: LazyLock<Store> = LazyLock::new(|| {
    Store::options().threads(1).open_or_create(TempDir::new().unwrap().keep()).unwrap()
});

fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = str::from_utf8(bytes) else { return };
    let mut lines = text.split('\n');
    let columns = unless_refused(Column::parse_list(lines.next().unwrap())).unwrap_or_default();
    if !columns.is_empty() {
        let item = |column: &Column| format!("{}:{}", column.name(), column.column_type());
        for column in columns.iter().filter(|column| !column.name().contains('(')) {
            assert_eq!(Column::parse_list(&item(column)).unwrap(), std::slice::from_ref(column));
        }
        let spec = TableSpec::new().columns(columns.clone());
        unless_refused(STORE.begin().create_table("t", spec));
    }

    let Some(format) = lines.next() else { return };
    let typed = columns.first().map(|column| Column::new("v", column.column_type()));
    let input = input(lines.map(Some).collect());
    let input = match format {
        "" => input,
        "," => input.decimal_comma(),
        pattern => input.date_format(pattern),
    };
    if let Some(values) = load(typed, input) {
        let column = Column::new("v", column_type(values.data_type()));
        assert_eq!(load(Some(column), self::input(spelled(&values))).as_ref(), Some(&values));
    }
});

fn input(cells: StringArray) -> Input {
    let ids = (0..cells.len()).map(|row| Some(row.to_string())).collect();
    text_input([("id", ids), ("v", cells)])
}

/// The values that a new table would hold, unless the load is refused or has no rows.
fn load(column: Option<Column>, input: Input) -> Option<ArrayRef> {
    let load =
        Load::increment(date(2024, 5, 1)).table(TableSpec::new().columns(column).key(["id"]));
    let mut values = None;
    let keep = |changes: RecordBatch| {
        values = values.take().or(changes.column_by_name("v").filter(|v| !v.is_empty()).cloned());
        Ok(())
    };
    unless_refused(STORE.begin().load_with_changes("t", load, input, keep))?;
    values
}

fn column_type(arrow_type: &DataType) -> ColumnType {
    use ColumnType::*;
    if let &DataType::Decimal128(precision, scale) = arrow_type {
        return Decimal { precision, scale: scale.cast_unsigned() };
    }
    let mut others = [Bool, Int, Float, String, Binary, Date, Timestamp].into_iter();
    others.find(|own| own.arrow_type() == *arrow_type).unwrap()
}

fn spelled(array: &ArrayRef) -> StringArray {
    let column = TextColumn::new(array).unwrap();
    let cell = |row| {
        let mut text = Vec::new();
        column.write(row, &mut text);
        (!column.is_null(row)).then(|| String::from_utf8(text).unwrap())
    };
    (0..array.len()).map(cell).collect()
}
