use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};
use zstore::{ColumnType, Result};
use zstore_formats::ReadOptions;

use super::loading::loaded;
use super::scratch::{assert_refused, read};

fn shown(mut workbook: Workbook) -> Result<String> {
    read("in.xlsx", workbook.save_to_buffer().unwrap(), &ReadOptions::new())
}

fn sheet(
    write: impl FnOnce(&mut Worksheet) -> Result<&mut Worksheet, XlsxError>,
) -> Result<String> {
    let mut workbook = Workbook::new();
    write(workbook.add_worksheet()).unwrap();
    shown(workbook)
}

#[test]
fn a_format_makes_a_code_and_a_unit_makes_no_date() {
    for (pattern, number, text) in [
        ("00000", 501.0, "00501"),
        ("00000", 1_234_567.0, "1234567"),
        ("00000", 1.5, "1.5"),
        ("000\\-0000", 12345.0, "001-2345"),
        ("0 kg", 45423.0, "45423"),
        ("#,##0.00 EUR", 45423.5, "45423.5"),
        ("yyyy-mm-dd hh:mm:ss.000", 45423.5, "2024-05-11 12:00:00"),
    ] {
        let format = Format::new().set_num_format(pattern);
        let found = sheet(|own| own.write(0, 0, "v")?.write_with_format(1, 0, number, &format));
        assert_eq!(found.unwrap(), format!("v / {text}"), "{pattern}");
    }
}

#[test]
fn merged_cells_hold_for_their_range_between_a_title_and_totals() {
    let plain = Format::new();
    let found = sheet(|own| {
        own.merge_range(0, 0, 0, 2, "Sales", &plain)?.write_row(1, 0, ["id", "region", "n"])?;
        own.write_column(2, 0, ["A", "B"])?.merge_range(2, 1, 3, 1, "North", &plain)?;
        own.write_column(2, 2, [1, 2])?.write_row(4, 0, ["id", "region", "n"])?;
        own.merge_range(5, 0, 5, 1, "Total", &plain)?.write(5, 2, 3)
    });
    assert_eq!(found.unwrap(), "id|region|n / A|North|1 / B|North|2");
}

#[test]
fn a_sheet_of_notes_is_passed_over() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write_column(0, 0, ["Exported from our shop", "in May"]).unwrap();
    workbook.add_worksheet().write_row_matrix(0, 0, [["id", "v"], ["1", "a"]]).unwrap();
    assert_eq!(shown(workbook).unwrap(), "id|v / 1|a");
}

#[test]
fn a_formula_that_was_never_computed_is_refused() {
    let found = sheet(|own| own.write(0, 0, "v")?.write_formula(1, 0, "=2*2"));
    assert_refused(found, &["line 2", "column `v`", "no saved result"]);
}

#[test]
fn a_number_cell_does_not_settle_a_text_cell() {
    let load = |texts: &[&str]| {
        let mut workbook = Workbook::new();
        let sheet = workbook.add_worksheet().write(0, 0, "v").unwrap();
        sheet.write(1, 0, 2.5).unwrap().write_column(2, 0, texts.to_vec()).unwrap();
        loaded("in.xlsx", workbook.save_to_buffer().unwrap(), ColumnType::Float)
    };
    assert_refused(load(&["1.000"]), &["line 3", "--decimal-comma"]);
    assert_eq!(load(&["1.000", "3.50"]).unwrap(), "v\n2.5\n1.0\n3.5\n");
}

#[test]
fn a_second_page_and_a_footer_are_no_rows() {
    let found = sheet(|own| {
        own.write(0, 0, "Stock page 1")?.write_row_matrix(1, 0, [["id", "n"], ["A", "1"]])?;
        own.write(3, 0, "Stock page 2")?.write_row_matrix(4, 0, [["ID", "N"], ["B", "2"]])?;
        own.write_row(6, 0, ["Total", "3"])?.write(8, 0, "Printed by Ann")
    });
    assert_eq!(found.unwrap(), "id|n / A|1 / B|2");
}
