//! What a message says, whichever tool wrote it.

use std::borrow::Cow;

use serde::Deserialize;
use zstore::Message;
use zstore_storage::message;

use super::rows::MessageRows;
use crate::Format;
use crate::read::json::{JsonString, Object};
use crate::read::text::count_line_ends;
use crate::remedies::INPUT_FORMAT;

/// The way in which one tool writes its messages.
pub(super) trait Envelope<'a>: Default {
    /// Reads the message at the start of `text` into `rows`.
    fn read(&mut self, text: &'a str, rows: &mut MessageRows) -> Result<Extent, Fault>;
}

/// How much text a message takes.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub length: usize,
    pub line_ends: u64,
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

/// The JSON value at the start of `text`, and its extent.
pub(super) fn first_value<'a, T: Deserialize<'a>>(text: &'a str) -> Result<(T, Extent), Fault> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    let value = values.next().ok_or("the message is cut short")?.map_err(Fault::Json)?;
    let length = values.byte_offset();
    Ok((value, Extent { length, line_ends: count_line_ends(&text.as_bytes()[..length]) }))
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

/// A place in a log.
#[derive(Clone, Copy)]
pub(super) enum Position {
    /// The file's number, the offset, the row and the server. They are narrow, and so written sooner.
    Binlog([u64; 4]),
    /// Any other, such as an LSN or an SCN, with its most significant number first.
    Numbers([u128; 3]),
}

impl Position {
    /// The place of a row in MySQL's binary log. The server comes last, so it orders nothing: it
    /// shows where a log has begun anew.
    #[inline]
    pub fn in_binlog(file: u64, offset: u64, row: u64, server: Option<u64>) -> Self {
        Self::Binlog([file, offset, row, server.unwrap_or(0)])
    }

    /// Appends bytes that sort as the places do: for each number its length, then its bytes from
    /// the highest. Tables store these, so the form must not change.
    #[inline]
    pub fn write(&self, bytes: &mut Vec<u8>) {
        const MOST_BYTES: usize = 3 * 17;
        let start = bytes.len();
        bytes.extend_from_slice(&[0; MOST_BYTES]);
        let (room, mut end) = (&mut bytes[start..], 0);
        // Each number is copied whole with its zeros last, where the next overwrites them.
        let mut write = |shifted: &[u8], zero_bits: u32| {
            let length = shifted.len() - zero_bits as usize / 8;
            room[end] = length as u8;
            room[end + 1..][..shifted.len()].copy_from_slice(shifted);
            end += 1 + length;
        };
        match self {
            Self::Binlog(numbers) => {
                for (number, zeros) in numbers.iter().map(|own| (own, own.leading_zeros() & !7)) {
                    write(&number.unbounded_shl(zeros).to_be_bytes(), zeros);
                }
            }
            Self::Numbers(numbers) => {
                for (number, zeros) in numbers.iter().map(|own| (own, own.leading_zeros() & !7)) {
                    write(&number.unbounded_shl(zeros).to_be_bytes(), zeros);
                }
            }
        }
        bytes.truncate(start + end);
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }
}

/// When a change happened, and where it stands in the log.
#[derive(Clone, Copy)]
pub(super) struct Stamp {
    pub micros: i64,
    pub position: Option<Position>,
}

/// The microseconds of a message's time, which counts from 1970 in units of this many.
#[inline]
pub(super) fn micros(count: Option<i64>, unit: i64) -> Result<i64, String> {
    /// 9999-01-01, from which on a time stands for an open end.
    const END: i64 = 253_370_764_800_000_000;
    let count = count.ok_or("the message has no time")?;
    let micros = count.checked_mul(unit).filter(|micros| (0..END).contains(micros));
    micros.ok_or_else(|| format!("the message's time, {count}, is out of range"))
}

/// A change to one row.
pub(super) struct Change<'a, 'text> {
    pub action: Action,
    pub stamp: &'a Stamp,
    /// The new row, or the one that was deleted.
    pub row: &'a Object<'text>,
    /// Some or all of the values before an update.
    pub old: Option<&'a Object<'text>>,
}

/// The number of a file of MySQL's binary log, which is named like `mysql-bin.000012`.
pub(super) fn binlog_number(file: &str) -> Option<u64> {
    file[file.trim_end_matches(|own: char| own.is_ascii_digit()).len()..].parse().ok()
}

/// The start of a text, for a message.
pub(super) fn shown(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(40) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
