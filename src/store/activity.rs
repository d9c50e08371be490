//! What a watcher of a nightly job asks about each table.

use std::time::Duration;

use jiff::Timestamp;

use super::log::instant;
use crate::inbox::{count_waiting, version_1};
use crate::{Result, Store};

/// The writes that bring rows, as the log calls them.
const LOADS: [&str; 4] = ["load", "import", "overwrite", "append"];

/// One table, as [`Store::activity`] finds it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TableActivity {
    /// When a load, an import, an overwrite or an append last succeeded, whether or not it changed
    /// anything. A backup knows only of those that made a commit which it retains.
    pub last_load: Option<Timestamp>,
    /// The puts and deletes that wait in its inbox.
    pub waiting_changes: u64,
    /// The size of its segments that [`Store::vacuum`] would free.
    pub reclaimable_bytes: u64,
}

impl Store {
    /// The activity of each of `tables`, with `keep` as for a vacuum. It waits for no writer, and
    /// needs no write permission.
    pub fn activity(&self, tables: &[String], keep: Duration) -> Result<Vec<TableActivity>> {
        let view = self.view()?;
        let stored = tables.iter().map(|table| view.stored(table)).collect::<Result<Vec<_>>>()?;
        let found =
            self.last_loads(tables)?.into_iter().zip(self.log.unneeded_bytes(tables, keep)?);
        let activity = stored.iter().zip(found).map(|(table, (last_load, reclaimable_bytes))| {
            let journal = self.log.inbox(&table.name, version_1::read)?;
            let waiting_changes =
                journal.map_or(Ok(0), |own| count_waiting(&own, &table.entries))?;
            Ok(TableActivity { last_load, waiting_changes, reclaimable_bytes })
        });
        activity.collect()
    }

    /// Each table's note, unless the log has a later load: the note of that one was lost, or it
    /// came from a stage.
    fn last_loads(&self, tables: &[String]) -> Result<Vec<Option<Timestamp>>> {
        let mut times =
            Vec::from_iter(tables.iter().map(|own| self.log.noted_load(own).map(instant)));
        let mut open = Vec::from_iter(0..tables.len());
        for commit in self.log()? {
            let commit = commit?;
            open.retain(|&at| {
                let did = |operations: &[&str]| {
                    let mut own = commit.changes.iter().filter(|own| own.table == tables[at]);
                    own.any(|change| operations.contains(&&*change.operation))
                };
                if did(&LOADS) {
                    times[at] = times[at].max(Some(commit.time));
                }
                times[at] < Some(commit.time) && !did(&["create"])
            });
            if open.is_empty() {
                break;
            }
        }
        Ok(times)
    }
}
