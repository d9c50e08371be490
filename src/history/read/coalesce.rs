//! Merging the neighbouring versions of a key that are equal in some columns.

use zstore_storage::Batch;

use super::timelines::Timelines;
use super::versions::VersionReader;
use crate::scan::{Reader, Tasks};
use crate::values::RowSet;
use crate::{Column, Result, Zone};

pub(super) struct CoalescedReader {
    /// Its times choose among the merged versions, which may reach far beyond them.
    versions: VersionReader,
    /// The key and the compared columns, by their places in the table.
    columns: Vec<usize>,
}

impl CoalescedReader {
    pub fn new(versions: VersionReader, compared: &[usize]) -> Self {
        let key = versions.history.key_places();
        let all = 0..versions.history.shape.columns.len();
        let columns = all.filter(|at| key.contains(at) || compared.contains(at)).collect();
        Self { versions, columns }
    }
}

impl Reader for CoalescedReader {
    fn columns(&self) -> Vec<Column> {
        self.columns.iter().map(|&at| self.versions.history.shape.columns[at].clone()).collect()
    }

    fn zone(&self) -> Option<Zone> {
        self.versions.zone()
    }

    fn tasks(&self, wanted: Vec<usize>, _ordered: bool) -> Result<Tasks> {
        let times = (self.versions.times)(&self.versions.history)?;
        self.versions.at_any_time().timelines(&self.columns, move |versions: Timelines| {
            let (mut firsts, mut starts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
            for run in versions.runs() {
                let (start, end) =
                    (versions.valid(run.start).start, versions.valid(run.end - 1).end);
                if start < times.end && end > times.start {
                    firsts.push(run.start as u32);
                    starts.push(start);
                    ends.push(end);
                }
            }
            let (own, intervals) =
                (versions.values.columns(), Batch::new(vec![starts.into(), ends.into()]));
            let columns = wanted.iter().map(|&at| match at.checked_sub(own.len()) {
                None => own[at].take(&firsts),
                Some(at) => intervals[at].clone(),
            });
            RowSet { count: firsts.len(), columns: columns.collect() }
        })
    }
}
