//! Which file holds each table's inbox, and how one is made, replaced and copied.
//!
//! `STORE` lists the files. So a lost one is noticed, and a backup's inboxes change in the same
//! step as its commits. Whoever changes an inbox holds its lock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use zstore_storage::fs::{Lock, Opening};
use zstore_storage::{Error, ErrorKind, Reason, Result, message};

use crate::claim::claim;
use crate::create::create_if_absent;
use crate::folder::{Folder, INBOXES, TableTag, optional};
use crate::journal::{Journal, JournalWriter, Numbered, damaged};
use crate::manifest::Manifest;
use crate::remedies::INBOX_SHOW;
use crate::state::State;
use crate::{FileId, Log, Table};

/// Reads the folder in which format version 1 kept a table's inbox. This crate never looks inside.
pub type ReadOldInbox = fn(&Path, &Table) -> Result<Option<Journal>>;

/// The file of each table's inbox.
pub(crate) type Inboxes = BTreeMap<String, FileId>;

impl Log {
    /// Takes the lock on a table's inbox. `None` if another still holds it after `wait`.
    #[track_caller]
    pub fn lock_inbox(&self, table: &str, wait: Duration) -> Result<Option<Box<dyn Lock>>> {
        self.folder.lock_inbox(TableTag::of(table), wait)
    }

    /// A table's inbox, if it has one. Reading needs no lock, and changes nothing.
    pub fn inbox(&self, table: &str, read_old: ReadOldInbox) -> Result<Option<Journal>> {
        Manifest::steady(&self.folder, |manifest| {
            let newest = || self.newest_state_under(manifest);
            self.folder.read_inbox(&manifest.inboxes, table, newest, read_old)
        })
    }

    /// The tables that have an inbox, dropped ones too.
    pub fn tables_with_inboxes(&self) -> Result<BTreeSet<String>> {
        Manifest::steady(&self.folder, |manifest| {
            let newest = self.newest_readable(manifest)?.state;
            self.folder.tables_with_inboxes(&manifest.inboxes, &newest)
        })
    }

    /// Whether a table has an inbox, or there is anything left of one.
    pub fn has_inbox(&self, table: &str) -> Result<bool> {
        let is_listed = Manifest::read(&self.folder)?.inboxes.contains_key(table);
        Ok(is_listed
            || self.old_inbox(table)?.is_some()
            || !self.folder.inbox_files(TableTag::of(table))?.is_empty())
    }

    /// The folder in which format version 1 kept a table's inbox, if it is there.
    pub fn old_inbox(&self, table: &str) -> Result<Option<PathBuf>> {
        self.folder.find_old_inbox(table)
    }

    /// Fails for a store in a bucket.
    pub fn check_takes_inbox(&self) -> Result<()> {
        self.folder.check_takes_inbox()
    }

    /// Makes a backup a store of its own, so that no repeat changes its inboxes. Call it before
    /// reading what a change of an inbox builds on.
    pub fn claim(&self, wait: Duration) -> Result<()> {
        let _lock = self.folder.lock_store(wait)?;
        claim(&self.folder, Manifest::read(&self.folder)?).map(drop)
    }

    /// Opens an inbox for entries numbered above `taken`, once it has checked those that it
    /// holds. `None` if it must be [replaced](Self::replace_inbox) first.
    pub fn append_to_inbox(&self, table: &str, taken: u64) -> Result<Option<JournalWriter>> {
        let folder = &self.folder;
        let Some(&id) = Manifest::read(folder)?.inboxes.get(table) else { return Ok(None) };
        let journal = folder.open_inbox(table, id, Opening::Write)?;
        let last = journal.last()?.max(taken);
        // Whoever made the file may have died before it had synced its name.
        folder.settle_inboxes()?;
        Ok(JournalWriter::new(journal, last))
    }

    /// Makes `entries` a table's inbox, whole or not at all, and leaves no other file of it. Later
    /// entries are numbered above `taken`.
    pub fn replace_inbox(
        &self,
        table: &str,
        taken: u64,
        entries: impl Iterator<Item = Result<Numbered>>,
        wait: Duration,
    ) -> Result<JournalWriter> {
        let (folder, tag) = (&self.folder, TableTag::of(table));
        let listed = Manifest::read(folder)?.inboxes.get(table).copied();
        let id = listed.map_or_else(|| folder.new_id(), Ok)?;
        let path = folder.inbox(tag, id);
        for left in folder.inbox_files(tag)?.into_iter().filter(|other| *other != path) {
            folder.remove(&left)?;
        }
        let journal = folder.write_inbox(table, id, taken, entries)?;
        let unknown = |error| {
            let message =
                message!("the outcome of changing the inbox is unknown; check ", INBOX_SHOW);
            Error::new(ErrorKind::Io, message)
                .because(Reason::OutcomeUnknown)
                .in_table(table)
                .caused_by(error)
        };
        folder.name_inbox(table, id).map_err(unknown)?;
        if listed.is_none() {
            folder.settle_inboxes()?;
            let _lock = folder.lock_store(wait)?;
            let mut manifest = Manifest::read(folder)?;
            manifest.inboxes.insert(table.to_owned(), id);
            manifest.write(folder).map_err(unknown)?;
        }
        folder.settle_inboxes().map_err(unknown)?;
        Ok(JournalWriter::of_new(journal, taken))
    }
}

