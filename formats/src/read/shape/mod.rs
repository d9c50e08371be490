//! Which lines of delimited text or of a sheet are the table.
//!
//! People save a table with a title above it, and with a row of totals below. `title` finds the
//! header among the first rows, `header` names the columns, and `repeats` knows both when they come
//! again. `totals` tells a row of sums, which `ending` drops with the footer below it.
//! Each goes by evidence in the file: what is plainly no row is skipped with a note, and what may
//! be either is refused with the option that settles it.

pub(super) mod ending;
pub(super) mod header;
pub(super) mod repeats;
pub(super) mod title;
pub(super) mod totals;
mod words;

/// Whether a cell looks like a number, a date or a time, in any spelling.
fn is_value(cell: &str) -> bool {
    let Some(first_digit) = cell.find(|c| narrow(c).is_ascii_digit()) else { return false };
    let is_word = |(at, c): (usize, char)| {
        c.is_alphabetic() && !(at > first_digit && matches!(c, 'T' | 'Z' | '年' | '月' | '日'))
    };
    !cell.char_indices().any(is_word)
}

/// A fullwidth digit or sign as its ASCII form, and any kind of minus as `-`.
fn narrow(character: char) -> char {
    match character {
        '（'..='：' => char::from_u32(u32::from(character) - 0xfee0).unwrap_or(character),
        '−' | '‐' | '‑' | '‒' | '–' | '﹣' => '-',
        other => other,
    }
}
