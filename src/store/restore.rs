//! Making tables what they were at an earlier commit.

use std::collections::BTreeSet;

use zstore_storage::message;
use zstore_txn::remedies::LIST_COMMITS;
use zstore_txn::{Edit, Note, View};

use crate::inbox::{is_same_table, restored_lineage};
use crate::table::{Definition, StoredTable};
use crate::values::nearest;
use crate::{Error, Reason, Result, Transaction};

impl Transaction {
    /// Makes a table what it was at `commit`, load ids included, even if it has been dropped since.
    /// Surrogate numbers are not given again, applied inbox entries do not return, and neither do
    /// erased keys. Returns whether anything changed.
    pub fn restore_table(&mut self, table: &str, commit: u64) -> Result<bool> {
        let then = self.store.log.view_at(commit)?;
        if then.table(table)?.is_none() {
            let remedy = match nearest(table, then.table_names().iter().map(String::as_str)) {
                Some(nearest) => message!("did you mean `{nearest}`?"),
                None => message!(LIST_COMMITS, " lists the commits of each table"),
            };
            return Err(Error::refused(message!(
                "there was no table `{table}` in commit {commit}; ",
                remedy
            ))
            .because(Reason::NotFound)
            .in_table(table));
        }
        self.restore_tables([table.to_owned()].into(), commit).map(|tables| tables > 0)
    }

    /// Restores every table of `commit`, and drops the others. Returns how many tables changed.
    /// It locks only those.
    pub fn restore(&mut self, commit: u64) -> Result<u64> {
        loop {
            let names = self.tables_to_restore(commit)?;
            if names.iter().all(|name| self.writer.holds(name)) {
                return self.restore_tables(names, commit);
            }
            // The writer that one of them is waited for may change others too, so look again.
            names.iter().try_for_each(|name| self.lock(name).map(drop))?;
        }
    }

    /// The tables that are not as they were at `commit`, and those that are locked already.
    fn tables_to_restore(&self, commit: u64) -> Result<BTreeSet<String>> {
        let (then, now) = (self.store.log.view_at(commit)?, self.writer.view()?);
        let all: BTreeSet<_> =
            then.table_names().into_iter().chain(self.writer.table_names()?).collect();
        let mut names = BTreeSet::new();
        for name in all {
            let (entries, context) = (now.entries(&name)?, self.store.context.clone());
            let table = StoredTable::new(&name, entries, now.files(&name), context);
            if self.writer.holds(&name) || !edits_back(&table, &then)?.is_empty() {
                names.insert(name);
            }
        }
        Ok(names)
    }

    fn restore_tables(&mut self, names: BTreeSet<String>, commit: u64) -> Result<u64> {
        let tables: Vec<_> = names.iter().map(|name| self.lock(name)).collect::<Result<_>>()?;
        // Opened under the locks: the commit is retained now, and its files stay from here on.
        let view = self.store.log.view_at(commit)?;
        let mut changes = Vec::new();
        for now in tables {
            let edits = edits_back(&now, &view)?;
            changes.extend((!edits.is_empty()).then_some((now.name, edits)));
        }
        let changed = changes.len() as u64;
        for (table, edits) in changes {
            let sources = vec![format!("commit {commit}")];
            self.record(
                &table,
                edits,
                Note { operation: "restore".into(), counts: vec![], sources },
            );
        }
        Ok(changed)
    }
}

/// What makes a table what it is in `view`.
fn edits_back(now: &StoredTable, view: &View) -> Result<Vec<Edit>> {
    let then = view.table(&now.name)?;
    let mut edits = match &then {
        Some(then) => now.entries.edits_to(then),
        None => Vec::from_iter(now.exists().then_some(Edit::DropTable)),
    };
    let definition = then.as_ref().and_then(|then| then.get(Definition::KEY));
    let is_other = then.as_ref().is_some_and(|then| !is_same_table(then, &now.entries));
    if is_other || definition != now.entries.get(Definition::KEY) {
        let (files, context) = (view.files(&now.name), now.context.clone());
        let earlier = then.clone().map(|then| StoredTable::new(&now.name, then, files, context));
        let schema = earlier.map(|table| table.definition()).transpose()?.map(|d| d.schema);
        edits.extend(restored_lineage(&now.entries, then.as_deref().zip(schema.as_ref())));
    }
    Ok(edits)
}
