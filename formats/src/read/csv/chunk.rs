//! Parsing one chunk of whole records into a batch.

use arrow_array::ArrayRef;
use arrow_schema::DataType;

use super::Csv;
use super::column::{Block, ColumnBuilder, Wanted};
use super::escapes::{self, Evidence};
use super::records::{CellKind, CellSpan, Fault};
use super::splitter::Splitter;
use crate::backslashes::Backslashes;
use crate::read::decoder::Batch;
use crate::read::shape::ending::ENDING_ROWS;
use crate::read::shape::header::TextRow;
use crate::read::shape::repeats::Repeat;
use crate::read::text::{count_line_ends, encoding_problem};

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
        columns: &[Wanted],
        is_lenient: bool,
    ) -> Result<Chunk, Fault> {
        if let Err(error) = simdutf8::compat::from_utf8(text) {
            let line = count_line_ends(&text[..error.valid_up_to()]);
            return Err(Fault::new(line, encoding_problem(self.encoding)));
        }
        let (mut chunk, first) = self.parse_once(text, columns.iter(), is_lenient)?;
        // A column that gave up on words is marked as needing text, and is read again as that.
        let given_up = columns.iter().zip(&first).filter(|(_, array)| array.is_none());
        let mut second = match first.iter().all(Option::is_some) {
            true => Vec::new().into_iter(),
            false => self.parse_once(text, given_up.map(|own| own.0), is_lenient)?.1.into_iter(),
        };
        for (wanted, array) in columns.iter().zip(first) {
            let mut array = array.or_else(|| second.next()?).expect("text is never given up");
            if *array.data_type() == DataType::Int64 {
                chunk.batch.words.push(wanted.column);
            } else if self.backslashes == Some(Backslashes::Escapes) {
                escapes::unescape_column(&mut array);
            }
            chunk.batch.columns.push(array);
        }
        Ok(chunk)
    }

    /// The chunk without its columns, and each of those unless it was given up.
    fn parse_once<'a>(
        &self,
        text: &[u8],
        columns: impl Iterator<Item = &'a Wanted>,
        is_lenient: bool,
    ) -> Result<(Chunk, Vec<Option<ArrayRef>>), Fault> {
        let (width, has_backslash) = (self.columns.len(), memchr::memchr(b'\\', text).is_some());
        let may_be_dump = self.backslashes.is_none() && has_backslash;
        let marker_bytes = self.null.most_bytes(has_backslash);
        let null_kinds = [CellKind::Plain, CellKind::Quoted, CellKind::Missing]
            .into_iter()
            .filter(|&kind| self.is_null(text, CellSpan { kind, ..CellSpan::MISSING }))
            .fold(0, |kinds, kind| kinds | 1 << kind as u8);
        let mut builders: Vec<_> = columns.map(ColumnBuilder::new).collect();
        let mut splitter = Splitter::new(self, text, is_lenient);
        let (mut last_cells, mut backslashes) = (Vec::new(), Evidence::default());
        while !splitter.records.is_done() {
            let (is_first_block, rows_before) =
                (splitter.records.position == 0, splitter.lines.len());
            splitter.split_block().map_err(|fault| splitter.first_fault(fault))?;
            let rows = splitter.cells.chunks_exact(width);
            if may_be_dump {
                for (row, &line) in rows.zip(&splitter.lines[rows_before..]) {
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
            self.blank_markers(text, &mut splitter.cells, marker_bytes);
            for builder in &mut builders {
                builder.extend(Block { text, cells: &splitter.cells, width, null_kinds });
                if is_first_block {
                    builder.reserve(
                        1.1 * (text.len() as f64 / splitter.records.position as f64 - 1.0),
                    );
                }
            }
        }
        let arrays = builders.into_iter().map(ColumnBuilder::finish).collect::<Result<Vec<_>, _>>();
        let arrays = arrays.map_err(|error| Fault::new(0, error.to_string()))?;
        let Splitter { records, lines, ragged, mut last_rows, repeats, .. } = splitter;
        let rows = last_cells.rchunks_exact(width).zip(lines.iter().rev());
        last_rows.extend(rows.map(|(row, &line)| self.text_row(text, row, line)));
        last_rows.sort_by_key(|row| row.line);
        last_rows.drain(..last_rows.len().saturating_sub(ENDING_ROWS));
        let batch = Batch { ragged, last_rows, ..Batch::with_lines(Vec::new(), lines) };
        Ok((Chunk { batch, line_count: records.line, repeats, backslashes }, arrays))
    }

    /// Empties the cells that spell NULL, none of which has over `most_bytes`.
    fn blank_markers(&self, text: &[u8], cells: &mut [CellSpan], most_bytes: usize) {
        if most_bytes > 0 {
            let short = cells.iter_mut().filter(|own| (own.end - own.start) as usize <= most_bytes);
            short
                .filter(|cell| self.is_null(text, **cell))
                .for_each(|cell| *cell = CellSpan::MISSING);
        }
    }

    pub(super) fn text_row(&self, text: &[u8], row: &[CellSpan], line: u64) -> TextRow {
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
    pub(super) fn has_empty_strings(&self) -> bool {
        !self.quotes_freely || self.null.are_given()
    }
}
