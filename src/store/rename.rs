//! Giving a table another name.
//!
//! Files, locks, erasures and the inbox all go by the name. So a rename copies the table and drops
//! the original, in one commit. Earlier commits keep the old name, and each name gets a counter
//! that *links* it to the other, so that erase finds the table under both.

use std::collections::{BTreeMap, BTreeSet};

use zstore_storage::message;
use zstore_txn::remedies::WAIT;
use zstore_txn::{Edit, Entry, Note, Table, View};

use super::any_table::in_table;
use super::transaction::note;
use crate::context::Phase;
use crate::history::{SEGMENT_COUNTER, SURROGATE_COUNTER};
use crate::inbox::{LINEAGE, origin, own_origin, version_1, waiting};
use crate::partitions::Partitioned;
use crate::remedies::{DROP, INBOX_APPLY, STAGE_PUBLISH};
use crate::table::StoredTable;
use crate::{Error, ErrorKind, Reason, Result, Store, TableKind, Transaction};

/// Before the origins of a table under this name and under another, and then that other name.
const LINK: &str = "link ";

/// Some of the tables that have had one name, by their origins.
pub(super) type Origins = BTreeSet<u64>;

impl Transaction {
    /// Gives a table another name, which must be free. It copies the table's files, and vacuum frees
    /// the old ones. Earlier commits show the table under its old name.
    ///
    /// It is refused in a stage, while a stage has written either name, and while changes wait in
    /// the table's inbox. It waits for whoever has that inbox open, this process too.
    pub fn rename_table(&mut self, table: &str, new_name: &str) -> Result<()> {
        self.run_rename(table, new_name).map_err(in_table(table))
    }

    fn run_rename(&mut self, table: &str, new_name: &str) -> Result<()> {
        if self.writer.is_staged() {
            return Err(Error::refused(
                "a table cannot be renamed in a stage, since its inbox stays open meanwhile; \
                 publish the stage, and then rename it",
            ));
        }
        self.hold_inbox(table)?;
        self.lock(table.min(new_name))?;
        let (old, new) = (self.existing(table)?, self.lock(new_name)?);
        if new.exists() {
            return Err(Error::refused(message!(
                "there is a table `{new_name}` already; choose another name, or remove it with ",
                DROP.on(new_name)
            ))
            .because(Reason::Duplicate));
        }
        self.store.check_nothing_waits(&old, new_name)?;

        let mut edits = copy_entries(&old, &new)?;
        for counter in [SEGMENT_COUNTER, SURROGATE_COUNTER] {
            edits.extend(new.entries.raise(counter, old.entries.counter(counter)));
        }
        edits.extend(link(&new, &old));
        let lineage = old.entries.raise(LINEAGE, old.entries.counter(LINEAGE) + 1);
        let dropped = [Edit::DropTable].into_iter().chain(lineage).chain(link(&old, &new));
        let note = |source| Note { sources: vec![source], ..note("rename", []) };
        self.record(table, dropped.collect(), note(format!("to {new_name}")));
        self.record(new_name, edits, note(format!("from {table}")));
        Ok(())
    }

    /// Keeps every put out of a table's inbox until the transaction ends.
    fn hold_inbox(&mut self, table: &str) -> Result<()> {
        if self.inbox_locks.contains_key(table) {
            return Ok(());
        }
        let lock = self.store.log.lock_inbox(table, self.store.wait)?.ok_or_else(|| {
            let message = message!(
                "the inbox of table `{table}` is open; close it, or allow more time with ",
                WAIT
            );
            Error::new(ErrorKind::Busy, message)
        })?;
        self.inbox_locks.insert(table.into(), lock);
        Ok(())
    }
}

