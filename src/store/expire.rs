//! Forgetting a history table's old versions.

use zstore_storage::message;

use super::any_table::in_table;
use super::transaction::note;
use crate::history::History;
use crate::inbox::{InboxTable, version_1, waiting};
use crate::remedies::{DROP_WHERE, INBOX_APPLY};
use crate::table::StoredTable;
use crate::{Error, ExpireSummary, Reason, Result, TableKind, Time, Transaction};

impl Transaction {
    /// Removes the versions of a history table that ended at or before `before`. Every answer from
    /// that time on stays the same, after later loads too, and a read or a write for an earlier time
    /// is refused. Earlier commits keep the versions until vacuum forgets them.
    ///
    /// It is refused while a change for an earlier time waits in the table's inbox.
    pub fn expire(&mut self, table: &str, before: impl Into<Time>) -> Result<ExpireSummary> {
        self.run_expire(table, &before.into()).map_err(in_table(table))
    }

    fn run_expire(&mut self, table: &str, before: &Time) -> Result<ExpireSummary> {
        let stored = self.existing(table)?;
        if stored.kind()? == TableKind::Partitioned {
            return Err(Error::refused(message!(
                "table `{table}` is partitioned and has no versions; remove old partitions with ",
                DROP_WHERE.on(table).to("CONDITION")
            ))
            .because(Reason::SchemaMismatch));
        }
        let mut history = History::open(stored.clone())?;
        let time = history.clock.resolve(before)?;
        let today = history.clock.day_of(history.clock.resolve(&Time::now())?);
        if time > history.clock.midnight(today + 1) {
            return Err(Error::refused(format!(
                "{before} is in the future, and until then the table would refuse every load and \
                 read; check the date"
            ))
            .because(Reason::Guard));
        }
        self.check_none_waits_before(&stored, time)?;
        let summary = history.expire(time)?;
        self.record(table, history.edits(), note("expire", summary.counts()));
        Ok(summary)
    }

    /// Such a change could never be applied, and would hold up all the others.
    fn check_none_waits_before(&self, stored: &StoredTable, time: i64) -> Result<()> {
        let (name, target) = (&stored.name, InboxTable::new(stored)?);
        let journal = self.store.log.inbox(name, version_1::read)?;
        for entry in journal.iter().flat_map(|journal| waiting(journal, &stored.entries)) {
            let (_, entry) = entry?;
            if target.owns(&entry) && target.time_of(&entry) < time {
                let time = target.clock.time(target.time_of(&entry));
                return Err(Error::refused(message!(
                    "a change for {time} waits in the inbox, and could not be applied once that \
                     time has expired; first run ",
                    INBOX_APPLY.on(name)
                ))
                .because(Reason::Guard));
            }
        }
        Ok(())
    }
}
