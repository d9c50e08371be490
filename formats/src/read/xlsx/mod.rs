//! Excel workbooks.
//!
//! One sheet is the table (`choice`). `sheet` streams its rows, `merges` fills merged cells, and
//! `cell` writes each cell as text. That text is untyped, as in CSV, since a sheet's columns mix
//! numbers, text and dates.

mod cell;
mod choice;
mod merges;
mod number_format;
mod package;
mod sheet;

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::{iter, mem, panic, thread};

use arrow_array::builder::StringBuilder;
use zstore::{Error, ErrorKind, Message, Reason, Result};
use zstore_storage::message;

use self::sheet::{Sheet, Workbook};
use super::ReadOptions;
use super::decoder::{Batch, Batches, Column, Decoder, RaggedRow, Request};
use super::file::FileCursor;
use super::notes::Notes;
use super::nulls::NullMarkers;
use super::shape::ending::ENDING_ROWS;
use super::shape::header::{self, SAMPLE_ROWS, TextRow};
use super::shape::repeats::Repeats;
use super::shape::title::{HeaderRow, find_header};
use super::text::{refuse_file, refuse_line};
use crate::remedies::{EXCLUDE, SKIP_ROWS};

/// Sheets decode slowly, so larger batches would gain nothing.
const MAX_BATCH_BYTES: usize = 4 << 20;

fn stray_cell_problem() -> Message {
    message!(
        "a cell stands in a column that has no header; name the column, or pass ",
        SKIP_ROWS,
        " if a title stands above the header"
    )
}

#[derive(Clone)]
pub(super) struct Xlsx {
    sheet: Sheet,
    columns: Vec<Column>,
    /// The number of blank columns left of the table, and of lines above its rows.
    margin: usize,
    lines_above: u64,
    repeats: Repeats,
    null: NullMarkers,
    notes: Arc<Notes>,
}

impl Xlsx {
    pub fn open(file: &FileCursor, options: &ReadOptions, notes: &Arc<Notes>) -> Result<Self> {
        let mut workbook = Workbook::open(file)?;
        let mut xlsx = Self {
            sheet: Sheet::default(),
            columns: Vec::new(),
            margin: 0,
            lines_above: options.skip_rows.unwrap_or(0) as u64,
            repeats: Repeats::default(),
            null: options.null.clone(),
            notes: Arc::clone(notes),
        };
        if let Some(name) = choice::choose(&mut workbook, options.sheet.as_deref(), notes)? {
            xlsx.sheet = workbook.sheet(name)?;
            if options.no_header {
                xlsx.count_columns(&mut workbook)?;
            } else {
                xlsx.read_header(&mut workbook, options.finds_header())?;
            }
        }
        Ok(xlsx)
    }

    /// With no header, only the widest row tells how many columns there are.
    fn count_columns(&mut self, workbook: &mut Workbook) -> Result<()> {
        let (mut margin, mut end) = (usize::MAX, 0);
        workbook.visit_rows(&self.sheet, |row, _| {
            if row.line > self.lines_above {
                (margin, end) = (margin.min(margin_of(&row)), end.max(row.filled_width()));
            }
            Ok(ControlFlow::Continue(()))
        })?;
        self.margin = margin.min(end);
        self.columns =
            header::unnamed_columns(&workbook.file.name, self.lines_above + 1, end - self.margin)?;
        Ok(())
    }

