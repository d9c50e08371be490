use std::sync::Arc;

use arrow_array::{BooleanArray, Int64Array, StringArray, TimestampMicrosecondArray};
use calamine::{Data, Reader};
use rust_xlsxwriter::{Formula, Workbook};
use zstore::SourcePass;
use zstore_formats::{Format, ReadOptions, WriteOptions};

use super::scratch::{Scratch, assert_refused, batch, read, show, written};

/// Each sheet's name, and the row, column and text of its cells.
type Sheet<'a> = (&'a str, &'a [(u32, u16, &'a str)]);

fn workbook(sheets: &[Sheet<'_>]) -> Vec<u8> {
    let mut workbook = Workbook::new();
    for (name, cells) in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        for &(row, column, text) in *cells {
            sheet.write_string(row, column, text).unwrap();
        }
    }
    workbook.save_to_buffer().unwrap()
}

#[test]
fn a_table_may_stand_anywhere_below_a_skipped_title() {
    let cells = [(0, 1, "Parts"), (2, 1, "a"), (2, 2, "b"), (3, 1, "1"), (3, 2, "x"), (6, 2, "y")];
    let bytes = workbook(&[("Blank", &[]), ("Parts", &cells)]);
    assert_eq!(read("in.xlsx", &bytes, &ReadOptions::new()).unwrap(), "a|b / 1|x / ~|y");
    assert_eq!(
        read("in.xlsx", &bytes, &ReadOptions::new().skip_rows(2)).unwrap(),
        "a|b / 1|x / ~|y"
    );
}

#[test]
fn one_of_several_sheets_must_be_named() {
    let bytes =
        workbook(&[("April", &[(0, 0, "a"), (1, 0, "0")]), ("May", &[(0, 0, "a"), (1, 0, "1")])]);
    let sheet = |options| read("in.xlsx", &bytes, &options);
    assert_refused(sheet(ReadOptions::new()), &["--sheet", "April, May"]);
    assert_refused(sheet(ReadOptions::new().sheet("June")), &["June", "April, May"]);
    assert_eq!(sheet(ReadOptions::new().sheet("may")).unwrap(), "a / 1");
}

#[test]
fn what_a_sheet_would_change_is_text() {
    let rows = batch([
        ("s", Arc::new(StringArray::from(vec!["=1+1", "007"])) as _),
        ("n", Arc::new(Int64Array::from(vec![(1 << 53) + 1, 42])) as _),
    ]);
    let bytes = written(&rows, Format::Xlsx, &WriteOptions::new()).unwrap();
    let mut workbook = calamine::Xlsx::new(std::io::Cursor::new(bytes)).unwrap();
    let cells: Vec<_> =
        workbook.worksheet_range("Sheet1").unwrap().rows().map(<[_]>::to_vec).collect();
    assert_eq!(cells[1], [Data::String("=1+1".into()), Data::String("9007199254740993".into())]);
    assert_eq!(cells[2], [Data::String("007".into()), Data::Float(42.0)]);
}

#[test]
fn times_come_back_to_the_microsecond() {
    let seconds = (-3_000_000_000..253_000_000_000_i64).step_by(511_111_117);
    let times = seconds.map(|second| second * 1_000_000).chain([1, 1_715_414_400_250_000]);
    let rows = batch([("t", Arc::new(TimestampMicrosecondArray::from_iter_values(times)) as _)]);
    let through = |format| {
        read("in", written(&rows, format, &WriteOptions::new()).unwrap(), &ReadOptions::new())
    };
    assert_eq!(through(Format::Xlsx).unwrap(), through(Format::Csv).unwrap());
}

#[test]
fn a_result_that_a_sheet_cannot_hold_is_refused() {
    let xlsx = |column| written(&batch([("c", column)]), Format::Xlsx, &WriteOptions::new());
    assert_refused(xlsx(Arc::new(BooleanArray::new_null(1 << 20))), &["1048575 rows"]);
    assert_refused(xlsx(Arc::new(StringArray::from(vec!["x".repeat(40_000)]))), &["column c"]);
}

#[test]
fn a_formula_gives_its_saved_result() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().set_formula_result_default("");
    sheet.write_row(0, 0, ["a", "b"]).unwrap();
    sheet.write_formula(1, 0, Formula::new("=2*2").set_result("4")).unwrap();
    sheet.write_formula(1, 1, "=\"\"").unwrap();
    let bytes = workbook.save_to_buffer().unwrap();
    assert_eq!(read("in.xlsx", bytes, &ReadOptions::new()).unwrap(), "a|b / 4|~");
}

#[test]
fn a_formula_with_no_saved_result_is_refused_where_it_is_read() {
    // By openpyxl, in B1:C3: `Totals`, `=TODAY()`; `a`, `b`; `2`, `=B3*2`.
    let bytes = include_bytes!("unsaved_formulas.xlsx");
    assert_refused(read("in.xlsx", bytes, &ReadOptions::new()), &["line 1", "no saved result"]);

    let (scratch, options) = (Scratch::new(), ReadOptions::new().skip_rows(1));
    let source = zstore_formats::open([scratch.file("in", bytes)], &options).unwrap().remove(0);
    assert_refused(show(&*source), &["line 3", "column `b`", "no saved result"]);
    let without = source.read(SourcePass::new(&[0], 1000)).unwrap().next().unwrap().unwrap();
    assert_eq!(without.rows().num_rows(), 1);
}

#[test]
fn a_negative_count_of_days_is_a_duration_or_is_refused() {
    let sheet_of = |days: f64, pattern: &str| {
        let (mut workbook, format) = (Workbook::new(), rust_xlsxwriter::Format::new());
        let sheet = workbook.add_worksheet().write_string(0, 0, "v").unwrap();
        sheet.write_number_with_format(1, 0, days, &format.set_num_format(pattern)).unwrap();
        read("in.xlsx", workbook.save_to_buffer().unwrap(), &ReadOptions::new())
    };
    assert_refused(sheet_of(-18_198.0, "yyyy-mm-dd"), &["line 2", "column `v`", "as text"]);
    assert_eq!(sheet_of(1.0, "yyyy-mm-dd").unwrap(), "v / 1900-01-01");
    assert_eq!(sheet_of(-1.25, "[h]:mm").unwrap(), "v / -30:00:00");
    assert_eq!(sheet_of(-0.0625, "h:mm").unwrap(), "v / -01:30:00");
}

#[test]
fn a_row_of_only_nulls_loads_back() {
    let rows = batch([
        ("s", Arc::new(StringArray::from(vec![Some("a"), None, None, None])) as _),
        ("n", Arc::new(Int64Array::from(vec![Some(1), None, Some(2), None])) as _),
    ]);
    let bytes = written(&rows, Format::Xlsx, &WriteOptions::new()).unwrap();
    assert_eq!(read("in.xlsx", bytes, &ReadOptions::new()).unwrap(), "s|n / a|1 / ~|~ / ~|2 / ~|~");
}
