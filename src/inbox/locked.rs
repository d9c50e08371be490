//! An inbox that this process holds the lock of. Every handle on it shares one.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard, Weak};
use std::time::Duration;

use zstore_storage::fs::Lock;
use zstore_storage::message;
use zstore_txn::remedies::WAIT;
use zstore_txn::{Journal, JournalWriter, Log, Numbered, Table};

use super::entry::Entry;
use super::lineage::{APPLIED, applied, origin, own_origin};
use super::table::InboxTable;
use super::version_1;
use crate::remedies::LOAD;
use crate::table::StoredTable;
use crate::{Error, ErrorKind, Result};

/// A store's held inboxes. Each has its own mutex, so waiting for one holds up no other.
#[derive(Default)]
pub(crate) struct Inboxes(Mutex<HashMap<String, Arc<Mutex<Weak<LockedInbox>>>>>);

pub(crate) struct LockedInbox {
    pub table: String,
    log: Log,
    wait: Duration,
    /// `None` until the first put. Puts share the lock, and a rewrite has it alone.
    writer: RwLock<Option<JournalWriter>>,
    /// The highest number that an apply may be about to record, which no new entry may get.
    taken: AtomicU64,
    /// The table as of a commit.
    target: Mutex<Option<(u64, Arc<InboxTable>)>>,
    _lock: Box<dyn Lock>,
}

impl LockedInbox {
    pub fn take(inboxes: &Inboxes, log: &Log, table: &str, wait: Duration) -> Result<Arc<Self>> {
        let mut slots = inboxes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = slots.entry(table.to_owned()).or_default().clone();
        drop(slots);
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(held) = slot.upgrade() {
            return Ok(held);
        }
        let lock = log.lock_inbox(table, wait)?.ok_or_else(|| {
            let message = message!(
                "another process has the inbox of table `{table}` open; try again, or allow \
                 more time with ",
                WAIT
            );
            Error::new(ErrorKind::Busy, message).in_table(table)
        })?;
        let held = Arc::new(Self {
            table: table.to_owned(),
            log: log.clone(),
            wait,
            writer: RwLock::default(),
            taken: AtomicU64::default(),
            target: Mutex::default(),
            _lock: lock,
        });
        *slot = Arc::downgrade(&held);
        Ok(held)
    }

    /// The entries as they are now.
    pub fn journal(&self) -> Result<Option<Journal>> {
        self.read(&self.shared())
    }

    /// The same, and the last number in them, which stays taken whatever becomes of its entry.
    pub fn journal_to_apply(&self) -> Result<Option<(Journal, u64)>> {
        let writer = self.shared();
        let Some(journal) = self.read(&writer)? else { return Ok(None) };
        let last = journal.last()?;
        self.taken.fetch_max(last, Relaxed);
        Ok(Some((journal, last)))
    }

