//! What a transaction reads, and its changes to single keys.

use jiff::civil::{Date, date};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::any_table::in_table;
use super::waiting::{Outcome, Waiting};
use crate::history::History;
use crate::partitions::Partitioned;
use crate::{HistoryTable, Key, PartitionedTable, Result, Time, Transaction, Version};

/// Later than any fact can be.
const END_OF_TIME: Date = date(9999, 6, 1);
/// Changes wait until they take this share of the memory budget.
const BUDGET_SHARE: usize = 8;

impl Transaction {
    /// Locks a history table, and opens it with this transaction's writes so far. Nobody else can
    /// change it until the transaction ends, so this is the way to read, change and write. A
    /// [`View`](crate::View) takes no lock, and what it shows may be overwritten before you write.
    ///
    /// Take the present time only once the table is locked. Open the table again to see later writes.
    ///
    /// ```
    /// # use zstore::*;
    /// #[derive(serde::Serialize, serde::Deserialize)]
    /// struct Counter { name: String, count: i64 }
    ///
    /// let store = Store::temporary()?;
    /// let spec = TableSpec::history::<Counter>(["name"])?.time_type(TimeType::Timestamp);
    /// store.ensure_table("counters", spec)?;
    ///
    /// let mut txn = store.begin();
    /// for _ in 0..2 {
    ///     let seen = txn.history("counters")?.get::<Counter>("visits", Time::now())?;
    ///     let count = seen.map_or(0, |version| version.row.count) + 1;
    ///     txn.put("counters", Time::now(), &Counter { name: "visits".into(), count })?;
    /// }
    /// assert_eq!(txn.current::<Counter>("counters", "visits")?.unwrap().row.count, 2);
    /// txn.commit()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn history(&mut self, table: &str) -> Result<HistoryTable> {
        History::open(self.existing(table)?).map(HistoryTable::new).map_err(in_table(table))
    }

    /// The same for a partitioned table. Finish its reads before the transaction ends: it opens
    /// its files only as they are read, and holds no commit that would keep them.
    pub fn partitioned(&mut self, table: &str) -> Result<PartitionedTable> {
        Partitioned::open(self.existing(table)?).map(PartitionedTable::new).map_err(in_table(table))
    }

    /// Locks a history table, and gives a key's open version with this transaction's writes.
    /// [`history`](Self::history) first writes all the puts that wait, and this does so only if one
    /// is for this key. So a loop that reads and puts many keys is still one write.
    pub fn current<T: DeserializeOwned>(
        &mut self,
        table: &str,
        key: impl Into<Key>,
    ) -> Result<Option<Version<T>>> {
        let key = key.into();
        if self.waiting_for(table)?.may_have(&key).map_err(in_table(table))? {
            self.write_waiting(table)?;
        }
        self.waiting_for(table)?.before.get(key, END_OF_TIME).map_err(in_table(table))
    }

    /// From `time` on, the row's key holds this row. The struct has a field for every column.
    ///
    /// The row is checked at once, and then waits in memory. A table's puts and deletes are written
    /// together: at the commit, or before anything else is done to the table. Of two for one key and
    /// time the later call wins, and a date table takes only the day of `time`.
    ///
    /// ```
    /// # use zstore::{*, jiff::civil::date};
    /// # #[derive(serde::Serialize, serde::Deserialize)]
    /// # struct Price { item: String, cents: i64 }
    /// # let store = Store::temporary()?;
    /// # store.ensure_table("prices", TableSpec::history::<Price>(["item"])?)?;
    /// let mut txn = store.begin();
    /// txn.put("prices", date(2024, 5, 1), &Price { item: "tea".into(), cents: 300 })?;
    /// txn.put("prices", date(2024, 5, 1), &Price { item: "jam".into(), cents: 90 })?;
    /// txn.delete("prices", date(2024, 5, 8), "jam")?;
    /// txn.commit()?;
    /// assert_eq!(store.view()?.history("prices")?.current().count()?, 1);
    /// assert_eq!(store.view()?.describe("prices")?.segments, 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn put<T: Serialize + ?Sized>(
        &mut self,
        table: &str,
        time: impl Into<Time>,
        row: &T,
    ) -> Result<()> {
        let time = time.into();
        self.add_change(table, |waiting| waiting.put(&time, row))
    }

    /// From `time` on, the key is absent. It waits as a [`put`](Self::put) does.
    pub fn delete(
        &mut self,
        table: &str,
        time: impl Into<Time>,
        key: impl Into<Key>,
    ) -> Result<()> {
        let (time, key) = (time.into(), key.into());
        self.add_change(table, |waiting| waiting.delete(&time, &key))
    }

    fn add_change(
        &mut self,
        table: &str,
        add: impl Fn(&mut Waiting) -> Result<Outcome>,
    ) -> Result<()> {
        if self.waiting_for(table)?.size_bytes()
            > self.store.context.workers.memory_bytes() / BUDGET_SHARE
        {
            self.write_waiting(table)?;
        }
        loop {
            match add(self.waiting_for(table)?).map_err(in_table(table))? {
                Outcome::Added => return Ok(()),
                Outcome::NeedsZone(zone) => self.give_zone(table, zone)?,
                Outcome::NeedsWrite => self.write_waiting(table)?,
            }
        }
    }

    fn waiting_for(&mut self, table: &str) -> Result<&mut Waiting> {
        if !self.waiting.contains_key(table) {
            let stored = self.existing(table)?;
            let newer = self.store.newer_columns(&stored);
            let waiting =
                newer.and_then(|newer| Waiting::new(stored, &newer)).map_err(in_table(table))?;
            self.waiting.insert(table.into(), waiting);
        }
        Ok(self.waiting.get_mut(table).expect("it has just been made"))
    }

    /// If it fails, the changes go on waiting.
    pub(super) fn write_waiting(&mut self, table: &str) -> Result<()> {
        let Some(mut waiting) = self.waiting.remove(table) else { return Ok(()) };
        let written = waiting.change_log().and_then(|(load, batches)| match batches.is_empty() {
            true => Ok(()),
            false => self.load(table, load, batches).map(drop),
        });
        written.inspect_err(|_| drop(self.waiting.insert(table.into(), waiting)))
    }

    pub(super) fn write_all_waiting(&mut self) -> Result<()> {
        let tables: Vec<_> = self.waiting.keys().cloned().collect();
        tables.iter().try_for_each(|table| self.write_waiting(table))
    }
}
