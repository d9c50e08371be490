//! Excel workbooks.
//!
//! One sheet is the table. `sheet` chooses it and streams its rows, and `cell` writes each cell as
//! text. That text is untyped, as in CSV, since a sheet's columns mix numbers, text and dates.

mod cell;
mod sheet;

use std::ops::ControlFlow;
use std::sync::{Arc, mpsc};
use std::{iter, mem, panic, thread};

use arrow_array::builder::StringBuilder;
use zstore::{Error, ErrorKind, Message, Reason, Result};
use zstore_storage::message;

use self::sheet::Workbook;
use super::ReadOptions;
use super::decoder::{Batch, Batches, Column, Decoder, RaggedRow, Request};
use super::file::FileCursor;
use super::header::{self, SAMPLE_ROWS, TextRow};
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

#[derive(Clone, Default)]
pub(super) struct Xlsx {
    sheet: String,
    columns: Vec<Column>,
    /// The number of blank columns left of the table, and of lines above its rows.
    margin: usize,
    lines_above: u64,
    null: Option<String>,
}

impl Xlsx {
    pub fn open(file: &FileCursor, options: &ReadOptions) -> Result<Self> {
        let mut workbook = Workbook::open(file)?;
        let Some(sheet) = workbook.choose_sheet(options.sheet.as_deref())? else {
            return Ok(Self::default());
        };
        let skipped = options.skip_rows as u64;
        let mut sample = Vec::new();
        let (mut margin, mut end) = (usize::MAX, 0);
        workbook.visit_rows(&sheet, |row, faults| {
            if row.line > skipped {
                let is_header = sample.is_empty() && !options.no_header;
                if let Some((_, problem)) = faults.first().filter(|_| is_header) {
                    return Err(refuse_line(&file.name, row.line, *problem));
                }
                margin = margin.min(row.cells.iter().take_while(|cell| cell.is_empty()).count());
                end = end.max(row.filled_width());
                if sample.len() < SAMPLE_ROWS {
                    sample.push(row);
                }
            }
            // With no header, only the widest row tells how many columns there are.
            let is_enough = sample.len() == SAMPLE_ROWS && !options.no_header;
            Ok(if is_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        for row in &mut sample {
            row.cells.drain(..margin);
        }
        let (columns, lines_above) = match sample.first() {
            None if skipped > 0 && !options.no_header => {
                return Err(refuse_file(
                    &file.name,
                    message!("has no header below ", SKIP_ROWS.to(skipped)),
                ));
            }
            None => return Ok(Self::default()),
            Some(first) if options.no_header => {
                (header::unnamed_columns(&file.name, first.line, end - margin)?, skipped)
            }
            Some(first) => (header::named_columns(&file.name, &sample)?, first.line),
        };
        Ok(Self { sheet, columns, margin, lines_above, null: options.null.clone() })
    }

    fn send_batches(&self, request: Request, sender: &mpsc::SyncSender<Batch>) -> Result<()> {
        let Request { ref file, ref columns, batch_bytes, is_lenient, decimal_comma } = request;
        let mut builders: Vec<_> = columns.iter().map(|_| StringBuilder::new()).collect();
        let (mut lines, mut ragged, mut bytes) = (Vec::new(), Vec::new(), 0);
        let send = |builders: &mut [StringBuilder], lines, ragged| {
            let arrays = builders.iter_mut().map(|builder| Arc::new(builder.finish()) as _);
            match sender.send(Batch { ragged, ..Batch::with_lines(arrays.collect(), lines) }) {
                Ok(()) => ControlFlow::Continue(()),
                Err(_) => ControlFlow::Break(()),
            }
        };
        let null = self.null.as_deref().unwrap_or_default();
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
            if self.is_under_header(&row) {
                for (builder, column) in builders.iter_mut().zip(columns) {
                    let cell = row.cells.get(self.margin + column).map_or("", String::as_str);
                    builder.append_option((cell != null).then_some(cell));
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
            if bytes < batch_bytes.min(MAX_BATCH_BYTES) {
                return Ok(ControlFlow::Continue(()));
            }
            bytes = 0;
            Ok(send(&mut builders, mem::take(&mut lines), mem::take(&mut ragged)))
        })?;
        if !lines.is_empty() || !ragged.is_empty() {
            _ = send(&mut builders, lines, ragged);
        }
        Ok(())
    }

    fn is_under_header(&self, row: &TextRow) -> bool {
        row.cells.iter().take(self.margin).all(|cell| cell.trim().is_empty())
            && row.filled_width() <= self.margin + self.columns.len()
    }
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