    /// The table in the newest commit, which `read` gives with its number.
    pub fn target(
        &self,
        read: impl FnOnce() -> Result<(u64, StoredTable)>,
    ) -> Result<Arc<InboxTable>> {
        let newest = self.log.newest_number()?;
        let mut known = self.target.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, target)) = known.as_ref().filter(|(commit, _)| *commit >= newest) {
            return Ok(target.clone());
        }
        let (commit, stored) = read()?;
        let target = Arc::new(InboxTable::new(&stored)?);
        // An entry names columns by their ids, which a lost commit would let others take.
        self.log.settle(commit)?;
        Ok(known.insert((commit, target)).1.clone())
    }

    pub fn append(&self, entry: &Entry) -> Result<()> {
        let entry = entry.encode().ok_or_else(|| {
            Error::refused(message!("the row is too large for an inbox; write it with ", LOAD))
        })?;
        if let Some(writer) = self.shared().as_ref().filter(|writer| writer.is_usable()) {
            return writer.append(&entry);
        }
        let mut slot = self.exclusive();
        let writer = match slot.take().filter(JournalWriter::is_usable) {
            Some(writer) => writer,
            None => {
                let table = self.prepare()?;
                match self.log.append_to_inbox(&self.table, self.taken(&table))? {
                    Some(writer) => writer,
                    None => self.rewrite(&table, |_| false)?,
                }
            }
        };
        *slot = Some(writer);
        let slot = RwLockWriteGuard::downgrade(slot);
        slot.as_ref().expect("it has just been set").append(&entry)
    }

    /// Leaves no byte of the entries that are applied, nor of those that `is_removed`. Returns how
    /// many of the latter were waiting.
    pub fn remove(&self, mut is_removed: impl FnMut(&Entry) -> bool) -> Result<u64> {
        let mut slot = self.exclusive();
        // After a failure the next put opens whichever file then has the name.
        *slot = None;
        let mut removed = 0;
        *slot = Some(self.rewrite(&*self.prepare()?, |entry| {
            let is_removed = is_removed(entry);
            removed += u64::from(is_removed);
            is_removed
        })?);
        Ok(removed)
    }

    /// Starts an empty journal, even in place of a damaged one. Returns how many waiting entries
    /// could still be read.
    pub fn discard(&self) -> Result<u64> {
        let mut slot = self.exclusive();
        if !self.log.has_inbox(&self.table)? {
            return Ok(0);
        }
        *slot = None;
        let (table, mut count) = (self.prepare()?, 0);
        let counted = self.read(&None).and_then(|journal| {
            let mut entries = journal.iter().flat_map(|journal| waiting(journal, &table));
            entries.try_for_each(|entry| entry.map(|_| count += 1))
        });
        if let Some(error) = counted.err().filter(|error| error.kind() != ErrorKind::Damaged) {
            return Err(error);
        }
        *slot = Some(self.replace(self.taken(&table), std::iter::empty())?);
        Ok(count)
    }

    /// Makes the store ready for a change of the inbox, and returns the table's entries.
    fn prepare(&self) -> Result<Arc<Table>> {
        self.log.claim(self.wait)?;
        let view = self.log.view()?;
        // Applied entries are left out of the next file, so their commit must not be lost.
        self.log.settle(view.commit())?;
        view.entries(&self.table)
    }

    /// Writes the journal afresh, with the waiting entries but for those that `is_removed`.
    fn rewrite(
        &self,
        table: &Table,
        mut is_removed: impl FnMut(&Entry) -> bool,
    ) -> Result<JournalWriter> {
        let journal = self.read(&None)?;
        let last = journal.as_ref().map_or(Ok(0), Journal::last)?;
        let entries = journal.iter().flat_map(|journal| waiting(journal, table));
        let kept =
            entries.filter(|entry| !entry.as_ref().is_ok_and(|(_, entry)| is_removed(entry)));
        self.replace(last.max(self.taken(table)), kept.map(|entry| Ok(entry?.0)))
    }

    fn replace(
        &self,
        taken: u64,
        entries: impl Iterator<Item = Result<Numbered>>,
    ) -> Result<JournalWriter> {
        let old = self.log.old_inbox(&self.table)?;
        let writer = self.log.replace_inbox(&self.table, taken, entries, self.wait)?;
        old.as_deref().map(version_1::remove).transpose()?;
        Ok(writer)
    }

    /// A new entry with a number up to this would pass for an applied one.
    fn taken(&self, table: &Table) -> u64 {
        table.highest_counter(APPLIED).max(self.taken.load(Relaxed))
    }

    fn read(&self, writer: &Option<JournalWriter>) -> Result<Option<Journal>> {
        match writer.as_ref().filter(|writer| writer.is_usable()) {
            Some(writer) => Ok(Some(writer.journal())),
            None => self.log.inbox(&self.table, version_1::read),
        }
    }

    fn shared(&self) -> RwLockReadGuard<'_, Option<JournalWriter>> {
        self.writer.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn exclusive(&self) -> RwLockWriteGuard<'_, Option<JournalWriter>> {
        self.writer.write().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The entries that no commit has applied, for any table that has had this name: each as it is
/// stored, and decoded.
pub(crate) fn waiting(
    journal: &Journal,
    table: &Table,
) -> impl Iterator<Item = Result<(Numbered, Entry)>> {
    let decoded = journal.entries().map(|stored| {
        let (number, bytes) = stored?;
        let entry = Entry::decode(&bytes, journal.path())?;
        Ok((number > applied(table, entry.lineage)).then_some(((number, bytes), entry)))
    });
    decoded.filter_map(Result::transpose)
}

/// How many of those are for the table that has this name now.
pub(crate) fn count_waiting(journal: &Journal, table: &Table) -> Result<u64> {
    let is_own = |entry: &Entry| origin(table, entry.lineage) == own_origin(table);
    waiting(journal, table).map(|entry| Ok(u64::from(is_own(&entry?.1)))).sum()
}
