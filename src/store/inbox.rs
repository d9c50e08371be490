//! The handle on a table's inbox, and what the store's upkeep does to inboxes.

use std::sync::Arc;

use serde::Serialize;
use zstore_txn::Journal;

use super::any_table::in_table;
use super::rename::Origins;
use crate::history::ErasedKeys;
use crate::inbox::{
    DELETE, Entry, InboxTable, LockedInbox, Pending, PendingSource, origin, version_1, waiting,
};
use crate::scan::Reader;
use crate::values::{fit, fit_value};
use crate::{ColumnType, Error, Input, Key, Load, LoadSummary, Result, Scan, Store, Time, Value};

/// Collects single changes to one history table, across restarts, and makes no commit.
///
/// Any number of threads may use it at once, and share their syncs. Another process, or another
/// opening of the store, waits until every clone of this handle is dropped.
///
/// ```
/// # use zstore::{*, jiff::civil::date};
/// # #[derive(serde::Serialize, serde::Deserialize)]
/// # struct Price { item: String, cents: i64 }
/// # let price = |item: &str, cents| Price { item: item.into(), cents };
/// # let folder = tempfile::tempdir()?;
/// # let store = Store::open_or_create(&folder)?;
/// # let mut txn = store.begin();
/// # txn.create_table("prices", TableSpec::history::<Price>(["item"])?)?;
/// # txn.load_rows("prices", Load::increment(date(2024, 5, 1)), &[price("tea", 300), price("jam", 90)])?;
/// # txn.load_rows("prices", Load::increment(date(2024, 5, 8)), &[price("tea", 320)])?;
/// # txn.commit()?;
/// let inbox = store.inbox("prices")?;
/// inbox.put(date(2024, 5, 9), &price("rye", 150))?;
/// inbox.delete(date(2024, 5, 9), "jam")?;
/// let applied = inbox.apply()?;
/// assert_eq!((applied.load.inserted, applied.load.deleted), (1, 1));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Inbox {
    store: Store,
    held: Arc<LockedInbox>,
}

/// What [`Inbox::apply`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ApplySummary {
    /// The commit, or `None` if nothing was waiting.
    pub commit: Option<u64>,
    /// The puts and deletes that were applied.
    pub changes: u64,
    /// What they changed.
    pub load: LoadSummary,
}

impl Store {
    /// Opens the inbox of a history table.
    pub fn inbox(&self, table: &str) -> Result<Inbox> {
        self.log.check_takes_inbox()?;
        self.view()?.open(table, |stored| InboxTable::new(&stored))?;
        Ok(Inbox { store: self.clone(), held: self.lock_inbox(table)? })
    }

    /// As [`Inbox::discard`], even if the table has been dropped or the inbox is damaged.
    pub fn discard_inbox(&self, table: &str) -> Result<u64> {
        if !self.log.has_inbox(table)? {
            return self.inbox(table)?.discard();
        }
        self.lock_inbox(table)?.discard()
    }

    pub(super) fn lock_inbox(&self, table: &str) -> Result<Arc<LockedInbox>> {
        LockedInbox::take(&self.inboxes, &self.log, table, self.wait)
    }

    /// The distinct types of the keys that wait, which may outlast every table that had them.
    /// `None` if there has never been an inbox of this name.
    pub(crate) fn inbox_key_types(&self, table: &str) -> Result<Option<Vec<Vec<ColumnType>>>> {
        if let Some(old) = self.log.old_inbox(table)?
            && let Some(copy) = version_1::foreign_folder(&old)?
        {
            return Err(Error::refused(format!(
                "erase cannot reach {}, which may hold the key; move it out of the store",
                copy.display()
            )));
        }
        if !self.log.has_inbox(table)? {
            return Ok(None);
        }
        let (held, mut shapes) = (self.lock_inbox(table)?, Vec::new());
        let (journal, entries) = (held.journal()?, self.log.view()?.entries(table)?);
        for entry in journal.iter().flat_map(|journal| waiting(journal, &entries)) {
            let types = entry?.1.key_types();
            if !shapes.contains(&types) {
                shapes.push(types);
            }
        }
        Ok(Some(shapes))
    }

    /// Removes keys from a table's inbox, and what is left of applied entries. With `origins`, only
    /// from the tables that have those. Returns the number of their entries that were waiting.
    pub(super) fn erase_from_inbox(
        &self,
        table: &str,
        origins: Option<&Origins>,
        keys: &mut ErasedKeys,
    ) -> Result<u64> {
        if self.log.is_in_bucket() {
            return Ok(0);
        }
        let held = self.lock_inbox(table)?;
        if !self.log.has_inbox(table)? {
            return Ok(0);
        }
        let entries = self.log.view()?.entries(table)?;
        held.remove(|entry| {
            let is_reached =
                origins.is_none_or(|own| own.contains(&origin(&entries, entry.lineage)));
            is_reached
                && keys.contains(&entry.key_types(), entry.key.iter().map(|part| part.cell()))
        })
    }

