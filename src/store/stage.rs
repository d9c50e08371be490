//! Stages: writes that wait out of sight, and are published as one commit.

use jiff::Timestamp;

use super::log::{TableChange, instant};
use crate::values::nearest;
use crate::{Error, ErrorKind, Reason, Result, Store, Transaction, View};

const MAX_NAME_BYTES: usize = 256;

/// One stage, as [`Store::stages`] lists it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stage {
    /// Its name.
    pub name: String,
    /// When it was last written.
    pub time: Timestamp,
    /// The writes in it.
    pub changes: Vec<TableChange>,
    /// What keeps it from being published.
    pub conflict: Option<StageConflict>,
}

/// A table that has changed since a stage wrote it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageConflict {
    /// The table.
    pub table: String,
    /// The last commit that changed it.
    pub commit: u64,
}

impl Store {
    /// Starts a set of writes that go to a stage, which the first of them creates. They see what
    /// the stage holds, and [`Transaction::commit`] stores them durably but makes no commit.
    pub fn begin_in_stage(&self, stage: &str) -> Result<Transaction> {
        if stage.is_empty() || stage.len() > MAX_NAME_BYTES || stage.contains(char::is_control) {
            return Err(Error::refused(format!(
                "a stage's name has 1 to {MAX_NAME_BYTES} bytes and no control characters"
            )));
        }
        Ok(Transaction::new(self.log.begin_in_stage(stage, self.wait), self.clone()))
    }

    /// The tables that a stage wrote as it left them, and the others at the newest commit.
    pub fn view_stage(&self, stage: &str) -> Result<View> {
        let view = self.log.view_stage(stage).map_err(|error| self.suggest_stage(stage, error))?;
        Ok(View::new(view, self.context.clone()))
    }

    /// The stages, in name order.
    pub fn stages(&self) -> Result<Vec<Stage>> {
        let stages = self.log.stages()?.into_iter().map(|stage| Stage {
            name: stage.name,
            time: instant(stage.time_micros),
            changes: stage.notes.into_iter().map(TableChange::new).collect(),
            conflict: stage.conflict.map(|(table, commit)| StageConflict { table, commit }),
        });
        Ok(stages.collect())
    }

    /// Makes a stage one commit, and removes it. Returns the commit's number, or `None` if the
    /// stage changed nothing.
    ///
    /// If a commit has changed one of its tables since the stage first wrote it, the error is a
    /// [conflict](ErrorKind::Conflict) and the stage is kept. Compaction and erase are no change.
    pub fn publish_stage(&self, stage: &str) -> Result<Option<u64>> {
        self.log.publish(stage, self.wait).map_err(|error| self.suggest_stage(stage, error))
    }

    /// Removes a stage. Vacuum then frees its files.
    pub fn discard_stage(&self, stage: &str) -> Result<()> {
        self.log.discard(stage, self.wait).map_err(|error| self.suggest_stage(stage, error))
    }

    /// `error`, or a better one if `name` is a slip for another stage's.
    fn suggest_stage(&self, name: &str, error: Error) -> Error {
        if error.kind() == ErrorKind::Refused
            && let Ok(stages) = self.log.stages()
            && stages.iter().all(|stage| stage.name != name)
            && let Some(nearest) = nearest(name, stages.iter().map(|stage| stage.name.as_str()))
        {
            let name = name.escape_debug();
            return Error::refused(format!(
                "there is no stage `{name}`; did you mean `{nearest}`?"
            ))
            .because(Reason::NotFound);
        }
        error
    }
}
