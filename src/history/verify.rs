//! Checking a history table's invariants.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use zstore_storage::{Batch, KeyRanges, Part, Vector};

use super::History;
use super::stored::{FINGERPRINT, IS_EARLIEST, Merged, POSITION, START, Stack, fingerprints};
use crate::context::Phase;
use crate::{Error, Result};

/// The lists of segments that have been found sound, by their hashes.
#[derive(Default)]
pub(crate) struct Verified(HashSet<u64>);

impl History {
    /// Every invariant is about one key. So where the oldest segments are a table that has been
    /// `verified`, only the keys that the others touch are checked.
    pub fn verify(self, verified: &mut Verified) -> Result<()> {
        let prefixes = self.prefix_hashes();
        let known =
            prefixes.iter().rposition(|hash| verified.0.contains(hash)).map_or(0, |at| at + 1);
        let added = Stack::new(&self.segments[known..]);
        self.verify_parts(&added)?;
        let parts = self.stack.version_parts();
        let total = parts.iter().map(Part::rows).sum();
        let mut advance = self.stored.context.phase(Phase::Verifying, Some(total));
        // Looking a key up costs several times what reading past it does.
        if self.segments[known..].iter().map(|segment| segment.rows()).sum::<u64>() * 4 <= total {
            self.verify_touched(&added, &mut advance)?;
        } else {
            let ranges =
                KeyRanges::new(&parts, &self.shape.key_fields, self.workers().task_bytes())?;
            let (workers, history) = (self.workers().clone(), Arc::new(self));
            let check = move |range| {
                history.verify_versions(history.stack.merge_all(&history.shape.key_fields, &range)?)
            };
            workers.map(ranges, check).try_for_each(|versions| advance(versions?))?;
        }
        verified.0.extend(prefixes.last());
        Ok(())
    }

    /// A hash of each list of the oldest segments, together with all that the checks depend on.
    fn prefix_hashes(&self) -> Vec<u64> {
        let mut hasher = DefaultHasher::new();
        let ids: Vec<u32> = self.shape.version_fields.iter().map(|field| field.id).collect();
        (ids, self.shape.tracked, self.options.first_start).hash(&mut hasher);
        let hashes = self.segments.iter().map(|segment| {
            (segment.file, segment.label.number).hash(&mut hasher);
            hasher.finish()
        });
        hashes.collect()
    }

    fn verify_parts(&self, added: &Stack) -> Result<()> {
        if let Some(orphans) = self.stack.outward_closures.values().flatten().next() {
            return Err(orphans.damaged("it closes versions of a segment that the table lacks"));
        }
        let keyed = [&self.shape.key_fields[..], &[START]].concat();
        added.keyed_parts().iter().try_for_each(|part| check_order(part, &keyed))?;
        let inward = added.versions.iter().flat_map(|versions| &versions.closures);
        let mut closures = added.outward_closures.values().flatten().chain(inward);
        closures.try_for_each(|part| check_order(part, &[POSITION]))?;
        for versions in &self.stack.versions {
            for closures in &versions.closures {
                let last = closures.cell(closures.rows() - 1, POSITION, &mut Vec::new())?.word();
                let first = closures.cell(0, POSITION, &mut Vec::new())?.word();
                if [first, last]
                    .iter()
                    .any(|at| at.is_none_or(|at| at as u64 >= versions.part.rows()))
                {
                    return Err(closures.damaged("it closes a version that does not exist"));
                }
            }
        }
        Ok(())
    }

    /// Checks the keys of which `added` holds or closes a version.
    fn verify_touched(
        &self,
        added: &Stack,
        advance: &mut impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let (key, task_bytes) = (&self.shape.key_fields, self.workers().task_bytes() as u64);
        let pieces = |part: &Part| {
            let spans = (0..part.blocks()).flat_map(|block| part.split_block(block, task_bytes));
            spans.map(|span| part.select_range(span)).collect::<Vec<_>>()
        };
        let most_versions = (task_bytes / self.stack.lookup_bytes().max(1)) as usize;
        let mut check = |keys: Batch| {
            let starts = keys.group_starts();
            advance(self.verify_keys(&keys.take(&starts[..starts.len() - 1]), most_versions)?)
        };
        for rows in added.version_parts().iter().flat_map(pieces) {
            check(rows.batch(key)?)?;
        }
        for versions in &self.stack.versions {
            let closures = added.outward_closures.get(&versions.target).into_iter().flatten();
            for rows in closures.flat_map(pieces) {
                let mut closed: Vec<u64> =
                    rows.vector(POSITION)?.words().iter().map(|&at| at as u64).collect();
                closed.dedup();
                check(versions.part.select(&closed).batch(key)?)?;
            }
        }
        Ok(())
    }

