//! Backslashes in delimited text, which are escapes in the dumps of MySQL and PostgreSQL.

/// NULL in the text of Hive, MySQL and PostgreSQL.
pub(crate) const DUMP_NULL: &str = "\\N";

/// What a backslash means in delimited text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backslashes {
    /// It starts an escape, such as `\t`, `\n` or `\\`.
    Escapes,
    /// It is a character like any other, as in `C:\temp`.
    Text,
}

/// What the backslashes of a cell look like, if it has any. One that no dump writes makes them text.
pub(crate) fn look_of(cell: &[u8]) -> Option<Backslashes> {
    let mut rest = &cell[memchr::memchr(b'\\', cell)?..];
    while let Some(at) = memchr::memchr(b'\\', rest) {
        match &rest[at + 1..] {
            [b'\\' | b't' | b'n' | b'r' | b'0' | b'b' | b'f' | b'v', after @ ..] => rest = after,
            // MySQL puts one before a delimiter or a line end that is part of the cell.
            [] => break,
            _ => return Some(Backslashes::Text),
        }
    }
    Some(Backslashes::Escapes)
}
