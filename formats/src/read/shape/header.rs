//! The columns of delimited text or of a sheet, from its first rows.

use std::collections::HashSet;

use zstore::Result;
use zstore_storage::message;

use crate::backslashes::DUMP_NULL;
use crate::read::decoder::{Column, MAX_COLUMNS};
use crate::read::notes::{Notes, Topic};
use crate::read::text::refuse_line;
use crate::remedies::{NO_HEADER, SKIP_ROWS};

/// How many rows are looked at to tell a file's shape.
pub(in crate::read) const SAMPLE_ROWS: usize = 100;

/// A row that is not blank.
#[derive(Clone)]
pub(in crate::read) struct TextRow {
    pub line: u64,
    pub cells: Vec<String>,
}

impl TextRow {
    /// Without the spaces around it. Past the row's end it is empty.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", |cell| cell.trim())
    }

    /// The cells that are not blank, without the spaces around them.
    pub fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(|cell| cell.trim()).filter(|cell| !cell.is_empty())
    }

    /// A title that is merged over several cells counts once.
    pub fn distinct_cells(&self) -> usize {
        self.filled().collect::<HashSet<_>>().len()
    }

    pub fn has_letters(&self) -> bool {
        self.filled().any(|cell| cell.contains(char::is_alphabetic))
    }

    /// The number of cells, without the blank ones at the end.
    pub fn filled_width(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.trim().is_empty()).map_or(0, |last| last + 1)
    }
}

/// The columns that the first row names. Blank cells at its end name none: spreadsheets pad rows.
pub(in crate::read) fn named_columns(name: &str, sample: &[TextRow]) -> Result<Vec<Column>> {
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

pub(in crate::read) fn unnamed_columns(name: &str, line: u64, width: usize) -> Result<Vec<Column>> {
    check_width(name, line, width)?;
    let column = |index| Column { is_named: false, ..Column::untyped(&default_name(index)) };
    Ok((0..width).map(column).collect())
}

/// Notes a header that looks like a row. Years and dates do name columns, but hardly the first, nor
/// any where a header `is_rare`.
pub(in crate::read) fn note_values(file: &str, columns: &[Column], is_rare: bool, notes: &Notes) {
    let is_number_or_time = |name: &str| {
        name.contains(|c: char| c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_digit() || "-./: ".contains(c))
    };
    let mut names = columns.iter().map(|column| column.field.name()).enumerate();
    let value = names
        .find(|&(at, name)| name == DUMP_NULL || (at == 0 || is_rare) && is_number_or_time(name));
    if let Some((_, value)) = value {
        let note = message!(
            "{file}: the first row is read as the header, although it has `{value}`; if there is \
             no header, pass ",
            NO_HEADER
        );
        notes.say_once(Topic::HeaderOfValues, note);
    }
}

/// "1 cell", "2 cells".
pub(in crate::read) fn cells(count: usize) -> String {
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
