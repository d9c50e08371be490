//! Removing keys or rows from everywhere.

use std::collections::HashSet;
use std::sync::Arc;

use zstore_storage::message;
use zstore_txn::{Erasure, FileId, Replacement, Table};

use super::any_table::in_table;
use super::rename::Origins;
use super::transaction::note;
use crate::history::{ErasedKeys, GivenKeys, Past};
use crate::inbox::{LINEAGE, is_same_table, own_origin, shared_ids};
use crate::partitions::PastPieces;
use crate::remedies::{KEYS, WHERE};
use crate::table::{Definition, StoredTable, check_table_name};
use crate::{Error, Filter, Input, Key, Message, Reason, Result, Store};

/// What an erase did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EraseSummary {
    /// The commit, or `None` if no commit, retained or forgotten, can have held anything to erase.
    /// A table that has been renamed takes one for each of its names, and this is the last.
    pub commit: Option<u64>,
    /// The segment files that were written again.
    pub segments: u64,
    /// The keys' puts and deletes that were waiting in the inbox.
    pub inbox_changes: u64,
    /// Whether the condition names a partition column. The values of partitions stay in the log
    /// until those are dropped and vacuum has forgotten them.
    pub names_partitions: bool,
}

enum Keys {
    One(Key),
    Many(Box<Input>),
}

/// An erasure in one name, with all that its retained commits and its stages hold.
struct Survey {
    erasure: Erasure,
    segments: HashSet<FileId>,
    histories: Past,
    pieces: PastPieces,
}

impl Store {
    /// Removes a key of a history table from every retained commit, stage, inbox and file, even if
    /// the table has been dropped or renamed. Other keys' history and the commit numbers stay whole.
    /// Backups and exports are not reached.
    ///
    /// It waits for the views that opened before it, this process's too, and is then
    /// [busy](crate::ErrorKind::Busy). After any failure, calling it again finishes the job.
    /// In a bucket it waits for the [grace](crate::StoreOptions::grace) instead, and is busy at once
    /// if that is longer than the wait. It clears the table from this machine's cache, and no other.
    pub fn erase(&self, table: &str, key: impl Into<Key>) -> Result<EraseSummary> {
        self.run_erase(table, Keys::One(key.into()), false).map_err(in_table(table))
    }

    /// As [`erase`](Self::erase), but text is never read as a value that is written another way:
    /// `007` is not the integer 7. `erase` refuses such a key where the table's past has both types.
    pub fn erase_exact(&self, table: &str, key: impl Into<Key>) -> Result<EraseSummary> {
        self.run_erase(table, Keys::One(key.into()), true).map_err(in_table(table))
    }

    /// As [`erase`](Self::erase), for every key of an input, in one commit and one pass. The input
    /// has the key's columns under their names, and its other columns are ignored. If one key is
    /// refused, none is erased.
    pub fn erase_keys(&self, table: &str, keys: impl Into<Input>) -> Result<EraseSummary> {
        self.run_erase(table, Keys::Many(keys.into().into()), false).map_err(in_table(table))
    }

    /// [`erase_keys`](Self::erase_keys), with text read as [`erase_exact`](Self::erase_exact) does.
    pub fn erase_keys_exact(&self, table: &str, keys: impl Into<Input>) -> Result<EraseSummary> {
        self.run_erase(table, Keys::Many(keys.into().into()), true).map_err(in_table(table))
    }

    /// As [`erase`](Self::erase), for the rows of a partitioned table that meet `filter`. It names
    /// columns as the table has them now, and follows them through earlier names and types.
    pub fn erase_rows(&self, table: &str, filter: Filter) -> Result<EraseSummary> {
        self.run_erase_rows(table, &filter).map_err(in_table(table))
    }

    fn run_erase(&self, table: &str, keys: Keys, is_exact: bool) -> Result<EraseSummary> {
        check_table_name(table)?;
        let summary = EraseSummary::default();
        let Some(mut keys) = self.keys_to_erase(table, keys, is_exact)? else {
            return self.tell_copies(table, summary);
        };
        self.in_each_name(table, self.names_of(table)?, summary, |name, origins, summary| {
            // The inbox comes first, and without the table's lock, for which an apply may be
            // waiting. Whatever is applied meanwhile is in the table by the survey.
            summary.inbox_changes += self.erase_from_inbox(name, origins, &mut keys)?;
            let survey = self.survey(name, origins)?;
            let replacements = survey.histories.rewrite(&mut keys)?;
            survey.finish(&replacements, summary)
        })
    }

