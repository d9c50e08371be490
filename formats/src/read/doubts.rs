//! Warnings about text that loads, but probably not as it was meant.

use std::sync::atomic::{AtomicBool, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};
use zstore::Message;
use zstore_storage::message;

use super::decoder::{Batch, Column};
use crate::remedies::{NO_HEADER, NULL};
use crate::warnings::{Spell, Warnings};

/// NULL in the text of Hive, MySQL and PostgreSQL.
const USUAL_NULL: &str = "\\N";

/// Each doubt is raised once for all the files and passes of a read.
pub(super) struct Doubts {
    warnings: Warnings,
    spell: Spell,
    has_null_marker: bool,
    of_header: AtomicBool,
    of_null: AtomicBool,
    of_repeat: AtomicBool,
}

impl Doubts {
    pub fn new(warnings: Warnings, spell: Spell, has_null_marker: bool) -> Self {
        let [of_header, of_null, of_repeat] = <[AtomicBool; 3]>::default();
        Self { warnings, spell, has_null_marker, of_header, of_null, of_repeat }
    }

    fn raise(&self, doubt: &AtomicBool, message: &Message) {
        if !doubt.swap(true, Ordering::Relaxed) {
            self.warnings.warn(&self.spell.text(message));
        }
    }

    /// Years and dates do name columns, but hardly the first, nor any where a header `is_rare`.
    pub fn check_header(&self, file: &str, columns: &[Column], is_rare: bool) {
        let is_number_or_time = |name: &str| {
            name.contains(|c: char| c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_digit() || "-./: ".contains(c))
        };
        let mut names = columns.iter().map(|column| column.field.name()).enumerate();
        let value = names.find(|&(at, name)| {
            name == USUAL_NULL || (at == 0 || is_rare) && is_number_or_time(name)
        });
        if let Some((_, value)) = value {
            let message = message!(
                "{file}: the first row is read as the header, although it has `{value}`; if there \
                 is no header, pass ",
                NO_HEADER
            );
            self.raise(&self.of_header, &message);
        }
    }

    /// `columns` are those of the batch.
    pub fn check_rows(&self, file: &str, columns: &[&Column], batch: &Batch) {
        let Some(lines) = &batch.lines else { return };
        let texts = batch.columns.iter().filter_map(|array| array.as_string_opt::<i32>());
        let named: Vec<_> = columns.iter().map(|column| column.field.name()).zip(texts).collect();
        if !self.has_null_marker && !self.of_null.load(Ordering::Relaxed) {
            let found = named.iter().filter_map(|&(name, cells)| Some((usual_null(cells)?, name)));
            if let Some((row, name)) = found.min() {
                let line = lines[row];
                let message = message!(
                    "{file}, line {line}: column `{name}`: `\\N` is read as text; if it means NULL, pass ",
                    NULL.to(r"\N")
                );
                self.raise(&self.of_null, &message);
            }
        }
        // One cell may well equal its column's name. A byte-order mark comes along with a file.
        let [(first_name, first), _, ..] = named[..] else { return };
        let repeats = |&row: &usize| {
            first.value(row).trim_start_matches('\u{feff}') == first_name
                && named[1..].iter().all(|(name, cells)| cells.value(row) == name.as_str())
        };
        if let Some(row) = (0..first.len()).find(repeats) {
            let line = lines[row];
            let message = message!(
                "{file}, line {line}: the header is repeated, and is read as a row; remove it, or give the files one by one instead of joining them"
            );
            self.raise(&self.of_repeat, &message);
        }
    }
}

/// The first row that has it. One search of the whole column mostly spares that of each cell.
fn usual_null(cells: &StringArray) -> Option<usize> {
    memchr::memchr(b'\\', cells.values())?;
    cells.iter().position(|cell| cell == Some(USUAL_NULL))
}
