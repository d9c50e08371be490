//! The rows of a workbook's sheet, as text.

use std::io::BufReader;
use std::ops::ControlFlow;

use calamine::{Reader, SheetType, SheetVisible, Xlsx};
use zstore::{Reason, Result};
use zstore_storage::message;

use super::cell;
use crate::Format;
use crate::read::decoder::{MAX_COLUMNS, unreadable};
use crate::read::file::FileCursor;
use crate::read::header::TextRow;
use crate::read::text::refuse_file;
use crate::remedies::SHEET;

pub(super) struct Workbook {
    file: FileCursor,
    sheets: Xlsx<BufReader<FileCursor>>,
    /// Whether numbers are given as `1,5`.
    pub decimal_comma: bool,
}

impl Workbook {
    pub fn open(file: &FileCursor) -> Result<Self> {
        let sheets = Xlsx::new(BufReader::new(file.clone()));
        let sheets = sheets.map_err(|error| unreadable(&file.name, Format::Xlsx, error))?;
        Ok(Self { file: file.clone(), sheets, decimal_comma: false })
    }

    /// The sheet that the caller names, or else the only visible one with cells, if there is one.
    pub fn choose_sheet(&mut self, wanted: Option<&str>) -> Result<Option<String>> {
        if let Some(wanted) = wanted {
            let names = self.sheets.sheet_names();
            let found = names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
            return found.cloned().map(Some).ok_or_else(|| {
                let problem = message!(
                    "has no sheet \"{wanted}\"; pass ",
                    SHEET,
                    " with one of: ",
                    names.join(", ")
                );
                refuse_file(&self.file.name, problem).because(Reason::NotFound)
            });
        }
        let mut filled = Vec::new();
        for sheet in self.sheets.sheets_metadata().to_vec() {
            if sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible {
                self.visit_rows(&sheet.name, |_, _| {
                    filled.push(sheet.name.clone());
                    Ok(ControlFlow::Break(()))
                })?;
            }
        }
        if filled.len() > 1 {
            let problem =
                message!("has several sheets; pass ", SHEET, " with one of: ", filled.join(", "));
            return Err(refuse_file(&self.file.name, problem));
        }
        Ok(filled.pop())
    }

    /// Gives `take` each row that is not blank, with its cells from column A on, and the column and
    /// the problem of each cell that cannot be read. The text of those is `#`.
    pub fn visit_rows(
        &mut self,
        sheet: &str,
        mut take: impl FnMut(TextRow, &[(usize, &str)]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let failed = |error| unreadable(&self.file.name, Format::Xlsx, error);
        let mut cells = self.sheets.worksheet_cells_reader(sheet).map_err(failed)?;
        let mut row = TextRow { line: 0, cells: Vec::new() };
        let mut faults = Vec::new();
        loop {
            let cell = cells.next_cell_with_formula_metadata().map_err(failed)?;
            let line = cell.as_ref().map_or(u64::MAX, |cell| u64::from(cell.pos.0) + 1);
            if line != row.line {
                let done = std::mem::replace(&mut row, TextRow { line, cells: Vec::new() });
                if done.filled_width() > 0 && take(done, &faults)?.is_break() {
                    return Ok(());
                }
                faults.clear();
            }
            let Some(cell) = cell else { return Ok(()) };
            let column = cell.pos.1 as usize;
            let text = cell::text(&cell.value, cell.formula.is_some(), self.decimal_comma);
            let text = text.unwrap_or_else(|problem| {
                faults.push((column, problem));
                "#".into()
            });
            if column >= MAX_COLUMNS {
                return Err(unreadable(&self.file.name, Format::Xlsx, "a cell is off the sheet"));
            }
            if !text.is_empty() {
                row.cells.resize(row.cells.len().max(column + 1), String::new());
                row.cells[column] = text;
            }
        }
    }
}
