//! Checking a whole store, without checking again what an earlier commit shares with a later one.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use zstore_txn::{FileId, Table};

use crate::context::Phase;
use crate::history::{History, Verified};
use crate::table::{Definition, StoredTable};
use crate::{Error, ErrorKind, Result, Store, TableKind};

#[derive(Default)]
struct Checked {
    /// Whether each segment passed its checksums.
    segments: HashMap<FileId, bool>,
    histories: Verified,
    /// Each table as it was last seen.
    tables: HashMap<String, Arc<Table>>,
}

impl Store {
    /// Checks every checksum and every invariant in every retained commit and stage, and every
    /// inbox. Returns the damage that it found, each error naming a file; a
    /// sound store gives an empty list.
    pub fn verify(&self) -> Result<Vec<Error>> {
        let mut checked = Checked::default();
        let mut damage = self.log.verify(&mut |view, name| match view.table(name) {
            Ok(entries) => {
                let (entries, context) = (entries.unwrap_or_default(), self.context.clone());
                checked.table(StoredTable::new(name, entries, view.files(name), context))
            }
            Err(error) => vec![error],
        })?;
        match self.log.tables_with_inboxes() {
            Ok(tables) => damage.extend(tables.iter().filter_map(|t| self.verify_inbox(t).err())),
            Err(error) => damage.push(error),
        }
        if let Some(at) = damage.iter().position(|error| error.kind() != ErrorKind::Damaged) {
            return Err(damage.swap_remove(at));
        }
        let mut said = HashSet::new();
        damage.retain(|error| said.insert(error.to_string()));
        Ok(damage)
    }
}

impl Checked {
    fn table(&mut self, stored: StoredTable) -> Vec<Error> {
        let previous = self.tables.insert(stored.name.clone(), stored.entries.clone());
        let definition = stored.entries.get(Definition::KEY);
        let mut changed = stored.clone();
        if let Some(previous) = previous.filter(|old| old.get(Definition::KEY) == definition) {
            changed.entries = Arc::new(stored.entries.changed_since(&previous, Definition::KEY));
        }
        let mut advance = stored.context.phase(Phase::Verifying, None);
        let mut damage = Vec::new();
        for file in changed.entries.segments() {
            self.segments.entry(file.id).or_insert_with(|| {
                let checked = advance(0).and_then(|()| stored.open_segment(file)?.verify());
                checked.map_err(|error| damage.push(error)).is_ok()
            });
        }
        if damage.is_empty() {
            damage.extend(self.invariants(stored, changed).err());
        }
        damage
    }

    /// Partitions are checked one by one, so only those that `changed` need it.
    fn invariants(&mut self, whole: StoredTable, changed: StoredTable) -> Result<()> {
        let is_history = whole.kind()? == TableKind::History;
        let table = if is_history { whole } else { changed };
        if table.entries.segments().any(|file| self.segments.get(&file.id) == Some(&false)) {
            return Ok(());
        }
        if is_history { History::open(table)?.verify(&mut self.histories) } else { table.verify() }
    }
}