impl Folder {
    fn check_takes_inbox(&self) -> Result<()> {
        match self.is_bucket() {
            false => Ok(()),
            true => Err(Error::refused(format!(
                "an inbox needs a disk, and {} is in a bucket; load the changes as a change log",
                self.root.display()
            ))),
        }
    }

    fn find_old_inbox(&self, table: &str) -> Result<Option<PathBuf>> {
        let old = self.old_inbox(TableTag::of(table));
        Ok((!self.is_bucket() && self.length(&old)?.is_some()).then_some(old))
    }

    pub fn tables_with_inboxes(
        &self,
        inboxes: &Inboxes,
        state: &State,
    ) -> Result<BTreeSet<String>> {
        let paths = self.list_inboxes()?;
        let has_old = |table: &&String| paths.contains(&self.old_inbox(TableTag::of(table)));
        Ok(state.tables.keys().filter(has_old).chain(inboxes.keys()).cloned().collect())
    }

    /// `newest` is asked for only where the inbox is of version 1.
    pub fn read_inbox(
        &self,
        inboxes: &Inboxes,
        table: &str,
        newest: impl FnOnce() -> Result<Arc<State>>,
        read_old: ReadOldInbox,
    ) -> Result<Option<Journal>> {
        if let Some(&id) = inboxes.get(table) {
            return self.open_inbox(table, id, Opening::Read).map(Some);
        }
        let Some(old) = self.find_old_inbox(table)? else { return Ok(None) };
        let table = newest()?.tables.get(table).cloned().unwrap_or_default();
        read_old(&old, &*table.decoded()?)
    }

    pub fn open_inbox(&self, table: &str, id: FileId, opening: Opening) -> Result<Journal> {
        self.check_takes_inbox()?;
        let path = self.inbox(TableTag::of(table), id);
        let file = optional(self.fs.open(&path, opening), "open", &path)?;
        Journal::open(file.ok_or_else(|| damaged(&path, "it is missing"))?, &path, id)
    }

    /// Copies another store's inbox to a file that `STORE` does not list yet. Returns its id and
    /// its size. The caller [settles](Self::settle_inboxes) the name.
    pub fn copy_inbox(&self, table: &str, journal: &Journal) -> Result<(FileId, u64)> {
        let id = self.new_id()?;
        self.write_inbox(table, id, journal.last()?, journal.entries())?;
        self.name_inbox(table, id)?;
        Ok((id, self.length(&self.inbox(TableTag::of(table), id))?.unwrap_or(0)))
    }

    /// Makes the names of the inboxes' files durable, and those of their folder and of `STORE`.
    pub fn settle_inboxes(&self) -> Result<()> {
        self.sync(&self.join(INBOXES))?;
        self.sync(&self.root)
    }

    /// Writes and syncs a file that is ready to be [named](Self::name_inbox).
    fn write_inbox(
        &self,
        table: &str,
        id: FileId,
        taken: u64,
        entries: impl Iterator<Item = Result<Numbered>>,
    ) -> Result<Journal> {
        self.check_takes_inbox()?;
        create_if_absent(self, &self.join(INBOXES))?;
        let tag = TableTag::of(table);
        let (path, pending) = (self.inbox(tag, id), self.pending_inbox(tag));
        let failed = |error| Error::io("write", &pending, error);
        self.remove(&pending)?;
        let written = self.fs.open(&pending, Opening::New).map_err(failed).and_then(|file| {
            let journal = Journal::write(file.clone(), &path, id, taken, entries)?;
            file.sync().map_err(failed).map(|()| journal)
        });
        written.inspect_err(|_| _ = self.fs.remove(&pending))
    }

    fn name_inbox(&self, table: &str, id: FileId) -> Result<()> {
        let tag = TableTag::of(table);
        let path = self.inbox(tag, id);
        self.fs.rename(&self.pending_inbox(tag), &path).map_err(|e| Error::io("write", &path, e))
    }
}
