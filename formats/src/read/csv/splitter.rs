//! Splitting a chunk into rows of the table's width, without the records that are no rows.

use zstore::Message;
use zstore_storage::message;

use super::records::{CellKind, CellSpan, Fault, Records, without_line_end};
use super::{Csv, escapes};
use crate::read::decoder::RaggedRow;
use crate::read::shape::ending::ENDING_ROWS;
use crate::read::shape::header::{self, TextRow};
use crate::read::shape::repeats::Repeat;
use crate::remedies::{ALLOW_SHORT_ROWS, DELIMITER};

/// Records are split a block at a time, so that their cells are still cached when they are read.
/// A block has this many rows, as far as that is within the range of cells.
const BLOCK_ROWS: usize = 64;
const BLOCK_CELLS: [usize; 2] = [2048, 16_384];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) struct Splitter<'a> {
    csv: &'a Csv,
    text: &'a [u8],
    is_lenient: bool,
    block_cells: usize,
    pub records: Records<'a>,
    /// Those of the last block.
    pub cells: Vec<CellSpan>,
    pub lines: Vec<u64>,
    pub ragged: Vec<RaggedRow>,
    /// The last of the ragged rows.
    pub last_rows: Vec<TextRow>,
    pub repeats: Vec<(Repeat, u64)>,
}

impl<'a> Splitter<'a> {
    pub fn new(csv: &'a Csv, text: &'a [u8], is_lenient: bool) -> Self {
        let block_cells = (BLOCK_ROWS * csv.columns.len()).clamp(BLOCK_CELLS[0], BLOCK_CELLS[1]);
        Self {
            csv,
            text,
            is_lenient,
            block_cells,
            records: Records::new(text, csv.syntax),
            cells: Vec::with_capacity(block_cells + csv.columns.len()),
            lines: Vec::new(),
            ragged: Vec::new(),
            last_rows: Vec::new(),
            repeats: Vec::new(),
        }
    }

    /// A short row that a strict pass let by is no footer if a `later` fault follows it.
    #[cold]
    pub fn first_fault(&self, later: Fault) -> Fault {
        let first = self.ragged.first().filter(|_| !self.is_lenient);
        first.map_or(later, |row| Fault {
            line: row.line,
            problem: row.reason.clone(),
            is_ragged: true,
        })
    }

    #[inline(never)]
    pub fn split_block(&mut self) -> Result<(), Fault> {
        let (csv, text, records, cells) = (self.csv, self.text, &mut self.records, &mut self.cells);
        let width = csv.columns.len();
        cells.clear();
        while !records.is_done() && cells.len() < self.block_cells {
            let (line, position, row_start) = (records.line, records.position, cells.len());
            records.read(cells)?;
            let (row, record) = (&cells[row_start..], &text[position..records.position]);
            if row.iter().all(|cell| cell.is_blank(text)) && !csv.is_stated(row) {
                cells.truncate(row_start);
                continue;
            }
            if let Some(repeat) = csv.repeat_in(record) {
                self.repeats.push((repeat, line));
                cells.truncate(row_start);
                continue;
            }
            if row.len() != width {
                if let Err(problem) = csv.check_ragged(text, row) {
                    let may_be_footer = row.len() < width && self.ragged.len() < ENDING_ROWS;
                    if !self.is_lenient && !may_be_footer {
                        return Err(Fault { line, problem, is_ragged: true });
                    }
                    self.last_rows.drain(..self.last_rows.len().saturating_sub(ENDING_ROWS));
                    self.last_rows.push(csv.text_row(text, row, line));
                    let text = String::from_utf8_lossy(without_line_end(record)).into();
                    self.ragged.push(RaggedRow { line, text, reason: problem });
                    cells.truncate(row_start);
                    continue;
                }
                cells.resize(row_start + width, CellSpan::MISSING);
            }
            if csv.is_spaced {
                cells[row_start + 1..].iter_mut().for_each(|cell| cell.skip_space(text));
            }
            self.lines.push(line);
        }
        Ok(())
    }
}

impl Csv {
    /// Whether a row that looks blank has values: an empty string, or the empty marker where the
    /// caller gave no other or the file has one column.
    fn is_stated(&self, row: &[CellSpan]) -> bool {
        self.has_empty_strings() && row.iter().any(|cell| cell.kind == CellKind::Quoted)
            || self.null.has(b"") && self.columns.len() == 1
            || self.null.is_only_empty() && row.len() == self.columns.len()
    }

    /// Files that were joined bring their byte-order marks along.
    #[inline]
    fn repeat_in(&self, record: &[u8]) -> Option<Repeat> {
        self.repeats.find(without_line_end(record.strip_prefix(BYTE_ORDER_MARK).unwrap_or(record)))
    }

    #[cold]
    fn check_ragged(&self, text: &[u8], row: &[CellSpan]) -> Result<(), Message> {
        let width = self.columns.len();
        let ends_in_backslash = |cell: &CellSpan| cell.bytes(text).ends_with(b"\\");
        let remedy = match row.get(width..) {
            None if self.allow_short_rows => return Ok(()),
            Some(extra)
                if row.len() <= self.padded_width
                    && extra.iter().all(|cell| cell.is_blank(text)) =>
            {
                return Ok(());
            }
            _ if row[0].bytes(text).starts_with(b"```") => "remove this Markdown fence".into(),
            _ if self.backslashes.is_none() && row.iter().any(ends_in_backslash) => {
                escapes::problem()
            }
            None => message!("pass ", ALLOW_SHORT_ROWS, " to read the missing cells as NULL"),
            Some(_) if row.len() > self.padded_width => message!(
                "put quotes around a cell that holds the delimiter, or name another with ",
                DELIMITER
            ),
            Some(_) => "give every column a name in the header".into(),
        };
        Err(message!("the row has ", header::cells(row.len()), " instead of {width}; ", remedy))
    }
}