    /// `keys` are sorted and distinct.
    fn verify_keys(&self, keys: &Batch, most_versions: usize) -> Result<u64> {
        let key = &self.shape.key_fields;
        let found =
            self.stack.versions.iter().map(|versions| Ok(versions.part.find(key, keys)?.positions));
        let found: Vec<_> = found.collect::<Result<_>>()?;
        if keys.len() > 1 && found.iter().map(Vec::len).sum::<usize>() > most_versions {
            drop(found);
            let halves = [0..keys.len() / 2, keys.len() / 2..keys.len()];
            return halves
                .into_iter()
                .map(|half| self.verify_keys(&keys.slice(half), most_versions))
                .sum();
        }
        let mut found = found.into_iter();
        self.verify_versions(self.stack.merge(key, |versions| {
            versions.pick_at(&found.next().unwrap_or_default(), None, |_, _| true)
        })?)
    }

    /// Checks all the versions of some keys, and returns their number.
    fn verify_versions(&self, merged: Merged) -> Result<u64> {
        let shape = &self.shape;
        let (starts, ends) = (merged.starts.words(), merged.ends.words());
        let tracked_fields = &shape.value_fields[..shape.tracked];
        let tracked = merged.fetch.batch(tracked_fields)?;
        let expected = fingerprints(tracked_fields, tracked.columns(), 0..starts.len());
        let stored = merged.fetch.vector(FINGERPRINT)?;
        let is_earliest = merged.fetch.vector(IS_EARLIEST)?;
        let surrogates = shape.surrogate.map(|field| merged.fetch.vector(field)).transpose()?;
        let is_given = |numbers: &Vector, row| {
            numbers.cell(row).word().is_some_and(|n| (1..=self.counters.surrogate).contains(&n))
        };
        for row in 0..starts.len() {
            let follows = row > 0 && merged.keys.compare(row, &merged.keys, row - 1).is_eq();
            let touches = follows && ends[row - 1] == starts[row];
            let problem = if follows && ends[row - 1] > starts[row] {
                "two versions overlap"
            } else if touches && tracked.compare(row, &tracked, row - 1).is_eq() {
                "two touching versions are equal"
            } else if stored.words()[row] != i64::from(expected[row]) {
                "a version has a wrong fingerprint"
            } else if self.options.first_start.is_some()
                && (is_earliest.words()[row] != 0) == follows
            {
                "the wrong version is flagged as the earliest"
            } else if surrogates.as_ref().is_some_and(|numbers| !is_given(numbers, row)) {
                "a version has a surrogate number that was never given out"
            } else {
                continue;
            };
            return Err(self.broken(&merged.keys, row, problem)?);
        }
        Ok(starts.len() as u64)
    }

    /// An error that names the newest file with a version of the key.
    fn broken(&self, keys: &Batch, row: usize, problem: &str) -> Result<Error> {
        let key = keys.slice(row..row + 1);
        for versions in self.stack.versions.iter().rev() {
            if !versions.part.find(&self.shape.key_fields, &key)?.positions.is_empty() {
                let key = self.shape.name_key(&key, 0);
                return Ok(versions.part.damaged(format!("{problem} for key {key}")));
            }
        }
        Ok(self.stored.damaged())
    }
}

fn check_order(part: &Part, fields: &[zstore_storage::Field]) -> Result<()> {
    for block in 0..part.blocks() {
        let span = part.block_span(block);
        let rows = part.select_range(span.start.saturating_sub(1)..span.end).batch(fields)?;
        if (1..rows.len()).any(|row| rows.compare(row - 1, &rows, row).is_gt()) {
            return Err(part.damaged("its rows are out of order"));
        }
    }
    Ok(())
}

#[cfg(test)]
impl History {
    /// Damages the table: the rows of one segment come again in a newer one.
    pub fn repeat_segment(&mut self, at: usize) {
        let mut repeated = self.segments[at].clone();
        repeated.label.number += 1;
        self.segments.push(repeated);
        self.restack();
    }
}
