//! The rows of a workbook's sheet, as text.

use std::io::BufReader;
use std::ops::ControlFlow;

use calamine::{Dimensions, Reader, SheetType, SheetVisible, Style, Xlsx};
use zstore::Result;

use super::cell::{self, Formula};
use super::merges::Merges;
use super::number_format::NumberFormat;
use super::package::Package;
use crate::Format;
use crate::read::decoder::{MAX_COLUMNS, unreadable};
use crate::read::file::FileCursor;
use crate::read::shape::header::TextRow;

pub(super) struct Workbook {
    pub file: FileCursor,
    sheets: Xlsx<BufReader<FileCursor>>,
    /// Whether numbers are given as `1,5`.
    pub decimal_comma: bool,
}

/// What must be known of a sheet before its rows are read.
#[derive(Clone, Default)]
pub(super) struct Sheet {
    pub name: String,
    /// Sorted by their first row.
    pub merges: Vec<Dimensions>,
    /// One for each style of the workbook.
    pub formats: Vec<Option<NumberFormat>>,
    pub is_uncomputed: bool,
}

impl Workbook {
    pub fn open(file: &FileCursor) -> Result<Self> {
        let sheets = Xlsx::new(BufReader::new(file.clone()));
        let sheets = sheets.map_err(|error| unreadable(&file.name, Format::Xlsx, error))?;
        Ok(Self { file: file.clone(), sheets, decimal_comma: false })
    }

    pub fn names(&self) -> Vec<String> {
        self.sheets.sheet_names()
    }

    pub fn visible_names(&self) -> Vec<String> {
        let sheets = self.sheets.sheets_metadata().iter();
        sheets
            .filter(|sheet| {
                sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
            })
            .map(|sheet| sheet.name.clone())
            .collect()
    }

    pub fn sheet(&mut self, name: String) -> Result<Sheet> {
        let failed = |error| unreadable(&self.file.name, Format::Xlsx, error);
        let Package { has_merges, is_uncomputed } = Package::read(&self.file)
            .map_err(|error| unreadable(&self.file.name, Format::Xlsx, error))?;
        let mut merges = Vec::new();
        if has_merges {
            merges = self.sheets.merge_cells_by_sheet_name(&name).map_err(failed)?;
            merges.sort_by_key(|range| range.start);
        }
        let format = |style: &Style| NumberFormat::of(&style.number_format.as_ref()?.format_code);
        let cells = self.sheets.worksheet_cells_reader(&name).map_err(failed)?;
        let formats = cells.styles().iter().map(format).collect();
        drop(cells);
        Ok(Sheet { name, merges, formats, is_uncomputed })
    }

    /// Gives `take` each row that is not blank, with its cells from column A on, and the column and
    /// the problem of each cell that cannot be read. The text of those is `#`.
    pub fn visit_rows(
        &mut self,
        sheet: &Sheet,
        mut take: impl FnMut(TextRow, &[(usize, &'static str)]) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let failed = |error| unreadable(&self.file.name, Format::Xlsx, error);
        let mut cells = self.sheets.worksheet_cells_reader(&sheet.name).map_err(failed)?;
        // calamine gives a cell with its formula or with its style, so a second reader keeps step.
        let has_formats = sheet.formats.iter().any(Option::is_some);
        let mut second = has_formats.then(|| Self::open(&self.file)).transpose()?;
        let styles = second.as_mut().map(|own| own.sheets.worksheet_cells_reader(&sheet.name));
        let mut styles = styles.transpose().map_err(failed)?;
        let mut merges = Merges::new(&sheet.merges);
        let mut row = TextRow { line: 0, cells: Vec::new() };
        let mut faults = Vec::new();
        loop {
            let cell = cells.next_cell_with_formula_metadata().map_err(failed)?;
            let line = cell.as_ref().map_or(u64::MAX, |cell| u64::from(cell.pos.0) + 1);
            if line != row.line {
                let mut done = std::mem::replace(&mut row, TextRow { line, cells: Vec::new() });
                if done.filled_width() > 0 {
                    merges.fill(&mut done);
                    if take(done, &faults)?.is_break() {
                        return Ok(());
                    }
                }
                faults.clear();
            }
            let Some(cell) = cell else { return Ok(()) };
            let column = cell.pos.1 as usize;
            let styled = styles.as_mut().map(|own| own.next_cell_with_style_id());
            let styled = styled.transpose().map_err(failed)?.flatten();
            let format = styled.and_then(|(_, style)| sheet.formats.get(style)?.as_ref());
            let formula = if sheet.is_uncomputed { Formula::Uncomputed } else { Formula::Computed };
            let text =
                cell::text(&cell.value, cell.formula.map(|_| formula), format, self.decimal_comma);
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