    /// `None` where nothing is left of the table but an inbox in which nothing waits.
    fn keys_to_erase(&self, table: &str, keys: Keys, is_exact: bool) -> Result<Option<ErasedKeys>> {
        let inbox = self.inbox_key_types(table)?;
        let (past, waiting) =
            (self.retry(|| self.survey(table, None))?.histories, inbox.clone().unwrap_or_default());
        if !past.has_history() && waiting.is_empty() {
            if inbox.is_some() {
                self.lock_inbox(table)?.remove(|_| false)?;
                if self.log.view()?.table(table)?.is_none() && self.names_of(table)?.len() == 1 {
                    self.survey(table, None)?.finish(&[], &mut EraseSummary::default())?;
                    return Ok(None);
                }
            }
            let remedy = message!("is partitioned and has no key; choose its rows with ", WHERE);
            return Err(self.other_kind(table, remedy));
        }
        let given = match keys {
            Keys::One(key) => GivenKeys::one(key, is_exact),
            Keys::Many(input) => past.read_keys(&input, &waiting, is_exact, &self.context)?,
        };
        past.erased_keys(given, &waiting).map(Some)
    }

    fn run_erase_rows(&self, table: &str, filter: &Filter) -> Result<EraseSummary> {
        check_table_name(table)?;
        if filter.names().is_empty() {
            return Err(Error::usage(message!(WHERE, " must name a column")));
        }
        let (names, own) = (self.names_of(table)?, self.retry(|| self.survey(table, None))?);
        let Some(rows) = own.pieces.erased_rows(filter)? else {
            drop(own);
            let remedy =
                message!("is a history table, which is erased by key; list them with ", KEYS);
            return Err(self.other_kind(table, remedy));
        };
        let summary =
            EraseSummary { names_partitions: rows.names_partitions, ..Default::default() };
        let mut own = Some(own);
        self.in_each_name(table, names, summary, |name, origins, summary| {
            let survey = own.take().map_or_else(|| self.survey(name, origins), Ok)?;
            let replacements = survey.pieces.rewrite(&rows, ids_in_common)?;
            survey.finish(&replacements, summary)
        })
    }

    /// Files that have to stay for now in one name do not hold up the erasure in the next.
    fn in_each_name(
        &self,
        table: &str,
        names: Vec<(String, Option<Origins>)>,
        mut summary: EraseSummary,
        mut erase: impl FnMut(&str, Option<&Origins>, &mut EraseSummary) -> Result<()>,
    ) -> Result<EraseSummary> {
        let mut outcome = Ok(());
        for (name, origins) in names {
            match self.retry(|| erase(&name, origins.as_ref(), &mut summary)) {
                Err(error) if error.reason() == Some(Reason::Unfinished) => outcome = Err(error),
                other => other?,
            }
        }
        let summary = self.tell_copies(table, summary)?;
        outcome.map(|()| summary)
    }

    /// Mirrors learn of an erase from its commit, and may hold what the store has forgotten.
    fn tell_copies(&self, table: &str, mut summary: EraseSummary) -> Result<EraseSummary> {
        if summary.commit.is_none() {
            let note = note("erase", [("segments", 0)]);
            summary.commit =
                self.retry(|| self.log.record_blind_erasure(table, self.wait, note.clone()))?;
        }
        Ok(summary)
    }

    /// The error for a name that has had no table of the kind to erase from.
    fn other_kind(&self, table: &str, problem: Message) -> Error {
        self.view().and_then(|view| view.stored(table)).err().unwrap_or_else(|| {
            Error::refused(message!("table `{table}` ", problem)).because(Reason::SchemaMismatch)
        })
    }

    /// Starts an erasure in every table that has had this name, or in those with these `origins`.
    fn survey(&self, name: &str, origins: Option<&Origins>) -> Result<Survey> {
        let erasure = self.log.begin_erasure(name, self.wait)?;
        let (mut segments, mut histories, mut pieces) =
            (HashSet::new(), Past::default(), PastPieces::default());
        let stored =
            |entries| StoredTable::new(name, entries, erasure.files(), self.context.clone());
        let mut previous = Arc::<Table>::default();
        erasure.visit(&mut |entries| {
            let is_alike = previous.get(Definition::KEY) == entries.get(Definition::KEY)
                && is_same_table(&previous, &entries);
            let changed = match is_alike {
                true => Arc::new(entries.changed_since(&previous, Definition::KEY)),
                false => entries.clone(),
            };
            segments.extend(changed.segments().map(|file| file.id));
            if origins.is_none_or(|origins| origins.contains(&own_origin(&entries))) {
                histories.add(stored(entries.clone()))?;
                pieces.add(stored(entries.clone()), stored(changed))?;
            }
            previous = entries;
            Ok(())
        })?;
        Ok(Survey { erasure, segments, histories, pieces })
    }
}

impl Survey {
    fn finish(self, replacements: &[Replacement], summary: &mut EraseSummary) -> Result<()> {
        let segments = replacements.len() as u64;
        let note = note("erase", [("segments", segments)]);
        self.erasure.finish(replacements, &self.segments, note, |commit| {
            summary.commit = Some(commit);
            summary.segments += segments;
        })
    }
}

fn ids_in_common(earlier: &StoredTable, newest: &StoredTable) -> Option<u64> {
    let (earlier, newest) = (&earlier.entries, &newest.entries);
    is_same_table(earlier, newest).then(|| shared_ids(newest, earlier.counter(LINEAGE)))
}
