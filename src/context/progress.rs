//! What the caller is told of long work.

use std::fmt;

/// A step of an operation. It displays as a few lower-case words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Phase {
    /// Reading text to find its columns' types.
    Inferring,
    /// Reading and sorting the input.
    Reading,
    /// Comparing the input with the table, and writing what changed.
    Writing,
    /// Merging segments.
    Compacting,
    /// Reading rows out of a table.
    Scanning,
    /// Checking checksums and invariants.
    Verifying,
    /// Writing segments again without a key.
    Erasing,
    /// Copying files to a backup.
    Copying,
    /// Working on rows that were read, as a SQL query does. It counts no work, and may alternate
    /// with another phase.
    Computing,
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Phase::Inferring => "inferring types",
            Phase::Reading => "reading",
            Phase::Writing => "writing",
            Phase::Compacting => "compacting",
            Phase::Scanning => "scanning",
            Phase::Verifying => "verifying",
            Phase::Erasing => "erasing",
            Phase::Copying => "copying",
            Phase::Computing => "computing",
        })
    }
}

/// How far an operation has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing.
    pub phase: Phase,
    /// The work done in this phase: rows, or a source's own unit.
    pub done: u64,
    /// The work that this phase will take, where that is known.
    pub total: Option<u64>,
}
