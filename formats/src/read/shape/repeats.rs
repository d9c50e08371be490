//! The header and the title again, as on each page of a report or in files that were joined.

use super::header::TextRow;
use crate::names::repeats_names;
use crate::read::notes::{Notes, Topic};

/// The lines that are no rows wherever they stand.
#[derive(Clone, Default)]
pub(in crate::read) struct Repeats {
    /// None where a row may well equal the header, as with one column.
    header: Option<Vec<u8>>,
    titles: Vec<Title>,
}

#[derive(Clone)]
struct Title {
    line: Vec<u8>,
    /// Whether it is too narrow for a row, even with another page number or date in it.
    is_narrow: bool,
}

#[derive(Clone, Copy)]
pub(in crate::read) enum Repeat {
    Header,
    Title,
}

impl Repeats {
    /// For a table of `width` columns. The header and each title come with their lines as written.
    pub fn new(width: usize, header: Vec<u8>, titles: &[(TextRow, Vec<u8>)]) -> Self {
        let title = |(row, line): &(TextRow, Vec<u8>)| Title {
            line: line.clone(),
            is_narrow: row.distinct_cells() < width && row.has_letters(),
        };
        match width {
            0 | 1 => Self::default(),
            _ => Self { header: Some(header), titles: titles.iter().map(title).collect() },
        }
    }

    #[inline]
    pub fn find(&self, line: &[u8]) -> Option<Repeat> {
        if repeats_names(line, self.header.as_ref()?) {
            return Some(Repeat::Header);
        }
        self.titles.iter().any(|title| title.is_repeated_by(line)).then_some(Repeat::Title)
    }
}

impl Title {
    fn is_repeated_by(&self, line: &[u8]) -> bool {
        fn without_digits(text: &[u8]) -> impl Iterator<Item = &u8> {
            text.iter().filter(|byte| !byte.is_ascii_digit())
        }
        line == self.line || self.is_narrow && without_digits(line).eq(without_digits(&self.line))
    }
}

impl Repeat {
    pub fn note(self, file: &str, line: u64, notes: &Notes) {
        let (topic, what) = match self {
            Self::Header => (Topic::RepeatedHeader, "header"),
            Self::Title => (Topic::RepeatedTitle, "title"),
        };
        notes.say_once(
            topic,
            format!("{file}, line {line}: the {what} is repeated, and is skipped"),
        );
    }
}
