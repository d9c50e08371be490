//! Reading a dump's backslash escapes, and noticing them where the caller has not spoken.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, StringArray};
use zstore::Message;
use zstore_storage::message;

use crate::backslashes::{Backslashes, DUMP_NULL, look_of};
use crate::remedies::BACKSLASHES;

/// Rewrites an escaped delimiter, quote or line end as `\xHH`, which the grammar takes for text.
pub(super) struct Masker<R> {
    input: R,
    is_after_backslash: bool,
    output: io::Cursor<Vec<u8>>,
}

impl<R> Masker<R> {
    pub fn new(input: R) -> Self {
        Self { input, is_after_backslash: false, output: io::Cursor::default() }
    }
}

impl<R: BufRead> Read for Masker<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.output.fill_buf()?.is_empty() {
            self.output.set_position(0);
            let (input, output) = (self.input.fill_buf()?, self.output.get_mut());
            output.clear();
            for &byte in input {
                let is_mark = byte.is_ascii() && !byte.is_ascii_alphanumeric() && byte != b'\\';
                if self.is_after_backslash && is_mark {
                    write!(output, "x{byte:02x}")?;
                } else {
                    output.push(byte);
                }
                self.is_after_backslash = byte == b'\\' && !self.is_after_backslash;
            }
            let length = input.len();
            self.input.consume(length);
        }
        self.output.read(buffer)
    }
}

pub(super) fn unescape(cell: &str) -> String {
    let (mut text, mut rest) = (String::with_capacity(cell.len()), cell);
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let hex = after
            .strip_prefix('x')
            .and_then(|digits| u8::from_str_radix(digits.get(..2)?, 16).ok());
        let (character, length) = match (hex.filter(u8::is_ascii), after.chars().next()) {
            (Some(byte), _) => (char::from(byte), 3),
            (_, Some('0')) => ('\0', 1),
            (_, Some('b')) => ('\x08', 1),
            (_, Some('f')) => ('\x0c', 1),
            (_, Some('n')) => ('\n', 1),
            (_, Some('r')) => ('\r', 1),
            (_, Some('t')) => ('\t', 1),
            (_, Some('v')) => ('\x0b', 1),
            (_, Some('Z')) => ('\x1a', 1),
            (_, Some(other)) => (other, other.len_utf8()),
            (_, None) => ('\\', 0),
        };
        text.push(character);
        rest = &after[length..];
    }
    text + rest
}

pub(super) fn unescape_column(column: &mut ArrayRef) {
    let cells = column.as_string::<i32>();
    if memchr::memchr(b'\\', cells.values()).is_some() {
        *column = Arc::new(cells.iter().map(|cell| cell.map(unescape)).collect::<StringArray>());
    }
}

/// What the backslashes of some rows show.
#[derive(Clone, Copy, Default)]
pub(super) struct Evidence {
    /// The first line with a cell that looks escaped.
    escape_line: Option<u64>,
    has_text: bool,
    has_dump_null: bool,
}

impl Evidence {
    pub fn note(&mut self, cell: &[u8], line: u64) {
        match look_of(cell) {
            None => {}
            _ if cell == DUMP_NULL.as_bytes() => self.has_dump_null = true,
            Some(Backslashes::Escapes) => _ = self.escape_line.get_or_insert(line),
            Some(Backslashes::Text) => self.has_text = true,
        }
    }

    /// Adds that of the next rows, whose lines count from `line`.
    pub fn extend(&mut self, next: Self, line: u64) {
        self.escape_line = self.escape_line.or(next.escape_line.map(|own| own + line));
        self.has_text |= next.has_text;
        self.has_dump_null |= next.has_dump_null;
    }

    /// The line of the first escape, if the whole file may be a dump.
    pub fn of_a_dump(self, delimiter: u8) -> Option<u64> {
        self.escape_line.filter(|_| !self.has_text && (delimiter == b'\t' || self.has_dump_null))
    }
}

pub(super) fn problem() -> Message {
    message!(
        "a backslash looks like an escape in a database's dump; pass ",
        BACKSLASHES.to("escapes"),
        " if it is one, or else ",
        BACKSLASHES.to("text")
    )
}
