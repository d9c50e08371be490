//! The first rows of delimited text, and the delimiter that they show.

use zstore::Result;
use zstore_storage::message;

use super::records::{
    CellKind, CellSpan, Fault, Records, Syntax, whole_records_length, without_line_end,
};
use crate::Format;
use crate::backslashes::{Backslashes, DUMP_NULL, look_of};
use crate::read::ReadOptions;
use crate::read::shape::header::{SAMPLE_ROWS, TextRow};
use crate::read::shape::title::{HeaderRow, find_header};
use crate::read::text::{
    MAX_ROW_BYTES, Text, count_line_ends, encoding_problem, refuse_file, refuse_line,
};
use crate::remedies::{DELIMITER, SKIP_ROWS};

/// Hive's delimiter. Its text has no quoting.
pub(super) const HIVE_DELIMITER: u8 = 1;
/// In order of preference. The first two hardly ever stand inside a cell.
const DELIMITERS: [u8; 5] = [HIVE_DELIMITER, b'\t', b',', b';', b'|'];

/// A place in the decoded text.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub offset: usize,
    pub line: u64,
}

pub(super) struct Head {
    pub syntax: Syntax,
    pub rows: Vec<TextRow>,
    /// Where the first row starts, and where the line after it does.
    pub start: Place,
    pub after_first_row: Place,
    /// Whether a space follows every delimiter, as in `id, name`.
    pub is_spaced: bool,
    /// Whether the first row has quotes that it does not need, so that quotes tell nothing.
    pub quotes_freely: bool,
    /// The first row as it is written, without its line end.
    pub first_line: Vec<u8>,
    /// What stands above the first of `rows`, or that it may not be the header.
    pub header_row: HeaderRow,
    /// The rows above the header, each with its line as it is written.
    pub titles: Vec<(TextRow, Vec<u8>)>,
    /// Where each row starts.
    places: Vec<Place>,
    fault: Option<Fault>,
}

impl Head {
    pub fn read(name: &str, mut text: Text, format: Format, options: &ReadOptions) -> Result<Self> {
        let mut buffer = Vec::new();
        let (mut length, skipped) = (1 << 16, options.skip_rows.unwrap_or(0));
        loop {
            let has_more = text.fill(&mut buffer, length)?;
            let mut start = skip_lines(&buffer, Place { offset: 0, line: 1 }, skipped);
            let mut delimiter = options.delimiter.map(|delimiter| delimiter as u8);
            // Excel's own way to name the delimiter.
            if let [b's', b'e', b'p', b'=', named @ ..0x80, b'\r' | b'\n', ..] =
                buffer[start.offset..]
                && !matches!(named, b'"' | b'\r' | b'\n')
            {
                delimiter = delimiter.or(Some(named));
                start = skip_lines(&buffer, start, 1);
            }
            let sample =
                |delimiter| Self::from_header(&buffer, start, delimiter, has_more, options);
            let usual = if format == Format::Tsv { b'\t' } else { b',' };
            let head = match delimiter {
                Some(delimiter) => sample(delimiter),
                None => choose(name, DELIMITERS.map(sample), usual)?,
            };
            if has_more && head.rows.len() < 3 && head.fault.is_none() && length < MAX_ROW_BYTES {
                length *= 4;
                continue;
            }

            // Text in UTF-16 with no byte-order mark passes for UTF-8 with many NULs.
            let first_row = &buffer[start.offset..head.after_first_row.offset];
            let invalid = str::from_utf8(first_row).err().map(|error| error.valid_up_to());
            let nul = memchr::memchr(0, first_row).filter(|_| !options.no_header);
            if let Some(at) = invalid.or(nul) {
                let line = start.line + count_line_ends(&first_row[..at]);
                return Err(refuse_line(name, line, encoding_problem(text.encoding)));
            }
            return match head.fault {
                _ if !head.rows.is_empty() => Ok(head),
                Some(fault) => Err(refuse_line(name, start.line + fault.line, fault.problem)),
                None if has_more => Err(refuse_line(name, start.line, super::overlong_problem())),
                None if skipped > 0 && !options.no_header => {
                    Err(refuse_file(name, message!("has no header below ", SKIP_ROWS.to(skipped))))
                }
                None => Ok(head),
            };
        }
    }

