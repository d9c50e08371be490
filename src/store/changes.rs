//! What differs in a table between two commits.

use zstore_storage::message;

use super::any_table::{check_share, in_table};
use crate::history::History;
use crate::inbox::{LINEAGE, own_origin, shared_ids};
use crate::partitions::{ChangedPartitions, Partitioned};
use crate::remedies::{AT_COMMIT, SINCE_COMMIT};
use crate::table::{Counterparts, Definition, Kind, StoredTable, incomparable};
use crate::{Error, HistoryTable, Result, Scan, Store, TableKind, View};

/// What turns one state of a table into another.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "there is one for each comparison")]
pub enum Difference {
    /// Of a history table: the change, then the version.
    Versions(Scan),
    /// Of a partitioned table.
    Partitions(ChangedPartitions),
}

impl Store {
    /// What turns a table as it was at commit `since` into the table at commit `until`, whatever
    /// was done in between. Since commit 0, everything is an insert.
    ///
    /// A version is known by its key and shown start. Each row is a column `change`, which is
    /// `insert`, `update` or `delete`, then the version as [`HistoryTable::versions`] gives it at
    /// `until`, or for a delete the old one. A partitioned table gives a row for each partition
    /// that was written: `change`, its values and `rows`. An erased key is in neither commit.
    ///
    /// ```
    /// # use zstore::{*, jiff::civil::date};
    /// # #[derive(serde::Serialize)]
    /// # struct Price { item: &'static str, cents: i64 }
    /// # let folder = tempfile::tempdir()?;
    /// # let store = Store::open_or_create(&folder)?;
    /// for (day, cents) in [(8, 320), (1, 300)] {
    ///     let load = Load::increment(date(2024, 5, day)).table(TableSpec::new().key(["item"]));
    ///     let mut txn = store.begin();
    ///     txn.load_rows("prices", load, &[Price { item: "tea", cents }])?;
    ///     txn.commit()?;
    /// }
    /// assert_eq!(store.changes("prices", 1, 2)?.count()?, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn changes(&self, table: &str, since: u64, until: u64) -> Result<Scan> {
        self.share_of_changes(table, since, until, 0, 1)
    }

    /// The [changes](Self::changes) of one of `count` readers, as in [`View::share`]. The first
    /// gets them all where the table is partitioned, or its keys have moved between shards.
    pub fn share_of_changes(
        &self,
        table: &str,
        since: u64,
        until: u64,
        index: u32,
        count: u32,
    ) -> Result<Scan> {
        check_share(index, count)?;
        let old = (since > 0).then(|| self.view_at(since)).transpose()?;
        if since > until {
            let problem = message!(SINCE_COMMIT, " must not be later than ", AT_COMMIT);
            return Err(Error::usage(problem));
        }
        let new = if until == 0 { self.view()? } else { self.view_at(until)? };
        let stored = new.stored(table)?;
        if let Some(old) = &old {
            self.check_not_renamed(table, old)?;
        }
        let old = match old {
            None if until == 0 => Some(stored.clone()),
            old => old.map(|old| earlier(table, &old, &new)).transpose()?.flatten(),
        };
        let (old, stored) = share(old, stored, index, count).map_err(in_table(table))?;
        Ok(match difference(old, stored, false).map_err(in_table(table))? {
            Difference::Versions(versions) => versions,
            Difference::Partitions(partitions) => partitions.listing(),
        })
    }

    /// A table that had another name at `old` would look new, and every row of it an insert.
    fn check_not_renamed(&self, table: &str, old: &View) -> Result<()> {
        if old.commits().changed_in(table).is_some() {
            return Ok(());
        }
        for (name, origins) in self.names_of(table)? {
            let origin = old.commits().table(&name)?.map(|then| own_origin(&then));
            if origins.zip(origin).is_some_and(|(origins, origin)| origins.contains(&origin)) {
                return Err(incomparable(&format!("the name `{name}`")).in_table(table));
            }
        }
        Ok(())
    }
}

/// One reader's share of two states of a table.
fn share(
    old: Option<StoredTable>,
    new: StoredTable,
    index: u32,
    count: u32,
) -> Result<(Option<StoredTable>, StoredTable)> {
    if count == 1 {
        return Ok((old, new));
    }
    let sharding = |table: &StoredTable| -> Result<_> {
        let Definition { schema, kind: Kind::History(options), .. } = table.definition()? else {
            return Ok(None);
        };
        let key = Vec::from_iter(options.key.iter().map(|&id| schema.by_id(id).column_type));
        Ok(Some((options.shards, key)))
    };
    let (before, after) = (old.as_ref().map(sharding).transpose()?, sharding(&new)?);
    if after.is_some() && before.is_none_or(|before| before == after) {
        return Ok((old.map(|old| old.share(index, count)).transpose()?, new.share(index, count)?));
    }
    if index == 0 {
        return Ok((old, new));
    }
    Ok((None, new.with_shards(|_| false)?.with_partitions(|_| false)))
}

/// The table at `old`, if it was there. Where only upkeep followed, its state at `new` stands for
/// it, so that a compaction is not compared.
pub(super) fn earlier(table: &str, old: &View, new: &View) -> Result<Option<StoredTable>> {
    match old.commits().changed_in(table) {
        None => Ok(None),
        same if same == new.commits().changed_in(table) => new.stored(table).map(Some),
        Some(_) => old.stored(table).map(Some),
    }
}

pub(super) fn counterparts(old: &StoredTable, new: &StoredTable) -> Result<Counterparts> {
    let shared = shared_ids(&new.entries, old.entries.counter(LINEAGE));
    Ok(Counterparts::new(&old.definition()?.schema, &new.definition()?.schema, shared))
}

pub(super) fn difference(
    old: Option<StoredTable>,
    new: StoredTable,
    as_presence: bool,
) -> Result<Difference> {
    let kind = new.kind()?;
    let old = match old {
        Some(old) if old.kind()? != kind => return Err(incomparable("another kind")),
        Some(old) => Some((counterparts(&old, &new)?, old)),
        None => None,
    };
    Ok(match kind {
        TableKind::History => {
            let old = old.map(|(columns, old)| History::open(old).map(|old| (old, columns)));
            let new = HistoryTable::new(History::open(new)?);
            Difference::Versions(new.changes(old.transpose()?, as_presence)?)
        }
        TableKind::Partitioned => {
            let old = old.map(|(columns, old)| Partitioned::open(old).map(|old| (old, columns)));
            Difference::Partitions(ChangedPartitions::new(
                old.transpose()?,
                Partitioned::open(new)?,
            )?)
        }
    })
}
