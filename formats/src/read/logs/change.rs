//! What a message says, whichever tool wrote it.

use std::borrow::Cow;

use serde::Deserialize;
use zstore::Message;
use zstore_storage::message;

use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonString, Object};
use crate::remedies::INPUT_FORMAT;

/// The way in which one tool writes its messages.
pub(super) trait Envelope: Default {
    /// Reads the message at the start of `text` into `rows`, and gives its length.
    fn read(&mut self, text: &str, rows: &mut MessageRows) -> Result<usize, Fault>;
}

/// Why a message cannot be read.
pub(super) enum Fault {
    Json(serde_json::Error),
    Content(Message),
}

impl From<Message> for Fault {
    fn from(problem: Message) -> Self {
        Self::Content(problem)
    }
}

impl From<String> for Fault {
    fn from(problem: String) -> Self {
        Self::Content(problem.into())
    }
}

impl From<&str> for Fault {
    fn from(problem: &str) -> Self {
        Self::Content(problem.into())
    }
}

/// For a message without the field that every one of `format` has.
pub(super) fn lacks(field: &str, format: Format) -> Fault {
    message!("this is no message of ", INPUT_FORMAT.to(format), ": it has no `{field}`").into()
}

/// The JSON value at the start of `text`, and its length.
pub(super) fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, usize), Fault> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().ok_or("the message is cut short")?.map_err(Fault::Json)?;
    Ok((value, values.byte_offset()))
}

/// A field of text that may be absent.
pub(super) type Name<'a> = Option<JsonString<'a>>;

/// The text of a field, which is empty where there is none.
pub(super) fn text_of<'a>(name: &'a Name<'_>) -> &'a str {
    name.as_ref().map_or("", |JsonString(text)| text)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Insert,
    Update,
    Delete,
}

/// A place in a log, as bytes that sort as the places do: for each number its length, then its
/// bytes from the highest. Tables store these, so the form must not change.
#[derive(Clone, Copy)]
pub(super) struct Position {
    bytes: [u8; 51],
    length: u8,
}

impl Position {
    /// Three numbers of any size, or four of 64 bits.
    pub fn new<const COUNT: usize>(numbers: [u128; COUNT]) -> Self {
        let (mut bytes, mut length) = ([0; 51], 0);
        for number in numbers {
            let digits = &number.to_be_bytes()[number.leading_zeros() as usize / 8..];
            bytes[length] = digits.len() as u8;
            bytes[length + 1..][..digits.len()].copy_from_slice(digits);
            length += 1 + digits.len();
        }
        Self { bytes, length: length as u8 }
    }
}

impl AsRef<[u8]> for Position {
    fn as_ref(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }
}

/// When a change happened, and where it stands in the log.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub micros: i64,
    pub position: Option<Position>,
}

impl Stamp {
    /// For a time that counts from 1970 in units of this many microseconds.
    pub fn new(count: Option<i64>, unit: i64, position: Option<Position>) -> Result<Self, String> {
        /// 9999-01-01, from which on a time stands for an open end.
        const END: i64 = 253_370_764_800_000_000;
        let count = count.ok_or("the message has no time")?;
        let micros = count.checked_mul(unit).filter(|micros| (0..END).contains(micros));
        let micros =
            micros.ok_or_else(|| format!("the message's time, {count}, is out of range"))?;
        Ok(Self { micros, position })
    }
}

/// A change to one row.
pub(super) struct Change<'a, 'text> {
    pub action: Action,
    pub stamp: Stamp,
    /// The new row, or the one that was deleted.
    pub row: &'a Object<'text>,
    /// Some or all of the values before an update.
    pub old: Option<&'a Object<'text>>,
}

/// The place of a row in MySQL's binary log, whose files are named like `mysql-bin.000012`. The
/// server comes last, so it orders nothing: it shows where a log has begun anew.
pub(super) fn binlog_position(
    file: &str,
    offset: u64,
    row: u64,
    server: Option<u64>,
) -> Option<Position> {
    let number = &file[file.len() - file.bytes().rev().take_while(u8::is_ascii_digit).count()..];
    Some(Position::new([number.parse().ok()?, offset, row, server.unwrap_or(0)].map(u128::from)))
}

/// The start of a text, for a message.
pub(super) fn shown(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
