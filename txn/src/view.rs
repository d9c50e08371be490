//! A reader's fixed commit.

use std::fmt;
use std::sync::Arc;

use zstore_storage::Result;
use zstore_storage::fs::Lock;

use crate::files::Owner;
use crate::folder::{Folder, TableTag};
use crate::manifest::Manifest;
use crate::readable::Readable;
use crate::state::State;
use crate::{Files, Table, head};

/// The store as of one commit, whose files vacuum spares while the view or its [`Files`] live.
#[derive(Clone)]
pub struct View {
    pub(crate) folder: Arc<Folder>,
    pub(crate) state: Arc<State>,
    /// The newest commit once the pins were held, whose erasures apply to every earlier one.
    pub(crate) newest: Readable,
    /// On the commit's record, if there is one, and on the stage's file.
    pub(crate) pins: Vec<Arc<dyn Lock>>,
}

impl View {
    /// The commit's number, or 0 in a store that has none.
    pub fn commit(&self) -> u64 {
        self.state.commit
    }

    /// Whether no commit has followed it. Its pin keeps vacuum from the next record too, so a view
    /// with no pin cannot tell, and says no.
    pub fn is_newest(&self) -> Result<bool> {
        if self.folder.is_bucket() {
            let manifest = Manifest::read(&self.folder)?;
            return Ok(head::newest_after(&self.folder, &manifest, self.commit())? == self.commit());
        }
        let next = self.folder.record(self.commit().saturating_add(1));
        Ok(!self.pins.is_empty() && self.folder.length(&next)?.is_none())
    }

    /// Of the commit's record, which holds that of the record before.
    pub fn checksum(&self) -> u32 {
        self.state.checksum
    }

    /// Random text that the store shares only with its backups.
    pub fn store_identity(&self) -> Result<String> {
        Ok(Manifest::read(&self.folder)?.identity.to_string())
    }

    /// The last commit up to this one that replaced erased segments of a table, or 0.
    pub fn erased_in(&self, table: &str) -> Result<u64> {
        Ok(self.entries(table)?.erased_in())
    }

    /// The same, or a later [blind erasure](crate::Log::record_blind_erasure).
    pub fn last_erasure(&self, table: &str) -> Result<u64> {
        Ok(self.entries(table)?.last_erasure())
    }

    /// A table, if it exists.
    pub fn table(&self, name: &str) -> Result<Option<Arc<Table>>> {
        self.state.table(name)
    }

    /// The name of every table, in order.
    pub fn table_names(&self) -> Vec<String> {
        let existing = self.state.tables.iter().filter(|(_, table)| table.exists);
        existing.map(|(name, _)| name.clone()).collect()
    }

    /// A table's change number: the last commit that changed it, upkeep aside.
    pub fn changed_in(&self, table: &str) -> Option<u64> {
        self.state.tables.get(table).filter(|table| table.exists).map(|table| table.changed_in)
    }

    /// The entries of a table. One that does not exist may still have [counters](Table::counter).
    pub fn entries(&self, table: &str) -> Result<Arc<Table>> {
        self.state.tables.get(table).map_or(Ok(Arc::default()), |table| table.decoded())
    }

    /// A table's segment files, to read.
    pub fn files(&self, table: &str) -> Files {
        let owner = Owner::View { _pins: self.pins.clone() };
        let newest = self.newest.state.tables.get(table).cloned();
        let damage = self.newest.damage.clone();
        let (folder, table) = (self.folder.clone(), TableTag::of(table));
        let (commit, since) = (self.commit(), self.newest.state.commit);
        Files { folder, table, owner, newest, damage, commit, since }
    }
}

impl fmt::Debug for View {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View").field("commit", &self.commit()).finish_non_exhaustive()
    }
}