    /// Reads every entry of a table's inbox.
    pub(crate) fn verify_inbox(&self, table: &str) -> Result<()> {
        let Some(journal) = self.log.inbox(table, version_1::read)? else { return Ok(()) };
        journal.entries().try_for_each(|entry| Entry::decode(&entry?.1, journal.path()).map(drop))
    }
}

impl Inbox {
    /// Records that from `time` on, the row's key holds this row. The struct has a field for every
    /// column. The entry is durable when the call returns.
    pub fn put<T: Serialize>(&self, time: impl Into<Time>, row: &T) -> Result<()> {
        let row = crate::structs::to_batch(std::slice::from_ref(row))?;
        let names = row.schema_ref().fields().iter().map(|field| field.name());
        self.append(|target| {
            let newer = self.store.newer_than_known(&target.name, &target.columns);
            target.put(&time.into(), names.zip(row.columns()), &newer, |value, to, reading| {
                let (fitted, mut misfits) = fit(value, false, to, reading);
                misfits.pop().map_or(Ok(fitted), Err)
            })
        })
    }

    /// As [`put`](Self::put), with a value for each column by its name.
    pub fn put_values(
        &self,
        time: impl Into<Time>,
        values: impl IntoIterator<Item = (impl AsRef<str>, impl Into<Value>)>,
    ) -> Result<()> {
        self.append(|target| {
            target.put(&time.into(), values.into_iter(), &[], |value, to, reading| {
                fit_value(&value.into(), to, reading)
            })
        })
    }

    /// Records that from `time` on, the key is absent. It is durable when the call returns.
    pub fn delete(&self, time: impl Into<Time>, key: impl Into<Key>) -> Result<()> {
        self.append(|target| target.delete(&time.into(), &key.into()))
    }

    /// The entries that wait, oldest first: `time`, `operation` (`put` or `delete`), and then the
    /// table's columns. Where the table has either name, it gets `_` before it.
    pub fn pending(&self) -> Result<Scan> {
        let (target, journal) = (self.target()?, self.held.journal()?);
        // The scan reports any damage, after the entries that come before it.
        let zone = target.needed_zone(journal.as_ref()).unwrap_or_default();
        let target = zone.map_or(target.clone(), |zone| target.with_zone(zone).into());
        Ok(Scan::new(self.reader(target, journal), &self.store.context, None))
    }

    /// Loads the waiting entries as one change log, in one commit. Of two for one key and time,
    /// the later wins. Each is applied exactly once, even if the process dies midway.
    pub fn apply(&self) -> Result<ApplySummary> {
        let (table, mut transaction) = (&self.held.table, self.store.begin());
        let mut target = InboxTable::new(&transaction.existing(table)?)?;
        let Some((journal, last)) = self.held.journal_to_apply()? else {
            return Ok(Default::default());
        };
        if let Some(zone) = target.needed_zone(Some(&journal))? {
            transaction.give_zone(table, zone)?;
            target = InboxTable::new(&transaction.existing(table)?)?;
        }
        let pending = Pending { lists_unstated: true, ..self.reader(target.into(), Some(journal)) };
        let columns = pending.columns();
        let scan = Scan::new(pending, &self.store.context.clone().silent(), None);
        let source = PendingSource::new(scan)?;
        let mut summary = ApplySummary { changes: source.count, ..Default::default() };
        if summary.changes > 0 {
            let load = Load::change_log(columns[0].name()).op_column(columns[1].name());
            let input = Input::new([Box::new(source) as _]);
            summary.load =
                transaction.load_inbox(table, load.delete_values([DELETE]), input, last)?;
        }
        summary.commit = transaction.commit()?;
        if summary.changes > 0 {
            // The commit stands either way, and the next one deletes what this one leaves.
            let _ = self.held.remove(|_| false);
        }
        Ok(summary)
    }

    /// Removes every waiting entry, also those of a dropped table of this name, and returns the
    /// number of those that could be read.
    pub fn discard(&self) -> Result<u64> {
        self.held.discard()
    }

    fn append(&self, entry: impl FnOnce(&InboxTable) -> Result<Entry>) -> Result<()> {
        let entry = self.target().and_then(|target| entry(&target));
        entry.and_then(|entry| self.held.append(&entry)).map_err(in_table(&self.held.table))
    }

    fn reader(&self, target: Arc<InboxTable>, journal: Option<Journal>) -> Pending {
        let batch_bytes = self.store.context.workers.block_bytes();
        Pending { target, journal, _lock: self.held.clone(), batch_bytes, lists_unstated: false }
    }

    fn target(&self) -> Result<Arc<InboxTable>> {
        self.held.target(|| {
            let view = self.store.view()?;
            Ok((view.commit(), view.stored(&self.held.table)?))
        })
    }
}

impl std::fmt::Debug for Inbox {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Inbox").field(&self.held.table).finish()
    }
}
