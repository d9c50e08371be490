//! Where an error is.

use std::path::PathBuf;

/// What an error is about, as far as that is known.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// A table's name.
    pub table: Option<String>,
    /// The name of an input's source, such as a file's path.
    pub source: Option<String>,
    /// The line of that source, from 1.
    pub line: Option<u64>,
    /// The row, from 1, of a source that has no lines.
    pub row: Option<u64>,
    /// A column's name.
    pub column: Option<String>,
    /// The file or folder that is damaged, or that the operating system failed on.
    pub path: Option<PathBuf>,
}
