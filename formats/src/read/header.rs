//! The columns of delimited text or of a sheet, from its first rows.

use zstore::Result;
use zstore_storage::message;

use super::decoder::{Column, MAX_COLUMNS};
use super::text::refuse_line;
use crate::remedies::SKIP_ROWS;

/// How many rows are looked at to tell a file's shape.
pub(super) const SAMPLE_ROWS: usize = 100;

/// A row that is not blank.
pub(super) struct TextRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl TextRow {
    /// The number of cells, without the blank ones at the end.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }
}

/// The columns that the first row names. Blank cells at its end name none: spreadsheets pad rows.
pub(super) fn named_columns(name: &str, sample: &[TextRow]) -> Result<Vec<Column>> {
    let Some((header, rows)) = sample.split_first() else { return Ok(Vec::new()) };
    let width = header.filled_width();
    check_width(name, header.line, width)?;

    // One wide row among many is that row's fault, and is refused when it is read.
    let wider = rows.iter().filter(|row| row.filled_width() > width).count();
    if wider * 2 > rows.len() {
        let mut widths: Vec<_> = rows.iter().map(TextRow::filled_width).collect();
        widths.sort_unstable();
        let usual = widths[widths.len() / 2];
        let below = rows.iter().find(|row| row.filled_width() >= usual).unwrap_or(header);
        let (found, line) = (cells(below.filled_width()), header.line);
        let problem = message!(
            "the row has {found}, but the header on line {line} has {width}; if that is a title, pass ",
            SKIP_ROWS.to(below.line - 1),
            ", or else give every column a name"
        );
        return Err(refuse_line(name, below.line, problem));
    }
    let column = |(index, cell): (usize, &String)| match cell.trim() {
        "" => Column::untyped(&default_name(index)),
        _ => Column::untyped(cell),
    };
    Ok(header.cells[..width].iter().enumerate().map(column).collect())
}

pub(super) fn unnamed_columns(name: &str, line: u64, width: usize) -> Result<Vec<Column>> {
    check_width(name, line, width)?;
    let column = |index| Column { is_named: false, ..Column::untyped(&default_name(index)) };
    Ok((0..width).map(column).collect())
}

/// "1 cell", "2 cells".
pub(super) fn cells(count: usize) -> String {
    format!("{count} cell{}", if count == 1 { "" } else { "s" })
}

fn default_name(index: usize) -> String {
    format!("column{}", index + 1)
}

fn check_width(name: &str, line: u64, width: usize) -> Result<()> {
    if width > MAX_COLUMNS {
        let problem = format!("{width} columns are over the limit of {MAX_COLUMNS}");
        return Err(refuse_line(name, line, problem));
    }
    Ok(())
}
