//! Parsing one chunk of whole records into a batch.

use zstore::Message;
use zstore_storage::message;

use super::Csv;
use super::column::ColumnBuilder;
use super::escapes::{self, Evidence};
use super::records::{CellKind, CellSpan, Fault, Records, without_line_end};
use crate::backslashes::Backslashes;
use crate::read::decoder::{Batch, RaggedRow};
use crate::read::shape::ending::ENDING_ROWS;
use crate::read::shape::header::{self, TextRow};
use crate::read::shape::repeats::Repeat;
use crate::read::text::{count_line_ends, encoding_problem};
use crate::remedies::{ALLOW_SHORT_ROWS, DELIMITER};

/// Records are split this many cells at a time, so that they are still cached when copied.
const BLOCK_CELLS: usize = 2048;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a chunk holds. Its lines count from 0.
pub(super) struct Chunk {
    pub batch: Batch,
    pub line_count: u64,
    pub repeats: Vec<(Repeat, u64)>,
    pub backslashes: Evidence,
}

impl Csv {
    pub(super) fn parse(
        &self,
        text: &[u8],
        columns: &[usize],
        is_lenient: bool,
    ) -> Result<Chunk, Fault> {
        if let Err(error) = simdutf8::compat::from_utf8(text) {
            let line = count_line_ends(&text[..error.valid_up_to()]);
            return Err(Fault::new(line, encoding_problem(self.encoding)));
        }
        let width = self.columns.len();
        let may_be_dump = self.backslashes.is_none() && memchr::memchr(b'\\', text).is_some();
        let mut builders: Vec<_> = columns.iter().map(|_| ColumnBuilder::new()).collect();
        let mut splitter = Splitter::new(self, text, is_lenient);
        let (mut last_cells, mut backslashes) = (Vec::new(), Evidence::default());
        while !splitter.records.is_done() {
            let (is_first_block, rows_before) =
                (splitter.records.position == 0, splitter.lines.len());
            splitter.split_block().map_err(|fault| splitter.first_fault(fault))?;
            let rows = splitter.cells.chunks_exact(width);
            for (builder, &column) in builders.iter_mut().zip(columns) {
                builder.extend(text, rows.clone().map(move |row| row[column]), |cell| {
                    self.is_null(text, cell)
                });
                if is_first_block {
                    builder.reserve(
                        1.1 * (text.len() as f64 / splitter.records.position as f64 - 1.0),
                    );
                }
            }
            if may_be_dump {
                for (row, &line) in rows.clone().zip(&splitter.lines[rows_before..]) {
                    let cells = row
                        .iter()
                        .filter(|cell| cell.kind == CellKind::Plain || self.quotes_freely);
                    cells.for_each(|cell| backslashes.note(cell.bytes(text), line));
                }
            }
            let kept = ENDING_ROWS * width;
            last_cells
                .extend_from_slice(&splitter.cells[splitter.cells.len().saturating_sub(kept)..]);
            last_cells.drain(..last_cells.len().saturating_sub(kept));
        }
        let arrays = builders.into_iter().map(ColumnBuilder::finish).collect::<Result<Vec<_>, _>>();
        let mut arrays = arrays.map_err(|error| Fault::new(0, error.to_string()))?;
        if self.backslashes == Some(Backslashes::Escapes) {
            arrays.iter_mut().for_each(escapes::unescape_column);
        }
        let Splitter { records, lines, ragged, mut last_rows, repeats, .. } = splitter;
        let rows = last_cells.rchunks_exact(width).zip(lines.iter().rev());
        last_rows.extend(rows.map(|(row, &line)| self.text_row(text, row, line)));
        last_rows.sort_by_key(|row| row.line);
        last_rows.drain(..last_rows.len().saturating_sub(ENDING_ROWS));
        let batch = Batch { ragged, last_rows, ..Batch::with_lines(arrays, lines) };
        Ok(Chunk { batch, line_count: records.line, repeats, backslashes })
    }

    fn text_row(&self, text: &[u8], row: &[CellSpan], line: u64) -> TextRow {
        let shown = |&cell: &CellSpan| {
            if self.is_null(text, cell) { String::new() } else { cell.to_text(text) }
        };
        let mut cells: Vec<_> = row.iter().map(shown).collect();
        cells.resize(self.columns.len(), String::new());
        TextRow { line, cells }
    }

    #[inline(always)]
    fn is_null(&self, text: &[u8], cell: CellSpan) -> bool {
        if cell.kind == CellKind::Plain {
            return self.null.is_null(cell.bytes(text));
        }
        cell.start == cell.end && (cell.kind == CellKind::Missing || !self.has_empty_strings())
    }

    /// Whether `""` is the empty string, and not NULL.
    fn has_empty_strings(&self) -> bool {
        !self.quotes_freely || self.null.are_given()
    }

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

/// Splits records into rows of the table's width, and leaves out those that are none.
struct Splitter<'a> {
    csv: &'a Csv,
    text: &'a [u8],
    is_lenient: bool,
    records: Records<'a>,
    /// Those of the last block.
    cells: Vec<CellSpan>,
    lines: Vec<u64>,
    ragged: Vec<RaggedRow>,
    /// The last of the ragged rows.
    last_rows: Vec<TextRow>,
    repeats: Vec<(Repeat, u64)>,
}

impl<'a> Splitter<'a> {
    fn new(csv: &'a Csv, text: &'a [u8], is_lenient: bool) -> Self {
        let (records, cells) =
            (Records::new(text, csv.syntax), Vec::with_capacity(BLOCK_CELLS + csv.columns.len()));
        Self {
            csv,
            text,
            is_lenient,
            records,
            cells,
            lines: Vec::new(),
            ragged: Vec::new(),
            last_rows: Vec::new(),
            repeats: Vec::new(),
        }
    }

    /// A short row that a strict pass let by is no footer if a `later` fault follows it.
    #[cold]
    fn first_fault(&self, later: Fault) -> Fault {
        let first = self.ragged.first().filter(|_| !self.is_lenient);
        first.map_or(later, |row| Fault {
            line: row.line,
            problem: row.reason.clone(),
            is_ragged: true,
        })
    }

    #[inline(never)]
    fn split_block(&mut self) -> Result<(), Fault> {
        let (csv, text, records, cells) = (self.csv, self.text, &mut self.records, &mut self.cells);
        let width = csv.columns.len();
        cells.clear();
        while !records.is_done() && cells.len() < BLOCK_CELLS {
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
