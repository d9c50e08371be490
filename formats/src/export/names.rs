//! The names of an export's folders and files.

use std::fmt::Write;

use zstore::{Error, Reason, Result};
use zstore_storage::message;

use crate::HIVE_NULL;
use crate::remedies::{PARTITION_BY, WHERE};

/// What most file systems allow.
const MAX_NAME_BYTES: usize = 255;

pub(super) fn file_name(number: u64) -> String {
    format!("part-{number:05}.parquet")
}

pub(super) fn is_file_name(name: &str) -> bool {
    let number = name.strip_prefix("part-").and_then(|rest| rest.strip_suffix(".parquet"));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}

/// `column=value`, as one part of a path whatever they hold.
pub(super) fn folder_name(column: &str, value: Option<&str>) -> Result<String> {
    let refuse = |problem: String| {
        let message = message!(
            "column `{column}` has {problem}; leave such rows out with ",
            WHERE,
            ", or name other columns with ",
            PARTITION_BY,
            ", or none with ",
            PARTITION_BY.to("")
        );
        Error::refused(message).because(Reason::Misfit).in_column(column)
    };
    // Hive takes the empty string for NULL, and DuckDB the word.
    let is_like_null = |v: &&str| v.is_empty() || v.eq_ignore_ascii_case("null") || *v == HIVE_NULL;
    if let Some(value) = value.filter(is_like_null) {
        return Err(refuse(format!(
            "the value \"{value}\", which as a folder's name would be read as NULL"
        )));
    }
    let mut name = String::new();
    // Readers pass over names that start with `.` or `_`.
    escape(column, |at| at == 0, &mut name);
    name.push('=');
    match value {
        // Windows drops a point at the end of a name.
        Some(value) => escape(value, |at| &value[at..] == ".", &mut name),
        None => name.push_str(HIVE_NULL),
    }
    if name.len() > MAX_NAME_BYTES {
        return Err(refuse(format!(
            "a value that makes a folder's name longer than {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(name)
}

/// Only ASCII is escaped, since Hive decodes each escape as a character of its own.
fn escape(text: &str, escapes_punctuation_at: impl Fn(usize) -> bool, out: &mut String) {
    for (at, character) in text.char_indices() {
        match character {
            '-' | '_' | '.' if !escapes_punctuation_at(at) => out.push(character),
            _ if character.is_ascii_alphanumeric() || !character.is_ascii() => out.push(character),
            _ => write!(out, "%{:02X}", character as u8).expect("writing to memory cannot fail"),
        }
    }
}
