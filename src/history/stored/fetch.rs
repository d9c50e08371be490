//! Reading the columns of versions that lie in any parts, in any order.

use std::ops::Range;

use zstore_storage::{Batch, Field, KeyRange, Selection, Vector, sorted_order};

use super::{Picked, Stack, Versions};
use crate::Result;

/// A list of stored versions. Each is decoded once, in stored order, however often it is listed.
pub(in crate::history) struct Fetch {
    selections: Vec<Selection>,
    /// Each listed version's row among the decoded ones; `None` where they are the same.
    rows: Option<Vec<u32>>,
}

/// Versions in order of key and start.
pub(in crate::history) struct Merged {
    pub fetch: Fetch,
    pub keys: Batch,
    pub starts: Vector,
    pub ends: Vector,
}

impl Fetch {
    /// The versions at these [addresses](Stack::locate).
    pub fn new(stack: &Stack, addresses: Vec<i64>) -> Self {
        let addresses = Batch::new(vec![addresses.into()]);
        let (mut distinct, mut rows) = (Vec::new(), vec![0; addresses.len()]);
        let words = addresses[0].words();
        for listed in sorted_order(&addresses) {
            let address = words[listed as usize] as u64;
            if distinct.last() != Some(&address) {
                distinct.push(address);
            }
            rows[listed as usize] = distinct.len() as u32 - 1;
        }
        Self { selections: stack.select_blocks(&distinct), rows: Some(rows) }
    }

    /// One column of the decoded versions.
    pub fn decode(&self, field: Field) -> Result<Vector> {
        Selection::concat(&self.selections, field)
    }

    /// Each listed version's row in what [`decode`](Self::decode) returns.
    pub fn rows(&self) -> Vec<u32> {
        let decoded = self.selections.iter().map(Selection::len).sum::<usize>() as u32;
        self.rows.clone().unwrap_or_else(|| (0..decoded).collect())
    }

    /// For each decoded version, the most memory that its `fields` take.
    pub fn row_bytes(&self, fields: &[Field]) -> Result<Vec<usize>> {
        let sizes = self.selections.iter().map(|selection| selection.row_bytes(fields));
        Ok(sizes.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Some of the listed versions.
    pub fn subset(&self, listed: &[u32]) -> Self {
        let row = |at: &u32| self.rows.as_ref().map_or(*at, |rows| rows[*at as usize]);
        Self { selections: self.selections.clone(), rows: Some(listed.iter().map(row).collect()) }
    }

    /// One column of the listed versions.
    pub fn vector(&self, field: Field) -> Result<Vector> {
        let decoded = self.decode(field)?;
        Ok(self.rows.as_ref().map_or_else(|| decoded.clone(), |rows| decoded.take(rows)))
    }

    pub fn batch(&self, fields: &[Field]) -> Result<Batch> {
        fields.iter().map(|&field| self.vector(field)).collect()
    }
}

/// Cuts a list into one or more runs whose `sizes` add up to `limit` at most, unless one item's does.
pub(in crate::history) fn cut_runs(
    sizes: impl Iterator<Item = usize>,
    limit: usize,
) -> Vec<Range<usize>> {
    let (mut runs, mut run, mut sum) = (Vec::new(), 0..0, 0);
    for size in sizes {
        if sum + size > limit && !run.is_empty() {
            runs.push(run.clone());
            (run.start, sum) = (run.end, 0);
        }
        (run.end, sum) = (run.end + 1, sum + size);
    }
    runs.push(run);
    runs
}

impl Stack {
    /// The versions at `addresses`, which rise strictly, as one selection for each block.
    fn select_blocks(&self, mut addresses: &[u64]) -> Vec<Selection> {
        let mut selections = Vec::new();
        while let Some(&first) = addresses.first() {
            let Versions { part, base, .. } = &self.versions[self.locate(first)];
            let end = base + part.block_span(part.block_of(first - base)).end;
            let inside;
            (inside, addresses) = addresses.split_at(addresses.partition_point(|&at| at < end));
            selections.push(part.select(&inside.iter().map(|at| at - base).collect::<Vec<_>>()));
        }
        selections
    }

    /// Cuts a list of rows into one or more runs whose `fields` take `limit_bytes` at most, unless
    /// one row does. A row is the version at an address, or else has no strings to fetch.
    pub fn cut_by_size(
        &self,
        rows: impl Iterator<Item = Option<u64>> + Clone,
        fields: &[Field],
        limit_bytes: usize,
    ) -> Result<Vec<Range<usize>>> {
        let fetch = Fetch::new(self, rows.clone().flatten().map(|at| at as i64).collect());
        // Mostly the footers show that a few runs will do, and no length need be read.
        let largest = fetch.selections.iter().map(|rows| rows.greatest_row_bytes(fields)).max();
        let (count, surely_fit) =
            (rows.clone().count(), limit_bytes / largest.unwrap_or(fields.len() * 8).max(1));
        if count / 4 < surely_fit {
            return Ok(cut_runs(std::iter::repeat_n(1, count), surely_fit));
        }
        let (sizes, mut decoded) = (fetch.row_bytes(fields)?, fetch.rows().into_iter());
        let stored = rows.map(|row| row.and_then(|_| decoded.next()));
        let sizes = stored.map(|row| row.map_or(fields.len() * 8, |row| sizes[row as usize]));
        Ok(cut_runs(sizes, limit_bytes))
    }

    /// Merges what `pick` takes from each part.
    pub fn merge(
        &self,
        key: &[Field],
        mut pick: impl FnMut(&Versions) -> Result<Picked>,
    ) -> Result<Merged> {
        let (mut selections, mut starts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for versions in &self.versions {
            let picked = pick(versions)?;
            if !picked.positions.is_empty() {
                selections.push(versions.part.select(&picked.positions));
                starts.extend(picked.starts);
                ends.extend(picked.ends);
            }
        }
        let mut fetch = Fetch { selections, rows: None };
        let mut keys = fetch.batch(key)?;
        let (mut starts, mut ends) = (Vector::from(starts), Vector::from(ends));
        if fetch.selections.len() > 1 {
            let order = sorted_order(&keys.columns().iter().chain([&starts]).cloned().collect());
            (keys, starts, ends) = (keys.take(&order), starts.take(&order), ends.take(&order));
            fetch.rows = Some(order);
        }
        Ok(Merged { fetch, keys, starts, ends })
    }

    /// Every live version in `range`, with its real start.
    pub fn merge_all(&self, key: &[Field], range: &KeyRange) -> Result<Merged> {
        self.merge(key, |versions| {
            versions.pick(range.span(&versions.part)?, None, |_| true, |_, _| true)
        })
    }
}