impl Store {
    /// Refuses a rename that would strand a stage, or the changes in the inbox.
    fn check_nothing_waits(&self, old: &StoredTable, new_name: &str) -> Result<()> {
        let name = &old.name;
        for stage in self.stages()?.into_iter().filter(|stage| stage.conflict.is_none()) {
            let mut tables = stage.changes.iter().map(|change| &change.table);
            if let Some(table) = tables.find(|&table| table == name || table == new_name) {
                let stage = &stage.name;
                return Err(Error::refused(message!(
                    "stage `{stage}` has written table `{table}`, and could not be published after \
                     the rename; discard it, or first run ",
                    STAGE_PUBLISH.on(stage)
                ))
                .because(Reason::Guard));
            }
        }
        let journal = self.log.inbox(name, version_1::read)?;
        for entry in journal.iter().flat_map(|journal| waiting(journal, &old.entries)) {
            if origin(&old.entries, entry?.1.lineage) == own_origin(&old.entries) {
                return Err(Error::refused(message!(
                    "changes wait in the inbox of table `{name}`, which does not follow a rename; \
                     discard them, or first run ",
                    INBOX_APPLY.on(name)
                ))
                .because(Reason::Guard));
            }
        }
        Ok(())
    }

    /// The names to erase in: `table` with all its past, and then each other name that one of those
    /// tables has had, with its origins there. A table that has handed its name on to another, and
    /// lives on under a new one, is not followed.
    pub(super) fn names_of(&self, table: &str) -> Result<Vec<(String, Option<Origins>)>> {
        let view = self.log.view()?;
        let living = |name: &str| Ok::<_, Error>(view.table(name)?.map(|own| own_origin(&own)));
        let (present, mut others) = (living(table)?, BTreeMap::<String, Origins>::new());
        for start in Origins::from_iter(links(&*view.entries(table)?).map(|(own, _)| own)) {
            let found = aliases(&view, table, start)?;
            let (mut lives, mut is_present) = (false, false);
            for (name, origin) in &found {
                lives |= living(name)? == Some(*origin);
                is_present |= name == table && present == Some(*origin);
            }
            if is_present || present.is_none() || !lives {
                for (name, origin) in found.into_iter().filter(|(name, _)| name != table) {
                    others.entry(name).or_default().insert(origin);
                }
            }
        }
        let others = others.into_iter().map(|(name, origins)| (name, Some(origins)));
        Ok([(table.to_owned(), None)].into_iter().chain(others).collect())
    }
}

/// Each name that one table has had, with its origin there, starting with the given one.
pub(super) fn aliases(view: &View, name: &str, origin: u64) -> Result<Vec<(String, u64)>> {
    let (mut found, mut next) = (vec![(name.to_owned(), origin)], 0);
    while let Some((name, origin)) = found.get(next).cloned() {
        for (own, other) in links(&*view.entries(&name)?) {
            found.extend((own == origin && !found.contains(&other)).then_some(other));
        }
        next += 1;
    }
    Ok(found)
}

/// The edits that give `new` the entries of `old`, with copies of their files.
fn copy_entries(old: &StoredTable, new: &StoredTable) -> Result<Vec<Edit>> {
    let contents = old.entries.contents().map(|(key, entry)| (key.to_vec(), entry.clone()));
    let mut entries: BTreeMap<Vec<u8>, Entry> = contents.collect();
    if old.kind()? == TableKind::Partitioned {
        // What erase has said of their pieces stays with the old name, so it goes into the entries.
        let partitions = Partitioned::open(old.clone())?.partitions()?;
        entries.extend(partitions.iter().map(|(key, own)| (key.bytes().to_vec(), own.entry())));
    }
    let mut advance = old.context.phase(Phase::Writing, None);
    for file in entries.values_mut().flat_map(|entry| &mut entry.segments) {
        *file = new.copy_segment(old, file)?;
        advance(0)?;
    }
    Ok(entries.into_iter().map(|(key, entry)| Edit::Put(key, entry)).collect())
}

/// The edit of `own` that links it to `other`.
fn link(own: &StoredTable, other: &StoredTable) -> Option<Edit> {
    let origins = format!("{} {}", own_origin(&own.entries), own_origin(&other.entries));
    own.entries.raise(&format!("{LINK}{origins} {}", other.name), 1)
}

/// For each link of a name, the origin there, and the other name with its origin.
fn links(table: &Table) -> impl Iterator<Item = (u64, (String, u64))> {
    table.counter_names(LINK).filter_map(|link| {
        let (own, other) = link.split_once(' ')?;
        let (origin, name) = other.split_once(' ')?;
        Some((own.parse().ok()?, (name.into(), origin.parse().ok()?)))
    })
}
