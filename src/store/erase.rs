//! Removing a key from everywhere.

use zstore_storage::message;

use super::any_table::in_table;
use super::transaction::note;
use crate::history::Past;
use crate::remedies::VACUUM_KEEP;
use crate::table::{StoredTable, check_table_name};
use crate::{Error, Key, Reason, Result, Store};

/// What [`Store::erase`] did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EraseSummary {
    /// The commit, or `None` if no segment held the key.
    pub commit: Option<u64>,
    /// The segment files that were written again without it.
    pub segments: u64,
    /// Its puts and deletes that were waiting in the inbox.
    pub inbox_changes: u64,
}

impl Store {
    /// Removes a key of a history table from every retained commit, stage, inbox and file, even if
    /// the table has been dropped. Other keys' history and the commit numbers stay whole. Backups
    /// and exports are not reached.
    ///
    /// It waits for the views that opened before it, this process's too, and is then
    /// [busy](crate::ErrorKind::Busy). After any failure, calling it again finishes the job.
    pub fn erase(&self, table: &str, key: impl Into<Key>) -> Result<EraseSummary> {
        self.run_erase(table, &key.into(), false).map_err(in_table(table))
    }

    /// As [`erase`](Self::erase), but text is never read as a value that is written another way:
    /// `007` is not the integer 7. `erase` refuses such a key where the table's past has both types.
    pub fn erase_exact(&self, table: &str, key: impl Into<Key>) -> Result<EraseSummary> {
        self.run_erase(table, &key.into(), true).map_err(in_table(table))
    }

    fn run_erase(&self, table: &str, key: &Key, is_exact: bool) -> Result<EraseSummary> {
        check_table_name(table)?;
        let waiting = self.inbox_key_types(table)?;
        let survey = || {
            let (erasure, mut past) = (self.log.begin_erasure(table, self.wait)?, Past::default());
            erasure.visit(&mut |entries| {
                past.add(StoredTable::new(table, entries, erasure.files(), self.context.clone()))
            })?;
            let erased = past.erased_key(key, waiting.as_deref().unwrap_or_default(), is_exact)?;
            Ok::<_, Error>((erasure, past, erased))
        };
        // The inbox comes first, and without the table's lock, for which an apply may be waiting.
        // Whatever is applied meanwhile is in the table by the second survey.
        let (erasure, past, mut erased) = survey()?;
        let has_history = past.has_history();
        drop((erasure, past));
        let inbox_changes = match has_history || waiting.is_some() {
            true => self.erase_from_inbox(table, erased.as_mut())?,
            false => self.view()?.stored(table).map(|_| 0)?,
        };
        if !has_history && inbox_changes == 0 && self.log.view()?.table(table)?.is_some() {
            return Err(Error::refused(message!(
                "table `{table}` is partitioned and has no key; overwrite the partitions \
                 without the rows, and then run ",
                VACUUM_KEEP.to("0s")
            ))
            .because(Reason::SchemaMismatch));
        }

        let (erasure, past, newer_erased) = survey()?;
        let replacements = match newer_erased.or(erased) {
            Some(mut erased) => past.rewrite(&mut erased)?,
            None => Vec::new(),
        };
        let segments = replacements.len() as u64;
        let note = note("erase", [("segments", segments)]);
        let commit = erasure.finish(&replacements, &past.segments(), note)?;
        Ok(EraseSummary { commit, segments, inbox_changes })
    }
}
