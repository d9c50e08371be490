//! Forgetting the versions that ended long ago.
//!
//! No fact changes anything before its own time, so what follows the *horizon* depends on the past
//! only through the version that holds there. That one stays whole, and its start becomes a plain
//! fact. All else that is older goes: versions, marks and snapshots.
//!
//! A first start is shown for each key's earliest version, so a key that loses that one keeps a
//! *stub* in its place: a version with no values, which ends before any other starts.

use std::sync::Arc;

use zstore_storage::{Batch, Vector, message};

use super::columns::{Extra, InputColumns};
use super::pipeline::SortedWrite;
use crate::history::History;
use crate::history::stored::{START, block_may_hold};
use crate::table::Horizon;
use crate::{Error, Reason, Result};

/// What an expire removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExpireSummary {
    /// The versions that ended at or before its time.
    pub versions: u64,
}

impl ExpireSummary {
    /// The counts, by the names that the log gives them.
    pub fn counts(&self) -> Vec<(&'static str, u64)> {
        vec![("versions", self.versions)]
    }
}

/// How a rewrite leaves the past out.
#[derive(Clone, Copy)]
struct Expiry {
    horizon: Horizon,
    /// The horizon until now. Only stubs end before it.
    earlier: i64,
    key_columns: usize,
    keeps_stubs: bool,
}

impl History {
    /// Moves the horizon on to `time`, unless it is there already.
    pub fn expire(&mut self, time: i64) -> Result<ExpireSummary> {
        let (earlier, mut summary) = (self.kept_from(), ExpireSummary::default());
        if time <= earlier {
            return Ok(summary);
        }
        let (mut horizon, mut has_past) = (Horizon { time, is_cut: false }, false);
        for versions in &self.stack.versions {
            for span in (0..versions.part.blocks()).map(|block| versions.part.block_span(block)) {
                let has_ended = |_, end| (earlier..=time).contains(&end);
                let ends = versions.pick(span, None, |_| true, has_ended)?.ends;
                summary.versions += ends.iter().filter(|&&end| end > earlier).count() as u64;
                horizon.is_cut |= ends.contains(&time);
                has_past |= !ends.is_empty();
            }
        }
        let past = i64::MIN..time;
        has_past |=
            self.stack.marks.iter().any(|part| {
                (0..part.blocks()).any(|block| block_may_hold(part, block, START, &past))
            });

        self.horizon = Some(horizon);
        self.snapshots.retain(|&own| own >= time);
        self.snapshot_instants.retain(|&day, _| day >= time);
        self.truncates.retain(|&own, _| own >= time);
        Arc::make_mut(&mut self.scopes.times).iter_mut().for_each(|own| own.withdraw(&past));
        self.sequences.withdraw(&past);
        if has_past {
            let (key_columns, keeps_stubs) =
                (self.shape.key.len(), self.options.first_start.is_some());
            self.rewrite_without(Expiry { horizon, earlier, key_columns, keeps_stubs })?;
        }
        Ok(summary)
    }

    fn rewrite_without(&mut self, expiry: Expiry) -> Result<()> {
        let sorted = self.clone().restate(self, move |columns, [versions, marks]| {
            [expiry.versions(columns, &versions), expiry.marks(columns, &marks)]
        })?;
        let instants = self.snapshot_instants.clone();
        self.segments.clear();
        self.restack();
        self.write_whole(sorted, self.snapshots.clone())?;
        self.snapshot_instants = instants;
        Ok(())
    }

    /// Refuses a write whose outcome would depend on what has expired.
    pub(super) fn check_horizon(&self, write: &SortedWrite) -> Result<()> {
        let withdrawn = (!write.withdrawn.is_empty()).then_some(write.withdrawn.start);
        let earliest = withdrawn.map_or(write.earliest, |from| from.min(write.earliest));
        self.check_kept(earliest)?;
        let states_every_key = write.snapshot == Some(earliest) && write.scopes.is_none();
        let looks_back = withdrawn == Some(earliest) && !states_every_key
            || write.columns.has_details()
            || self.shape.has_mark_details();
        if looks_back && self.horizon == Some(Horizon { time: earliest, is_cut: true }) {
            let (name, time) = (&self.stored.name, self.clock.time(earliest));
            return Err(Error::refused(message!(
                "this write at {time} may need the versions of table `{name}` that ended then, \
                 and those have expired; write for a later time"
            ))
            .because(Reason::NotFound));
        }
        Ok(())
    }
}

impl Expiry {
    fn versions(&self, columns: &InputColumns, versions: &Batch) -> Batch {
        let times = |extra| columns.extra(versions, extra).map_or(&[][..], Vector::words);
        let (starts, ends) = (times(Extra::Time), times(Extra::End));
        let is_kept = |row: &u32| ends[*row as usize] > self.horizon.time;
        let kept = versions.take(&Vec::from_iter((0..versions.len() as u32).filter(is_kept)));
        if !self.keeps_stubs {
            return kept;
        }
        let mut lost = versions.project(0..self.key_columns).group_starts();
        lost.pop();
        lost.retain(|row| !is_kept(row));
        let stub_end = |&row: &u32| match ends[row as usize] {
            end if end < self.earlier => end,
            _ => starts[row as usize] - 1,
        };
        let stub_ends = Vec::from_iter(lost.iter().map(stub_end));
        let mut stubs = versions.take(&lost).into_columns();
        for values in &mut stubs[columns.values.clone()] {
            *values = Vector::null(values.layout(), lost.len());
        }
        columns.replace(
            &mut stubs,
            Extra::Time,
            Vec::from_iter(stub_ends.iter().map(|end| end - 1)).into(),
        );
        columns.replace(&mut stubs, Extra::End, stub_ends.into());
        Batch::concat(&[kept, Batch::new(stubs)])
    }

    fn marks(&self, columns: &InputColumns, marks: &Batch) -> Batch {
        let Horizon { time, is_cut } = self.horizon;
        let times = columns.extra(marks, Extra::Time).map_or(&[][..], Vector::words);
        let rows =
            Vec::from_iter((0..marks.len() as u32).filter(|&row| times[row as usize] >= time));
        let mut kept = marks.take(&rows).into_columns();
        // A partial fact at the horizon may have lost the row that it was laid over.
        if let Some(stated) = columns.extra(marks, Extra::Stated).filter(|_| is_cut) {
            let partial = rows.iter().map(|&row| (times[row as usize] > time).then_some(row));
            columns.replace(&mut kept, Extra::Stated, stated.take_or_null(partial));
        }
        Batch::new(kept)
    }
}
