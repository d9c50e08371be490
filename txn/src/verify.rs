//! Checking every file of the log.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use zstore_storage::{Error, Result, with_remedy};

use crate::folder::missing;
use crate::manifest::{Manifest, Role};
use crate::overtaken::outlived;
use crate::record::Record;
use crate::stage::Stage;
use crate::state::State;
use crate::{Log, View, checkpoint};

impl Log {
    /// Checks every retained record and checkpoint and every stage, and returns each distinct problem.
    ///
    /// It calls `visit`, which returns further problems, for each table of the oldest retained
    /// commit and each table that a later one or a stage changed. After a damaged record, visits resume with
    /// every table of the next checkpoint.
    pub fn verify(&self, visit: &mut dyn FnMut(&View, &str) -> Vec<Error>) -> Result<Vec<Error>> {
        let folder = &Arc::new(self.folder.afresh());
        // A pin on the oldest commit holds vacuum back from all of them.
        let (manifest, newest, pins, erasures, first) = Manifest::steady(folder, |manifest| {
            let oldest = manifest.oldest();
            let newest = self.newest_commit(manifest)?;
            let stages = manifest.stages.values().map(|&id| self.pin_stage(id));
            let pins: Vec<_> = stages.chain([self.pin(oldest)]).flatten().collect();
            let first = State::read(folder, manifest, oldest);
            Ok((manifest.clone(), newest, pins, self.newest_readable(manifest)?, first))
        })?;
        let (oldest, files) = (manifest.oldest(), folder.list_log()?);
        let mut problems = Problems::default();
        // Commits made since are not checked, but a record beyond even those means a lost run.
        let end = self.newest_commit(&Manifest::read(folder)?)?;
        if manifest.role == Role::Original && files.records.last().is_some_and(|&last| last > end) {
            problems.add(missing(&folder.record(end + 1)));
        }
        let mut visit_all =
            |state: Arc<State>, names: Option<Vec<String>>, problems: &mut Problems| {
                let newest = erasures.clone();
                let view = View { folder: folder.clone(), state, newest, pins: pins.clone() };
                for name in names.unwrap_or_else(|| view.table_names()) {
                    if let Some(Some(_)) = problems.check(view.table(&name)) {
                        visit(&view, &name).into_iter().for_each(|error| problems.add(error));
                    }
                }
            };

        let mut state = (newest > 0).then(|| problems.check(first)).flatten();
        let mut commits: BTreeSet<u64> = files.records.into_iter().collect();
        commits.extend(files.checkpoints.iter().chain([&oldest, &newest]));
        let mut expected = oldest;
        for &commit in commits.range(oldest..newest.saturating_add(1)) {
            if commit > expected {
                // A run of lost records is named by its two ends.
                problems.add(missing(&folder.record(expected)));
                problems.add(missing(&folder.record(commit - 1)));
                state = None;
            }
            expected = commit.saturating_add(1);

            let record =
                problems.check(Record::read(folder, commit).and_then(Record::with_edits_checked));
            let mut changed: Option<Vec<String>> = None;
            if commit > oldest {
                state = state.zip(record.as_ref()).and_then(|(mut state, record)| {
                    problems.check(Arc::make_mut(&mut state).advance(folder, record))?;
                    changed =
                        Some(record.header.tables.iter().map(|table| table.name.clone()).collect());
                    Some(state)
                });
            }
            if files.checkpoints.binary_search(&commit).is_ok() {
                let stored = problems.check(self.read_whole_checkpoint(commit, state.as_deref()));
                state = state.or(stored.flatten().map(Arc::new));
            }

            if let Some(state) = &state {
                visit_all(state.clone(), changed, &mut problems);
            }
        }
        for &id in manifest.stages.values() {
            let Some(stage) = problems.check(Stage::read(folder, id)) else { continue };
            for staged in stage.tables.values() {
                problems.check(staged.table.decoded());
            }
            visit_all(Arc::new(stage.over(&State::default())), None, &mut problems);
        }
        if !problems.errors.is_empty() && folder.has_moved_from(&manifest) {
            return Err(outlived("files of the store"));
        }
        let in_backup = |error: Error| match manifest.role {
            Role::Original => error,
            _ => with_remedy(error, "this is a backup: repeat the backup to mend it"),
        };
        Ok(problems.errors.into_iter().map(in_backup).collect())
    }

    /// Also compares it with what the records give, where that is known.
    fn read_whole_checkpoint(
        &self,
        commit: u64,
        replayed: Option<&State>,
    ) -> Result<Option<State>> {
        let Some(stored) = checkpoint::read(&self.folder, commit)? else { return Ok(None) };
        stored.tables.values().try_for_each(|table| table.decoded().map(drop))?;
        if let Some(Ok(expected)) = replayed.map(checkpoint::encode)
            && expected != checkpoint::encode(&stored)?
        {
            return Err(checkpoint::mismatch(&self.folder, commit));
        }
        Ok(Some(stored))
    }
}

/// One damaged file can fail many checks, and is reported once for each distinct message.
#[derive(Default)]
struct Problems {
    errors: Vec<Error>,
    messages: HashSet<String>,
}

impl Problems {
    fn add(&mut self, error: Error) {
        if self.messages.insert(error.to_string()) {
            self.errors.push(error);
        }
    }

    fn check<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.add(error)).ok()
    }
}
