//! Withdrawing facts.

use zstore_storage::message;

use super::columns::InputColumns;
use super::guard::{CURRENT, Watch};
use super::load::OnDuplicate;
use super::pipeline::SortedWrite;
use super::plan::Statement;
use crate::history::History;
use crate::remedies::DESCRIBE;
use crate::table::check_percent;
use crate::{Error, Period, Reason, Result};

/// What an unload withdrew.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnloadSummary {
    /// The keys that had a fact withdrawn, apart from those that a snapshot only repeated.
    pub keys: u64,
    /// The snapshots withdrawn, with one for each scope of a scoped one.
    pub snapshots: u64,
}

impl UnloadSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("keys", self.keys), ("snapshots", self.snapshots)]
    }
}

impl History {
    pub fn unload(&mut self, period: Period, cap: Option<f64>) -> Result<UnloadSummary> {
        cap.map(check_percent).transpose()?;
        let withdrawn = period.resolve(&self.clock)?;
        self.check_kept(withdrawn.start)?;
        if !self.has_facts(&withdrawn)? {
            let name = &self.stored.name;
            return Err(Error::refused(message!(
                "table `{name}` has nothing loaded for {period}; ",
                DESCRIBE.on(name),
                " lists the loaded dates"
            ))
            .because(Reason::NotFound));
        }
        let snapshots = self.snapshots.iter().filter(|time| withdrawn.contains(time)).count();
        let snapshots = (snapshots + self.scopes.times_in(&withdrawn).count()) as u64;
        let (columns, no_rows) = InputColumns::new(self, &[], withdrawn.start);
        let (on_duplicate, places) = (OnDuplicate::Fail, Default::default());
        let statement =
            Statement::Facts { on_duplicate, keeps_sequences: false, is_snapshot: false, places };
        let sorted = SortedWrite {
            earliest: withdrawn.start,
            withdrawn,
            watch: Watch { time: Some(CURRENT), condition: None },
            ..SortedWrite::whole(no_rows.finish()?, 0, columns, statement)
        };
        let before = self.clone();
        let tally = self.write(sorted, None)?;
        before.check_unload(tally.made_absent, cap)?;
        self.upstream.watermark = None;
        self.compact_if_due()?;
        Ok(UnloadSummary { keys: tally.keys, snapshots })
    }
}
