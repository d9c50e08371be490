//! Adding rows to partitions.

use std::collections::BTreeMap;

use super::{PartitionKey, Partitioned, Piece};
use crate::input::Guess;
use crate::table::{PartitionSpec, StoredTable, WriteOptions, write_option_methods};
use crate::{Input, Result};

/// How to add an input's rows after those that their partitions hold.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Append {
    pub(super) partitions: PartitionSpec,
    pub(crate) write: WriteOptions,
}

/// What an append did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AppendSummary {
    /// The rows written.
    pub rows: u64,
    /// The rows that went to [`Input::rejects`].
    pub rejected: u64,
    /// Whether the table had seen the load id, so that nothing was read or written.
    pub already_loaded: bool,
}

impl AppendSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("rows", self.rows)]
    }
}

impl Append {
    write_option_methods!();

    /// As [`Overwrite::new`](crate::Overwrite::new).
    pub fn new(partitions: PartitionSpec) -> Self {
        Self { partitions, ..Self::default() }
    }

    /// Returns the table as the append leaves it, unless there were no rows.
    pub(crate) fn run(
        &self,
        stored: StoredTable,
        input: &Input,
    ) -> Result<(Option<Partitioned>, AppendSummary)> {
        Guess::attempt(|guess| self.attempt(stored.clone(), input, guess))
    }

    fn attempt(
        &self,
        stored: StoredTable,
        input: &Input,
        guess: Option<Guess>,
    ) -> Result<(Option<Partitioned>, AppendSummary)> {
        input.check_has_headers("check that it was written whole, or leave it out")?;
        let (mut table, header) =
            Partitioned::for_input(stored, &self.write.spec, &self.partitions, input, guess)?;
        let pieces =
            table.write_input(&header, &table.statics(&self.partitions, &self.write.spec)?)?;
        let summary = AppendSummary {
            rows: pieces.values().map(Piece::rows).sum(),
            rejected: header.rejected(),
            already_loaded: false,
        };
        table.supersede(pieces.values())?;
        table.append_pieces(pieces)?;
        Ok(((summary.rows > 0).then_some(table), summary))
    }
}

impl Partitioned {
    pub fn append_pieces(&mut self, pieces: BTreeMap<PartitionKey, Piece>) -> Result<()> {
        let mut appended = Vec::with_capacity(pieces.len());
        for (key, piece) in pieces {
            let mut partition = self.partition(&key)?.unwrap_or_default();
            partition.pieces.push(piece);
            appended.push((key, partition));
        }
        self.compact_if_due(appended)
    }
}
