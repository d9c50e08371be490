//! Checking a history table's invariants.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use zstore_storage::{Batch, Field, KeyRanges, Part, Selection, Vector};
use zstore_txn::SegmentFile;

use super::History;
use super::stored::{END, FINGERPRINT, IS_EARLIEST, IS_TOMBSTONE, POSITION, START, is_live_mark};
use super::stored::{HistorySegment, Label, Merged, Sought, Stack, Versions, fingerprints};
use crate::context::Phase;
use crate::table::Horizon;
use crate::{Error, Result};

/// About the memory that the neighbours of one version take while they are found.
const NEIGHBOURS_BYTES: usize = 512;

/// For each table, the last state that was found sound.
#[derive(Default)]
pub(crate) struct Verified(HashMap<String, Sound>);

struct Sound {
    /// All else that the checks depend on: the columns, how many are tracked, the first start, the
    /// horizon and the shards.
    basis: (Vec<Field>, usize, Option<i64>, i64, Option<u32>),
    segments: Vec<(Label, SegmentFile)>,
}

impl History {
    /// Every invariant is about one version and its neighbours. So where the table shares its oldest
    /// segments with a state that has been `verified`, only what the others touch is checked.
    pub fn verify(self, verified: &mut Verified) -> Result<()> {
        let basis = (
            self.shape.version_fields.clone(),
            self.shape.tracked,
            self.options.first_start,
            self.kept_from(),
            self.options.shards,
        );
        let segments: Vec<_> = self.segments.iter().map(|own| (own.label, own.file)).collect();
        let name = self.stored.name.clone();
        let earlier = verified.0.get(&name).filter(|earlier| earlier.basis == basis);
        let earlier = earlier.map_or(&[][..], |earlier| &earlier.segments);
        let pairs = earlier.iter().zip(&segments);
        let shared = pairs.take_while(|(a, b)| (a.0.number, a.1) == (b.0.number, b.1)).count();
        let added = Stack::new(&self.segments[shared..]);
        self.verify_parts(&added)?;
        self.verify_shards(&self.segments[shared..])?;
        self.verify_horizon(&added)?;
        self.verify_partial_facts(&added)?;
        self.scope_cells(0..self.scopes.times.len() as u32)?;
        let parts = self.stack.version_parts();
        let total = parts.iter().map(Part::rows).sum();
        let mut advance = self.stored.context.phase(Phase::Verifying, Some(total));
        // Looking a version up costs several times what reading past it does.
        let added_rows: u64 = self.segments[shared..].iter().map(HistorySegment::rows).sum();
        if shared > 0 && added_rows * 4 <= total {
            let open = |&(label, file): &_| HistorySegment::open(&self.stored, label, file);
            let gone: Vec<_> = earlier[shared..].iter().map(open).collect::<Result<_>>()?;
            self.verify_touched(&added, &Stack::new(&gone), &mut advance)?;
        } else {
            let ranges =
                KeyRanges::new(&parts, &self.shape.key_fields, self.workers().task_bytes())?;
            let (workers, history) = (self.workers().clone(), Arc::new(self));
            let check = move |range| {
                history.verify_versions(history.stack.merge_all(&history.shape.key_fields, &range)?)
            };
            workers.map(ranges, check).try_for_each(|versions| advance(versions?))?;
        }
        verified.0.insert(name, Sound { basis, segments });
        Ok(())
    }

