//! The grammar of delimited text.
//!
//! The CSV crates do not tell whether a cell was quoted, which decides what is NULL, and they
//! accept unclosed quotes; the fast ones also miss CR line ends and take the quote in `5" nail`
//! for an opening one.

use zstore::Message;
use zstore_storage::message;

use super::marks::Marks;
use crate::remedies::NO_QUOTES;

/// What sets cells apart.
#[derive(Clone, Copy, Debug)]
pub struct Syntax {
    pub delimiter: u8,
    /// Otherwise a quote is text like any other.
    pub has_quoting: bool,
}

/// Where a cell's content is, without the quotes around it.
#[derive(Clone, Copy, Debug)]
pub struct CellSpan {
    pub start: u32,
    pub end: u32,
    pub kind: CellKind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CellKind {
    Plain,
    Quoted,
    /// Quoted, with doubled quotes inside.
    Escaped,
    /// Past the end of a short row.
    Missing,
}

impl CellSpan {
    pub const MISSING: Self = Self { start: 0, end: 0, kind: CellKind::Missing };

    fn new(start: usize, end: usize, kind: CellKind) -> Self {
        Self { start: start as u32, end: end as u32, kind }
    }

    #[inline]
    pub fn bytes(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }

    pub fn skip_space(&mut self, text: &[u8]) {
        self.start += u32::from(self.kind == CellKind::Plain && self.bytes(text).starts_with(b" "));
    }

    /// Appends the content, with each doubled quote as one.
    pub fn unescape(self, text: &[u8], out: &mut Vec<u8>) {
        let mut rest = self.bytes(text);
        while self.kind == CellKind::Escaped
            && let Some(quote) = memchr::memchr(b'"', rest)
        {
            out.extend_from_slice(&rest[..=quote]);
            rest = &rest[quote + 2..];
        }
        out.extend_from_slice(rest);
    }

