//! One pass over delimited text: threads take turns to cut a chunk off it, and parse side by side.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, PoisonError};

use rayon::prelude::*;
use zstore::plumbing::Canonical;
use zstore::{Error, Message, Result};
use zstore_storage::message;

use super::chunk::Chunk;
use super::column::Wanted;
use super::escapes::{self, Evidence};
use super::records::{Fault, Syntax, whole_records_length};
use super::{Csv, open_text, overlong_problem};
use crate::read::decoder::{Batch, Request};
use crate::read::text::{MAX_ROW_BYTES, Text, refuse_line};
use crate::remedies::SKIP_ROWS;

const MAX_CHUNK_BYTES: usize = 4 << 20;
const MIN_CHUNK_BYTES: usize = 256;
/// More than one, so that a thread that waited for its turn to read can catch up.
const CHUNKS_PER_THREAD: usize = 2;

pub(super) struct Pass<'a> {
    csv: &'a Csv,
    name: Arc<str>,
    columns: Vec<Wanted>,
    is_lenient: bool,
    cutter: Mutex<Cutter>,
    buffers: Vec<Vec<u8>>,
    parsed: VecDeque<Result<Chunk, Failure>>,
    /// The line on which the first of `parsed` starts.
    line: u64,
    backslashes: Evidence,
}

enum Failure {
    Read(Error),
    Parse(Fault),
}

impl<'a> Pass<'a> {
    pub fn new(csv: &'a Csv, request: Request, canonical: &[(usize, Canonical)]) -> Result<Self> {
        let Request { file, columns, batch_bytes, is_lenient, .. } = request;
        let name = Arc::clone(&file.name);
        let mut text = open_text(file, csv.encoding, csv.backslashes)?;
        text.fill(&mut Vec::new(), csv.rows_start.offset)?;

        // A round of chunks, as text and as columns, keeps to the budget. A short row has few
        // bytes, but takes room in every column.
        let chunk_count = rayon::current_num_threads() * CHUNKS_PER_THREAD;
        let growth = 2 + if csv.allow_short_rows { columns.len() / 8 } else { 0 };
        let chunk_bytes =
            (batch_bytes / chunk_count / growth).clamp(MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
        let cutter = Cutter {
            text: Some(text),
            syntax: csv.syntax,
            chunk_bytes,
            rest: Vec::new(),
            count: 0,
        };
        let canonical: HashMap<_, _> = canonical.iter().copied().collect();
        let wanted = |column| Wanted::new(column, canonical.get(&column).copied());
        let columns = columns.into_iter().map(wanted).collect();
        Ok(Self {
            csv,
            name,
            columns,
            is_lenient,
            cutter: Mutex::new(cutter),
            buffers: vec![Vec::new(); chunk_count],
            parsed: VecDeque::new(),
            line: csv.rows_start.line,
            backslashes: Evidence::default(),
        })
    }

    fn parse_round(&mut self) {
        let parse = |buffer: &mut Vec<u8>| {
            let mut cutter = self.cutter.lock().unwrap_or_else(PoisonError::into_inner);
            let cut = cutter.cut(buffer)?;
            let number = cutter.count;
            drop(cutter);
            let parse =
                |()| self.csv.parse(buffer, &self.columns, self.is_lenient).map_err(Failure::Parse);
            Some((number, cut.and_then(parse)))
        };
        let mut round: Vec<_> =
            self.buffers.par_iter_mut().with_max_len(1).filter_map(parse).collect();
        round.sort_by_key(|(number, _)| *number);
        self.parsed.extend(round.into_iter().map(|(_, parsed)| parsed));
    }

    fn refuse(&self, Fault { line, mut problem, is_ragged }: Fault) -> Error {
        let line = self.line + line;
        if is_ragged {
            self.suggest_title(line, &mut problem);
        }
        refuse_line(&self.name, line, problem)
    }

    /// Adds to the `problem` of a ragged row that it may be the header.
    fn suggest_title(&self, line: u64, problem: &mut Message) {
        if self.csv.second_line == Some(line) {
            problem.push(message!("; if a title stands above it, pass ", SKIP_ROWS.to(line - 1)));
        }
    }
}

impl Iterator for Pass<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        loop {
            if self.parsed.is_empty() {
                self.parse_round();
            }
            let Some(parsed) = self.parsed.pop_front() else {
                // Only the whole file shows that none of its backslashes is plain text.
                let line =
                    std::mem::take(&mut self.backslashes).of_a_dump(self.csv.syntax.delimiter)?;
                return Some(Err(refuse_line(&self.name, line, escapes::problem())));
            };
            let Chunk { mut batch, line_count, repeats, backslashes } = match parsed {
                Ok(parsed) => parsed,
                Err(Failure::Read(error)) => return Some(Err(error)),
                Err(Failure::Parse(fault)) => return Some(Err(self.refuse(fault))),
            };
            batch.lines.iter_mut().flatten().for_each(|line| *line += self.line);
            batch.ragged.iter_mut().for_each(|row| row.line += self.line);
            batch.last_rows.iter_mut().for_each(|row| row.line += self.line);
            for row in batch.ragged.iter_mut().filter(|_| !self.is_lenient) {
                self.suggest_title(row.line, &mut row.reason);
            }
            for (repeat, line) in repeats {
                repeat.note(&self.name, self.line + line, &self.csv.notes);
            }
            self.backslashes.extend(backslashes, self.line);
            self.line += line_count;
            if batch.rows > 0 || !batch.ragged.is_empty() {
                return Some(Ok(batch));
            }
        }
    }
}

/// Cuts the text into chunks of whole records.
struct Cutter {
    /// None after the end, or a failure.
    text: Option<Text>,
    syntax: Syntax,
    chunk_bytes: usize,
    /// What was read past the last chunk.
    rest: Vec<u8>,
    count: u64,
}

impl Cutter {
    /// Puts the next chunk in `buffer`, if there is one.
    fn cut(&mut self, buffer: &mut Vec<u8>) -> Option<Result<(), Failure>> {
        let mut text = self.text.take()?;
        self.count += 1;
        buffer.clear();
        buffer.append(&mut self.rest);
        let mut length = self.chunk_bytes.max(buffer.len());
        loop {
            buffer.reserve_exact(length - buffer.len());
            match text.fill(buffer, length) {
                Err(error) => return Some(Err(Failure::Read(error))),
                Ok(false) => {
                    text.finish_lines();
                    return Some(Ok(()));
                }
                Ok(true) => {}
            }
            if let Some(end) = whole_records_length(buffer, self.syntax) {
                self.rest.extend_from_slice(&buffer[end..]);
                buffer.truncate(end);
                self.text = Some(text);
                return Some(Ok(()));
            }
            if length >= MAX_ROW_BYTES {
                return Some(Err(Failure::Parse(Fault::new(0, overlong_problem()))));
            }
            length = MAX_ROW_BYTES.min(length * 2);
        }
    }
}