    /// Only the stubs of a table with a first start may lie wholly before the horizon.
    fn verify_horizon(&self, added: &Stack) -> Result<()> {
        let Some(Horizon { time, .. }) = self.horizon else { return Ok(()) };
        let mut snapshots = self.snapshots.iter().copied().filter(|&own| own < time);
        if snapshots.next().or(self.scopes.times_in(&(i64::MIN..time)).next()).is_some() {
            return Err(self.stored.damaged());
        }
        let spans = |part: &Part| Vec::from_iter((0..part.blocks()).map(|at| part.block_span(at)));
        for part in &added.marks {
            for span in spans(part) {
                let marks = part.select_range(span).batch(&[START, IS_TOMBSTONE])?;
                if (0..marks.len())
                    .any(|row| is_live_mark(&marks, row) && marks[0].words()[row] < time)
                {
                    return Err(part.damaged("it holds a mark that has expired"));
                }
            }
        }
        for versions in added.versions.iter().filter(|_| self.options.first_start.is_none()) {
            for span in spans(&versions.part) {
                if !versions.pick(span, None, |_| true, |_, end| end < time)?.ends.is_empty() {
                    return Err(versions.part.damaged("it holds a version that has expired"));
                }
            }
        }
        Ok(())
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

    /// Checks around the versions that the segments `added` and `gone` hold or close.
    fn verify_touched(
        &self,
        added: &Stack,
        gone: &Stack,
        advance: &mut impl FnMut(u64) -> Result<()>,
    ) -> Result<()> {
        let (key, task_bytes) = (&self.shape.key_fields, self.workers().task_bytes());
        let step = (task_bytes / NEIGHBOURS_BYTES).max(1);
        let pieces = |part: &Part| {
            let spans = (0..part.blocks()).flat_map(|at| part.split_block(at, task_bytes as u64));
            let cut = |span: Range<u64>| {
                span.clone().step_by(step).map(move |at| at..span.end.min(at + step as u64))
            };
            spans.flat_map(cut).map(|span| part.select_range(span)).collect::<Vec<_>>()
        };
        let mut check = |versions: Selection, from: Vector| {
            let ends = versions.vector(END)?;
            let times = from.words().iter().zip(ends.words()).map(|(&from, &to)| from..=to);
            advance(self.verify_around(&versions.batch(key)?, &times.collect::<Vec<_>>())?)
        };
        // A version that is gone or shorter breaks nothing, unless the next is now the earliest.
        let has_flags = self.options.first_start.is_some();
        let holding = [added].into_iter().chain(has_flags.then_some(gone));
        for rows in holding.flat_map(Stack::version_parts).flat_map(|part| pieces(&part)) {
            let starts = rows.vector(START)?;
            check(rows, starts)?;
        }
        for versions in &self.stack.versions {
            let closing = [gone].into_iter().chain(has_flags.then_some(added));
            let closures = closing.filter_map(|stack| stack.outward_closures.get(&versions.target));
            for rows in closures.flatten().flat_map(pieces) {
                let (positions, ends) = (rows.vector(POSITION)?, rows.vector(END)?);
                let positions = positions.words().iter().map(|&position| position as u64);
                let mut closed: Vec<_> = positions.zip(ends.words().iter().copied()).collect();
                closed.dedup_by_key(|(position, _)| *position);
                if !has_flags {
                    closed = lapsed(versions, &closed)?;
                }
                let (positions, ends): (Vec<_>, Vec<_>) = closed.into_iter().unzip();
                if !positions.is_empty() {
                    check(versions.part.select(&positions), ends.into())?;
                }
            }
        }
        Ok(())
    }

    /// Checks the versions that each row of `keys`, which are sorted, has at or next to its times.
    fn verify_around(&self, keys: &Batch, times: &[RangeInclusive<i64>]) -> Result<u64> {
        let (key, sought) = (&self.shape.key_fields, Sought::new(keys, times.to_vec()));
        let since = sought.earliest();
        let merged = self.stack.merge(key, |versions| {
            let mut positions = Vec::new();
            if versions.times.end >= since {
                positions = sought.find(&versions.part, key)?.positions;
            }
            let near = versions.pick_at(&positions, None, |_, end| end >= since)?;
            if self.options.first_start.is_none() {
                return Ok(near);
            }
            positions = [near.positions, first_live(versions, key, &sought.keys)?].concat();
            positions.sort_unstable();
            positions.dedup();
            versions.pick_at(&positions, None, |_, _| true)
        })?;
        let bytes: usize = merged.fetch.row_bytes(&self.shape.value_fields)?.iter().sum();
        if keys.len() == 1 || bytes <= self.workers().block_bytes() {
            return self.verify_versions(merged);
        }
        drop(merged);
        let halves = [0..keys.len() / 2, keys.len() / 2..keys.len()].into_iter();
        halves.map(|half| self.verify_around(&keys.slice(half.clone()), &times[half])).sum()
    }

    /// Checks some versions, and returns their number. Where the table has a first start, each
    /// key's earliest must be among them.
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

/// Those of some closures, each a position and an end, whose versions now end later.
fn lapsed(versions: &Versions, closures: &[(u64, i64)]) -> Result<Vec<(u64, i64)>> {
    let positions: Vec<_> = closures.iter().map(|&(position, _)| position).collect();
    let live = versions.pick_at(&positions, None, |_, _| true)?;
    let end_of = |position| live.positions.binary_search(position).ok().map(|at| live.ends[at]);
    Ok(closures.iter().filter(|(position, end)| end_of(position) > Some(*end)).copied().collect())
}

/// The position of the first live version that this part has of each key.
fn first_live(versions: &Versions, key: &[Field], keys: &Batch) -> Result<Vec<u64>> {
    let mut firsts = Vec::new();
    for (_, span) in versions.part.find_spans(key, keys)? {
        for position in span {
            if versions.interval(versions.part.block_of(position), position, None)?.is_some() {
                firsts.push(position);
                break;
            }
        }
    }
    Ok(firsts)
}

fn check_order(part: &Part, fields: &[Field]) -> Result<()> {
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

    /// Damages the table: the newest segment is written again without its closures.
    pub fn lose_closures(&mut self) {
        let (old, mut new) = (self.segments.pop().unwrap(), self.stored.new_segment());
        let part = old.segment.part(super::stored::OPEN_PART).unwrap();
        let rows = part.select_range(0..part.rows()).batch(part.fields()).unwrap();
        new.push(part.tag(), part.fields(), rows).unwrap();
        self.push_segment(new, 0, false).unwrap();
        self.restack();
    }

    /// Damages the table: it has another number of shards, and the same segments.
    pub fn miscount_shards(&mut self, count: u32) {
        self.options.shards = Some(count);
    }
}
