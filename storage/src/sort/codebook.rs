//! One numbering of a column's strings for all the runs of a sort. Runs then hold integers, and a
//! window that reads a little of every run copies no string.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::encoding::distinct;
use crate::vector::FlatBuilder;
use crate::{FlatStrings, Strings, Values, Vector};

/// A window has several times as many rows, so work for each entry is small beside theirs.
const MAX_ENTRIES: usize = 1 << 14;
/// What an entry takes beside its bytes, which are held twice.
const ENTRY_BYTES: usize = 64;

pub(super) struct Codebook(Mutex<Book>);

struct Book {
    codes: HashMap<Box<[u8]>, u32, foldhash::fast::RandomState>,
    /// The first is empty, and stands in NULL rows.
    entries: FlatBuilder,
    /// `None` once the column has shown too many values. Later runs keep their strings.
    room_bytes: Option<usize>,
}

/// A run's column as words.
pub(super) struct Codes {
    pub words: Vector,
    /// The mean length of the strings that they stand for.
    pub bytes_each: usize,
}

impl Codebook {
    pub fn new(room_bytes: usize) -> Self {
        let mut entries = FlatBuilder::default();
        entries.push(b"");
        Self(Mutex::new(Book { codes: HashMap::default(), entries, room_bytes: Some(room_bytes) }))
    }

    /// The codes of the strings that `column` makes, unless they are too varied.
    pub fn code(&self, column: impl FnOnce() -> Vector) -> Option<Codes> {
        self.book().room_bytes?;
        let column = column();
        let Values::Bytes(strings) = column.values() else { return None };
        let found = distinct(strings, column.nulls());
        let mut book = self.book();
        let numbered = found.and_then(|(entries, words)| {
            Some((entries.iter().map(|entry| book.add(entry)).collect::<Option<Vec<_>>>()?, words))
        });
        let Some((mut codes, mut words)) = numbered else {
            book.room_bytes = None;
            return None;
        };
        drop(book);
        // A column of NULLs has no entries.
        codes.push(0);
        words.iter_mut().for_each(|word| *word = codes[*word as usize].into());
        Some(Codes {
            words: Vector::new(Values::Words(words.into()), column.nulls().cloned()),
            bytes_each: strings.about_bytes().div_ceil(column.len()),
        })
    }

    /// The strings so far, by their codes.
    pub fn entries(&self) -> FlatStrings {
        let FlatBuilder { offsets, data } = &self.book().entries;
        FlatStrings::new(offsets.clone().into(), data.clone().into()).padded()
    }

    fn book(&self) -> MutexGuard<'_, Book> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Book {
    fn add(&mut self, entry: &[u8]) -> Option<u32> {
        if let Some(&code) = self.codes.get(entry) {
            return Some(code);
        }
        let code = Some(self.entries.len()).filter(|&code| code < MAX_ENTRIES)? as u32;
        self.room_bytes = Some(self.room_bytes?.checked_sub(2 * entry.len() + ENTRY_BYTES)?);
        self.entries.push(entry);
        self.codes.insert(entry.into(), code);
        Some(code)
    }
}

/// The strings that a codebook's `words` stand for, unless one is no code of it.
pub(super) fn decode(entries: &FlatStrings, words: &Vector) -> Option<Vector> {
    let mut codes: Vec<u32> = words.words().iter().map(|&word| word as u32).collect();
    if let Some(nulls) = words.nulls() {
        codes.iter_mut().zip(nulls).for_each(|(code, is_valid)| *code *= u32::from(is_valid));
    }
    let is_known = (codes.iter().fold(0, |max, &code| code.max(max)) as usize) < entries.len();
    let strings = is_known.then(|| Strings::coded(entries.clone(), codes.into()))?;
    Some(Vector::new(Values::Bytes(strings), words.nulls().cloned()))
}
