//! Fitting and inference are private to the crate, so their tests are here.

mod arrays;
mod canonical;
mod round_trips;
mod spellings;

use arrow_array::{Array, StringArray};

use super::{
    ColumnType, DecimalMark, Inference, Notation, Reading, Setting, TextColumn, fit, fit_input,
    to_arrow,
};

fn column_type(name: &str) -> ColumnType {
    name.parse().unwrap()
}

/// The output text of each row once fitted; a misfit is `!` and its problem.
fn fitted(array: &dyn Array, untyped: bool, to: &str, reading: &Reading) -> Vec<String> {
    let (vector, misfits) = fit(array, untyped, column_type(to), reading);
    let output = to_arrow(&vector, column_type(to)).unwrap();
    assert_eq!(*output.data_type(), column_type(to).arrow_type());
    let column = TextColumn::new(&output).unwrap();
    let text = |row| {
        let mut text = Vec::new();
        column.write(row, &mut text);
        if column.is_null(row) { "NULL".into() } else { String::from_utf8(text).unwrap() }
    };
    let mut rows: Vec<String> = (0..array.len()).map(text).collect();
    assert!(misfits.is_sorted_by_key(|misfit| misfit.row));
    for misfit in misfits {
        assert_eq!(rows[misfit.row], "NULL");
        rows[misfit.row] = format!("!{}", misfit.message());
    }
    rows
}

/// `expected` is the output text, or `!` and some words of the problem.
#[track_caller]
fn assert_fitted(got: &str, expected: &str, input: &str) {
    match expected.strip_prefix('!') {
        Some(words) => assert!(got.starts_with('!') && got.contains(words), "{input}: {got}"),
        None => assert_eq!(got, expected, "{input}"),
    }
}

fn with_comma(decimal_comma: bool) -> Reading {
    let mark = if decimal_comma { DecimalMark::Comma } else { DecimalMark::Unsettled };
    Reading { notation: Notation::with_mark(mark), ..Reading::default() }
}

/// The inferred type, having checked that batches do not matter, and that it holds every value
/// unless some are in doubt.
fn inferred(values: &[&str], reading: &Reading) -> Option<ColumnType> {
    let array = StringArray::from(values.to_vec());
    let (mut whole, mut merged) = (Inference::default(), Inference::default());
    whole.observe(&array, reading);
    for row in (0..values.len()).rev() {
        merged.observe(&array.slice(row, 1), reading);
    }
    assert_eq!(whole.finish(reading), merged.finish(reading), "{values:?}");
    let setting = Setting { given: reading.notation.decimal_mark, ..Setting::default() };
    let (notation, kinds) = whole.settle(whole.clues(), setting);
    let to = whole.finish(reading)?;
    let (_, misfits) = fit_input(&array, true, to, &Reading { notation, ..reading.clone() });
    assert!(misfits.is_empty() || kinds.has_doubt(), "{misfits:?}");
    Some(to)
}
