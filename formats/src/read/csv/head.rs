//! The first rows of delimited text, and the delimiter that they show.

use zstore::Result;
use zstore_storage::message;

use super::records::{CellKind, Fault, Records, Syntax, whole_records_length};
use crate::Format;
use crate::read::ReadOptions;
use crate::read::header::{SAMPLE_ROWS, TextRow};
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
    fault: Option<Fault>,
}

impl Head {
    pub fn read(name: &str, mut text: Text, format: Format, options: &ReadOptions) -> Result<Self> {
        let mut buffer = Vec::new();
        let mut length = 1 << 16;
        loop {
            let has_more = text.fill(&mut buffer, length)?;
            let mut start = skip_lines(&buffer, Place { offset: 0, line: 1 }, options.skip_rows);
            let mut delimiter = options.delimiter.map(|delimiter| delimiter as u8);
            // Excel's own way to name the delimiter.
            if let [b's', b'e', b'p', b'=', named @ ..0x80, b'\r' | b'\n', ..] =
                buffer[start.offset..]
                && !matches!(named, b'"' | b'\r' | b'\n')
            {
                delimiter = delimiter.or(Some(named));
                start = skip_lines(&buffer, start, 1);
            }
            let sample = |delimiter| {
                let has_quoting = delimiter != HIVE_DELIMITER && !options.no_quotes;
                Self::sample(&buffer, start, Syntax { delimiter, has_quoting }, has_more)
            };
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
                None if options.skip_rows > 0 && !options.no_header => Err(refuse_file(
                    name,
                    message!("has no header below ", SKIP_ROWS.to(options.skip_rows)),
                )),
                None => Ok(head),
            };
        }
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
            fault: None,
        };
        let mut records = Records::new(text, syntax);
        let mut cells = Vec::new();
        while !records.is_done() && head.rows.len() < SAMPLE_ROWS {
            let line = start.line + records.line;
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
                let offset = start.offset + records.position;
                head.after_first_row = Place { offset, line: start.line + records.line };
            }
            let cells = cells.iter().map(|cell| {
                let mut bytes = Vec::new();
                cell.unescape(text, &mut bytes);
                String::from_utf8_lossy(&bytes).into_owned()
            });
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
