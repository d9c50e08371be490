//! What can be done to a table of either kind.

use zstore_txn::Edit;

use crate::history::History;
use crate::partitions::Partitioned;
use crate::table::{Kind, StoredTable};
use crate::{Alter, Description, Error, HistoryTable, PartitionSpec, PartitionedTable, Reason};
use crate::{RemovalSummary, Result, Scan, TableKind, TableSpec};

impl StoredTable {
    pub fn kind(&self) -> Result<TableKind> {
        Ok(match self.definition()?.kind {
            Kind::History(_) => TableKind::History,
            Kind::Partitioned(_) => TableKind::Partitioned,
        })
    }

    pub fn create(self, spec: &TableSpec) -> Result<Vec<Edit>> {
        Ok(match spec.key {
            Some(_) => History::create(self, spec)?.edits(),
            None => Partitioned::create(self, spec)?.edits(Edit::Put)?,
        })
    }

    pub fn alter(self, alter: &Alter) -> Result<Vec<Edit>> {
        Ok(match self.kind()? {
            TableKind::History => History::open(self)?.alter(alter)?.edits(),
            TableKind::Partitioned => Partitioned::open(self)?.alter(alter)?.edits(Edit::Put)?,
        })
    }

    pub fn compact(self) -> Result<Vec<Edit>> {
        match self.kind()? {
            TableKind::History => {
                let mut history = History::open(self)?;
                history.compact_all().map(|()| history.edits())
            }
            TableKind::Partitioned => {
                let mut table = Partitioned::open(self)?;
                table.compact_all().and_then(|()| table.edits(Edit::Upkeep))
            }
        }
    }

    pub fn truncate(self, partitions: &PartitionSpec) -> Result<(Vec<Edit>, RemovalSummary)> {
        if self.kind()? == TableKind::Partitioned {
            let mut table = Partitioned::open(self)?;
            let summary = table.truncate(partitions)?;
            return Ok((table.edits(Edit::Put)?, summary));
        }
        let mut history = self.whole_history(partitions)?;
        let rows = HistoryTable::new(history.clone()).versions().count()?;
        history.truncate();
        Ok((history.edits(), RemovalSummary { rows, partitions: 0 }))
    }

    pub fn describe(self) -> Result<Description> {
        match self.kind()? {
            TableKind::History => HistoryTable::new(History::open(self)?).describe(),
            TableKind::Partitioned => PartitionedTable::new(Partitioned::open(self)?).describe(),
        }
    }

    /// Every `count`th of its shards or partitions, from `index` on.
    pub fn share(&self, index: u32, count: u32) -> Result<Self> {
        match self.kind()? {
            TableKind::History => self.with_shards(|shard| shard % count == index),
            TableKind::Partitioned => {
                Ok(self.with_partitions(|at| at % count as usize == index as usize))
            }
        }
    }

    /// Checks the invariants of its kind.
    pub fn verify(self) -> Result<()> {
        match self.kind()? {
            TableKind::History => History::open(self)?.verify(&mut Default::default()),
            TableKind::Partitioned => Partitioned::open(self)?.verify(),
        }
    }

    /// The rows that it gives as the input of a write.
    pub fn into_input(self, partitions: &PartitionSpec) -> Result<Scan> {
        match self.kind()? {
            TableKind::History => Ok(HistoryTable::new(self.whole_history(partitions)?).versions()),
            TableKind::Partitioned => {
                PartitionedTable::new(Partitioned::open(self)?).as_input(partitions)
            }
        }
    }

    /// A history table, of which no partition may be asked.
    fn whole_history(self, partitions: &PartitionSpec) -> Result<History> {
        match partitions.is_empty() {
            true => History::open(self),
            false => {
                Err(Error::refused(format!("history table `{}` has no partitions", self.name))
                    .because(Reason::SchemaMismatch))
            }
        }
    }
}

/// Gives an error its table. The folders below leave that to the store's entry points.
pub(super) fn in_table(table: &str) -> impl FnOnce(Error) -> Error {
    move |error| error.in_table(table)
}

pub(super) fn check_share(index: u32, count: u32) -> Result<(u32, u32)> {
    match index < count {
        true => Ok((index, count)),
        false => Err(Error::usage(format!("of {count} shares from 0, there is no share {index}"))),
    }
}