    fn read_header(&mut self, workbook: &mut Workbook, finds_header: bool) -> Result<()> {
        let (name, skipped) = (Arc::clone(&workbook.file.name), self.lines_above);
        let (mut sample, mut problems) = (Vec::new(), Vec::new());
        workbook.visit_rows(&self.sheet, |row, faults| {
            if row.line > skipped {
                problems.push(faults.first().map(|&(_, problem)| problem));
                sample.push(row);
            }
            let is_enough = sample.len() == SAMPLE_ROWS;
            Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        let found = if finds_header { find_header(&sample) } else { HeaderRow::First };
        let at = if let HeaderRow::BelowTitle(at) = found { at } else { 0 };
        let titles: Vec<_> = sample.drain(..at).map(|row| (row.clone(), line_of(&row))).collect();
        let (header_line, sample) = (sample.first().map(line_of), &mut sample[..]);
        self.lines_above = match sample.first() {
            Some(first) => first.line,
            None if skipped == 0 => return Ok(()),
            None => {
                return Err(refuse_file(
                    &name,
                    message!("has no header below ", SKIP_ROWS.to(skipped)),
                ));
            }
        };
        if let Some(problem) = problems[at] {
            return Err(refuse_line(&name, self.lines_above, problem));
        }
        found.report(&name, self.lines_above, &self.notes)?;
        self.margin = sample.iter().map(margin_of).min().unwrap_or(0);
        sample.iter_mut().for_each(|row| drop(row.cells.drain(..self.margin)));
        self.columns = header::named_columns(&name, sample)?;
        self.repeats = Repeats::new(self.columns.len(), header_line.unwrap_or_default(), &titles);
        header::note_values(&name, &self.columns, false, &self.notes);
        Ok(())
    }

    fn send_batches(&self, request: Request, sender: &mpsc::SyncSender<Batch>) -> Result<()> {
        let Request { ref file, ref columns, batch_bytes, is_lenient, decimal_comma } = request;
        let mut builders: Vec<_> = columns.iter().map(|_| StringBuilder::new()).collect();
        let (mut lines, mut ragged, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut last_rows = VecDeque::new();
        let send = |builders: &mut [StringBuilder], lines, ragged, last_rows: &mut VecDeque<_>| {
            let arrays = builders.iter_mut().map(|builder| Arc::new(builder.finish()) as _);
            let last_rows = last_rows.drain(..).map(|row| self.within_columns(row)).collect();
            match sender.send(Batch {
                ragged,
                last_rows,
                ..Batch::with_lines(arrays.collect(), lines)
            }) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        };

        let mut workbook = Workbook::open(file)?;
        workbook.decimal_comma = decimal_comma;
        workbook.visit_rows(&self.sheet, |row, faults| {
            if row.line <= self.lines_above {
                return Ok(ControlFlow::Continue(()));
            }
            let mut faults = (faults.iter())
                .filter_map(|&(column, problem)| Some((column.checked_sub(self.margin)?, problem)));
            if let Some((column, problem)) = faults.find(|(at, _)| columns.contains(at)) {
                let name = self.columns[column].field.name();
                let problem =
                    message!("column `{name}`: {problem}, or leave it out with ", EXCLUDE);
                let error = refuse_line(&file.name, row.line, problem);
                return Err(error.because(Reason::Misfit).in_column(name));
            }
            if let Some(repeat) = self.repeats.find(&line_of(&row)) {
                repeat.note(&file.name, row.line, &self.notes);
                return Ok(ControlFlow::Continue(()));
            }
            if self.is_under_header(&row) {
                for (builder, column) in builders.iter_mut().zip(columns) {
                    let cell = row.cells.get(self.margin + column).map_or("", String::as_str);
                    builder.append_option((!self.null.is_null(cell.as_bytes())).then_some(cell));
                    bytes += cell.len() + 4;
                }
                lines.push(row.line);
            } else if is_lenient {
                let text = row.cells.join("\t");
                bytes += text.len();
                ragged.push(RaggedRow { line: row.line, text, reason: stray_cell_problem() });
            } else {
                return Err(refuse_line(&file.name, row.line, stray_cell_problem()));
            }
            last_rows.push_back(row);
            last_rows.drain(..last_rows.len().saturating_sub(ENDING_ROWS));
            if bytes < batch_bytes.min(MAX_BATCH_BYTES) {
                return Ok(ControlFlow::Continue(()));
            }
            bytes = 0;
            Ok(send(&mut builders, mem::take(&mut lines), mem::take(&mut ragged), &mut last_rows))
        })?;
        if !lines.is_empty() || !ragged.is_empty() {
            _ = send(&mut builders, lines, ragged, &mut last_rows);
        }
        Ok(())
    }

    fn within_columns(&self, mut row: TextRow) -> TextRow {
        row.cells.resize(self.margin + self.columns.len(), String::new());
        row.cells.drain(..self.margin);
        row
    }

    fn is_under_header(&self, row: &TextRow) -> bool {
        row.cells.iter().take(self.margin).all(|cell| cell.trim().is_empty())
            && row.filled_width() <= self.margin + self.columns.len()
    }
}

/// A row as a line of text, without the spaces around its cells.
fn line_of(row: &TextRow) -> Vec<u8> {
    let mut line = Vec::with_capacity(row.cells.iter().map(|cell| cell.len() + 1).sum());
    for at in 0..row.filled_width() {
        line.extend_from_slice(row.cell(at).as_bytes());
        line.push(b'\t');
    }
    line
}

fn margin_of(row: &TextRow) -> usize {
    row.cells.iter().take_while(|cell| cell.is_empty()).count()
}

impl Decoder for Xlsx {
    fn columns(&self) -> Vec<Column> {
        self.columns.clone()
    }

    /// The cell reader borrows its workbook, so the two live on the stack of a thread of their
    /// own, which ends when its batches are no longer taken.
    fn read(&self, request: Request) -> Result<Batches<'_>> {
        let (xlsx, (sender, batches)) = (self.clone(), mpsc::sync_channel(0));
        let reader = thread::Builder::new()
            .spawn(move || xlsx.send_batches(request, &sender))
            .map_err(|error| Error::new(ErrorKind::Io, "cannot start a thread").caused_by(error))?;
        let failure = iter::once_with(move || {
            reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload)).err()
        });
        Ok(Box::new(batches.into_iter().map(Ok).chain(failure.flatten().map(Err))))
    }
}