    pub fn to_text(self, text: &[u8]) -> String {
        let mut bytes = Vec::new();
        self.unescape(text, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Whether an editor or a spreadsheet shows nothing here. DOS ends a file with 0x1a.
    #[inline]
    pub fn is_blank(self, text: &[u8]) -> bool {
        let is_space = |byte: &u8| matches!(byte, b' ' | b'\t' | 0x1a);
        self.start == self.end
            || self.kind == CellKind::Plain && self.bytes(text).iter().all(is_space)
    }
}

/// What is wrong with the text, and after how many of its line ends.
#[derive(Debug)]
pub struct Fault {
    pub line: u64,
    pub problem: Message,
    /// Whether a row has the wrong number of cells.
    pub is_ragged: bool,
}

impl Fault {
    pub fn new(line: u64, problem: impl Into<Message>) -> Self {
        Self { line, problem: problem.into(), is_ragged: false }
    }
}

/// Splits text that starts at a record into records.
#[derive(Debug)]
pub struct Records<'a> {
    text: &'a [u8],
    syntax: Syntax,
    marks: Marks<'a>,
    /// Where the next record starts.
    pub position: usize,
    /// The number of line ends before that.
    pub line: u64,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax) -> Self {
        Self { text, syntax, marks: Marks::new(text, syntax.delimiter), position: 0, line: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.position >= self.text.len()
    }

    /// Appends the cells of the next record.
    #[inline(always)]
    pub fn read(&mut self, cells: &mut Vec<CellSpan>) -> Result<(), Fault> {
        let mut start = self.position;
        loop {
            let mut end = self.plain_cells(&mut start, cells);
            if self.byte(end) != b'"' {
                cells.push(CellSpan::new(start, end, CellKind::Plain));
            } else if self.syntax.has_quoting && is_padding(&self.text[start..end]) {
                let cell;
                (cell, end) = self.quoted(end)?;
                cells.push(cell);
            } else {
                continue;
            }
            start = end + 1;
            if self.byte(end) != self.syntax.delimiter {
                if self.text[end..].starts_with(b"\r\n") {
                    start = self.marks.advance() + 1;
                }
                self.position = start.min(self.text.len());
                self.line += 1;
                return Ok(());
            }
        }
    }

    /// Appends the cells that end at the next marks for as long as those are delimiters, and
    /// returns the first other mark.
    #[inline(always)]
    fn plain_cells(&mut self, start: &mut usize, cells: &mut Vec<CellSpan>) -> usize {
        let (text, delimiter) = (self.text, self.syntax.delimiter);
        self.marks.advance_while(|end| {
            let is_delimiter = text.get(end) == Some(&delimiter);
            if is_delimiter {
                cells.push(CellSpan::new(*start, end, CellKind::Plain));
                *start = end + 1;
            }
            is_delimiter
        })
    }

    /// The end of the text is a line end.
    #[inline(always)]
    fn byte(&self, position: usize) -> u8 {
        self.text.get(position).copied().unwrap_or(b'\n')
    }

    /// The cell that opens at `quote`, and the position of the delimiter or line end after it.
    #[inline(always)]
    fn quoted(&mut self, quote: usize) -> Result<(CellSpan, usize), Fault> {
        let line = self.line;
        let mut kind = CellKind::Quoted;
        loop {
            let mark = self.marks.advance();
            match self.text.get(mark..).unwrap_or_default() {
                [] => return Err(unclosed(line, None)),
                [b'"', b'"', ..] => {
                    self.marks.advance();
                    kind = CellKind::Escaped;
                }
                [b'"', ..] => {
                    let end = self.marks.advance();
                    if self.byte(end) == b'"' || !is_padding(&self.text[mark + 1..end]) {
                        return Err(unclosed(line, Some(self.line)));
                    }
                    return Ok((CellSpan::new(quote + 1, mark, kind), end));
                }
                [b'\r', b'\n', ..] => {}
                [b'\r' | b'\n', ..] => self.line += 1,
                _ => {}
            }
        }
    }
}

#[cold]
fn unclosed(line: u64, next_quote_line: Option<u64>) -> Fault {
    let problem = if next_quote_line == Some(line) {
        "a quoted cell goes on after its closing quote; put quotes around the whole cell and \
         double each quote inside it"
    } else {
        "a quote opens here and is never closed; close it, or double it inside a quoted cell"
    };
    Fault::new(
        line,
        message!(problem, ", or pass ", NO_QUOTES, " if the file does not quote its cells"),
    )
}

pub(super) fn without_line_end(record: &[u8]) -> &[u8] {
    let record = record.strip_suffix(b"\n").unwrap_or(record);
    record.strip_suffix(b"\r").unwrap_or(record)
}

/// Hand-written files have spaces between a delimiter and a quote.
#[inline]
fn is_padding(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == b' ')
}

/// The length of the whole records in `text`, which starts at a record and may stop anywhere.
///
/// It agrees with [`Records`] up to the first fault, which that reports.
pub fn whole_records_length(text: &[u8], syntax: Syntax) -> Option<usize> {
    let Syntax { delimiter, has_quoting } = syntax;
    // A last CR may be half of a CRLF.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let first_quote = memchr::memchr(b'"', text).filter(|_| has_quoting);
    let unquoted = &text[..first_quote.unwrap_or(text.len())];
    let mut length = memchr::memrchr2(b'\n', b'\r', unquoted).map(|end| end + 1);

    let offset = unquoted.len();
    let mut marks = Marks::new(&text[offset..], b'"');
    let mut is_inside = false;
    loop {
        let mark = offset + marks.advance();
        match (&text[mark..], is_inside) {
            ([], _) => return length,
            ([b'"', b'"', ..], true) => _ = marks.advance(),
            ([b'"', ..], true) => is_inside = false,
            ([b'"', ..], false) => {
                let before = text[..mark].iter().rfind(|&&byte| byte != b' ' || byte == delimiter);
                is_inside = before.is_none_or(|&b| b == delimiter || b == b'\n' || b == b'\r');
            }
            (_, true) => {}
            (_, false) => length = Some(mark + 1),
        }
    }
}