    /// The first rows as `delimiter` splits them, without a title.
    fn from_header(
        buffer: &[u8],
        start: Place,
        delimiter: u8,
        has_more: bool,
        options: &ReadOptions,
    ) -> Self {
        let is_dump = delimiter == HIVE_DELIMITER || delimiter == b'\t' && options.reads_escapes();
        let syntax = Syntax { delimiter, has_quoting: !is_dump && !options.no_quotes };
        let mut head = Self::sample(buffer, start, syntax, has_more);
        let header_row =
            if options.finds_header() { find_header(&head.rows) } else { HeaderRow::First };
        if let HeaderRow::BelowTitle(at) = header_row {
            let line = |place: &Place| {
                let rest = &buffer[place.offset..];
                rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())].to_vec()
            };
            let titles = head.rows.drain(..at).zip(head.places.iter().map(line)).collect();
            head = Self { titles, ..Self::sample(buffer, head.places[at], syntax, has_more) };
        }
        Self { header_row, ..head }
    }

    fn sample(buffer: &[u8], start: Place, syntax: Syntax, has_more: bool) -> Self {
        let mut text = &buffer[start.offset..];
        if has_more {
            text = &text[..whole_records_length(text, syntax).unwrap_or(0)];
        }
        let mut head = Self {
            syntax,
            rows: Vec::new(),
            start,
            after_first_row: start,
            is_spaced: true,
            quotes_freely: false,
            first_line: Vec::new(),
            header_row: HeaderRow::First,
            titles: Vec::new(),
            places: Vec::new(),
            fault: None,
        };
        let mut records = Records::new(text, syntax);
        let mut cells = Vec::new();
        while !records.is_done() && head.rows.len() < SAMPLE_ROWS {
            let (line, position) = (start.line + records.line, records.position);
            cells.clear();
            if let Err(fault) = records.read(&mut cells) {
                head.fault = Some(fault);
                break;
            }
            if cells.iter().all(|cell| cell.is_blank(text)) {
                continue;
            }
            let mut unquoted = cells[1..].iter().filter(|cell| cell.kind == CellKind::Plain);
            head.is_spaced &= unquoted.all(|cell| matches!(cell.bytes(text), [] | [b' ', ..]));
            if head.rows.is_empty() {
                head.is_spaced &=
                    cells.len() > 1 && text.get(cells[1].start as usize) == Some(&b' ');
                let is_needless = |cell: &CellSpan| {
                    cell.kind == CellKind::Quoted && !needs_quotes(cell.bytes(text))
                };
                head.quotes_freely = cells.iter().any(is_needless);
                head.first_line = without_line_end(&text[position..records.position]).to_vec();
                let offset = start.offset + records.position;
                head.after_first_row = Place { offset, line: start.line + records.line };
            }
            let cells = cells.iter().map(|cell| cell.to_text(text));
            head.places.push(Place { offset: start.offset + position, line });
            head.rows.push(TextRow { line, cells: cells.collect() });
        }
        head
    }

    /// How well the delimiter explains the rows, or None if it splits too few of them.
    fn fit(&self) -> Option<Fit> {
        let widths = || self.rows.iter().map(|row| row.cells.len());
        let splits_most = widths().filter(|&width| width > 1).count() * 2 > self.rows.len();
        let first_width = widths().next()?;
        let agreeing = widths().filter(|&width| width == first_width).count();
        (splits_most || first_width > 1).then_some(Fit {
            splits_most,
            splits_first: first_width > 1,
            agreeing_percent: agreeing * 100 / self.rows.len(),
            is_sound: self.fault.is_none(),
        })
    }
}

/// Ordered from worse to better, by the first field that differs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    splits_most: bool,
    splits_first: bool,
    agreeing_percent: usize,
    is_sound: bool,
}

fn choose(name: &str, candidates: [Head; DELIMITERS.len()], usual: u8) -> Result<Head> {
    let best = candidates.iter().filter_map(Head::fit).max();
    let mut chosen: Vec<_> = candidates
        .into_iter()
        .filter(
            |head| if best.is_some() { head.fit() == best } else { head.syntax.delimiter == usual },
        )
        .collect();
    if let [first, second, ..] = &chosen[..]
        && first.syntax.delimiter.is_ascii_punctuation()
    {
        let [first, second] = [first, second].map(|head| char::from(head.syntax.delimiter));
        return Err(refuse_file(
            name,
            message!(
                "may have '{first}' or '{second}' between its cells; say which with ",
                DELIMITER
            ),
        ));
    }
    Ok(chosen.swap_remove(0))
}

/// Whether a writer that quotes only where it must could have quoted this cell.
fn needs_quotes(cell: &[u8]) -> bool {
    cell.trim_ascii().is_empty()
        || cell.iter().any(|byte| DELIMITERS.contains(byte) || matches!(byte, b'\r' | b'\n'))
        || cell == DUMP_NULL.as_bytes()
        || look_of(cell) == Some(Backslashes::Escapes)
}

/// Quotes mean nothing here: a title need not be well-formed.
fn skip_lines(text: &[u8], mut place: Place, count: usize) -> Place {
    for _ in 0..count {
        let rest = &text[place.offset..];
        let Some(end) = memchr::memchr2(b'\n', b'\r', rest) else {
            return Place { offset: text.len(), ..place };
        };
        place.offset += end + if rest[end..].starts_with(b"\r\n") { 2 } else { 1 };
        place.line += 1;
    }
    place
}
