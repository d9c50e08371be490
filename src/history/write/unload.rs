//! Withdrawing facts.

use zstore_txn::Note;

use super::guard::{CURRENT, Watch};
use super::stated::{InputColumns, Statement};
use super::{OnDuplicate, Request};
use crate::history::History;
use crate::history::options::check_percent;
use crate::{Error, Period, Result, Transaction};

/// What an unload withdrew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnloadSummary {
    /// The keys that had a fact withdrawn, apart from those that a snapshot only repeated.
    pub keys: u64,
    /// The snapshots withdrawn.
    pub snapshots: u64,
}

impl UnloadSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("keys", self.keys), ("snapshots", self.snapshots)]
    }
}

impl Transaction {
    /// As [`unload`](Self::unload), and refused only if more than this percentage of the current
    /// keys would stop being current. It overrides the table's cap, and the default, which is half
    /// of 20 keys or more.
    pub fn unload_with_max_deletes(
        &mut self,
        table: &str,
        period: impl Into<Period>,
        percent: f64,
    ) -> Result<UnloadSummary> {
        let cap = check_percent(percent)?;
        let mut history = History::open(self.existing(table)?)?;
        let summary = history.withdraw(period.into(), Some(cap))?;
        let counts = summary.counts().into_iter().map(|(name, n)| (name.into(), n)).collect();
        let note = Note { operation: "unload".into(), counts, sources: Vec::new() };
        self.record(table, history.edits(), note);
        Ok(summary)
    }
}

impl History {
    pub fn unload(&mut self, period: Period) -> Result<UnloadSummary> {
        self.withdraw(period, None)
    }

    fn withdraw(&mut self, period: Period, cap: Option<f64>) -> Result<UnloadSummary> {
        let withdrawn = period.resolve(&self.clock)?;
        if !self.has_facts(&withdrawn)? {
            let name = &self.stored.name;
            return Err(Error::refused(format!(
                "table `{name}` has nothing loaded for {period}; `zstore describe {name}` lists \
                 the loaded dates"
            )));
        }
        let snapshots =
            self.snapshots.iter().filter(|time| withdrawn.contains(time)).count() as u64;
        let (columns, no_rows) = InputColumns::new(self, &[], withdrawn.start);
        let (on_duplicate, places) = (OnDuplicate::Fail, Default::default());
        let statement = Statement::Facts { on_duplicate, keeps_sequences: false, places };
        let request = Request {
            earliest: withdrawn.start,
            withdrawn,
            watch: Watch { time: Some(CURRENT), condition: None },
            ..Request::whole(no_rows.finish()?, 0, columns, statement)
        };
        let before = self.clone();
        let tally = self.write(request, None)?;
        before.check_unload(tally.made_absent, cap)?;
        self.compact_if_due()?;
        Ok(UnloadSummary { keys: tally.keys, snapshots })
    }
}
